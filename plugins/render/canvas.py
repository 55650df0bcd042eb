"""A grid of character cells to draw on, in coordinates from 0 to 1 with y upwards.

0 and 1 are the middles of the outermost cells, where a tick or a rule would be drawn.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spikescape.plugins.render.scales import Floats

Indices = NDArray[np.intp]

BRAILLE = 0x2800
# The bit of each dot of a braille cell, by [row from the bottom, column].
BITS = np.array([[0x40, 0x80], [0x04, 0x20], [0x02, 0x10], [0x01, 0x08]], dtype=np.uint32)
DASHES = {"dashed": (4, 7), "dotted": (1, 3)}  # dots drawn, out of each so many
NOBODY = -1


def cell_of(fraction: Any, cells: int) -> Any:
    return _position(fraction, cells).astype(np.intp)


class Canvas:
    """Each cell has a character, the layer that drew it, and the band that it lies in."""

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.codes = np.zeros((rows, columns), dtype=np.uint32)
        self.owner = np.full((rows, columns), NOBODY)
        self.shade = np.full((rows, columns), NOBODY)

    def stroke(self, layer: int, x: Floats, y: Floats, style: str, glyph: str | None) -> None:
        """Join the points, in braille dots or else with `glyph`."""
        across, up = (1, 1) if glyph else (2, 4)
        i, j = _trace(x, y, [[self.columns], [self.rows]], [[across], [up]])
        if style in DASHES:
            drawn, period = DASHES[style]
            drawn, period = (drawn, period) if glyph is None else (1 + drawn // 4, 2 + drawn // 4)
            keep = np.arange(len(i)) % period < drawn
            i, j = i[keep], j[keep]
        cells = j // up, i // across
        if glyph:
            self.codes[cells] = ord(glyph)
        else:
            self.codes[cells] *= self.codes[cells] >> 8 == BRAILLE >> 8  # dots add up; text goes
            np.bitwise_or.at(self.codes, cells, BRAILLE | BITS[j % up, i % across])
        self.owner[cells] = layer

    def stamp(self, layer: int, x: Floats, y: Floats, glyph: str) -> None:
        inside = _inside(x) & _inside(y)
        cells = cell_of(y[inside], self.rows), cell_of(x[inside], self.columns)
        self.codes[cells], self.owner[cells] = ord(glyph), layer

    def tag(self, layer: int, letter: str, along: float) -> None:
        """Write a letter on what still shows of a layer, some fraction of the way along it."""
        columns, rows = np.nonzero(self.owner.transpose() == layer)
        if len(rows):
            at = int(along * len(rows))
            self.codes[rows[at], columns[at]] = ord(letter)

    def fill(self, layer: int, x: Floats, low: Floats, high: Floats) -> None:
        """Shade the cells whose centres lie between two curves."""
        order = np.flatnonzero(np.isfinite(x))
        order = order[np.argsort(x[order], kind="stable")]
        if len(order):
            centres, heights = (np.linspace(1e-6, 1 - 1e-6, n) for n in (self.columns, self.rows))
            bottom, top = (
                np.interp(centres, x[order], edge[order].clip(-1e3, 1e3), np.nan, np.nan)
                for edge in (low, high)
            )
            self.shade[(bottom <= heights[:, None]) & (heights[:, None] <= top)] = layer


def _position(fraction: Any, cells: Any) -> Any:
    return 0.5 + np.clip(fraction, 0, 1) * (cells - 1)


def _inside(fraction: Floats) -> NDArray[np.bool_]:
    return np.abs(fraction - 0.5) <= 0.5 + 1e-9


def _trace(
    x: Floats, y: Floats, cells: ArrayLike, dots_per_cell: ArrayLike
) -> tuple[Indices, Indices]:
    """The dots along a line through the points, in order. A point between two gaps is a dot."""
    points = np.stack([x, y])
    known = np.isfinite(x) & np.isfinite(y)
    following = np.arange(len(x)) + np.append(known[1:], False)[: len(x)]
    start, stop = _clip(points[:, known], points[:, following[known]])
    start, stop = (_position(ends, np.array(cells)) * dots_per_cell for ends in (start, stop))
    steps = np.abs(np.floor(stop) - np.floor(start)).max(axis=0).astype(np.intp) + 1
    segment = np.repeat(np.arange(len(steps)), steps)
    step = np.arange(len(segment)) - (np.cumsum(steps) - steps)[segment]
    along = step / np.maximum(steps - 1, 1)[segment]
    dots = (start[:, segment] + along * (stop - start)[:, segment]).astype(np.intp)
    i, j = dots[:, np.diff(dots, prepend=-1).any(axis=0)]
    return i, j


def _clip(start: Floats, stop: Floats) -> tuple[Floats, Floats]:
    """The parts of segments that lie in the unit square (Liang and Barsky's method)."""
    with np.errstate(all="ignore"):
        delta = stop - start
        crossings = np.stack([(-1e-9 - start) / delta, (1 + 1e-9 - start) / delta])
    enters = crossings.min(axis=0).max(axis=0, initial=0)
    leaves = crossings.max(axis=0).min(axis=0, initial=1)
    seen = enters <= leaves
    start, delta = start[:, seen], delta[:, seen]
    return start + enters[seen] * delta, start + leaves[seen] * delta
