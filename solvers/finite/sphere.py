"""Geometry on the sphere |x|² = N. Every product and length is per site."""

from math import sqrt

import numpy as np

from spikescape.solvers.jit import kernel
from spikescape.solvers.model import Floats


@kernel()
def overlap(x: Floats, y: Floats) -> float:
    """x·y/N. Not by BLAS, whose sums depend on its number of threads."""
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total / len(x)


def length(x: Floats) -> float:
    return sqrt(overlap(x, x))


def on_sphere(x: Floats) -> Floats:
    return x / length(x)


def random_point(n: int, random: np.random.Generator) -> Floats:
    return on_sphere(random.standard_normal(n))


def random_point_near(centre: Floats, m: float, random: np.random.Generator) -> Floats:
    """A uniform point among those whose overlap with `centre` is exactly m."""
    direction = random.standard_normal(len(centre))
    tangent = on_sphere(direction - overlap(direction, centre) * centre)
    return m * centre + sqrt((1 - m) * (1 + m)) * tangent
