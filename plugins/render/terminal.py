"""A plot as lines of text. We scale, thin and mark the data; plotext sets it in its axes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from plotext._date import date_class
from plotext._monitor import monitor_class
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from spikescape.plugins.contract import Arrays
from spikescape.plugins.plots import Band, Line, Plot, Rule
from spikescape.plugins.render.canvas import NOBODY, Canvas, cell_of
from spikescape.plugins.render.look import Look, Pen, pens
from spikescape.plugins.render.overlay import STROKES, coloured
from spikescape.plugins.render.scales import Floats, Scale
from spikescape.plugins.render.text import printable
from spikescape.plugins.render.thinning import thin

Curves = list[tuple[Floats, Floats]]
Ticks = list[tuple[float, str]]

FAINT, BOLD = Style(dim=True), Style(bold=True)
SMALLEST = 16, 7  # columns and rows


@dataclass(frozen=True)
class Picture:
    """A drawn plot, and where its data lie: `columns` by `rows` cells from (`left`, `top`)."""

    lines: list[list[Segment]]
    x: Scale
    y: Scale
    left: int
    top: int
    columns: int
    rows: int

    def cell(self, x: float, y: float) -> tuple[int, int] | None:
        """The column and line at which a point shows, if it does."""
        across, up = self.x.fraction(x), self.y.fraction(y)
        if not (-1e-9 <= across <= 1 + 1e-9 and -1e-9 <= up <= 1 + 1e-9):
            return None
        column, row = int(cell_of(across, self.columns)), int(cell_of(up, self.rows))
        return self.left + column, self.top + self.rows - 1 - row


@dataclass(frozen=True)
class TerminalPlot:
    """A plot under its title, for Rich to print. It takes the console's width and colours."""

    plot: Plot
    arrays: Arrays
    height: int = 20
    plain: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        look = Look.of(console, plain=self.plain)
        yield Text(printable(self.plot.title), BOLD, no_wrap=True, overflow="ellipsis")
        width = min(options.max_width, 120)
        for line in draw(self.plot, self.arrays, width, self.height - 1, look).lines:
            yield from line
            yield Segment.line()


@np.errstate(all="ignore")  # what overflows or is undefined is left out of the picture
def draw(plot: Plot, arrays: Arrays, width: int, height: int, look: Look) -> Picture:
    """Draw in so many cells. The legend goes below the axes, where it can hide nothing."""
    width, height = max(width, SMALLEST[0]), max(height, SMALLEST[1])
    plot = coloured(plot)
    x, y, curves = _fit(plot, arrays, strips=4 * width)
    chosen = pens(plot, look)
    legend = _legend(plot, chosen, width, most=max(1, (height - 4) // 3))
    rows = height - 3 - len(legend)
    y_ticks = y.ticks(rows, stacked=True)
    left = min(max((len(label) for _, label in y_ticks), default=0) + 1, width - 4)
    canvas = Canvas(width - left, rows)
    _paint(
        canvas, plot, chosen, [[(x.fraction(a), y.fraction(b)) for a, b in c] for c in curves], x, y
    )
    y_ticks = [(cell_of(y.fraction(at), rows), label[: left - 1]) for at, label in y_ticks]
    x_ticks = x.ticks(canvas.columns, stacked=False)
    x_ticks = [(cell_of(x.fraction(at), canvas.columns), label) for at, label in x_ticks]
    framed = _frame(canvas, left, x_ticks, y_ticks)
    lines = [
        Segment.adjust_line_length(
            [Segment("↑ ", FAINT), Segment(printable(plot.y.label), BOLD)], width
        ),
        *(
            [Segment(text[:left], FAINT), *_colour_row(text[left:], canvas, rows - 1 - n, chosen)]
            for n, text in enumerate(framed[:rows])
        ),
        *([Segment(text, FAINT)] for text in framed[rows:]),
        *legend,
    ]
    return Picture(lines, x, y, left, 1, canvas.columns, rows)


def _fit(plot: Plot, arrays: Arrays, strips: int) -> tuple[Scale, Scale, list[Curves]]:
    """The two scales, and each layer's thinned curves: a line, then the edges of what is shaded."""
    rules = [layer for layer in plot.layers if isinstance(layer, Rule)]
    names = {layer.x for layer in plot.layers if not isinstance(layer, Rule)}
    x = Scale.fitted(plot.x, [*(arrays[n] for n in names), [r.at for r in rules if r.axis == "x"]])
    curves: list[Curves] = []
    for layer in plot.layers:
        if isinstance(layer, Rule):
            curves.append([])
            continue
        along = np.asarray(arrays[layer.x], float)
        own: Curves = []
        if isinstance(layer, Band):
            edges = [np.asarray(arrays[name], float) for name in (layer.low, layer.high)]
        else:
            middle = np.asarray(arrays[layer.y], float)
            edges = (
                [middle + sign * arrays[layer.spread] for sign in (-1, 1)] if layer.spread else []
            )
            if plot.y.log and not (middle > 0).all():
                middle = np.where(middle > 0, middle, np.nan)
            own = [thin(along, middle, x, strips) if layer.style in STROKES else (along, middle)]
        own += [thin(along, edge.clip(0) if plot.y.log else edge, x, strips) for edge in edges]
        curves.append(own)
    seen = [b[(x.low <= a) & (a <= x.high)] for own in curves for a, b in own]
    return x, Scale.fitted(plot.y, [*seen, [r.at for r in rules if r.axis == "y"]]), curves


def _paint(
    canvas: Canvas, plot: Plot, chosen: list[Pen], curves: list[Curves], x: Scale, y: Scale
) -> None:
    """Rules go under lines, and lines under markers."""

    def depth(number: int) -> int:
        layer = plot.layers[number]
        return 0 if not isinstance(layer, Line) else 1 if layer.style in STROKES else 2

    for number in sorted(range(len(plot.layers)), key=depth):
        layer, pen, own = plot.layers[number], chosen[number], curves[number]
        if isinstance(layer, Rule):
            at = np.full(2, (x if layer.axis == "x" else y).fraction(layer.at))
            span = np.array([0.0, 1.0])
            across, up = (at, span) if layer.axis == "x" else (span, at)
            canvas.stroke(number, across, up, "solid", pen.glyph)
        elif isinstance(layer, Line) and layer.style not in STROKES:
            if layer.spread:
                (along, low), (_, high) = own[1:]
                bars = np.column_stack([low.clip(-1), high, np.full_like(low, np.nan)]).ravel()
                canvas.stroke(number, along.repeat(3), bars, "solid", "│")
            canvas.stamp(number, *own[0], pen.glyph or "")
        else:
            if len(own) > 1:
                (along, low), (_, high) = own[-2:]
                canvas.fill(number, along, low, high)
            if isinstance(layer, Line):
                canvas.stroke(number, *own[0], layer.style, pen.glyph)
    for number, pen in enumerate(chosen):
        if pen.tag:
            canvas.tag(number, pen.tag, along=0.3 + 0.5 * (number * 0.382 % 1))


def _frame(canvas: Canvas, left: int, x_ticks: Ticks, y_ticks: Ticks) -> list[str]:
    """The canvas within its axes, from the top row down."""
    # plotext's public functions share one global figure; the class behind them is safe in threads.
    figure = monitor_class()
    figure.set_date(date_class())
    figure.set_size([left + canvas.columns, canvas.rows + 2])
    figure.set_xlim(0, max(canvas.columns - 1, 1))
    figure.set_ylim(0, max(canvas.rows - 1, 1))
    figure.xaxes, figure.yaxes = [True, False], [True, False]
    figure.xticks[0], figure.xlabels[0] = [t[0] for t in x_ticks], [t[1] for t in x_ticks]
    figure.yticks[0], figure.ylabels[0] = [t[0] for t in y_ticks], [t[1] for t in y_ticks]
    rows, columns = np.nonzero(canvas.codes)
    marks = [chr(code) for code in canvas.codes[rows, columns].tolist()]
    figure.draw([0, *columns.tolist()], [-9, *rows.tolist()], marker=[" ", *marks], lines=False)
    figure.build_plot()
    return ["".join(row) for row in reversed(figure.matrix.marker)]


def _colour_row(text: str, canvas: Canvas, row: int, chosen: list[Pen]) -> list[Segment]:
    owner, shade = canvas.owner[row], canvas.shade[row]
    changes = np.flatnonzero((owner[1:] != owner[:-1]) | (shade[1:] != shade[:-1])) + 1
    edges = [0, *changes.tolist(), len(text)]
    segments = []
    for start, stop in pairwise(edges):
        hatch, ground = (" ", Style()) if shade[start] == NOBODY else chosen[shade[start]].shade
        if owner[start] == NOBODY:
            # Hatching every other cell leaves room to see the curves.
            pattern = (hatch + " ") * (len(text) // 2 + 2)
            segments.append(Segment(pattern[start + row % 2 : stop + row % 2], ground))
        else:
            ink = chosen[owner[start]].style + ground.background_style
            segments.append(Segment(text[start:stop], ink))
    return segments


def _legend(plot: Plot, chosen: list[Pen], width: int, most: int) -> list[list[Segment]]:
    """Up to `most` lines of entries, the first of which ends with the label of the x axis."""
    entries, stem = [], ""
    named = zip(chosen, (printable(layer.label) for layer in plot.layers), strict=True)
    for sample, text in dict.fromkeys(
        (Segment(p.sample + p.tag, p.style), t) for p, t in named if t
    ):
        # After `deltap=1`, the next values need no `deltap=`.
        shown = text.removeprefix(stem)
        stem = "".join(text.partition("=")[:2]) if text.count("=") == 1 else ""
        entries.append([sample, Segment(f" {shown.strip()}  ")])
    label = [Segment(printable(plot.x.label)[: width // 2], BOLD), Segment(" →", FAINT)]
    rooms = [width - Segment.get_line_length(label)] + [width + 2] * (most - 1)
    lines: list[list[Segment]] = [[]]
    for number, entry in enumerate(entries):
        last = len(lines) == most
        rest = Segment(f"+{len(entries) - number} more", FAINT)
        needed = Segment.get_line_length(lines[-1] + entry)
        if (
            needed + (rest.cell_length if last and number + 1 < len(entries) else 0)
            <= rooms[len(lines) - 1]
        ):
            lines[-1] += entry
        elif last:
            lines[-1] += [rest] if lines[-1] else entry
            break
        else:
            lines.append(list(entry))
    first = Segment.adjust_line_length(lines[0], rooms[0]) + label
    return [Segment.adjust_line_length(line, width) for line in (first, *lines[1:])]
