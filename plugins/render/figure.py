"""Draw plots into PNG, PDF and SVG files with matplotlib."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from spikescape.plugins.contract import Arrays
from spikescape.plugins.plots import Axis, Band, Layer, Line, Plot, Rule
from spikescape.plugins.render.overlay import coloured
from spikescape.plugins.render.scales import Floats, Scale
from spikescape.plugins.render.text import printable

PALETTE = {
    "blue": "#0b63b6",
    "orange": "#e68a00",
    "green": "#12966b",
    "red": "#d1352b",
    "purple": "#8e44ad",
    "cyan": "#1fb0d6",
    "brown": "#8c5a2b",
    "grey": "#555555",
}
STROKES: dict[str, dict[str, Any]] = {
    "solid": {"linestyle": "-"},
    "dashed": {"linestyle": (0, (4.5, 2))},
    "dotted": {"linestyle": (0, (1, 1.4))},
    "points": {"linestyle": "none", "marker": "o", "markersize": 3.5},
    "above": {"linestyle": "none", "marker": "^", "markersize": 5, "markerfacecolor": "none"},
}
SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.4,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.1,
    "figure.dpi": 200,
    "savefig.dpi": "figure",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.usetex": False,
}

# In inches. Two panels side by side fill the width of a page.
PANEL_SIZE, LONE_PANEL_SIZE = (3.6, 2.9), (5.0, 3.5)
LEGEND_ROW, LEGEND_KEY, TITLE_LETTER = 0.175, 0.45, 0.068

View = tuple[Plot, Arrays]


@dataclass(frozen=True)
class Entry:
    """A layer as drawn. With a label it is a line of a legend."""

    label: str
    look: tuple[str, str]  # colour and style
    artist: Artist


def figure_files(
    views: Sequence[View],
    formats: Sequence[str],
    *,
    title: str = "",
    columns: int | None = None,
    math_text: bool = False,
) -> dict[str, bytes]:
    """One figure with a panel per view, in each format. `math_text` typesets text between `$`."""
    files = {}
    with matplotlib.rc_context(SETTINGS), np.errstate(invalid="ignore"):  # inf − inf is a gap
        figure = draw_figure(views, title, columns, math_text)
        for extension in formats:
            figure.savefig(buffer := io.BytesIO(), format=extension)
            files[extension] = buffer.getvalue()
    return files


def draw_figure(views: Sequence[View], title: str, columns: int | None, math_text: bool) -> Figure:
    columns = min(columns or (2 if len(views) == 4 else 3), len(views))
    rows = math.ceil(len(views) / columns)
    width, height = LONE_PANEL_SIZE if columns == 1 else PANEL_SIZE
    figure = FigureCanvasAgg(Figure()).figure
    grid = figure.add_gridspec(2 * rows, columns)  # under each row of panels, one for legends

    legends = []
    for index, (plot, arrays) in enumerate(views):
        axes = figure.add_subplot(grid[2 * (index // columns), index % columns])
        legends.append(_draw_panel(axes, plot, arrays))
        letter = f"({ascii_lowercase[index % 26]}) " if len(views) > 1 else ""
        axes.set_title(_wrapped(letter + plot.title, width, math_text), parse_math=math_text)
        axes.set_xlabel(printable(plot.x.label), parse_math=math_text)
        axes.set_ylabel(printable(plot.y.label), parse_math=math_text)

    if (shared := _shared_legend(legends)) is not None:
        places = [(shared, rows - 1, slice(None), columns * width)]
    else:
        places = [
            (legend, i // columns, slice(i % columns, i % columns + 1), width)
            for i, legend in enumerate(legends)
        ]
    heights = [height, 0.001] * rows
    for legend, row, span, room in places:
        if labelled := [entry for entry in legend if entry.label]:
            axes = figure.add_subplot(grid[2 * row + 1, span])
            needed = _draw_legend(axes, labelled, room, math_text)
            heights[2 * row + 1] = max(heights[2 * row + 1], needed)

    # Ratios hold for the frames, which are smaller than panels by their labels.
    grid.set_height_ratios([h - 0.7 * (i % 2 == 0) for i, h in enumerate(heights)])
    figure.set_size_inches(columns * width, sum(heights) + 0.3 * bool(title))
    if title:
        figure.suptitle(_wrapped(title, columns * width, math_text), parse_math=math_text, size=10)
    # A figure that keeps a layout engine is laid out, and drawn twice, for every file.
    ConstrainedLayoutEngine().execute(figure)
    return figure


def _wrapped(title: str, width: float, math_text: bool) -> str:
    """matplotlib's own wrapping would typeset `$` whatever it is told."""
    text = printable(title)
    return text if math_text and "$" in text else fill(text, int((width - 0.5) / TITLE_LETTER))


def _draw_panel(axes: Axes, plot: Plot, arrays: Arrays) -> list[Entry]:
    across, up = _scales(plot, arrays)
    _set_scale(axes, "x", across)
    _set_scale(axes, "y", up)
    entries = []
    for layer in coloured(plot).layers:
        colour = PALETTE[layer.colour or "grey"]
        artist = _draw_layer(axes, layer, arrays, across, up, colour)
        obvious = len(plot.layers) == 1 and layer.label == plot.y.label
        if artist:
            look = colour, getattr(layer, "style", "band")
            entries.append(Entry("" if obvious else layer.label, look, artist))
    return entries


def _scales(plot: Plot, arrays: Arrays) -> tuple[Scale, Scale]:
    """Limits that hold the data, with a margin at each end that the plot leaves free."""

    def fitted(axis: Axis, name: str, data: list[Floats], margin: float) -> Scale:
        rules = [rule.at for rule in plot.layers if isinstance(rule, Rule) and rule.axis == name]
        scale = Scale.fitted(axis, [*data, np.array(rules)])
        return scale.window(-margin * (axis.low is None), 1 + margin * (axis.high is None))

    curves = [
        (np.asarray(arrays[layer.x], float), y)
        for layer in plot.layers
        if not isinstance(layer, Rule)
        for y in _heights(layer, arrays)
    ]
    shaded = any(isinstance(layer, Band) for layer in plot.layers)
    across = fitted(plot.x, "x", [x for x, _ in curves], 0 if shaded else 0.02)
    seen = [y[(across.low <= x) & (x <= across.high)] for x, y in curves]
    return across, fitted(plot.y, "y", seen, 0.05)


def _heights(layer: Line | Band, arrays: Arrays) -> list[Floats]:
    """The edges of a band; a line, and then the edges of its spread."""
    if isinstance(layer, Band):
        return [np.asarray(arrays[edge], float) for edge in (layer.low, layer.high)]
    y = np.asarray(arrays[layer.y], float)
    return [y, y - arrays[layer.spread], y + arrays[layer.spread]] if layer.spread else [y]


def _set_scale(axes: Axes, name: str, scale: Scale) -> None:
    axes.set(**{f"{name}scale": "log" if scale.log else "linear"})
    axes.set(**{f"{name}lim": (scale.low, scale.high)})
    if scale.log and scale.low >= 1e-3 and scale.high <= 1e4 and scale.high < 500 * scale.low:
        # Powers of ten alone would leave such a short axis almost bare.
        axis = getattr(axes, f"{name}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:.10g}"))
        axis.set_minor_formatter(NullFormatter())


def _draw_layer(
    axes: Axes, layer: Layer, arrays: Arrays, across: Scale, up: Scale, colour: str
) -> Artist | None:
    """None if there is nothing to draw."""
    if isinstance(layer, Rule):
        scale, draw = (across, axes.axvline) if layer.axis == "x" else (up, axes.axhline)
        if not scale.low <= layer.at <= scale.high:
            return None
        dashes = STROKES[layer.style if "marker" not in STROKES[layer.style] else "dotted"]
        return draw(layer.at, color=colour, zorder=1.5, linewidth=1.0, **dashes)

    x, heights = _drawable(arrays[layer.x], across), _heights(layer, arrays)
    edges = [np.clip(edge, up.low, up.high) for edge in heights[-2:]]
    if isinstance(layer, Band):
        return _shade(axes, x, edges, colour) if np.less(*edges).any() else None

    y, stroke = _drawable(heights[0], up), STROKES[layer.style]
    if not (points := np.isfinite(x + y).sum()):
        return None
    if points == 1:  # a line through one point would be invisible
        stroke = STROKES["points"] | stroke | {"linestyle": "none"}
    if layer.spread and "marker" in stroke:
        axes.vlines(x, edges[0], edges[1], color=colour, linewidth=0.8)
    elif layer.spread:
        _shade(axes, x, edges, colour)
    return axes.plot(x, y, color=colour, zorder=2 + ("marker" in stroke) / 10, **stroke)[0]


def _shade(axes: Axes, x: Floats, edges: Sequence[Floats], colour: str) -> Artist:
    low, high = edges
    return axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0, zorder=0)


def _drawable(values: Any, scale: Scale) -> Floats:
    """The values, with NaN for those that have no place on the axis."""
    numbers = np.asarray(values, float)
    return np.where(np.isfinite(scale.fraction(numbers)), numbers, np.nan)


def _shared_legend(legends: Sequence[Sequence[Entry]]) -> list[Entry] | None:
    """One legend for all panels, unless a label or a look means different things in two."""
    merged = {(e.label, e.look): e for legend in legends for e in legend if e.label}
    for label, look in merged:
        for legend in legends:
            own = [(entry.label, entry.look) for entry in legend]
            if (label, look) not in own and any(a == label or b == look for a, b in own):
                return None
    return list(merged.values())


def _draw_legend(axes: Axes, entries: Sequence[Entry], width: float, math_text: bool) -> float:
    """Fill an empty frame with a legend, where it can hide no data. Return its height."""
    widths = [LEGEND_KEY + _text_width(entry.label, math_text) for entry in entries]
    for rows in range(1, len(entries) + 1):
        columns = math.ceil(len(entries) / rows)
        if sum(map(max, np.array_split(widths, columns))) <= width - 0.55:
            break
    legend = axes.legend(
        [entry.artist for entry in entries],
        ["?"] * len(entries),  # set below: matplotlib drops labels that start with "_"
        loc="upper center",
        ncols=columns,
        borderaxespad=0,
        borderpad=0,
    )
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=printable(entry.label), parse_math=math_text)
    axes.set_axis_off()
    legend.set_in_layout(False)
    return LEGEND_ROW * rows


def _text_width(label: str, math_text: bool) -> float:
    font = FontProperties(size=SETTINGS["legend.fontsize"])
    typeset = math_text and "$" in label
    return text_to_path.get_text_width_height_descent(printable(label), font, typeset)[0] / 72
