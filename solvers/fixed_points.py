"""Fixed points of ML-AMP's state evolution: g(m)²(1 − m²) = Q′(1), with g = Q′(m)/m > 0."""

import numpy as np

from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import OVERLAPS, crossings, merged, zeros


def tensor_gain(model: Model, m: Floats, derivative: int = 0) -> Floats:
    """g(m) − 1/Δ₂, the tensors' share of the gain g = Q′(m)/m; or its first derivative."""
    terms = (
        strength * (k - 2) ** derivative * m ** (k - 2 - derivative)
        for k, strength in model.channels
        if k > 2
    )
    return sum(terms, 0 * m)


def nonzero_fixed_points(model: Model, sign: int) -> Floats:
    """Those on one side of m = 0, from the inside out."""
    x = model.strength(2)
    excess_at_zero = x * x - model.dq(1.0)

    def excess(size: Floats) -> Floats:
        # Expanded about m = 0, so that rounding makes no roots there at the threshold.
        r = tensor_gain(model, sign * size)
        return excess_at_zero + r * (2 * x + r) - (size * (x + r)) ** 2

    def slope(size: Floats) -> Floats:
        """Of g √(1 − m²), up to a positive factor."""
        m = sign * size
        return tensor_gain(model, m, 1) * (1 - m * m) - m * (x + tensor_gain(model, m))

    m = sign * crossings(excess, merged(np.array([0.0, 1.0]), zeros(slope, OVERLAPS)))
    return m[x + tensor_gain(model, m) > 0]


def outermost_fixed_point(model: Model, sign: int) -> float | None:
    """m*, with the given sign, or None if that side has no fixed point."""
    points = nonzero_fixed_points(model, sign)
    return float(points[-1]) if points.size else None
