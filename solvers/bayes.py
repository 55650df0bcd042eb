"""Bayes-optimal inference, from the free entropy φ(m) = ½[ln(1 − m) + m + Q(m)]."""

import numpy as np

from spikescape.solvers.fixed_points import tensor_gain
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import OVERLAPS, crossings, merged, zeros


def bayes_fixed_points(model: Model) -> Floats:
    """The stationary points of φ with m > 0, which solve g(m)(1 − m) = 1."""
    x = model.strength(2)

    def excess(m: Floats) -> Floats:
        r = tensor_gain(model, m)
        return (x - 1) + r - m * (x + r)

    def slope(m: Floats) -> Floats:
        return tensor_gain(model, m, 1) * (1 - m) - (x + tensor_gain(model, m))

    return crossings(excess, merged(np.array([0.0, 1.0]), zeros(slope, OVERLAPS)))
