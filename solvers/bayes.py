"""Bayes-optimal inference, from the free entropy φ(m) = ½[ln(1 − m) + m + Q(m)].

Its stationary points, the fixed points of the state evolution at T = 1, solve g(m)(1 − m) = 1.
"""

from typing import NamedTuple

import numpy as np

from spikescape.solvers.fixed_points import JUST_ABOVE_ZERO, limit_of_increasing_map, tensor_gain
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import (
    INTERIOR,
    OVERLAPS,
    bracketed_root,
    crossings,
    highest,
    lowest,
    merged,
    select,
    turning_points,
    zeros,
)
from spikescape.solvers.spinodals import is_peak_of_rising_curve

_ENDS = OVERLAPS[[0, -2]]


class BayesThresholds(NamedTuple):
    """Values of x = 1/Δ₂, a row per model. NaN where there is no such threshold at x ≥ 0."""

    bayes_it: Floats  # the maximum of φ leaves m = 0
    bayes_amp: Floats  # from here on, AMP reaches it
    bayes_spinodal: Floats  # a stationary point appears at a finite m
    bayes_jump: Floats  # the maximum jumps from a small m > 0 to a large one
    hard_from: Floats  # the hard phase is the union of these intervals, one for each column
    hard_to: Floats


def bayes_overlaps(model: Model, m0: float = JUST_ABOVE_ZERO) -> tuple[Floats, Floats]:
    """The overlap that AMP reaches from m0 ≥ 0, and the one that maximises φ."""
    x = model.strength(2)
    turns = zeros(
        lambda m: tensor_gain(model, m, 1) * (1 - m) - x - tensor_gain(model, m), OVERLAPS
    )
    fixed = _stationary_points(model, x, merged(_ENDS, turns))
    reached = limit_of_increasing_map(lambda m: model.dq(m) / (1 + model.dq(m)), fixed, m0)
    candidates = merged(np.zeros(1), fixed)
    entropy = _free_entropy(model, x, candidates)
    return reached, highest(np.where(entropy == highest(entropy), candidates, np.nan))


def _it_threshold(tensors: Model) -> Floats:
    """The least x at which φ(m) = 0 for some m > 0. It is negative if x = 0 is enough."""

    def above_one(m: Floats) -> Floats:
        return -2 * _beyond_quadratic(tensors, m) / m**2

    return 1 + np.fmin(lowest(turning_points(above_one, OVERLAPS[1:-1]).value), 0)


def bayes_line_ends(p: int, others: Model) -> list[float]:
    """The 1/Δₚ at which a line of the Bayes-optimal phase diagram ends or meets another."""

    def suffices_at_one(m: Floats) -> Floats:  # φ(m) = 0 at x = 1
        return -p * _beyond_quadratic(others, m) / m**p

    def suffices_alone(m: Floats) -> Floats:  # and at x = 0
        return suffices_at_one(m) + p * m ** (2 - p) / 2

    def folds(m: Floats) -> Floats:  # m is a double root
        return ((1 - m) ** -2 - tensor_gain(others, m, 1)) / ((p - 2) * m ** (p - 3))

    curves = suffices_at_one, suffices_alone, folds
    turns = [y for curve in curves for y in turning_points(curve, INTERIOR).value]
    return [*turns, 1.0] if p == 3 else turns  # for p = 3, they meet at m = 0


def bayes_thresholds(tensors: Model) -> BayesThresholds:
    turns = zeros(lambda m: (1 - m) ** 2 * tensor_gain(tensors, m, 1) - 1, OVERLAPS)
    x = 1 / (1 - turns) - tensor_gain(tensors, turns)
    it, spinodal = _it_threshold(tensors), lowest(x)
    barriers, traps = select(is_peak_of_rising_curve(turns), turns, x)
    jumps = [
        _jump(tensors, turns, x, barriers[..., [column]], traps[..., [column]])
        for column in range(traps.shape[-1])
    ]
    hard_from = np.concatenate((np.maximum(it, 0), *jumps), axis=-1)
    hard_to = np.concatenate((np.ones_like(it), traps), axis=-1)
    return BayesThresholds(
        bayes_it=np.where(it > 0, it, np.nan),
        bayes_amp=highest(hard_to),
        bayes_spinodal=np.where(spinodal > 0, spinodal, np.nan),
        bayes_jump=highest(np.where(hard_from > 1, hard_from, np.nan)),
        hard_from=hard_from,
        hard_to=hard_to,
    )


def _jump(
    tensors: Model, turns: Floats, spinodals: Floats, barrier: Floats, trap: Floats
) -> Floats:
    """The x, from 1 to `trap`, at which the maximum of φ passes the overlap `barrier`."""
    knots = merged(_ENDS, turns)

    def advantage(x: Floats) -> Floats:
        m = merged(knots, _stationary_points(tensors, x, knots, atol=1e-9))  # φ is flat there
        entropy = _free_entropy(tensors, x, m)
        beyond, before = (np.where(side, entropy, np.nan) for side in (m >= barrier, m <= barrier))
        return highest(beyond) - highest(before)

    # Below x = 1 the trap is m = 0, whose own interval starts at the information threshold.
    floor = np.fmax(lowest(np.where(turns > barrier, spinodals, np.nan)), 1)
    jump = bracketed_root(advantage, floor, trap, atol=1e-12)
    return np.where(np.isnan(jump), np.minimum(floor, trap), jump)


def _stationary_points(
    model: Model, x: Floats | float, knots: Floats, atol: float = 1e-300
) -> Floats:
    def excess(m: Floats) -> Floats:
        r = tensor_gain(model, m)
        return (x - 1) + r - m * (x + r)

    return crossings(excess, knots, atol)


def _free_entropy(model: Model, x: Floats | float, m: Floats) -> Floats:
    return ((x - 1) * m * m / 2 + _beyond_quadratic(model, m)) / 2


def _beyond_quadratic(model: Model, m: Floats) -> Floats:
    """The terms of 2φ of order m³ and above, by their series where the logarithm would cancel."""
    series = -(m**3) * np.polyval(1 / np.arange(14, 2, -1), m)
    entropy = np.where(m < 0.05, series, np.log1p(-m) + m + m * m / 2)
    return sum((y * m**k / k for k, y in model.channels if k > 2), entropy)
