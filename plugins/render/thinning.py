"""Cutting a long curve down to what a screen can show, with every peak kept.

Neighbouring points in one narrow strip of x look like a vertical stroke, so their first, lowest,
highest and last values stand for them all (the M4 aggregation).
"""

import numpy as np

from spikescape.plugins.render.scales import Floats, Scale

CROSSINGS = 16  # a curve may cross each strip this often before neighbouring visits are merged


def thin(x: Floats, y: Floats, scale: Scale, strips: int) -> tuple[Floats, Floats]:
    """At most four points for each visit of the curve to a strip. NaN still leaves a gap."""
    if len(x) <= strips:
        return x, y
    scale = scale.window(-1e-6, 1 + 1e-6)  # a point on the edge must not stand for those beyond
    if (x[1:] >= x[:-1]).all():
        starts = np.searchsorted(x, scale.value(np.linspace(0, 1, strips + 1)))
    else:
        strip = np.floor(scale.fraction(x) * strips).clip(-1, strips)
        starts = np.flatnonzero(np.diff(np.nan_to_num(strip, nan=-2))) + 1
        starts = starts[:: 1 + len(starts) // (CROSSINGS * strips)]
    first = np.unique(np.append(0, starts[starts < len(x)]))
    last = np.append(first[1:], len(x)) - 1
    lowest, highest = np.fmin.reduceat(y, first), np.fmax.reduceat(y, first)
    falls = y[first] > y[last]
    heights = y[first], np.where(falls, highest, lowest), np.where(falls, lowest, highest), y[last]
    return x[np.column_stack([first, first, last, last])].ravel(), np.column_stack(heights).ravel()
