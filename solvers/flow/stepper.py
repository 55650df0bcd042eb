"""Adds one panel after another to a flow."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from spikescape.solvers.flow import predictor
from spikescape.solvers.flow.control import ACCEPTED, Tolerances, next_step, K
from spikescape.solvers.flow.curves import AGING, C_T0, ENERGY, MU, Curves, M
from spikescape.solvers.flow.equations import C_ROWS, R_ROWS, SIGNAL, START, Panel, integrals
from spikescape.solvers.flow.history import History, Square
from spikescape.solvers.flow.panel import solve_panel
from spikescape.solvers.flow.radau import NODES, STAGES
from spikescape.solvers.flow.tilt import HANDOVER, late_growth_rate, tilted_panel
from spikescape.solvers.model import Floats, Model

MOST_RETRIES = 12  # of one step
MOST_DIVERGENCES = 60  # in one run


class Stalled(Exception):
    """No step size gives an acceptable panel."""


@dataclass
class Pace:
    h: float  # the next step to try
    last_error: float = 1.0
    divergences: int = 0
    at_rest: bool = False  # nothing moves any more, so the last values hold for all later times


class Stepper:
    def __init__(self, model: Model, m0: float, tol: float, waiting_times: Floats) -> None:
        self.model, self.m0, self.tolerances = model, m0, Tolerances(tol)
        self.rate = model.d2q(1.0) ** 0.5
        self.history = History.at_start(model, m0)
        self.curves = Curves(waiting_times)
        self._first_step = 0.3 / (self.rate + abs(model.d2q(abs(m0))))
        self.pace = Pace(self._first_step)
        self._surprise = np.zeros((STAGES, STAGES))
        self._resolved_m = HANDOVER * tol
        worth_tilting = late_growth_rate(model) > 0 and 0 < abs(m0) < self._resolved_m
        self._tilted_response = Square(np.zeros((STAGES, STAGES))) if worth_tilting else None

    @property
    def t(self) -> float:
        return self.curves.ends[-1]

    @property
    def nodes(self) -> int:
        return self.history.size - START

    def advance(self) -> None:
        for _ in range(MOST_RETRIES):
            if self._attempt(self._next_end()):
                return
            if self.pace.divergences > MOST_DIVERGENCES:
                break
        raise Stalled

    def state(self) -> dict[str, Floats]:
        """All that `restore` needs to go on exactly as this one would."""
        tilted = self._tilted_response
        return {
            "correlation": self.history.correlation.matrix,
            "response": self.history.response.matrix,
            "tilted_response": tilted.matrix if tilted else np.zeros(0),
            "ends": np.array(self.curves.ends),
            "values": np.array(self.curves.values),
            "tilts": np.array(self.curves.tilts),
            "surprise": self._surprise,
            "pace": np.array(astuple(self.pace)),
        }

    def restore(self, state: Mapping[str, Floats]) -> None:
        self.history = History(self.model, state["correlation"], state["response"])
        tilted = state["tilted_response"]
        self._tilted_response = Square(tilted) if tilted.size else None
        ends, tilts = state["ends"].tolist(), state["tilts"].tolist()
        self.curves = Curves(self.curves.waiting_times, ends, list(state["values"]), tilts)
        self._surprise = state["surprise"]
        h, last_error, divergences, at_rest = state["pace"].tolist()
        self.pace = Pace(h, last_error, int(divergences), bool(at_rest))

    def _next_end(self) -> float:
        """Panels end on each waiting time, and steps start small again after it."""
        h, waiting = self.pace.h, self.curves.waiting_times
        if self.t in waiting:
            h = min(h, self._first_step)
        if self._tilted_response is not None:
            m = abs(self._last_values()[M])
            e_folds = max(np.log(self._resolved_m / m) - 3, 1.5)
            h = min(h, e_folds / late_growth_rate(self.model))
        ahead = waiting[waiting > self.t]
        if len(ahead) and (gap := ahead.min() - self.t) < 4 * h:
            return float(ahead.min() if gap <= h else self.t + gap / np.ceil(gap / h))
        return self.t + h

    def _attempt(self, end: float) -> bool:
        h, last = end - self.t, self._last_values()
        if h <= 0:
            raise Stalled
        panel = self.history.next_panel(h)
        straight, state = self._predict(h)
        m_scale = max(np.abs(state[C_ROWS, SIGNAL]).max(), abs(last[M]), 1e-250)
        if self._tilted_response is not None:
            m_scale = max(m_scale, self._resolved_m)
        solved = solve_panel(state, panel, self.rate, 10 * m_scale, self.tolerances.nonlinear)
        if solved is None:
            self.pace.h = h / 2
            self.pace.divergences += 1
            return False

        tilt = 0.0
        if self._tilted_response is not None:
            tilt = late_growth_rate(self.model)
            t = np.concatenate([np.zeros(STAGES), self.curves.node_times(), self.t + h * NODES[1:]])
            m, tilted_rows = tilted_panel(self.history, self._tilted_response, solved, panel, t)
            solved[C_ROWS, SIGNAL] = solved[R_ROWS, SIGNAL] = m
        values = np.vstack([last, self._observe(solved, panel)])
        m = values[:, M]
        smooth_m = m * np.exp(-tilt * h * NODES) if abs(m[-1]) < self._resolved_m else m
        rows = np.vstack([self.history.correlation.matrix[-1], solved[C_ROWS, :-STAGES]])
        scaled = values / self._units()
        error = self.tolerances.error(rows, scaled, smooth_m)
        if K.get("log"): K["log"](self.t, h, error)
        if not error <= ACCEPTED:
            self.pace.h = h * (max(error ** (-1 / STAGES), 0.1) if np.isfinite(error) else 0.5)
            K["rej"] = K.get("rej", 0) + 1
            return False

        self.pace.h = next_step(h, error, self._last_step() or h, self.pace.last_error)
        self.pace.last_error = error
        self.pace.at_rest = (
            h > max(self.t / 2, 10 / self.rate)
            and not np.any(self.curves.waiting_times >= end)
            and self.tolerances.at_rest(rows, scaled)
        )
        self._surprise = solved[C_ROWS] - straight
        self.history.append(solved)
        self.curves.append(end, values, tilt)
        if self._tilted_response is not None:
            self._tilted_response.append(tilted_rows)
            if abs(m[-1]) > HANDOVER:
                self._tilted_response = None
        return True

    def _last_step(self) -> float:
        return self.t - self.curves.ends[-2] if self.curves.values else 0.0

    def _last_values(self) -> Floats:
        if self.curves.values:
            last: Floats = self.curves.values[-1][-1]
            return last
        m0, model = self.m0, self.model
        aging = [1.0, 0.0] * len(self.curves.waiting_times)
        return np.array([m0, m0 * model.dq(m0), -model.q(m0), 1.0, *aging])

    def _units(self) -> Floats:
        """μ and E are held to `tol` times their size where that is above 1."""
        units = np.ones(AGING + 2 * len(self.curves.waiting_times))
        size = np.maximum(np.abs(self._last_values()[[MU, ENERGY]]), self.rate)
        units[[MU, ENERGY]] = size if self.rate < 1 else np.maximum(size / 5, 1)
        units[AGING + 1 :: 2] = 1 / self.rate
        return units

    def _predict(self, h: float) -> tuple[Floats, Floats]:
        ratio = h / (self._last_step() or h)
        straight = predictor.straight_on(self.history.correlation.matrix, ratio)
        rows, mu = straight, np.full(STAGES, self._last_values()[MU])
        if self.curves.values:
            rows = straight + K["shift"] * min(ratio, 1.0) ** 2 * predictor.shifted(self._surprise)
            mu += ratio * NODES[1:] * (mu[0] - self.curves.values[-1][0, MU])
        return straight, predictor.guess(rows, mu, h, edge=2 * self.rate)

    def _observe(self, state: Floats, panel: Panel) -> Floats:
        c, r = state[C_ROWS], state[R_ROWS]
        noise, mu, _ = integrals(state, panel)
        columns = [c[:, SIGNAL], mu, -self.model.q(c[:, SIGNAL]) - noise, c[:, START]]
        for waiting_time in self.curves.waiting_times:
            if waiting_time <= self.t:
                node = START + STAGES * self.curves.ends.index(waiting_time)
                columns += [c[:, node], r[:, node + 1 :].sum(axis=1)]
            else:
                columns += [np.ones(STAGES), np.zeros(STAGES)]
        return np.column_stack(columns)
