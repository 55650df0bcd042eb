"""The thresholds of the landscape, as turning points of one curve.

At each overlap m, Σ(m) is positive up to some x = 1/Δ₂: call that the ceiling. It runs between
the two overlaps at which a fixed point becomes an isolated minimum. As x rises, a band vanishes
at each peak of the ceiling and splits at each trough, however shallow the dip of Σ is there.
"""

from typing import NamedTuple

import numpy as np

from spikescape.solvers.fixed_points import fixing_strength, is_even, tensor_gain
from spikescape.solvers.kac_rice import Latitude
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import bracketed_root, highest, lowest, turning_points

# Shares of the way to the positive end, next to which a nearly pure tensor has its trough.
_POSITIVE: Floats = 1 - np.r_[np.linspace(1, 0, 21)[:-3] ** 3, np.geomspace(2e-3, 1e-8, 9)]


class LandscapeThresholds(NamedTuple):
    """Values of x, a row per model. NaN: the support is disconnected at x = 0 already."""

    trivial: Floats
    trivial_at_zero: Floats
    disconnected: Floats
    last_band: Floats


def landscape_thresholds(tensors: Model) -> LandscapeThresholds:
    """`tensors` has no matrix channel, and at least one other."""
    left, right = _isolating_overlap(tensors, -1), _isolating_overlap(tensors, 1)
    grid = np.concatenate((left * _negative_shares(tensors), right * _POSITIVE), axis=-1)
    turns = turning_points(lambda m: ceiling(tensors, m), grid, rounds=2)
    at_zero = ceiling(tensors, 0 * left)
    at_left, at_right = fixing_strength(tensors, left), fixing_strength(tensors, right)
    central = turns.is_peak & (turns.place < right * _POSITIVE[1])
    peak = highest(np.where(central, turns.value, np.nan))
    split = lowest(np.where(~turns.is_peak & (turns.place > 0), turns.value, np.nan))
    split = np.fmin(split, at_right)
    # A band with no peak never splits on the negative side: it shrinks onto the minimum there.
    trivial = np.fmax(np.where(np.isnan(peak), at_left, peak), at_zero)
    return LandscapeThresholds(
        trivial=trivial,
        trivial_at_zero=at_zero,
        disconnected=np.where(split > 1e-12, split, np.nan),
        last_band=np.maximum(trivial, at_left),
    )


def ceiling(tensors: Model, m: Floats) -> Floats:
    """The x at which Σ(m) falls to 0, from X(m), where m is a fixed point inside a band."""
    fixing = np.maximum(fixing_strength(tensors, m), 0)
    start = Latitude.of(tensors, m).plus_matrix(fixing)
    room = np.abs(start.can_hold_a_band) + 1e-16
    reach = 3 * start.unit * room * np.sqrt(room / (2 - start.t_variance))  # nearly always enough

    def complexity(u: Floats) -> Floats:
        # Σ falls from X(m) like a parabola, so it is nearly straight in u.
        return start.plus_matrix(reach * np.sqrt(u)).minima()

    while (inside := complexity(np.ones(1)) > 0).any():
        reach *= 1 + inside
    rounding = 1e-11 + 1e-15 / room**2
    u = bracketed_root(complexity, np.zeros(1), np.ones(1), atol=rounding)
    return fixing + reach * np.sqrt(np.fmax(u, 0))


def _negative_shares(tensors: Model) -> Floats:
    """Shares of the way to the negative end, from there inwards."""
    if is_even(tensors):
        return _POSITIVE[1:2]  # a mirror image: one point shows the peak at 0
    # For p = 3, the worst case, the peak and the trough draw together like Δₚ^0.4.
    count = max(32, int(8 * np.max(tensors.dq(1.0)) ** 0.4))
    return np.square(np.linspace(1, 0, count + 1)[1:-1])


def _isolating_overlap(tensors: Model, sign: int) -> Floats:
    """Where a fixed point meets m² = 1 − Q′(1)/Q″(1), or that overlap at x = 0 if it is beyond."""
    curvature: Floats = np.atleast_1d(tensors.d2q(1.0))
    gap = curvature - tensors.dq(1.0)

    def excess(size: Floats) -> Floats:
        x: Floats = gap / size**2 - curvature
        return x + tensor_gain(tensors, sign * size) - np.sqrt(gap) / size

    widest, narrowest = np.sqrt(gap / curvature), np.sqrt(gap / (4 * curvature + 4))
    return np.asarray(sign * np.fmin(bracketed_root(excess, narrowest, widest), widest))
