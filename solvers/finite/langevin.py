"""Langevin dynamics on the sphere (21), by Strang splitting.

A step is half a drift, a diffusion, and half a drift; neighbouring halves are merged. Drifts use
Heun's method, so a step costs two passes over the data, and averages err by O(dt²).
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, exp

import numpy as np

from spikescape.solvers.finite.errors import BadInput
from spikescape.solvers.finite.instance import Instance, Point
from spikescape.solvers.finite.runs import Step
from spikescape.solvers.finite.sphere import length, on_sphere, random_point_near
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
        left, h = end - start, 0.0
        while left > 0:
            longest = min(dt, STEP_TIMES_RATE / (rate + thermal_rate))
            _require_reachable(times[-1], longest)
            previous_h, h = h, left / ceil(left / longest)
            x, curvature = _drift(instance, point, (previous_h + h) / 2)
            point = instance.at(_diffuse(x, temperature * h, random))
            left, rate = left - h, max(rate, curvature)
        x, _ = _drift(instance, point, h / 2)
        point = instance.at(x)
        yield Step(end, point)


def _drift(instance: Instance, point: Point, h: float) -> tuple[Floats, float]:
    """Where the force alone leads in a time h, and the curvature of the loss along the way."""
    change = instance.at(point.x + h * point.velocity).velocity - point.velocity
    distance = h * point.gradient_norm
    return point.x + h * (point.velocity + change / 2), distance and length(change) / distance


def _diffuse(x: Floats, amount: float, random: np.random.Generator) -> Floats:
    """Free diffusion on the sphere: the overlap with the start decays as exp(−Tt(N−1)/N)."""
    return random_point_near(on_sphere(x), exp(-amount * (1 - 1 / len(x))), random)


def _require_reachable(t_max: float, step: float) -> None:
    if t_max > (most := MOST_STEPS * step):
        raise BadInput("t_max", f"takes at most {most:.2g} here, where a step is only {step:.2g}")
