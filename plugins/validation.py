"""Check what a solver returns, so that everything after it can trust an Output."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from spikescape.plugins.contract import Arrays, Output, Scalar, SolverError
from spikescape.plugins.plots import Axis, Band, Colour, Layer, Line, Plot, Rule, Style

MAX_ARRAY_BYTES = 4 * 2**30
MAX_ITEMS = 10_000  # of summary values, of arrays, and of layers
MAX_TEXT = 10_000


def checked(output: object) -> Output:
    """The same output in plain scalars and NumPy arrays. Raise SolverError if it is unfit."""
    try:
        if not isinstance(output, Output):
            raise ValueError(f"it is {type(output).__name__}, not an Output")
        summary = {name: _scalar(name, value) for name, value in _named("summary", output.summary)}
        arrays = {name: _array(name, value) for name, value in _named("arrays", output.arrays)}
        if sum(array.nbytes for array in arrays.values()) > MAX_ARRAY_BYTES:
            raise ValueError(f"its arrays exceed the limit of {MAX_ARRAY_BYTES >> 30} GiB")
        plots = tuple(_plot(plot, arrays) for plot in output.plots)
        if len({plot.name for plot in plots}) < len(plots):
            raise ValueError("two of its plots have the same name")
    except (ValueError, TypeError, OverflowError) as error:
        raise SolverError(f"returned an unusable result: {error}") from None
    return Output(summary, arrays, plots)


def _named(what: str, values: object) -> list[tuple[str, Any]]:
    if not isinstance(values, Mapping) or len(values) > MAX_ITEMS:
        raise ValueError(f"{what} must be a dict of up to {MAX_ITEMS} items")
    for name in values:
        if not (isinstance(name, str) and 0 < len(name) <= 200 and name.isprintable()):
            raise ValueError(f"{what} has the key {name!r:.60}, which is not a name")
    return [(_text(what, name), value) for name, value in values.items()]


def _text(what: str, text: object) -> str:
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        raise ValueError(f"{what} must be text of up to {MAX_TEXT} characters")
    return text.encode(errors="replace").decode()  # a plain str, and valid Unicode


def _scalar(name: str, value: Any) -> Scalar:
    if getattr(value, "shape", None) == ():
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _text(f"summary value {name}", value)
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(f"summary value {name} does not fit in 64 bits")
        return int(value)
    if not isinstance(value, numbers.Real):
        raise ValueError(f"summary value {name} is {type(value).__name__}, not a number or text")
    if math.isnan(value):
        raise ValueError(f"summary value {name} is NaN; use None where a value does not exist")
    return float(value)


def _array(name: str, value: object) -> Any:
    import numpy as np

    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"array {name} has rows of different lengths") from None
    if hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise ValueError(f"array {name} is masked; use NaN for the gaps")
    if array.dtype.kind not in "biufcU":
        raise ValueError(f"array {name} holds {array.dtype}, not numbers or text")
    return array


def _plot(plot: object, arrays: Arrays) -> Plot:
    if not isinstance(plot, Plot):
        raise ValueError(f"plots holds {type(plot).__name__}, not a Plot")
    name = _text("the name of a plot", plot.name)
    what = f"plot {name}"
    if len(plot.layers) > MAX_ITEMS:
        raise ValueError(f"{what} has over {MAX_ITEMS} layers")
    return Plot(
        name,
        _text(f"the title of {what}", plot.title),
        _axis(what, plot.x),
        _axis(what, plot.y),
        tuple(_layer(what, layer, arrays) for layer in plot.layers),
    )


def _axis(what: str, axis: object) -> Axis:
    if not isinstance(axis, Axis):
        raise ValueError(f"{what} has {type(axis).__name__} in place of an Axis")
    low, high = (None if end is None else _position(what, end) for end in (axis.low, axis.high))
    parameter = axis.parameter and _text(f"an axis parameter of {what}", axis.parameter)
    return Axis(_text(f"an axis label of {what}", axis.label), bool(axis.log), low, high, parameter)


def _position(what: str, value: Any) -> float:
    if math.isnan(number := float(value)):
        raise ValueError(f"{what} has a rule or an axis limit at NaN")
    return number


def _layer(what: str, layer: object, arrays: Arrays) -> Layer:
    if type(layer) not in (Line, Band, Rule):
        raise ValueError(f"{what} has {type(layer).__name__} in place of a Line, Band or Rule")
    assert isinstance(layer, Layer)
    _text(f"a label of {what}", layer.label)
    texts: dict[str, Any] = {k: _text(k, v) for k, v in vars(layer).items() if isinstance(v, str)}
    layer = replace(layer, **texts)
    if layer.colour not in (None, *get_args(Colour)):
        raise ValueError(f"{what} has the unknown colour {layer.colour!r}")
    if not isinstance(layer, Band) and layer.style not in get_args(Style):
        raise ValueError(f"{what} has the unknown style {layer.style!r}")
    if isinstance(layer, Rule):
        if layer.axis not in ("x", "y"):
            raise ValueError(f"{what} has a rule on the unknown axis {layer.axis!r}")
        return replace(layer, at=_position(what, layer.at))
    others = (layer.low, layer.high) if isinstance(layer, Band) else (layer.y, layer.spread)
    for name in (layer.x, others[0], others[1] or layer.x):
        if name not in arrays:
            raise ValueError(f"{what} draws {name!r:.60}, which is not one of the arrays")
        array = arrays[name]
        if array.ndim != 1 or array.dtype.kind not in "biuf" or len(array) != len(arrays[layer.x]):
            raise ValueError(
                f"{what} needs {name} to be a row of real numbers as long as {layer.x}"
            )
    return layer
