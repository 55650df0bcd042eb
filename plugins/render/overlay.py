"""Plots made from several results. Each comes with its own arrays, like a solver's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, get_args

import numpy as np

from spikescape.plugins.contract import Arrays, Scalar
from spikescape.plugins.parameters import Params
from spikescape.plugins.plots import Axis, Band, Colour, Layer, Line, Plot, Rule, Style
from spikescape.plugins.render.text import describe, differing

COLOURS: tuple[Colour, ...] = get_args(Colour)
STROKES: tuple[Style, ...] = ("solid", "dashed", "dotted")


def coloured(plot: Plot) -> Plot:
    """Give a colour to each layer that has none: grey to rules, the free ones to the others."""
    taken = {layer.colour for layer in plot.layers}
    free = cycle([colour for colour in COLOURS if colour not in taken] or COLOURS)
    layers = (
        replace(layer, colour=layer.colour or ("grey" if isinstance(layer, Rule) else next(free)))
        for layer in plot.layers
    )
    return replace(plot, layers=tuple(layers))


def overlay(parts: Sequence[tuple[str, Plot, Arrays]]) -> tuple[Plot, Arrays]:
    """Draw labelled plots on common axes, a colour to each. What they all share is drawn once."""
    _, first, first_arrays = parts[0]
    shared = [
        layer
        for layer in first.layers
        if all(layer in plot.layers and _same(layer, first_arrays, of) for _, plot, of in parts)
    ]
    if len(shared) == len(first.layers):  # the legend must still name every part
        shared = [layer for layer in shared if not isinstance(layer, Line)]
    arrays: dict[str, Any] = {}
    layers = [
        replace(_adopt(layer, first_arrays, "", arrays), colour="grey")
        if isinstance(layer, Line)
        else _adopt(layer, first_arrays, "", arrays)
        for layer in shared
    ]
    used: set[tuple[Colour, Style]] = set()
    explained: set[str] = set()
    for number, ((label, plot, source), colour) in enumerate(zip(parts, cycle(COLOURS))):
        own = [layer for layer in plot.layers if layer not in shared]
        lines = [layer for layer in own if isinstance(layer, Line)]
        named = [line for line in lines if line.label] or lines[:1]
        for layer in own:
            copy = replace(_adopt(layer, source, f"{number}/", arrays), colour=colour, label="")
            if isinstance(copy, Line) and layer in named:
                options = (copy.style, *STROKES) if copy.style in STROKES else ()
                style = next((s for s in options if (colour, s) not in used), copy.style)
                used.add((colour, style))
                text = f"{label}: {layer.label}" if len(named) > 1 else label
                copy = replace(copy, label=text, style=style)
            elif layer.label and layer.label not in explained:
                # A mark that several parts make is explained once: its colour says whose it is.
                explained.add(layer.label)
                common = sum(layer.label in (x.label for x in p.layers) for _, p, _ in parts) > 1
                copy = replace(copy, label=layer.label if common else f"{label}: {layer.label}")
            layers.append(copy)
    layers.sort(key=lambda layer: isinstance(layer, Rule))  # a short legend names the curves first
    x, y = _union([plot.x for _, plot, _ in parts]), _union([plot.y for _, plot, _ in parts])
    titles = {plot.title for _, plot, _ in parts}
    title = first.title if len(titles) == 1 else f"{y.label} against {x.label}"
    return Plot(first.name, title, x, y, tuple(layers)), arrays


def across(
    results: Sequence[tuple[Params, Mapping[str, Scalar]]], parameter: str, key: str
) -> tuple[Plot, Arrays]:
    """A summary value against a parameter: one curve for each setting of the other parameters."""
    others = [name for name in differing([params for params, _ in results]) if name != parameter]
    curves: dict[str, list[tuple[float, float]]] = {}
    for params, summary in results:
        point = _number(params.get(parameter)), _number(summary.get(key))
        curves.setdefault(describe(params, others), []).append(point)
    arrays: dict[str, Any] = {}
    layers: list[Layer] = []
    for number, ((label, points), colour) in enumerate(zip(curves.items(), cycle(COLOURS))):
        x, y = f"{number}/x", f"{number}/y"
        table = np.array(points)
        arrays[x], arrays[y] = table[np.argsort(table[:, 0])].T
        layers += [Line(x, y, "", "dotted", colour), Line(x, y, label, "points", colour)]
    x_axis, y_axis = (
        Axis(name, log=_spans_decades([arrays[f"{n}/{side}"] for n in range(len(curves))]))
        for name, side in ((parameter, "x"), (key, "y"))
    )
    name, title = f"{key}-{parameter}", f"{key} against {parameter}"
    return Plot(name, title, replace(x_axis, parameter=parameter), y_axis, tuple(layers)), arrays


def array_names(layer: Layer) -> dict[str, str]:
    """The fields of a layer that name arrays."""
    fields = {Line: ("x", "y", "spread"), Band: ("x", "low", "high"), Rule: ()}[type(layer)]
    return {field: name for field in fields if (name := getattr(layer, field))}


def _same(layer: Layer, one: Arrays, other: Arrays) -> bool:
    names = array_names(layer).values()
    return all(np.array_equal(one[name], other[name], equal_nan=True) for name in names)


def _adopt(layer: Layer, source: Arrays, prefix: str, arrays: dict[str, Any]) -> Layer:
    """Put a layer's arrays into `arrays` under new names, and point the layer at them."""
    names = array_names(layer)
    arrays.update({prefix + name: source[name] for name in names.values()})
    renamed: dict[str, Any] = {field: prefix + name for field, name in names.items()}
    return replace(layer, **renamed)


def _union(axes: Sequence[Axis]) -> Axis:
    lows = [axis.low for axis in axes if axis.low is not None]
    highs = [axis.high for axis in axes if axis.high is not None]
    return replace(
        axes[0],
        label=", ".join(dict.fromkeys(axis.label for axis in axes)),
        low=min(lows) if len(lows) == len(axes) else None,
        high=max(highs) if len(highs) == len(axes) else None,
    )


def _number(value: object) -> float:
    return float(value) if isinstance(value, int | float) else np.nan


def _spans_decades(curves: Sequence[Any]) -> bool:
    values = np.concatenate([[], *curves])
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= 100 * values.min())
