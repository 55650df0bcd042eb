"""The flow's observables at any time, from one polynomial for each panel."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from spikescape.solvers.flow.radau import DERIVATIVE, NODES, STAGES, TO_LEGENDRE, interpolation
from spikescape.solvers.model import Floats

# The columns of a panel's values. Then come C(t, t_w) and χ(t, t_w), a pair for each waiting time.
M, MU, ENERGY, C_T0, AGING = range(5)


class Sample(NamedTuple):
    t: Floats
    m: Floats
    mu: Floats
    energy: Floats
    c_t0: Floats
    c_tw: Floats  # one row for each waiting time; NaN before it
    chi_tw: Floats
    m_rate: Floats  # dm/dt


@dataclass
class Curves:
    waiting_times: Floats
    start: Floats
    ends: list[float] = field(default_factory=lambda: [0.0])
    values: list[Floats] = field(default_factory=list)  # each panel's, at its s + 1 nodes
    tilts: list[float] = field(default_factory=list)  # the polynomial is that of m·e^(−tilt·t)

    def append(self, end: float, values: Floats, tilt: float) -> None:
        self.ends.append(end)
        self.values.append(values)
        self.tilts.append(tilt)

    @property
    def last_values(self) -> Floats:
        return self.values[-1][-1] if self.values else self.start

    @property
    def last_step(self) -> float:
        return self.ends[-1] - self.ends[-2] if self.values else 0.0

    def times(self, positions: Floats) -> Floats:
        """The times at these fractions of every panel."""
        ends = np.array(self.ends)
        return np.ravel(ends[:-1, None] + np.outer(np.diff(ends), positions))

    def extrapolate(self, column: int, ratio: float) -> Floats:
        """One observable at the nodes of a next panel, `ratio` times as long as the last."""
        end = self.last_values[column]
        change = end - self.values[-1][0, column] if self.values else 0.0
        extrapolated: Floats = end + ratio * change * NODES[1:]
        return extrapolated

    def kink(self, values: Floats, h: float) -> Floats:
        """h times the jump in each observable's slope, were these the next panel's values."""
        if not self.values:
            return np.zeros_like(self.start)
        kink: Floats = (
            DERIVATIVE[0] @ values - h / self.last_step * DERIVATIVE[-1] @ self.values[-1]
        )
        kink[AGING + 1 :: 2][self.waiting_times == self.ends[-1]] = 0.0  # χ starts with one
        return kink

    def sample(self, t: Floats) -> Sample:
        """Past the last panel the values stay as they are."""
        ends = np.array(self.ends)
        panel = np.clip(np.searchsorted(ends, t) - 1, 0, len(self.values) - 1)
        h = np.diff(ends)[panel]
        position = np.minimum((t - ends[panel]) / h, 1.0)
        values = np.array(self.values)[panel]
        weights = interpolation(position)
        weights[t == 0] = np.eye(STAGES + 1)[0]
        columns = np.einsum("tn,tnc->ct", weights, values)

        tilt = np.array(self.tilts)[panel]
        carried = values[:, :, M] * np.exp((tilt * h)[:, None] * (position[:, None] - NODES))
        m = np.sum(weights * carried, axis=1)
        m_rate = np.sum(interpolation(position, derivative=1) * carried, axis=1) / h + tilt * m
        m_rate[t > ends[-1]] = 0.0

        c_tw, chi_tw = columns[AGING::2], columns[AGING + 1 :: 2]
        waiting = self.waiting_times[:, None]
        for curve, at_waiting_time in ((c_tw, 1.0), (chi_tw, 0.0)):
            curve[t < waiting], curve[t == waiting] = np.nan, at_waiting_time
        return Sample(t, m, columns[MU], columns[ENERGY], columns[C_T0], c_tw, chi_tw, m_rate)

    def plotting_times(self, t_final: float) -> Floats:
        """Times that resolve every panel, and that fill a linear and a logarithmic axis."""
        if t_final == 0:
            return np.zeros(1)
        first = min(self.ends[1], t_final) / 10
        grids = [
            self.times(np.arange(8) / 8),
            np.linspace(0, t_final, 401),
            np.geomspace(first, t_final, int(30 * np.log10(t_final / first))),
        ]
        t = np.sort(np.concatenate(grids))
        t = t[t <= t_final]
        distinct = np.append(np.diff(t) > 1e-12 * t[1:], True)
        return np.union1d(t[distinct], self.waiting_times[self.waiting_times < t_final])

    def crossing(self, panel: int, level: float) -> float | None:
        """The first time in this panel at which m equals `level`, if there is one."""
        m = self.values[panel][:, M]
        if np.max(m / level) < 0.9:
            return None
        roots = legendre.legroots(legendre.legtrim(TO_LEGENDRE @ (m - level), 1e-14))
        inside = [root.real for root in roots if root.imag == 0 and abs(root.real) <= 1 + 1e-9]
        if not inside:
            return None
        start, end = self.ends[panel], self.ends[panel + 1]
        return float(start + (end - start) * (min(inside) + 1) / 2)
