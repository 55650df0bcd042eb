"""Step control: how large a panel's error is, and how long the next step may be.

A panel's *roughness* is the highest Legendre coefficient of its polynomial, and its *kink* is the
jump in the slope where it meets the panel before. The constants are calibrated so that the error
of the output is about `tol`.
"""

from dataclasses import dataclass

import numpy as np

from spikescape.solvers.flow.curves import M
from spikescape.solvers.flow.radau import STAGES, TO_LEGENDRE
from spikescape.solvers.model import Floats

_SLOPE, _ROUGHNESS = TO_LEGENDRE[1], TO_LEGENDRE[-1]
ACCEPTED = 3.0  # times the error that steps aim at


@dataclass(frozen=True)
class Control:
    """Errors come as multiples of what a step aims at."""

    tol: float

    def between_ends(self, values: Floats, kink: Floats) -> float:
        """The error of the observables inside the panel, where the order is only s + 1."""
        rough = np.abs(_ROUGHNESS @ values).max() / (3 * self.tol ** (STAGES / (STAGES + 1)))
        return float(max(rough, np.abs(kink).max() / (20 * self.tol)))

    def of_trajectory(self, rows: Floats, escaping: bool) -> float:
        """The error that stays in C, which goes as the square of its roughness for the way moved.

        On the final plateau nothing moves, hence the floor. While the overlap grows, such errors
        add up in ln m instead of fading. However loose `tol` is, a rougher panel would defeat the
        nonlinear solve.
        """
        moved = np.abs(_SLOPE @ rows).max()
        allowed = 0.25 * min(self.tol, 1e-6) ** 0.5 * moved + 0.1 * self.tol
        return float(np.abs(_ROUGHNESS @ rows).max() / allowed) * (4 if escaping else 1)

    def of_overlap(self, m: Floats) -> float:
        """The error that stays in m, relative to m: a tiny overlap will grow, and its error too."""
        size = np.abs(m).max()
        return float(abs(_ROUGHNESS @ m) / (0.1 * self.tol**0.5 * size)) if size else 0.0

    def at_rest(self, rows: Floats, values: Floats) -> bool:
        m = values[:, M]
        moved = max(np.ptp(rows, axis=0).max(), np.ptp(values, axis=0).max())
        return bool(moved <= 0.05 * self.tol and np.ptp(m) <= 0.05 * self.tol * abs(m[-1]))


def next_step(h: float, error: float, last_h: float, last_error: float) -> float:
    """Gustafsson's rule: where the error is rising, expect it to go on rising."""
    error = max(error, 1e-6)
    trend = (h / last_h) * (max(last_error, 0.1) / error) ** (1 / STAGES)
    return float(h * min(max(error ** (-1 / STAGES) * min(trend, 1.0), 0.2), 4.0))


def retry_step(h: float, error: float) -> float:
    return float(h * max(error ** (-1 / STAGES), 0.1)) if np.isfinite(error) else h / 2
