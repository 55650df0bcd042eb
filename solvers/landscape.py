"""Where the minima are: the support of Σ(m) ≥ 0, and which regime of Fig. 2 that is."""

from typing import Literal, NamedTuple

import numpy as np

from spikescape.solvers.fixed_points import nonzero_fixed_points
from spikescape.solvers.kac_rice import Latitude, complexity
from spikescape.solvers.model import Floats, Model
from spikescape.solvers.roots import OVERLAPS, turning_points, zeros
from spikescape.solvers.trivialization import landscape_thresholds

Regime = Literal["connected", "disconnected", "trivial"]

_NEARBY = np.outer((-1, 1), np.geomspace(1e-9, 0.1, 60)).ravel()


class Landscape(NamedTuple):
    bands: Floats  # a row (low, high) for each interval of m with Σ ≥ 0
    isolated: Floats  # the overlaps at which Σ touches 0 from below
    informative: float | None  # the outermost positive fixed point, isolated or not
    regime: Regime

    def overlaps(self, points: int) -> Floats:
        """Even steps of m, and enough more to draw each band and touching point."""
        even = np.linspace(-1, 1, points + 2)[1:-1]
        middle, radius = self.bands.mean(axis=1), np.diff(self.bands).ravel() / 2
        across_bands = middle + np.outer(np.linspace(-1.5, 1.5, 49), radius)
        near_minima = np.add.outer(self.isolated, _NEARBY[::3])
        m: Floats = np.sort(
            np.r_[even, 0, across_bands.ravel(), self.isolated, near_minima.ravel()]
        )
        return m.compress((np.abs(m) < 1) & (np.diff(m, prepend=-1) > 0))


def highest_complexity(model: Model, bands: Floats) -> float:
    """The maximum of Σ over m. With no band it is 0, at the isolated minima."""
    across = np.linspace(bands[:, 0], bands[:, 1], 65).T.ravel()
    peaks = turning_points(lambda m: complexity(model, m), across, rounds=2).value
    return float(peaks.max(initial=0))


def deepest_dip(complexity: Floats) -> float:
    """How far below 0 the lowest local minimum of a sampled Σ(m) lies."""
    inner = complexity[1:-1]
    return -float(inner[(inner < complexity[:-2]) & (inner <= complexity[2:])].min(initial=0))


def survey(model: Model) -> Landscape:
    positive = nonzero_fixed_points(model, 1)
    fixed = np.concatenate((nonzero_fixed_points(model, -1)[::-1], positive))
    isolated = fixed[is_isolated(model, fixed)]
    bands = _bands(model, fixed)
    regime: Regime = "connected" if len(bands) + len(isolated) == 1 else "disconnected"
    if _is_trivial(model, bands):
        regime = "trivial"
    return Landscape(bands, isolated, float(positive[-1]) if positive.size else None, regime)


def is_isolated(model: Model, fixed: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether Σ touches 0 at these fixed points: Q′(m)² > Q″(1) − Q′(1), and L = 0."""
    at = Latitude.of(model, fixed)
    return (at.dq**2 > at.d2q1 - at.dq1) & (at.theta * at.unit <= at.dq / fixed)


def _bands(model: Model, fixed: Floats) -> Floats:
    def height(m: Floats) -> Floats:
        """Σ, but strictly negative where it can only touch 0."""
        at = Latitude.of(model, m)
        value = at.minima()
        return np.where((value > 0) & (at.can_hold_a_band > 0), value, -np.abs(value) - 1e-300)

    # Bands and gaps get arbitrarily narrow next to a fixed point.
    grid = np.sort(np.r_[-OVERLAPS[1:], OVERLAPS, fixed, np.add.outer(fixed, _NEARBY).ravel()])
    edges = zeros(height, grid[np.abs(grid) <= OVERLAPS[-2]])
    if not edges.size and complexity(model, np.zeros(1)) == 0:
        edges = np.zeros(2)  # a weak matrix alone: its two minima are both at m = 0
    return edges.reshape(-1, 2)


def _is_trivial(model: Model, bands: Floats) -> bool:
    """For odd orders a band can outlive the uninformative one, around the minimum at m < 0."""
    if not bands.size:
        return True
    if complexity(model, np.zeros(1)) >= 0:
        return False
    return bool(model.strength(2) > landscape_thresholds(model.with_strength(2, 0)).trivial)
