"""error-curve: the error of each approach against 1/Δ2."""

from dataclasses import replace

from spikescape.plugins import Axis, Context, Integer, Line, Output, Params, Plot, Solver, hookimpl
from spikescape.plugins.builtin import theory
from spikescape.plugins.builtin.flow_scan import flows
from spikescape.plugins.builtin.gradient_flow import T_MAX, TOL
from spikescape.plugins.model import CHANNELS, DELTAP, P, model_of, overlap

MARKED = ("bayes_it", "ml_amp", "hybrid", "gradient_flow", "trivial")
CURVES = (
    Line("inv_delta2", "mse_bayes", "Bayes optimum", colour="grey"),
    Line("inv_delta2", "mse_ml_amp", "ML-AMP", colour="cyan"),
    Line("inv_delta2", "mse_kac_rice", "Kac-Rice minimum", "dotted", "purple"),
)
AMP_CURVES = (
    Line("inv_delta2", "mse_ml_amp", "ML-AMP", colour="cyan"),
    Line("inv_delta2", "mse_ml_amp_informed", "ML-AMP from the signal", "dashed", "orange"),
    Line("inv_delta2", "mse_bayes_amp", "Bayes-optimal AMP", colour="green"),
    Line("inv_delta2", "mse_bayes", "Bayes optimum", "dashed", "grey"),
)
ERROR = Axis("mean squared error", low=0)


def solve(params: Params, context: Context) -> Output:
    import numpy as np

    from spikescape.solvers.error_curve import errors, with_jumps
    from spikescape.solvers.thresholds import thresholds

    tensors, m0 = model_of(params), params["m0"]
    values = thresholds(tensors)
    existing = {name: x for name, x in values.items() if x is not None}
    low, high = theory.matrix_range(params, 0.5, 1.4 * existing["trivial"])
    x = with_jumps(np.linspace(low, high, params["points"]), list(existing.values()))
    flow_x = np.linspace(low, high, params["flow_points"])
    flow_error, flow_t_c = np.full((2, len(flow_x)), np.nan)
    arrays = {
        "inv_delta2": x,
        **{f"mse_{name}": error for name, error in errors(tensors, x, m0).items()},
        "flow_inv_delta2": flow_x,
        "mse_gradient_flow": flow_error,
        "flow_t_c": flow_t_c,
    }
    across = replace(theory.MATRIX_AXIS, low=low, high=high)
    rules = theory.threshold_rules(values, MARKED)
    label = f"gradient flow at t = {params['t_max']:g}"
    dots = Line("flow_inv_delta2", "mse_gradient_flow", label, "points", "blue")
    plots = [
        Plot("error", "Error of each approach", across, ERROR, (*CURVES, dots, *rules)),
        Plot("amp", "AMP from a small overlap and from the signal", across, ERROR, AMP_CURVES),
    ]

    def so_far() -> Output:
        escaped = flow_x[np.isfinite(flow_t_c)]
        first = {"inv_delta2_first_escape": escaped.min() if escaped.size else None}
        return Output({**theory.threshold_summary(values, MARKED), **first}, arrays, plots)

    starts = [(strength, m0) for strength in flow_x.tolist()]
    for index, flow in enumerate(flows(params, context, starts, so_far, stop_at_escape=False)):
        flow_error[index] = 2 * (1 - flow.m_final)
        flow_t_c[index] = np.nan if flow.t_c is None else flow.t_c
    return so_far()


SOLVER = Solver(
    name="error-curve",
    version="1",
    description="Errors of ML-AMP, gradient flow, the best minimum and Bayes, against 1/Δ2.",
    parameters=(
        P,
        DELTAP,
        CHANNELS,
        theory.matrix_bound("inv_delta2_min", "Least 1/Δ2; if unset, 0.5."),
        theory.matrix_bound("inv_delta2_max", "Greatest 1/Δ2; if unset, 1.4 times trivialization."),
        Integer("points", 201, "Values of 1/Δ2 on the curves.", low=2, high=10_000),
        Integer("flow_points", 16, "Values of 1/Δ2 at which to run the flow.", low=0, high=1000),
        replace(overlap(1e-10, "Overlap at the start of each algorithm."), low=1e-100, smallest=0),
        T_MAX,
        TOL,
    ),
    solve=solve,
    key_results=("inv_delta2_ml_amp", "inv_delta2_gradient_flow", "inv_delta2_first_escape"),
    check=theory.check_matrix_range,
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
