"""Draw plots into PNG, PDF and SVG files with matplotlib."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from string import ascii_lowercase
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from spikescape.plugins.contract import Arrays
from spikescape.plugins.plots import Axis, Band, Layer, Line, Plot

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
    "legend.columnspacing": 1.4,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.usetex": False,
}

# In inches. Two panels side by side fill the width of a page.
PANEL_SIZE, LONE_PANEL_SIZE = (3.6, 2.9), (5.0, 3.5)
LEGEND_ROW, LEGEND_KEY, LEGEND_LETTER = 0.175, 0.52, 0.062

View = tuple[Plot, Arrays]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Entry:
    """A line of a legend."""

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
    with matplotlib.rc_context(SETTINGS):
        figure = draw_figure(views, title, columns, math_text)
        for extension in formats:
            figure.savefig(buffer := io.BytesIO(), format=extension)
            figure.set_layout_engine("none")  # the layout is half the cost: find it once
            files[extension] = buffer.getvalue()
    return files


def draw_figure(views: Sequence[View], title: str, columns: int | None, math_text: bool) -> Figure:
    columns = min(columns or (2 if len(views) == 4 else 3), len(views))
    rows = math.ceil(len(views) / columns)
    width, height = LONE_PANEL_SIZE if columns == 1 else PANEL_SIZE
    figure = Figure(layout="constrained")
    grid = figure.add_gridspec(2 * rows, columns)  # under each row of panels, one for legends

    legends = []
    for index, (plot, arrays) in enumerate(views):
        axes = figure.add_subplot(grid[2 * (index // columns), index % columns])
        legends.append(_draw_panel(axes, plot, arrays))
        letter = f"({ascii_lowercase[index % 26]}) " if len(views) > 1 else ""
        axes.set_title(letter + plot.title, parse_math=math_text, wrap=not math_text)
        axes.set_xlabel(plot.x.label, parse_math=math_text)
        axes.set_ylabel(plot.y.label, parse_math=math_text)

    if (shared := _shared_legend(legends)) is not None:
        places = [(shared, rows - 1, slice(None), columns * width)]
    else:
        places = [
            (legend, i // columns, slice(i % columns, i % columns + 1), width)
            for i, legend in enumerate(legends)
        ]
    heights = [height, 0.001] * rows
    for legend, row, span, room in places:
        if legend:
            axes = figure.add_subplot(grid[2 * row + 1, span])
            needed = _draw_legend(axes, legend, room, math_text)
            heights[2 * row + 1] = max(heights[2 * row + 1], needed)

    # Ratios hold for the frames, which are smaller than panels by their labels.
    grid.set_height_ratios([h - 0.7 * (i % 2 == 0) for i, h in enumerate(heights)])
    figure.set_size_inches(columns * width, sum(heights) + 0.3 * bool(title))
    if title:
        figure.suptitle(title, parse_math=math_text, fontsize=10.5, wrap=not math_text)
    return figure


def _draw_panel(axes: Axes, plot: Plot, arrays: Arrays) -> list[Entry]:
    axes.set_xscale(**_scale(plot.x))
    axes.set_yscale(**_scale(plot.y))
    axes.margins(x=0 if any(isinstance(layer, Band) for layer in plot.layers) else 0.02, y=0.05)
    colours = _colours(plot.layers)

    artists: dict[int, Artist] = {}
    for index, layer in enumerate(plot.layers):
        if isinstance(layer, Band):
            for edge in (layer.low, layer.high):
                x, y = _drawable(arrays[layer.x], plot.x), _drawable(arrays[edge], plot.y)
                axes.update_datalim(np.column_stack([x, y]))
        elif isinstance(layer, Line):
            x, y = _drawable(arrays[layer.x], plot.x), _drawable(arrays[layer.y], plot.y)
            if np.isfinite(x + y).any():
                spread = arrays[layer.spread] if layer.spread else None
                artists[index] = _draw_line(axes, x, y, spread, layer.style, colours[index])
        elif np.isfinite(_drawable(layer.at, getattr(plot, layer.axis))):
            across = axes.axvline if layer.axis == "x" else axes.axhline
            stroke = STROKES.get(layer.style, {}) | {"marker": "", "linewidth": 1.0}
            artists[index] = across(layer.at, color=colours[index], zorder=1.5, **stroke)
    _set_limits(axes, plot)

    # Bands come last: where they are infinite they reach the limits just found.
    bottom, top = sorted(axes.get_ylim())
    for index, layer in enumerate(plot.layers):
        if isinstance(layer, Band):
            low, high = (np.clip(arrays[edge], bottom, top) for edge in (layer.low, layer.high))
            if (low < high).any():
                x = _drawable(arrays[layer.x], plot.x)
                artists[index] = _shade(axes, x, low, high, colours[index])
    return [
        Entry(layer.label, (colours[index], getattr(layer, "style", "band")), artists[index])
        for index, layer in enumerate(plot.layers)
        if layer.label and index in artists and (len(artists) > 1 or layer.label != plot.y.label)
    ]


def _draw_line(
    axes: Axes, x: Floats, y: Floats, spread: Floats | None, style: str, colour: str
) -> Artist:
    stroke = STROKES[style]
    if np.isfinite(x + y).sum() == 1:  # a line through one point would be invisible
        stroke = STROKES["points"] | stroke | {"linestyle": "none"}
    if spread is not None and "marker" in stroke:
        axes.errorbar(x, y, spread, fmt="none", color=colour, linewidth=0.8)
    elif spread is not None:
        _shade(axes, x, y - spread, y + spread, colour)
    return axes.plot(x, y, color=colour, zorder=2 + ("marker" in stroke) / 10, **stroke)[0]


def _shade(axes: Axes, x: Floats, low: Floats, high: Floats, colour: str) -> Artist:
    return axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0, zorder=0)


def _scale(axis: Axis) -> dict[str, Any]:
    return {"value": "log" if axis.log else "linear"}


def _drawable(values: Any, axis: Axis) -> Floats:
    """The values, with NaN for those that have no place on the axis."""
    numbers = np.asarray(values, dtype=float)
    return np.where(np.isfinite(numbers) & ((numbers > 0) | (not axis.log)), numbers, np.nan)


def _set_limits(axes: Axes, plot: Plot) -> None:
    for name, axis in (("x", plot.x), ("y", plot.y)):
        axes.autoscale_view()
        limits = [None if v is None or (axis.log and v <= 0) else v for v in (axis.low, axis.high)]
        low, high = sorted(getattr(axes, f"set_{name}lim")(*limits))
        if axis.log and low >= 1e-3 and high <= 1e4 and high / low < 500:
            # Powers of ten alone would leave such a short axis almost bare.
            ticks = getattr(axes, f"{name}axis")
            steps = (1, 2, 5) if high / low > 6 else (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8)
            ticks.set_major_locator(LogLocator(subs=steps))
            ticks.set_major_formatter(StrMethodFormatter("{x:g}"))
            ticks.set_minor_formatter(NullFormatter())


def _colours(layers: Sequence[Layer]) -> list[str]:
    taken = {layer.colour for layer in layers}
    free = cycle([name for name in PALETTE if name not in taken] or PALETTE)
    return [PALETTE[layer.colour or next(free)] for layer in layers]


def _shared_legend(legends: Sequence[Sequence[Entry]]) -> list[Entry] | None:
    """One legend for all panels, unless a label or a look means different things in two."""
    merged = {(entry.label, entry.look): entry for legend in legends for entry in legend}
    for label, look in merged:
        for legend in legends:
            own = [(entry.label, entry.look) for entry in legend]
            if (label, look) not in own and any(a == label or b == look for a, b in own):
                return None
    return list(merged.values())


def _draw_legend(axes: Axes, entries: Sequence[Entry], width: float, math_text: bool) -> float:
    """Fill an empty frame with a legend, where it can hide no data. Return its height."""
    widest = LEGEND_KEY + LEGEND_LETTER * max(len(entry.label) for entry in entries)
    rows = math.ceil(len(entries) / max(1, int((width - 0.4) / widest)))
    legend = axes.legend(
        [entry.artist for entry in entries],
        ["?"] * len(entries),  # set below: matplotlib drops labels that start with "_"
        loc="upper center",
        ncols=math.ceil(len(entries) / rows),
        borderaxespad=0,
        borderpad=0,
    )
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=entry.label, parse_math=math_text)
    axes.set_axis_off()
    legend.set_in_layout(False)
    return LEGEND_ROW * rows
