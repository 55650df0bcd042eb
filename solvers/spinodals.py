"""The thresholds of the algorithms in x = 1/Δ₂: equations (32) and (41–44), and Table 1.

X(m) is the x that makes m a fixed point. It rises where that point is stable, so its turning
points are the spinodals.
"""

from typing import NamedTuple

import numpy as np

from spikescape.solvers.fixed_points import fixing_strength, signal_slope, tensor_gain
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import INTERIOR, OVERLAPS, highest, lowest, turning_points, zeros


class AmpThresholds(NamedTuple):
    """Values of x, a row per model. NaN where there is no such threshold at x ≥ 0."""

    ml_amp: Floats  # m = 0 turns unstable
    dynamical_spinodal: Floats  # a fixed point appears at a finite m
    informative: Floats  # from here on there is a fixed point at m > 0; never NaN
    hybrid: Floats  # the last fixed point that keeps ML-AMP from a better one vanishes
    hybrid_from: Floats  # the hybrid phase is the union of these intervals, one for each column
    hybrid_to: Floats


def gradient_flow_threshold(tensors: Model) -> Floats:
    """Where a small overlap starts to grow exponentially: Q″(0)² = Q″(1)."""
    return np.array((1 + np.sqrt(1 + 4 * tensors.d2q(1.0))) / 2, ndmin=1)


def amp_thresholds(tensors: Model) -> AmpThresholds:
    ml_amp = fixing_strength(tensors, np.zeros(1))
    m = zeros(lambda m: signal_slope(tensors, fixing_strength(tensors, m), m), OVERLAPS[:-1])
    x = fixing_strength(tensors, m)
    traps = np.where(is_peak_of_rising_curve(m), x, np.nan)
    births = np.where(np.isnan(traps), x, np.nan)
    first_birth_beyond = np.fmin.accumulate(births[..., ::-1], axis=-1)[..., ::-1]
    dynamical, hybrid = lowest(births), highest(traps)
    return AmpThresholds(
        ml_amp=ml_amp,
        dynamical_spinodal=np.where(dynamical > 1e-12, dynamical, np.nan),
        informative=np.maximum(np.fmin(dynamical, ml_amp), 0),
        hybrid=np.where(hybrid >= ml_amp, hybrid, np.nan),
        hybrid_from=np.maximum(first_birth_beyond, ml_amp),
        hybrid_to=traps,
    )


def is_peak_of_rising_curve(turns: Floats) -> np.typing.NDArray[np.bool_]:
    """Which turning points are peaks: they alternate, and the last is a trough."""
    left = np.cumsum(~np.isnan(turns[..., ::-1]), axis=-1)[..., ::-1]
    return np.asarray((left > 0) & (left % 2 == 0))


def amp_line_ends(p: int, others: Model) -> list[float]:
    """The 1/Δₚ at which a spinodal falls to x = 0."""

    def fixes(m: Floats) -> Floats:  # (r + y a)²(1 − m²) = Q′(1), solved for y
        a, r, width = m ** (p - 2), tensor_gain(others, m), 1 - m * m
        root = np.sqrt(1 + 4 * a * width * (a * others.dq(1.0) - r))
        return (1 - 2 * a * r * width + root) / (2 * a * a * width)

    return list(turning_points(fixes, INTERIOR).value)


def tricritical_point(p: int, others: Model) -> tuple[float, float] | None:
    """(Δ₂, Δₚ) of the triple root, with the further channels held. Of several, the noisiest."""
    if not others.channels:
        if p == 3:
            return None
        ratio = 1 / (2 * ((p - 4) / (p - 1)) ** ((p - 4) / 2))
        delta2 = 27 * (p - 2) ** 2 / (4 * (p - 1) ** 3 * (1 + ratio))
        return delta2, delta2 / ratio
    cusps = [*_cusps(p, others, 0), *_cusps(p, others, 1), *_cusp_at_zero(p, others)]
    points = [(1 / x, 1 / y) for x, y in cusps if x > 0 and y > 0]
    return max(points, key=lambda point: point[1], default=None)


def _cusps(p: int, others: Model, branch: int) -> list[tuple[float, float]]:
    """(x, 1/Δₚ) at which the spinodal turns back, as a curve in its overlap m."""

    def spinodal(m: Floats) -> tuple[Floats, Floats]:
        # No slope: g = a y + b, with y = 1/Δₚ. A fixed point: A y² + B y + C = 0.
        width, r = 1 - m * m, tensor_gain(others, m)
        a, b = (p - 2) * m ** (p - 4) * width, tensor_gain(others, m, 1) * width / m
        A = a * a * width
        B = 2 * a * b * width - a - (1 - m ** (p - 2))
        C = b * b * width - b - (others.dq(1.0) - r)
        half = -(B + np.copysign(np.sqrt(B * B - 4 * A * C), B)) / 2
        y = np.sort((half / A, C / half), axis=0)[branch]
        return a * y + b - r - y * m ** (p - 2), np.where(np.abs(y) < 1e9, y, np.nan)

    with np.errstate(all="ignore"):
        x, y = spinodal(turning_points(lambda m: spinodal(m)[1], INTERIOR).place)
    return list(zip(x.tolist(), y.tolist(), strict=True))


def _cusp_at_zero(p: int, others: Model) -> list[tuple[float, float]]:
    """Without order 3, the jump at (32) shrinks to nothing where x = 2/Δ₄."""
    if p == 3 or others.strength(3):
        return []
    if p == 4:
        x = (3 + (9 + 16 * others.dq(1.0)) ** 0.5) / 4
        return [(x, x / 2)]
    x = 2 * others.strength(4)
    return [(x, x * x - x - others.dq(1.0))]
