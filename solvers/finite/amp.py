"""Approximate message passing at any temperature T (34–37).

In the variables B̃ = TB and σ̂ = σ/T one iteration holds for all T, and at T = 0 it is
ML-AMP (25–28):

    B̃ᵗ = −∇L(xᵗ) − σ̂ᵗ Q″(xᵗ·xᵗ⁻¹/N) xᵗ⁻¹
    σ̂ᵗ⁺¹ = 2/(T + √(T² + 4|B̃ᵗ|²/N))
    xᵗ⁺¹ = σ̂ᵗ⁺¹ B̃ᵗ
"""

from collections.abc import Iterator
from math import hypot, sqrt

import numpy as np

from spikescape.solvers.finite.errors import Breakdown
from spikescape.solvers.finite.instance import Instance
from spikescape.solvers.finite.runs import Step
from spikescape.solvers.finite.sphere import length, overlap


def initial_q(m0: float | None, temperature: float) -> float:
    """|x⁰|²/N. At T > 0 it is |m0|, as in the state evolution, unless that would make x⁰ vanish."""
    return abs(m0) if m0 and temperature else 1.0


def amp(
    instance: Instance,
    m0: float | None,
    random: np.random.Generator,
    temperature: float,
    iterations: int,
) -> Iterator[Step]:
    size = first_size = sqrt(initial_q(m0, temperature))
    point = instance.at(instance.start(m0 and m0 / size, random))
    x, onsager = size * point.x, np.zeros(instance.n)
    yield Step(0, point, size=size)

    for iteration in range(1, iterations + 1):
        field = sum((size ** (k - 1) * force for k, force in point.forces.items()), -onsager)
        field_size = length(field)
        if not (field_size or temperature):
            raise Breakdown("the field B vanishes, so ML-AMP has no direction; try another start")
        sigma = 2 / (temperature + hypot(temperature, 2 * field_size))
        previous, x, size = x, sigma * field, sigma * field_size
        onsager = sigma * instance.model.d2q(overlap(x, previous)) * previous
        if field_size:
            point = instance.at(field)
        # At T > 0 the fixed point may be x = 0, which is reached by shrinking, not by settling.
        residual = min(length(x - previous) / length(previous), size / first_size)
        yield Step(iteration, point, residual, size)
