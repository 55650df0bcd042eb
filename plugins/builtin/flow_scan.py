"""Many gradient flows in one run, with progress and the points so far."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from spikescape.plugins import Context, Output, Params, SolverError
from spikescape.plugins.builtin.gradient_flow import prepare_kernels
from spikescape.plugins.model import model_of

if TYPE_CHECKING:
    from spikescape.solvers.flow import Flow


def flows(
    params: Params,
    context: Context,
    starts: Sequence[tuple[float, float]],
    so_far: Callable[[], Output],
    *,
    stop_at_escape: bool,
) -> Iterator[Flow]:
    """The flow from each (1/Δ2, m0) in turn."""
    if not starts:
        return
    from spikescape.solvers.flow import FlowFailure, integrate

    prepare_kernels(context)
    t_max = params["t_max"]
    for done, (x, m0) in enumerate(starts):
        where = f"1/Δ2 = {x:.4g}, m0 = {m0:g}"

        def report(flow: Flow, done: int = done, where: str = where) -> None:
            context.report((done + flow.t_final / t_max) / len(starts), where, so_far)

        model = model_of({**params, "inv_delta2": x})
        try:
            flow = integrate(
                model, m0, t_max, params["tol"], stop_at_escape=stop_at_escape, on_step=report
            )
        except FlowFailure as failure:
            raise SolverError(f"at {where}, {failure}", so_far()) from None
        yield flow
