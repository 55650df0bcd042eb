"""A flow from its start to `t_max`, or to its escape."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from spikescape.solvers.fixed_points import outermost_fixed_point
from spikescape.solvers.flow.curves import Sample
from spikescape.solvers.flow.stepper import Stalled, Stepper
from spikescape.solvers.model import Floats, Model

FINEST_TOL = 1e-10  # below it, rounding errors show at long times
STEEP = 3.0


class Flow:
    """The flow as far as it is known."""

    def __init__(
        self,
        stepper: Stepper,
        t_max: float,
        stop_at_escape: bool,
        checkpoint: dict[str, Floats] | None = None,
    ) -> None:
        self.stepper, self.t_max, self.stop_at_escape = stepper, t_max, stop_at_escape
        m0 = stepper.m0
        self.m_star = outermost_fixed_point(stepper.model, 1 if m0 > 0 else -1) if m0 else None
        self._escape = 0.0 if self.m_star and m0 / self.m_star >= 0.5 else None
        self._panels_searched = 0
        self._checkpoint = checkpoint

    @property
    def t_c(self) -> float | None:
        """When m first reached m*/2."""
        curves = self.stepper.curves
        while self.m_star and self._escape is None and self._panels_searched < len(curves.values):
            self._escape = curves.crossing(self._panels_searched, self.m_star / 2)
            self._panels_searched += 1
        return self._escape if self._escape is not None and self._escape <= self.t_max else None

    @property
    def t_goal(self) -> float:
        t_c = self.t_c if self.stop_at_escape else None
        return self.t_max if t_c is None else t_c

    @property
    def t_final(self) -> float:
        return self.t_goal if self.stepper.pace.at_rest else min(self.stepper.t, self.t_goal)

    @property
    def m_final(self) -> float:
        return float(self.sample([self.t_final]).m[0])

    def checkpoint(self) -> dict[str, Floats]:
        """The last state that owes nothing to `t_max`: any longer run would pass through it."""
        return self._checkpoint or self.stepper.state()

    def advance(self) -> None:
        if self.stepper.next_end() > self.t_max:
            self._checkpoint = self.checkpoint()
        with np.errstate(all="ignore"):  # a diverging attempt is rejected, and retried
            self.stepper.advance(self.t_max)

    def sample(self, times: ArrayLike | None = None) -> Sample:
        """The observables at these times, or at enough times to plot them."""
        curves = self.stepper.curves
        t = curves.plotting_times(self.t_final) if times is None else np.asarray(times, float)
        if not np.all((t >= 0) & (t <= self.t_final * (1 + 1e-12))):
            raise ValueError(f"the flow is known from t = 0 to {self.t_final:g} only")
        return curves.sample(t)


class FlowFailure(Exception):
    """The flow could not be followed to the end. `flow` is the part that meets the tolerance."""

    def __init__(self, message: str, flow: Flow | None) -> None:
        super().__init__(message)
        self.flow = flow


@cache
def load_kernels() -> None:
    """Compile the kernels, or read them from the cache, by taking one step."""
    Stepper(Model.of({3: 1.0}), 0.0, 1e-2, np.zeros(0)).advance()


def integrate(
    model: Model,
    m0: float,
    t_max: float,
    tol: float = 1e-7,
    *,
    waiting_times: Sequence[float] = (),
    stop_at_escape: bool = False,
    on_step: Callable[[Flow], None] | None = None,
    resume: Mapping[str, Floats] | None = None,
) -> Flow:
    """Follow the flow. `resume` is a checkpoint of the same flow; it is used if before `t_max`."""
    stepper = Stepper(model, m0, tol, np.array(waiting_times, float))
    if resume is not None and resume["ends"][-1] < t_max:
        stepper.restore(resume)
    flow = _follow(Flow(stepper, t_max, stop_at_escape), on_step)

    # A relative error `tol` in the time of the escape shows in the final values if t_max is in its
    # steep part. Such a run is done again, finely enough for that.
    if flow.t_final == t_max and (steepness := stepper.steepness()) > STEEP and tol > FINEST_TOL:
        finer = Stepper(model, m0, max(tol / steepness, FINEST_TOL), stepper.curves.waiting_times)
        flow = _follow(Flow(finer, t_max, stop_at_escape, flow.checkpoint()), on_step)
    return flow


def _follow(flow: Flow, on_step: Callable[[Flow], None] | None) -> Flow:
    stepper = flow.stepper
    while not stepper.curves.values or flow.t_final < flow.t_goal:
        try:
            flow.advance()
        except (Stalled, MemoryError) as cause:
            reason = (
                "its history would outgrow the memory; lower t_max or raise tol"
                if isinstance(cause, MemoryError)
                else f"no step size meets tol = {stepper.tol:.2g} there; raise tol or lower t_max"
            )
            known = flow if stepper.curves.values else None
            raise FlowFailure(f"the flow stopped at t = {stepper.t:.6g}: {reason}", known) from None
        if on_step is not None:
            on_step(flow)
    return flow
