"""Step control. A panel's error is judged by the highest Legendre coefficient of its polynomials."""

from dataclasses import dataclass

import numpy as np

from spikescape.solvers.flow.curves import M
from spikescape.solvers.flow.radau import STAGES, TO_LEGENDRE
from spikescape.solvers.model import Floats

_SLOPE, _ROUGHNESS = TO_LEGENDRE[1], TO_LEGENDRE[-1]
ACCEPTED = 3.0  # times the error that steps aim at
K = dict(dense=3.0, traj=1.0, m=0.1, newton=1e-3, floor=0.3, shift=1.0)


@dataclass(frozen=True)
class Tolerances:
    """What each coefficient may be, for an error of about `tol` in the output."""

    tol: float

    @property
    def nonlinear(self) -> float:
        return min(K["newton"] * self.tol, 1e-8)

    def error(self, rows: Floats, values: Floats, m: Floats) -> float:
        """The panel's error, as a multiple of the aim.

        `rows` of C and the observables' `values`, in their units, start at the node before it.
        """
        # Between panel ends the error is that of the next coefficient, which is one order smaller.
        dense = np.abs(_ROUGHNESS @ values).max() / (K["dense"] * self.tol ** (STAGES / (STAGES + 1)))
        # At panel ends it is the square of the relative roughness, and it accumulates.
        relative = min(self.tol, 1e-6) ** 0.5
        moved = np.abs(_SLOPE @ rows).max()
        trajectory = np.abs(_ROUGHNESS @ rows).max() / (K["traj"] * relative * moved + K["floor"] * self.tol)
        overlap = abs(_ROUGHNESS @ m) / (K["m"] * self.tol**0.5 * np.abs(m).max()) if m.any() else 0.0
        K["last"] = (dense, trajectory, overlap)
        return float(np.max([dense, trajectory, overlap]))

    def at_rest(self, rows: Floats, values: Floats) -> bool:
        m = values[:, M]
        moved = max(np.ptp(rows, axis=0).max(), np.ptp(values, axis=0).max())
        return bool(moved <= 0.05 * self.tol and np.ptp(m) <= 0.05 * self.tol * abs(m[-1]))


def next_step(h: float, error: float, last_h: float, last_error: float) -> float:
    """Gustafsson's rule: where the error is rising, expect it to go on rising."""
    error = max(error, 1e-6)
    trend = (h / last_h) * (max(last_error, 0.1) / error) ** (1 / STAGES)
    return float(h * np.clip(error ** (-1 / STAGES) * min(trend, 1.0), 0.2, 4.0))
