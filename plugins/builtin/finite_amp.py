"""finite-amp: approximate message passing on instances of size N."""

from spikescape.plugins import Context, Integer, Output, Params, Solver, hookimpl
from spikescape.plugins.builtin import finite


def solve(params: Params, context: Context) -> Output:
    clock = finite.Clock("iteration", "iterations", int)
    return finite.solve(params, context, clock, lambda on: on.amp(params["max_iterations"]))


SOLVER = Solver(
    name="finite-amp",
    version="1",
    description="ML-AMP, or AMP at any temperature, on instances of size N or on your own data.",
    parameters=(
        *finite.START,
        finite.temperature("0 is ML-AMP; 1 is Bayes-optimal AMP."),
        Integer("max_iterations", 1000, "Stop here if not converged.", low=1, high=1_000_000),
        finite.tolerance(1e-8, "Converged once an iteration changes the estimate by this share."),
        *finite.EXTRAS,
    ),
    solve=solve,
    key_results=finite.KEY_RESULTS,
    check=lambda params: finite.check(params, steps="max_iterations"),
)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [SOLVER]
