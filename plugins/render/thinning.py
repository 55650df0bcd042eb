"""Cutting a long curve down to what a screen can show, with every peak kept.

Neighbouring points in one narrow strip of x look like a vertical stroke, so their first, lowest,
highest and last values stand for them all (the M4 aggregation).
"""

import numpy as np
from numpy.typing import ArrayLike

from spikescape.plugins.render.scales import Floats, Scale

CROSSINGS = 16  # a curve may cross each strip this often before neighbouring visits are merged


class Abscissa:
    """The x of one or more curves. If it rises, as most do, it is read through only once."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = x = np.asarray(values, float)
        self._rises = len(x) > 1 and (x[1:] >= x[:-1]).all()

    def outermost(self, log: bool) -> Floats:
        """Some of the values, among them the least and the greatest that an axis can show."""
        if not self._rises:
            return self.values
        start = self.values.searchsorted(0.0 if log else -np.inf, "right")
        shown = self.values[start : self.values.searchsorted(np.inf)]
        return np.append(shown[:1], shown[-1:])

    def thin(self, y: Floats, scale: Scale, strips: int) -> tuple[Floats, Floats]:
        """At most four points for each visit of the curve to a strip. NaN still leaves a gap."""
        x = self.values
        if len(x) <= strips:
            return x, y
        scale = scale.window(-1e-6, 1 + 1e-6)  # no point on the edge may stand for those beyond
        if self._rises:
            starts = np.searchsorted(x, scale.value(np.linspace(0, 1, strips + 1)))
        else:
            strip = np.floor(scale.fraction(x) * strips).clip(-1, strips)
            starts = np.flatnonzero(np.diff(np.nan_to_num(strip, nan=-2))) + 1
            starts = starts[:: 1 + len(starts) // (CROSSINGS * strips)]
        first = np.unique(np.append(0, starts[starts < len(x)]))
        last = np.append(first[1:], len(x)) - 1
        lowest, highest = np.fmin.reduceat(y, first), np.fmax.reduceat(y, first)
        falls = y[first] > y[last]
        between = np.where(falls, [highest, lowest], [lowest, highest])
        heights = np.column_stack([y[first], *between, y[last]])
        return x[np.column_stack([first, first, last, last])].ravel(), heights.ravel()
