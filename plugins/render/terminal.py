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
from spikescape.plugins.plots import Plot
from spikescape.plugins.render.canvas import NOBODY, Canvas, cell_of
from spikescape.plugins.render.layers import Layers
from spikescape.plugins.render.legend import legend
from spikescape.plugins.render.look import BOLD, FAINT, Look, Pen, pens
from spikescape.plugins.render.overlay import coloured
from spikescape.plugins.render.scales import Scale
from spikescape.plugins.render.text import printable

Ticks = list[tuple[int, str]]  # cells and their labels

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
    layers, chosen = Layers(plot, arrays, strips=4 * width), pens(plot, look)
    x, y = layers.x, layers.y
    below = legend(plot, chosen, width, most=(height - 4) // 3)
    rows = height - 3 - len(below)  # less the y label, the x axis and its ticks
    y_ticks = [tick for tick in _ticks(y, rows, stacked=True) if len(tick[1]) < width - 4]
    left = max((len(label) for _, label in y_ticks), default=0) + 1
    canvas = Canvas(width - left, rows)
    layers.paint(canvas, chosen)
    framed = _frame(canvas, left, _ticks(x, canvas.columns, stacked=False), y_ticks)
    lines = [[Segment("↑ ", FAINT), Segment(printable(plot.y.label), BOLD)]]
    for row, text in zip(reversed(range(rows)), framed, strict=False):
        lines.append([Segment(text[:left], FAINT), *_colour_row(text[left:], canvas, row, chosen)])
    lines += [[Segment(text, FAINT)] for text in framed[rows:]] + below
    lines = [Segment.adjust_line_length(line, width) for line in lines]
    return Picture(lines, x, y, left, 1, canvas.columns, rows)


def _ticks(scale: Scale, cells: int, *, stacked: bool) -> Ticks:
    ticks = scale.ticks(cells, stacked=stacked)
    return [(int(cell_of(scale.fraction(value), cells)), label) for value, label in ticks]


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
    # It draws no ticks without data, so one point is always there, out of sight.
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
