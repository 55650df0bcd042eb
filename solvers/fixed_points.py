"""Fixed points of ML-AMP's state evolution: g(m)²(1 − m²) = Q′(1), with g = Q′(m)/m > 0.

Here and in the modules that build on it, x = 1/Δ₂ and r(m) = g(m) − x is the tensors' gain.
"""

from typing import Any

import numpy as np

from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import (
    OVERLAPS,
    Function,
    crossings,
    highest,
    lowest,
    merged,
    zeros,
)

JUST_ABOVE_ZERO = 1e-300


def varying(model: Model, order: int, strengths: Floats) -> Model:
    """Many models as one: the strength of this order is a column, and results have a row each."""
    column: Any = strengths[:, None]
    return Model(tuple(sorted({**dict(model.channels), order: column}.items())))


def is_even(model: Model) -> bool:
    """Whether m and −m are alike."""
    return all(k % 2 == 0 for k, _ in model.channels)


def tensor_gain(model: Model, m: Floats, derivative: int = 0) -> Floats:
    """r(m), or its first derivative."""
    terms = (
        strength * (k - 2) ** derivative * m ** (k - 2 - derivative)
        for k, strength in model.channels
        if k > 2
    )
    return sum(terms, 0 * m)


def signal_slope(model: Model, x: Floats | float, m: Floats) -> Floats:
    """The slope of g √(1 − m²), up to a positive factor. Spinodals are fixed points with none."""
    return tensor_gain(model, m, 1) * (1 - m * m) - m * (x + tensor_gain(model, m))


def fixing_strength(tensors: Model, m: Floats) -> Floats:
    """X(m): the one x that makes m a fixed point."""
    r, width = tensor_gain(tensors, m), 1 - m * m
    gain: Floats = (1 + np.sqrt(1 + 4 * width * (tensors.dq(1.0) - r))) / (2 * width)
    return gain - r


def nonzero_fixed_points(model: Model, sign: int) -> Floats:
    """Those on one side of m = 0, from the inside out."""
    x = model.strength(2)
    excess_at_zero = x * x - model.dq(1.0)

    def excess(size: Floats) -> Floats:
        # Expanded about m = 0, so that rounding makes no roots there at the threshold.
        r = tensor_gain(model, sign * size)
        r = np.maximum(r, -x)  # where g < 0, a step changes the sign of m
        return excess_at_zero + r * (2 * x + r) - (size * (x + r)) ** 2

    turns = zeros(lambda size: signal_slope(model, x, sign * size), OVERLAPS)
    return sign * crossings(excess, merged(np.array([0.0, 1.0]), turns))


def limit_of_increasing_map(step: Function, fixed: Floats, start: float) -> Floats:
    """The next fixed point in the direction of motion. `fixed` lists those above 0."""
    below = np.fmax(highest(np.where(fixed <= start, fixed, np.nan)), 0)
    above = lowest(np.where(fixed > start, fixed, np.nan))
    middle = (below + above) / 2  # the direction is the same all the way, and clearest here
    return np.where((below < start) & (step(middle) > middle), above, below)


def ml_amp_overlaps(model: Model, m0: float) -> tuple[Floats, Floats]:
    """The overlap that ML-AMP reaches from m0 ≥ 0, and its best fixed point."""
    fixed = nonzero_fixed_points(model, 1)

    def step(m: Floats) -> Floats:
        return model.dq(m) / np.sqrt(model.dq(m) ** 2 + model.dq(1.0))

    return limit_of_increasing_map(step, fixed, m0), np.fmax(highest(fixed), 0)


def outermost_fixed_point(model: Model, sign: int) -> float | None:
    """m*, with the given sign, or None if that side has no fixed point."""
    points = nonzero_fixed_points(model, sign)
    return float(points[-1]) if points.size else None
