"""Langevin dynamics on the sphere (21), by Strang splitting.

A step is half a drift, a diffusion, and half a drift; neighbouring halves are merged. Drifts use
Heun's method, so a step costs two passes over the data, and averages err by O(dt²).
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, exp

import numpy as np

from spikescape.solvers.finite.errors import BadInput
from spikescape.solvers.finite.instance import Instance
from spikescape.solvers.finite.runs import Step
from spikescape.solvers.finite.sphere import length, random_point_near
from spikescape.solvers.model import Floats

STEP_TIMES_RATE = 0.25
MOST_STEPS = 1e9


def langevin(
    instance: Instance,
    x: Floats,
    times: Floats,
    dt: float,
    temperature: float,
    random: np.random.Generator,
) -> Iterator[Step]:
    """Steps are at most `dt`, and short beside the fastest rate that the run has met."""
    point = instance.at(x)
    yield Step(times[0], point)
    rate = 2 * point.force_norm
    thermal_rate = temperature * max(instance.tensors)  # at which the noise scrambles the force
    for start, end in pairwise(times):
        left, owed = end - start, 0.0
        while True:
            longest = min(dt, STEP_TIMES_RATE / (rate + thermal_rate))
            if times[-1] > MOST_STEPS * longest:
                raise BadInput(
                    "t_max",
                    f"steps of {longest:.2g} would not reach it in {MOST_STEPS:.0e}; "
                    f"takes at most {MOST_STEPS * longest:.2g} here",
                )
            h = left and left / ceil(left / longest)
            drift = owed + h / 2
            change = instance.at(point.x + drift * point.velocity).velocity - point.velocity
            if point.gradient_norm:
                rate = max(rate, length(change) / (drift * point.gradient_norm))
            x = point.x + drift * (point.velocity + change / 2)
            point = instance.at(_diffuse(x, temperature * h, random))
            left, owed = left - h, h / 2
            if not h:
                break
        yield Step(end, point)


def _diffuse(x: Floats, amount: float, random: np.random.Generator) -> Floats:
    """Free diffusion on the sphere: the overlap with the start decays as exp(−Tt(N−1)/N)."""
    return random_point_near(x / length(x), exp(-amount * (1 - 1 / len(x))), random)
