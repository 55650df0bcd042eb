"""What the user has done to the axes of each plot."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from spikescape.plugins import Axis, Plot

if TYPE_CHECKING:
    from spikescape.plugins.render.scales import Scale


class Viewport:
    """A plot is known by its name, so the choice of a log axis carries over from run to run."""

    def __init__(self) -> None:
        self._log: dict[tuple[str, str], bool] = {}
        self._limits: dict[tuple[str, str], Scale] = {}

    def applied_to(self, plot: Plot) -> Plot:
        return replace(plot, x=self._axis(plot, "x"), y=self._axis(plot, "y"))

    def toggle_log(self, plot: Plot, side: str) -> None:
        self._log[plot.name, side] = not self._axis(plot, side).log
        self._limits.pop((plot.name, side), None)

    def set_limits(self, plot: Plot, side: str, scale: Scale) -> None:
        self._limits[plot.name, side] = scale

    def reset(self) -> None:
        self._limits.clear()

    def _axis(self, plot: Plot, side: str) -> Axis:
        axis = plot.x if side == "x" else plot.y
        axis = replace(axis, log=self._log.get((plot.name, side), axis.log))
        if scale := self._limits.get((plot.name, side)):
            return replace(axis, low=scale.low, high=scale.high)
        if axis.log and axis.low is not None and axis.low <= 0:
            return replace(axis, low=None)
        return axis
