"""Adds one panel after another to a flow."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from spikescape.solvers.flow import predictor
from spikescape.solvers.flow.control import ACCEPTED, Control, next_step, retry_step
from spikescape.solvers.flow.curves import AGING, ENERGY, MU, Curves, M
from spikescape.solvers.flow.equations import C_ROWS, R_ROWS, SIGNAL, START, integrals, terms_at
from spikescape.solvers.flow.history import History, Square
from spikescape.solvers.flow.panel import solve_panel
from spikescape.solvers.flow.radau import NODES, STAGES
from spikescape.solvers.flow.tilt import HANDOVER, late_growth_rate, tilted_panel
from spikescape.solvers.model import Floats, Model

MOST_RETRIES = 12  # of one step
MOST_DIVERGENCES = 60  # of the nonlinear solve, in one run


class Stalled(Exception):
    """No step size gives an acceptable panel."""


@dataclass
class Pace:
    h: float  # the next step to try
    last_error: float = 1.0
    divergences: int = 0
    at_rest: bool = False  # nothing moves any more, so the last values hold for all later times


@dataclass(frozen=True)
class Candidate:
    """A solved panel, before step control has judged it."""

    end: float
    state: Floats
    surprise: Floats
    values: Floats  # the observables, from the node before the panel on
    tilted_rows: Floats | None


class Stepper:
    def __init__(self, model: Model, m0: float, tol: float, waiting_times: Floats) -> None:
        self.model, self.m0, self.tol, self._control = model, m0, tol, Control(tol)
        self._dq = np.array([model.strength(k) for k in range(model.channels[-1][0], 0, -1)])
        self._rate = model.d2q(1.0) ** 0.5
        self._first_step = 0.3 / (self._rate + model.d2q(abs(m0)))
        self._growth_rate, self._resolved_m = late_growth_rate(model), HANDOVER * tol
        # μ magnifies an error in C by about the order of the model.
        self._solved_within = 0.01 * min(tol, 1e-6) * model.dq(1.0) / model.d2q(1.0)

        start = [m0, m0 * model.dq(m0), -model.q(m0), 1.0, *[1.0, 0.0] * len(waiting_times)]
        self.curves = Curves(waiting_times, np.array(start))
        self.history = History.at_start(m0)
        self.pace = Pace(self._first_step)
        self._surprise = np.zeros((STAGES, STAGES))
        worth_tilting = self._growth_rate > 0 and 0 < abs(m0) < self._resolved_m
        self._tilted_response = Square(np.zeros((STAGES, STAGES))) if worth_tilting else None

    @property
    def t(self) -> float:
        return self.curves.ends[-1]

    @property
    def nodes(self) -> int:
        return self.history.size - START

    def steepness(self) -> float:
        """The largest |d value / d ln t| now, among m, μ, E and C(t, 0), each in its unit."""
        earlier, now = np.array(
            self.curves.sample(self.t * np.array([1 - 1e-5, 1]))[1 : 1 + AGING]
        ).T
        return float(np.abs((now - earlier) / self._units()[:AGING]).max() / 1e-5)

    def next_end(self) -> float:
        """Panels end on each waiting time, and steps start small again after it."""
        h, waiting = self.pace.h, self.curves.waiting_times.tolist()
        if self.t in waiting:
            h = min(h, self._first_step)
        if self._tilted_response is not None:
            e_folds = math.log(self._resolved_m / abs(self.curves.last_values[M]))
            h = min(h, max(e_folds - 3, 1.5) / self._growth_rate)
        ahead = min((t_w for t_w in waiting if t_w > self.t), default=math.inf)
        if (gap := ahead - self.t) < 4 * h:
            return ahead if gap <= h else self.t + gap / math.ceil(gap / h)
        return self.t + h

    def advance(self, limit: float = math.inf) -> None:
        """Add one panel, which ends at `limit` at the latest."""
        for _ in range(MOST_RETRIES):
            end = min(self.next_end(), limit)
            if end <= self.t or self.pace.divergences > MOST_DIVERGENCES:
                break
            candidate = self._solve(end)
            error = math.nan if candidate is None else self._error(candidate)
            if candidate is not None and error <= ACCEPTED:
                self._accept(candidate, error)
                return
            self.pace.divergences += math.isnan(error)
            self.pace.h = retry_step(end - self.t, error)
        raise Stalled

    def state(self) -> dict[str, Floats]:
        """All that `restore` needs to go on exactly as this would. Later steps leave it as is."""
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
        self.history = History(state["correlation"], state["response"])
        tilted = state["tilted_response"]
        self._tilted_response = Square(tilted) if tilted.size else None
        curves = self.curves
        curves.ends, curves.tilts = state["ends"].tolist(), state["tilts"].tolist()
        curves.values = list(state["values"])
        self._surprise = state["surprise"]
        h, last_error, divergences, at_rest = state["pace"].tolist()
        self.pace = Pace(h, last_error, int(divergences), bool(at_rest))

    def _solve(self, end: float) -> Candidate | None:
        h, curves = end - self.t, self.curves
        panel = self.history.next_panel(h)
        ratio = h / (curves.last_step or h)
        straight = predictor.straight_on(self.history.correlation.matrix, ratio)
        rows = straight + predictor.shifted(self._surprise, ratio) if curves.values else straight
        guess = predictor.guess(rows, curves.extrapolate(MU, ratio), h, edge=2 * self._rate)

        least = 1e-250 if self._tilted_response is None else self._resolved_m
        m_scale = 10 * max(np.abs(rows[:, SIGNAL]).max(), least)
        state = solve_panel(guess, panel, self._dq, self._rate, m_scale, self._solved_within)
        if state is None:
            return None
        terms, tilted_rows = terms_at(state, self._dq), None
        if self._tilted_response is not None:
            t = np.concatenate([np.zeros(STAGES), curves.times(NODES[1:]), self.t + h * NODES[1:]])
            m, tilted_rows = tilted_panel(self.model, self._tilted_response, state, terms, panel, t)
            state[C_ROWS, SIGNAL] = state[R_ROWS, SIGNAL] = m
        noise, mu, _ = integrals(state, terms, panel.derivative)
        values = np.vstack([curves.last_values, self._observe(state, mu, noise)])
        return Candidate(end, state, state[C_ROWS] - straight, values, tilted_rows)

    def _observe(self, state: Floats, mu: Floats, noise: Floats) -> Floats:
        c, r = state[C_ROWS], state[R_ROWS]
        columns = [c[:, SIGNAL], mu, -self.model.q(c[:, SIGNAL]) - noise, c[:, START]]
        for waiting_time in self.curves.waiting_times:
            if waiting_time <= self.t:
                node = START + STAGES * self.curves.ends.index(waiting_time)
                columns += [c[:, node], r[:, node + 1 :].sum(axis=1)]
            else:
                columns += [np.ones(STAGES), np.zeros(STAGES)]
        return np.array(columns).T

    def _error(self, new: Candidate) -> float:
        h, units, m = new.end - self.t, self._units(), new.values[:, M]
        escaping = abs(m[-1]) > 1.001 * abs(m[0])
        if new.tilted_rows is not None and abs(m[-1]) < self._resolved_m:
            m = m * np.exp(-self._growth_rate * h * NODES)
        errors = [
            self._control.between_ends(new.values / units, self.curves.kink(new.values, h) / units),
            self._control.of_trajectory(self._rows_with_past(new), escaping),
            self._control.of_overlap(m),
        ]
        return math.nan if any(map(math.isnan, errors)) else max(errors)

    def _accept(self, new: Candidate, error: float) -> None:
        h, pace = new.end - self.t, self.pace
        pace.h = next_step(h, error, self.curves.last_step or h, pace.last_error)
        pace.last_error = error
        pace.at_rest = (
            h > max(self.t / 4, 10 / self._rate)
            and not np.any(self.curves.waiting_times >= new.end)
            and self._control.at_rest(self._rows_with_past(new), new.values / self._units())
        )
        self._surprise = new.surprise
        self.history.append(new.state)
        self.curves.append(
            new.end, new.values, 0.0 if new.tilted_rows is None else self._growth_rate
        )
        if self._tilted_response is not None and new.tilted_rows is not None:
            self._tilted_response.append(new.tilted_rows)
            if abs(new.values[-1, M]) > HANDOVER:
                self._tilted_response = None

    def _rows_with_past(self, new: Candidate) -> Floats:
        return np.vstack([self.history.correlation.matrix[-1], new.state[C_ROWS, :-STAGES]])

    def _units(self) -> Floats:
        """What `tol` is a fraction of, for each observable."""
        last = self.curves.last_values
        units = np.ones_like(last)
        for column in (MU, ENERGY):
            units[column] = max(min(self._rate, 1.0), abs(last[column]) / 5)
        units[AGING + 1 :: 2] = 1 / self._rate
        return units
