"""Gradient flow on the sphere (20), by the Runge-Kutta pair 5(4) of Dormand and Prince."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, sqrt

import numpy as np

from spikescape.solvers.finite.instance import Instance, Point
from spikescape.solvers.finite.runs import Step
from spikescape.solvers.finite.sphere import length
from spikescape.solvers.model import Floats, Model

# The last stage is the new point, so a step costs six passes over the data.
STAGES = (
    (1 / 5,),
    (3 / 40, 9 / 40),
    (44 / 45, -56 / 15, 32 / 9),
    (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729),
    (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656),
    (35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84),
)
ERROR = (71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40)

# Near a minimum the error must shrink with the distance moved. Otherwise the step grows until the
# stiffest direction rings at the size of the tolerance, and the gradient stops falling.
ERROR_PER_DISTANCE = 1e-3


def time_scale(model: Model) -> float:
    """About twenty times the relaxation time of the stiffest direction."""
    return 20 / (model.dq(1.0) + 2 * sqrt(model.d2q(1.0)))


def recording_times(model: Model, t_max: float, intervals: int) -> Floats:
    """From 0 to t_max: evenly spaced on the model's own time scale, geometrically beyond it."""
    scale = time_scale(model)
    times: Floats = scale * np.expm1(np.linspace(0, np.log1p(t_max / scale), intervals + 1))
    times[-1] = t_max
    return times


def gradient_flow(
    instance: Instance, x: Floats, times: Floats, dt: float, tol: float
) -> Iterator[Step]:
    """Steps are at most `dt`, land on each of `times`, and each err by at most `tol` in x/√N."""
    point = instance.at(x)
    yield Step(times[0], point, _residual(point))
    longest = 0.1 / point.force_norm
    for start, end in pairwise(times):
        left = end - start
        while left > 0 and _residual(point) > tol:
            h = left / ceil(left / min(longest, dt))
            trial, error = runge_kutta_step(instance, point, h)
            allowed = min(tol, ERROR_PER_DISTANCE * h * point.gradient_norm)
            if error <= allowed:
                point, left = trial, left - h
            longest = h * max(0.2, 0.9 * (allowed / max(error, 1e-4 * allowed)) ** 0.2)
        yield Step(end, point, _residual(point))


def runge_kutta_step(instance: Instance, point: Point, h: float) -> tuple[Point, float]:
    """The point a time h later, and an estimate of its error."""
    velocities = [point.velocity]
    for weights in STAGES:
        stage = instance.at(point.x + h * np.einsum("s,si", weights, velocities))
        velocities.append(stage.velocity)
    return stage, h * length(np.einsum("s,si", ERROR, velocities))


def _residual(point: Point) -> float:
    """The share of the force that is tangent to the sphere."""
    return point.gradient_norm and point.gradient_norm / point.force_norm
