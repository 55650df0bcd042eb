"""An instance (1, 2) and its loss (3).

On the sphere the terms of (3) that hold no data are constant at leading order. Without them,

    L(x) = −Σ_k (c_k/Δ_k) Σ T x…x,   c_k = √((k−1)!/N^(k−1)),

and L/N is the energy of the large-N theory. The matrix Y is the tensor of order 2.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import hypot, prod, sqrt
from typing import NamedTuple

import numpy as np

from spikescape.solvers.finite.randomness import Purpose, stream
from spikescape.solvers.finite.sphere import (
    length,
    on_sphere,
    overlap,
    random_point,
    random_point_near,
)
from spikescape.solvers.finite.tensor import PackedTensor, spiked_tensor
from spikescape.solvers.model import Floats, Model


class Point(NamedTuple):
    """The loss and its slope at one point of the sphere."""

    x: Floats
    forces: Mapping[int, Floats]  # −∇L, by order
    loss: float  # L/N
    mu: float  # the multiplier that holds x on the sphere
    velocity: Floats  # −∇L − μx, the right side of (20)
    gradient_norm: float  # its length

    @property
    def force_norm(self) -> float:
        return hypot(self.mu, self.gradient_norm)


@dataclass(frozen=True)
class Instance:
    n: int
    model: Model
    tensors: Mapping[int, PackedTensor]  # one for each of the model's channels
    signal: Floats | None  # on the sphere

    @cached_property
    def weights(self) -> dict[int, float]:
        """c_k/Δ_k."""
        return {k: spike_size(self.n, k) * strength for k, strength in self.model.channels}

    def at(self, direction: Floats) -> Point:
        """Evaluate on the sphere, in one pass over the data."""
        x = on_sphere(direction)
        forces, loss, mu = {}, 0.0, 0.0
        for k, weight in self.weights.items():
            forces[k] = weight * self.tensors[k].gradient(x)
            radial = overlap(x, forces[k])
            mu += radial
            loss -= radial / k  # Euler's theorem: x·∇F = kF
        velocity = sum(forces.values(), -mu * x)
        return Point(x, forces, loss, mu, velocity, length(velocity))

    def start(self, m0: float | None, random: np.random.Generator) -> Floats:
        """A point of the sphere, uniform or at overlap m0 with the signal."""
        if m0 is None:
            return random_point(self.n, random)
        assert self.signal is not None
        return random_point_near(self.signal, m0, random)


def spike_size(n: int, order: int) -> float:
    """c_k, as a product that cannot overflow."""
    return prod(sqrt(j / n) for j in range(1, order))


def generate(model: Model, n: int, seed: int) -> Instance:
    """A seed's signal and noise do not depend on the Δ's, nor on which other channels are on."""
    signal = random_point(n, stream(seed, Purpose.SIGNAL))
    tensors = {
        k: spiked_tensor(signal, k, spike_size(n, k), 1 / sqrt(strength), seed)
        for k, strength in model.channels
    }
    return Instance(n, model, tensors, signal)
