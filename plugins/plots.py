"""Plots described as data. Layers name a result's arrays; the terminal and matplotlib draw them."""

from dataclasses import dataclass
from typing import Literal

# "above" marks lower bounds: the true value lies above the point.
Style = Literal["solid", "dashed", "dotted", "points", "above"]
Colour = Literal["blue", "orange", "green", "red", "purple", "cyan", "brown", "grey"]


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False
    low: float | None = None
    high: float | None = None
    parameter: str | None = None  # the model parameter that this axis spans, if any


@dataclass(frozen=True)
class Line:
    """Array `y` against array `x`. NaN leaves a gap. `spread` names an array of half-widths."""

    x: str
    y: str
    label: str = ""
    style: Style = "solid"
    colour: Colour | None = None
    spread: str | None = None


@dataclass(frozen=True)
class Band:
    """The region between arrays `low` and `high`, shaded. ±inf reaches the edge of the plot."""

    x: str
    low: str
    high: str
    label: str = ""
    colour: Colour | None = None


@dataclass(frozen=True)
class Rule:
    """A straight line across the plot, where `axis` takes the value `at`."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    style: Style = "dashed"
    colour: Colour | None = None


Layer = Line | Band | Rule


@dataclass(frozen=True)
class Plot:
    name: str  # a short key: it names exported files and matches plots across runs
    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
