"""finite-descent: gradient flow and Langevin dynamics on instances of size N."""

from math import inf

from spikescape.plugins import Context, Integer, Output, Params, Real, Solver, hookimpl
from spikescape.plugins.builtin import finite


def solve(params: Params, context: Context) -> Output:
    clock = finite.Clock("t", "t_final", float)
    t_max, points, dt = params["t_max"], params["points"], params["dt"] or inf
    return finite.solve(params, context, clock, lambda on: on.descent(t_max, points, dt))


SOLVER = Solver(
    name="finite-descent",
    version="1",
    description="Gradient flow or Langevin dynamics on instances of size N or on your own data.",
    parameters=(
        *finite.START,
        finite.temperature("0 is gradient flow; above it, Langevin dynamics."),
        Real("t_max", 100.0, "Stop here if not converged.", low=1e-9, high=1e9, log=True),
        finite.tolerance(1e-6, "Gradient flow: error per step, and the gradient at which to stop."),
        Real("dt", None, "Longest time step. Unset: chosen as the run goes.", low=1e-12, log=True),
        Integer("points", 100, "How many times to record after t = 0.", low=1, high=100_000),
        *finite.EXTRAS,
    ),
    solve=solve,
    key_results=finite.KEY_RESULTS,
    check=lambda params: finite.check(params, steps="points"),
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
