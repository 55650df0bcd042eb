"""The annealed complexity of minima and of critical points, equations (17) and (19).

The Hessian is a GOE matrix shifted by t = μ/√Q″(1), with a spike of strength θ. The energies
enter (17) only through t, which is Gaussian. With t = s + 1/s for t ≥ 2,

    Φ = ln s + ½ + 1/(2s²),      L = (θ − s)²/4 − ½ D(θ/s) for s < θ,      D(u) = u − 1 − ln u,

so the maximum over t is the root of a quadratic in s.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import bracketed_root


@dataclass(frozen=True)
class Latitude:
    """All that (17) needs of Q on the circle of overlap m."""

    m: Floats
    dq: Floats  # Q′(m)
    d2q: Floats  # Q″(m)
    dq1: Floats | float  # Q′(1)
    d2q1: Floats | float  # Q″(1)

    @classmethod
    def of(cls, model: Model, m: Floats) -> Self:
        return cls(m, model.dq(m), model.d2q(m), model.dq(1.0), model.d2q(1.0))

    def plus_matrix(self, x: Floats) -> "Latitude":
        return Latitude(self.m, self.dq + x * self.m, self.d2q + x, self.dq1 + x, self.d2q1 + x)

    @cached_property
    def unit(self) -> Floats:
        """√Q″(1), the unit of t."""
        return np.asarray(np.sqrt(self.d2q1))

    @cached_property
    def theta(self) -> Floats:
        return self.d2q * (1 - self.m**2) / self.unit

    @cached_property
    def t_mean(self) -> Floats:
        return self.m * self.dq / self.unit

    @cached_property
    def t_variance(self) -> Floats | float:
        """Times N."""
        return 1 + self.dq1 / self.d2q1

    @property
    def s_of_minima(self) -> Floats:
        return _best_s(self.t_mean, self.t_variance, self.theta)

    @property
    def can_hold_a_band(self) -> Floats:
        """Positive where typical critical points are saddles. Elsewhere Σ ≤ 0."""
        return 2 - self.t_variance - self.t_mean

    def minima(self) -> Floats:
        """Σ(m), regrouped into squares that vanish at an isolated minimum.

        As printed, terms of size 1 cancel to 1e-11 at Δₚ = 1000, and take the thresholds' digits.
        """
        m, s = self.m, self.s_of_minima
        gain, gain2 = s * self.unit, s * s * self.d2q1
        radial = _divergence((gain2 - self.dq1 - gain2 * m * m) / self.dq1) / 2
        tilt = (self.dq - m * gain) ** 2 / (2 * self.dq1)
        push = (gain2 - self.dq1 - m * self.dq * gain) ** 2 / (2 * self.dq1 * gain2)
        return push / self.t_variance - radial - tilt - _spike_cost(self.theta, s)

    def critical_points(self) -> Floats:
        """The complexity of critical points of any index."""
        return self.flatness() + _critical_gain(self.t_mean, self.t_variance)

    def flatness(self) -> Floats:
        """The terms of (17) without t: the circle's size, and the odds of a zero gradient."""
        width = 1 - self.m**2
        return (np.log(self.d2q1 * width / self.dq1) - self.dq**2 * width / self.dq1) / 2


def complexity(model: Model, m: Floats) -> Floats:
    """Σ(m), for |m| < 1."""
    return Latitude.of(model, m).minima()


class EnergyProfile:
    """Complexities at one overlap against E, the loss per site. The paper's ε is −E/2."""

    def __init__(self, model: Model, m: float) -> None:
        self._at = at = Latitude.of(model, np.array([m]))
        self._mean, self._variance = -model.q(m), model.q(1.0)
        # Given E, t is still Gaussian. In a pure model it has no variance left.
        self._dt_de = -at.dq1 / (self._variance * at.unit)
        pairs = combinations(model.channels, 2)
        mixing = sum((j - k) ** 2 * (a / j) * (b / k) for (j, a), (k, b) in pairs)
        self._t_variance = mixing / (self._variance * at.d2q1)

    def minima(self, energy: Floats) -> Floats:
        mean = self._t_mean(energy)
        s = _best_s(mean, self._t_variance, self._at.theta)
        gain = _gain(s, mean, self._t_variance) - _spike_cost(self._at.theta, s)
        return self._energy_terms(energy) + gain

    def critical_points(self, energy: Floats) -> Floats:
        return self._energy_terms(energy) + _critical_gain(self._t_mean(energy), self._t_variance)

    @property
    def threshold(self) -> float:
        """Above this energy, the bulk of a typical critical point's Hessian crosses 0."""
        return self._mean + ((2 - self._t_variance - self._at.t_mean) / self._dt_de).item()

    @property
    def commonest(self) -> float:
        """The energy of most minima."""
        at, s = self._at, self._at.s_of_minima
        shift = at.dq1 * (s + 1 / s - at.t_mean) / (at.unit * at.t_variance)
        return self._mean - shift.item()

    @cached_property
    def lowest(self) -> float | None:
        """The least energy at which the complexity of minima is not negative."""
        if self._at.minima() < 0:
            return None
        peak, depth = np.array([self.commonest]), self._variance**0.5
        while self.minima(peak - depth) > 0:
            depth *= 2
        root = bracketed_root(self.minima, peak - depth, peak)
        return float(np.fmin(root, peak).item())  # no root: the peak is 0, to rounding

    def energies(self, points: int) -> Floats:
        """Even steps around the three energies above, and those themselves."""
        marks = [self.threshold, self.commonest, self.lowest or self.commonest]
        span = max(max(marks) - min(marks), 1e-4 * self._variance**0.5)
        return np.sort(np.append(np.linspace(min(marks) - span, max(marks) + span, points), marks))

    def _t_mean(self, energy: Floats) -> Floats:
        return self._at.t_mean + self._dt_de * (energy - self._mean)

    def _energy_terms(self, energy: Floats) -> Floats:
        return self._at.flatness() - (energy - self._mean) ** 2 / (2 * self._variance)


def _best_s(mean: Floats, variance: Floats | float, theta: Floats | float) -> Floats:
    """The s ≥ 1 that maximises Φ − L − (t − mean)²/(2 variance)."""

    def larger_root(a: Floats | float, b: Floats) -> Floats:
        return (b + np.sqrt(np.maximum(b * b - 4 * a * (1 - variance), 0))) / (2 * a)

    without_l = larger_root(1, mean)
    with_l = larger_root(1 + variance / 2, mean + variance * theta / 2)
    return np.maximum(np.maximum(without_l, with_l), 1)


def _gain(s: Floats, mean: Floats, variance: Floats | float) -> Floats:
    """Φ − (t − mean)²/(2 variance)."""
    phi = np.log(s) + 0.5 + 0.5 / s**2
    if not np.any(variance):
        return np.where(mean > 2 - 1e-14, phi, -np.inf)  # the threshold itself counts
    return np.asarray(phi - (s + 1 / s - mean) ** 2 / (2 * variance))


def _critical_gain(mean: Floats, variance: Floats | float) -> Floats:
    """The same, at its maximum over all t. For |t| < 2, Φ = t²/4."""
    size = np.abs(mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        in_bulk = size**2 / (2 * (2 - variance))
    return np.where(size < 2 - variance, in_bulk, _gain(_best_s(size, variance, 0), size, variance))


def _spike_cost(theta: Floats, s: Floats) -> Floats:
    """L: the odds against the spike's eigenvalue leaving the bulk."""
    excess = np.maximum(theta - s, 0)
    return np.asarray(excess**2 / 4 - _divergence(excess / s) / 2)


def _divergence(excess: Floats) -> Floats:
    """D(1 + excess)."""
    return excess - np.log1p(excess)
