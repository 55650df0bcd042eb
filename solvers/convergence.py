"""Convergence times of the gradient flow against x = 1/Δ₂ and the starting overlap."""

from dataclasses import dataclass

import numpy as np

from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import turning_points

LEAST_POINTS = 4  # one more than the fit has parameters


def growth_rate(tensors: Model, x: Floats) -> Floats:
    """λ, at which a small overlap grows at long times; NaN where it has no exponential growth."""
    curvature = x + tensors.d2q(1.0)
    x = np.where(x * x > curvature, x, np.nan)
    return np.asarray((x - np.sqrt(curvature)) ** 2 / x)


def collapse_factors(times: Floats) -> Floats:
    """How much slower each row of times is than the first, as a geometric mean; NaN if unknown."""
    positive = np.where(times > 0, times, np.nan)
    log_ratio = np.log(positive / positive[0])
    shared = np.isfinite(log_ratio).sum(axis=1)
    return np.asarray(np.exp(np.nansum(log_ratio, axis=1) / np.where(shared, shared, np.nan)))


@dataclass(frozen=True)
class PowerLaw:
    """The paper's fit: t_c = A (x − x_c)^(−γ), by least squares in ln t_c."""

    threshold: float
    exponent: float
    amplitude: float

    def __call__(self, x: Floats) -> Floats:
        distance = np.where(x > self.threshold, x - self.threshold, np.nan)
        return self.amplitude * distance**-self.exponent


def fit_power_law(x: Floats, time: Floats) -> PowerLaw | None:
    """`x` rises. None if the points are too few, or no divergence below them fits best."""
    if len(x) < LEAST_POINTS:
        return None
    log_time = np.log(time) - np.log(time).mean()

    def regression(log_gap: Floats) -> tuple[Floats, Floats]:
        """The slope and the squared error, with x_c this far below the first point."""
        log_distance = np.log(x - x[0] + np.exp(log_gap)[:, None])
        log_distance -= log_distance.mean(axis=1, keepdims=True)
        slope = log_distance @ log_time / (log_distance**2).sum(axis=1)
        return slope, ((log_time - slope[:, None] * log_distance) ** 2).sum(axis=1)

    log_gaps = np.log(x[-1] - x[0]) + np.linspace(-12, 6, 73)
    turns = turning_points(lambda log_gap: regression(log_gap)[1], log_gaps)
    if turns.is_peak.all():
        return None
    best = turns.place[[turns.value.argmin()]]
    threshold, exponent = x[0] - np.exp(best).item(), -regression(best)[0].item()
    if exponent <= 0 or threshold <= 0:
        return None
    amplitude = np.exp(np.log(time).mean() + exponent * np.log(x - threshold).mean())
    return PowerLaw(float(threshold), exponent, float(amplitude))


def thresholds_by_window(x: Floats, time: Floats) -> list[float]:
    """The fitted x_c as points are dropped from either end, down to half of them."""
    most = len(x) - max(LEAST_POINTS, (len(x) + 1) // 2)
    drops = sorted({round(share * most) for share in (0, 1 / 3, 2 / 3, 1)})
    windows = [slice(a, len(x) - b) for a in drops for b in drops if a + b <= most]
    fits = (fit_power_law(x[window], time[window]) for window in windows)
    return [fit.threshold for fit in fits if fit]
