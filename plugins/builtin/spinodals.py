"""spinodals: every threshold in 1/Δ2 at one Δp, and the phase at one point."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from spikescape.plugins import Axis, Context, Line, Output, Params, Plot, Rule, Solver, hookimpl
from spikescape.plugins.builtin.theory import (
    MATRIX_AXIS,
    THRESHOLDS,
    threshold_rules,
    threshold_summary,
)
from spikescape.plugins.model import (
    MODEL_WITH_OPTIONAL_MATRIX,
    check_channels,
    check_model,
    model_of,
)

if TYPE_CHECKING:
    from spikescape.plugins import Scalar
    from spikescape.solvers.thresholds import Phase

BAYES = {
    "impossible": "Impossible: no estimator correlates with the signal",
    "hard": "Hard: the signal can be inferred, but Bayes-optimal AMP misses the best estimate",
    "easy": "Easy: Bayes-optimal AMP reaches the best estimate",
}
ML_AMP = {
    "impossible": "fails from any start",
    "hard": "fails from a random start, but succeeds from the signal",
    "hybrid": "finds the signal, but not its best fixed point (hybrid phase)",
    "easy": "succeeds",
}
LANDSCAPE = {
    "connected": "one band of spurious minima",
    "disconnected": "informative minima apart from the band of spurious ones",
    "trivial": "no uninformative minima",
}


def solve(params: Params, context: Context) -> Output:
    from spikescape.solvers.spinodals import tricritical_point
    from spikescape.solvers.thresholds import fixed_point_branches, phase, thresholds

    model, x = model_of(params), params["inv_delta2"]
    tensors = model.with_strength(2, 0)
    values = thresholds(model)
    others = tensors.with_strength(params["p"], 0)
    delta2, deltap = tricritical_point(params["p"], others) or (None, None)
    summary = {
        **({} if x is None else _in_words(phase(model))),
        **threshold_summary(values, values),
        "tricritical_delta2": delta2,
        "tricritical_deltap": deltap,
    }
    here = [] if x is None else [Rule("x", x, "this point", "solid", "green")]
    widest = max(x or 0, *(value or 0 for name, value in values.items() if name != "last_band"))
    shown = [name for name in THRESHOLDS if name not in ("trivial_at_zero", "last_band")]
    plot = Plot(
        "branches",
        "Fixed points of ML-AMP, and the thresholds",
        replace(MATRIX_AXIS, low=0, high=1.15 * widest),
        Axis("overlap m", low=0, high=1),
        (
            Line("inv_delta2_stable", "m", "stable", colour="cyan"),
            Line("inv_delta2_unstable", "m", "unstable", "dotted", "cyan"),
            *threshold_rules(values, shown),
            *here,
        ),
    )
    m, stable, unstable = fixed_point_branches(tensors)
    arrays = {"m": m, "inv_delta2_stable": stable, "inv_delta2_unstable": unstable}
    return Output(summary, arrays, [plot])


def _in_words(phase: Phase) -> dict[str, Scalar]:
    flow = "escapes" if phase.gradient_flow_escapes else "does not escape"
    stray = ", but still a band of minima at m < 0" * phase.stray_band
    return {
        "phase": phase.bayes,
        "verdict": (
            f"{BAYES[phase.bayes]}. ML-AMP {ML_AMP[phase.ml_amp]}. "
            f"Gradient flow {flow} exponentially from a small overlap. "
            f"The landscape has {LANDSCAPE[phase.regime]}{stray}."
        ),
        "ml_amp_phase": phase.ml_amp,
        "regime": phase.regime,
        "bayes_amp_succeeds": phase.bayes == "easy",
        "ml_amp_succeeds": phase.ml_amp == "easy",
        "gradient_flow_succeeds": phase.gradient_flow_escapes,
    }


SOLVER = Solver(
    name="spinodals",
    version="1",
    description="Every threshold in 1/Δ2, the tricritical point and, given Δ2, the phase in words.",
    parameters=MODEL_WITH_OPTIONAL_MATRIX,
    solve=solve,
    key_results=("inv_delta2_ml_amp", "inv_delta2_gradient_flow", "inv_delta2_trivial"),
    check=lambda params: (check_channels if params["inv_delta2"] is None else check_model)(params),
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
