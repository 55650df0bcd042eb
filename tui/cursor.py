"""The cursor of a plot. On curves it visits true data points; on a plane of parameters it roams."""

from dataclasses import dataclass

import numpy as np

from spikescape.plugins import Line
from spikescape.plugins.render.canvas import cell_of
from spikescape.plugins.render.scales import Scale
from spikescape.plugins.render.terminal import Picture
from spikescape.tui.gallery import Figure

FIRST_LOOK = 256  # points searched for the next stop, before looking four times as far


@dataclass(frozen=True)
class Cursor:
    x: float
    y: float
    curve: int | None = None  # which of `curves` it is on
    index: int = 0


def curves(figure: Figure) -> list[Line]:
    """The lines to follow, each once. There are none if both axes are parameters."""
    if figure.plot.x.parameter and figure.plot.y.parameter:
        return []
    lines = [layer for layer in figure.plot.layers if isinstance(layer, Line)]
    labelled = {(line.x, line.y) for line in lines if line.label}
    return [line for line in lines if line.label or (line.x, line.y) not in labelled]


def place(figure: Figure, picture: Picture, near: Cursor | None) -> Cursor:
    """The point closest to an earlier cursor, or to the middle of the picture."""
    near = near or _free(picture, 0.5, 0.5)
    return _nearest(figure, picture, near, near.curve or 0, 1) or Cursor(near.x, near.y)


def move(figure: Figure, picture: Picture, cursor: Cursor, right: int, up: int) -> Cursor:
    """Along the curve, or up and down to the next curve."""
    if cursor.curve is None:
        across = picture.x.fraction(cursor.x) + right / (picture.columns - 1)
        moved = _free(picture, across, picture.y.fraction(cursor.y) + up / (picture.rows - 1))
        return Cursor(moved.x if right else cursor.x, moved.y if up else cursor.y)
    if up:
        return _nearest(figure, picture, cursor, cursor.curve - up, -up) or cursor
    line = curves(figure)[cursor.curve]
    x, y = figure.arrays[line.x], figure.arrays[line.y]
    way = -right if x[0] > x[-1] else right
    ahead = slice(cursor.index, None, way)
    look = FIRST_LOOK
    while True:
        column = np.rint(picture.x.fraction(x[ahead][:look]) * (picture.columns - 1))
        row = np.rint(picture.y.fraction(y[ahead][:look]) * (picture.rows - 1))
        shows = np.isfinite(column) & np.isfinite(row)
        elsewhere = (column != column[0]) | (row != row[0]) & (len(x) < 20 * picture.columns)
        stops = np.flatnonzero(shows & elsewhere)
        if len(stops) or len(column) < look:
            break
        look *= 4
    index = cursor.index + way * int(stops[0] if len(stops) else np.flatnonzero(shows)[-1])
    return Cursor(float(x[index]), float(y[index]), cursor.curve, index)


def _nearest(figure: Figure, picture: Picture, near: Cursor, first: int, way: int) -> Cursor | None:
    """The point nearest in x, on the first curve from `first` on that has any to show."""
    lines = curves(figure)
    target = np.nan_to_num(picture.x.fraction(near.x), posinf=1, neginf=0)
    for step in range(len(lines)):
        curve = (first + way * step) % len(lines)
        x, y = figure.arrays[lines[curve].x], figure.arrays[lines[curve].y]
        distance = np.abs(picture.x.fraction(x) - target)
        showing = np.flatnonzero(np.isfinite(distance) & np.isfinite(picture.y.fraction(y)))
        if len(showing):
            index = int(showing[distance[showing].argmin()])
            return Cursor(float(x[index]), float(y[index]), curve, index)
    return None


def _free(picture: Picture, across: float, up: float) -> Cursor:
    return Cursor(_round(picture.x, across, picture.columns), _round(picture.y, up, picture.rows))


def _round(scale: Scale, fraction: float, cells: int) -> float:
    """The value with the fewest digits in the cell at this fraction of an axis."""
    middle = cell_of(np.nan_to_num(fraction), cells) / (cells - 1)
    exact = float(scale.value(middle))
    for value in (0.0, *(float(f"{exact:.{digits}g}") for digits in range(1, 17))):
        at = scale.fraction(value)
        if abs(at - middle) < 0.45 / cells and 0 <= at <= 1:
            return value
    return exact
