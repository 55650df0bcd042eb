"""state-evolution: AMP at large N, at any temperature."""

from spikescape.plugins import (
    Axis,
    Context,
    Integer,
    Line,
    Output,
    ParameterError,
    Params,
    Plot,
    Real,
    Rule,
    Solver,
    hookimpl,
)
from spikescape.plugins.model import MODEL, check_model, model_of, overlap

ITERATION = Axis("iteration")
COBWEB = Plot(
    "cobweb",
    "Cobweb of the iteration",
    Axis("m(t)"),
    Axis("m(t + 1)"),
    (
        Line("map_m", "map_m", style="dotted", colour="grey"),
        Line("map_m", "map_next", "map", colour="blue"),
        Line("cobweb_m", "cobweb_next", "iteration", colour="orange"),
        Line("fixed_m_stable", "fixed_m_stable", "stable", "points", "green"),
        Line("fixed_m_unstable", "fixed_m_unstable", "not stable", "points", "red"),
    ),
)


def solve(params: Params, context: Context) -> Output:
    import numpy as np

    from spikescape.solvers.state_evolution import StateEvolution, mean_squared_error

    evolution = StateEvolution(model_of(params), params["temperature"])
    start = evolution.start(params["m0"], params["q0"])
    end = evolution.destination(start)
    m, q, arrival = evolution.approach(start, end, params["max_iterations"])
    fixed = evolution.fixed_points()
    stability = [evolution.stability(point) for point in fixed]
    summary = {
        "m_final": end and end.m,
        "q_final": end and end.q,
        "mse_final": end and mean_squared_error(*end),
        "outcome": f"{evolution.stability(end)} fixed point" if end else "never settles",
        "iterations": arrival,
        "fixed_points": ", ".join(
            f"{point.m:.6g}" + f" (q = {point.q:.4g})" * bool(evolution.temperature) + f" {word}"
            for point, word in zip(fixed, stability, strict=True)
        ),
    }

    fixed_m, fixed_q = np.transpose(fixed)
    stable = np.equal(stability, "stable")
    map_m = np.linspace(-1 if start.m < 0 else 0, 1, 401)
    # Off the Bayes-optimal line the map moves with q: draw the one at the last q.
    map_q = np.abs(map_m) if np.allclose(m, q, atol=0) and q[0] < 1 else np.full_like(map_m, q[-1])
    shown = fixed_m >= map_m[0]
    staircase = m.repeat(2)
    arrays = {
        "t": np.arange(len(m)),
        "m": m,
        "q": q,
        "mse": mean_squared_error(m, q),
        "fixed_m": fixed_m,
        "fixed_q": fixed_q,
        "fixed_multiplier": np.array([evolution.multiplier(point) for point in fixed]),
        "fixed_m_stable": fixed_m[shown & stable],
        "fixed_m_unstable": fixed_m[shown & ~stable],
        "map_m": map_m,
        "map_next": evolution.step(map_m, np.maximum(map_q, 1e-300))[0],
        "cobweb_m": staircase[:-1],
        "cobweb_next": staircase[1:],
    }
    overlaps: tuple[Line | Rule, ...] = (
        Line("t", "m", "m", colour="blue"),
        *([Line("t", "q", "q", "dashed", "orange")] if evolution.temperature else []),
        *([Rule("y", end.m, "fixed point", "dotted", "green")] if end else []),
    )
    plots = [
        Plot("overlap", "State evolution", ITERATION, Axis("overlap m"), overlaps),
        COBWEB,
        Plot("error", "Mean squared error", ITERATION, Axis("MSE"), (Line("t", "mse", "MSE"),)),
    ]
    return Output(summary, arrays, plots)


def check(params: Params) -> None:
    check_model(params)
    if params["q0"] is not None and params["q0"] < params["m0"] ** 2 * (1 - 1e-15):
        raise ParameterError("q0", f"takes at least m0², which is {params['m0'] ** 2:g}")


SOLVER = Solver(
    name="state-evolution",
    version="1",
    description="AMP at large N: ML-AMP, Bayes-optimal, or at any temperature.",
    parameters=(
        *MODEL,
        overlap(1e-6, "Overlap at the start."),
        Real(
            "temperature", 0.0, "0 is ML-AMP; 1 is Bayes-optimal.", low=0, high=1e6, smallest=1e-9
        ),
        Real(
            "q0",
            None,
            "Squared norm at the start; if unset, |m0|, or 1 at temperature 0.",
            low=1e-200,
            high=1,
            log=True,
        ),
        Integer("max_iterations", 2000, "Longest trajectory to keep.", low=1, high=100_000),
    ),
    solve=solve,
    key_results=("m_final", "mse_final", "iterations"),
    check=check,
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
