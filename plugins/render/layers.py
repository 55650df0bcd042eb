"""A plot's layers: what they span, and how each is put on a canvas."""

import numpy as np

from spikescape.plugins.contract import Arrays
from spikescape.plugins.plots import Band, Line, Plot, Rule
from spikescape.plugins.render.canvas import Canvas
from spikescape.plugins.render.look import Pen
from spikescape.plugins.render.overlay import STROKES
from spikescape.plugins.render.scales import Floats, Scale
from spikescape.plugins.render.thinning import Abscissa

Curve = tuple[Floats, Floats]
GOLDEN = 0.382  # steps of this size never come back to the same place along a curve


class Layers:
    """The two scales, and each layer's thinned curves: its line, then the edges of its shade."""

    def __init__(self, plot: Plot, arrays: Arrays, strips: int) -> None:
        self.plot, self._arrays, self._strips = plot, arrays, strips
        rules = [layer for layer in plot.layers if isinstance(layer, Rule)]
        x_rules, y_rules = ([rule.at for rule in rules if rule.axis == side] for side in "xy")
        names = {layer.x for layer in plot.layers if not isinstance(layer, Rule)}
        self._abscissae = {name: Abscissa(arrays[name]) for name in names}
        ends = [x.outermost(plot.x.log) for x in self._abscissae.values()]
        self.x = Scale.fitted(plot.x, [*ends, x_rules])
        self._curves = [
            [] if isinstance(each, Rule) else self._thinned(each) for each in plot.layers
        ]
        seen = [y[(self.x.low <= x) & (x <= self.x.high)] for own in self._curves for x, y in own]
        self.y = Scale.fitted(plot.y, [*seen, y_rules])

    def paint(self, canvas: Canvas, pens: list[Pen]) -> None:
        """Rules go under lines, lines under markers, and markers under letters."""
        layers = self.plot.layers
        depths = [isinstance(each, Line) * (1 + _is_marked(each)) for each in layers]
        for number in sorted(range(len(layers)), key=depths.__getitem__):
            self._paint_one(canvas, number, pens[number])
        for number, pen in enumerate(pens):
            if pen.tag:
                canvas.tag(number, pen.tag, along=0.3 + 0.5 * (number * GOLDEN % 1))

    def _thinned(self, layer: Line | Band) -> list[Curve]:
        x, log = self._abscissae[layer.x], self.plot.y.log
        line: list[Curve] = []
        if isinstance(layer, Band):
            edges = [np.asarray(self._arrays[name], float) for name in (layer.low, layer.high)]
        else:
            y = np.asarray(self._arrays[layer.y], float)
            edges = [y + sign * self._arrays[layer.spread] for sign in (-1, 1) if layer.spread]
            if log and not (y > 0).all():
                y = np.where(y > 0, y, np.nan)
            line = [(x.values, y) if _is_marked(layer) else x.thin(y, self.x, self._strips)]
        return line + [
            x.thin(edge.clip(0) if log else edge, self.x, self._strips) for edge in edges
        ]

    def _paint_one(self, canvas: Canvas, number: int, pen: Pen) -> None:
        layer = self.plot.layers[number]
        if isinstance(layer, Rule):
            at = np.full(2, (self.x if layer.axis == "x" else self.y).fraction(layer.at))
            span = np.array([0.0, 1.0])
            across, up = (at, span) if layer.axis == "x" else (span, at)
            canvas.stroke(number, across, up, "solid", pen.glyph)
            return
        curves = [(self.x.fraction(x), self.y.fraction(y)) for x, y in self._curves[number]]
        if len(curves) > 1:
            (x, low), (_, high) = curves[-2:]
            if _is_marked(layer):
                bars = np.column_stack([low.clip(-1), high, np.full_like(low, np.nan)]).ravel()
                canvas.stroke(number, x.repeat(3), bars, "solid", "│")
            else:
                canvas.fill(number, x, low, high)
        if _is_marked(layer) and pen.glyph:
            canvas.stamp(number, *curves[0], pen.glyph)
        elif isinstance(layer, Line):
            canvas.stroke(number, *curves[0], layer.style, pen.glyph)


def _is_marked(layer: object) -> bool:
    return isinstance(layer, Line) and layer.style not in STROKES
