"""AMP's state evolution at any temperature T, equations (30) and (38–40).

    z = Q′(m),   Y = z² + Q′(q),   σ = 2/(T + √(T² + 4Y)),   m ← σz,   q ← σ²Y

This form holds at T = 0 too, where q = 1 and it is ML-AMP.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spikescape.solvers.bayes import bayes_overlaps
from spikescape.solvers.fixed_points import (
    is_even,
    limit_of_increasing_map,
    ml_amp_overlaps,
    nonzero_fixed_points,
    tensor_gain,
)
from spikescape.solvers.model import Floats, Model, Values
from spikescape.solvers.roots import OVERLAPS, zeros

_PLAIN_STEPS = 500  # before any leap, so that only slow motion is left
_MOST_STEPS = 8000
_MARGIN = 1e-12  # a multiplier this close to 1 is 1, as far as rounding can tell


class State(NamedTuple):
    m: float
    q: float


def mean_squared_error(m: Values, q: Values) -> Values:
    return 1 - 2 * m + q


@dataclass(frozen=True)
class StateEvolution:
    model: Model
    temperature: float

    def start(self, m0: float, q0: float | None = None) -> State:
        if q0 is None:
            q0 = abs(m0) if self.temperature else 1.0
        return State(m0, q0)

    def step(self, m: Values, q: Values) -> tuple[Values, Values]:
        z, power, sigma = self._field(m, q)
        return sigma * z, sigma * sigma * power if self.temperature else 1 + 0 * z

    def trajectory(self, start: State, steps: int) -> tuple[Floats, Floats]:
        """m and q at iterations 0 to `steps`."""
        states = np.empty((steps + 1, 2))
        state: tuple[float, float] = start
        for t in range(steps + 1):
            states[t] = state
            previous, state = state, self.step(*state)
            if state == previous:
                states[t:] = state
                break
        return states[:, 0], states[:, 1]

    def approach(
        self, start: State, end: State | None, most: int
    ) -> tuple[Floats, Floats, int | None]:
        """The trajectory until just after it is within 1e-10 of `end`, and when that happens."""
        steps = min(100, most)
        while True:
            m, q = self.trajectory(start, steps)
            arrived = np.abs(m - end.m) + np.abs(q - end.q) < 1e-10 if end else np.zeros(1, bool)
            if arrived[-1]:
                arrival = len(m) - int(np.cumprod(arrived[::-1]).sum())
                kept = max(arrival, 20) + 1
                return m[:kept], q[:kept], arrival
            if steps == most:
                return m, q, None
            steps = min(10 * steps, most)

    def jacobian(self, m: float, q: float) -> Floats:
        z, _, sigma = self._field(m, q)
        d_power = np.array([2 * z * self.model.d2q(m), self.model.d2q(q)])
        d_sigma = -(sigma**3) / (2 - self.temperature * sigma) * d_power
        return np.array([z * d_sigma + (sigma * self.model.d2q(m), 0), -self.temperature * d_sigma])

    def multiplier(self, point: State) -> float:
        """The factor by which a step stretches the worst perturbation of a fixed point."""
        return float(np.abs(np.linalg.eigvals(self.jacobian(*point))).max())

    def stability(self, point: State) -> str:
        excess = self.multiplier(point) - 1
        return "marginal" if abs(excess) < _MARGIN else "stable" if excess < 0 else "unstable"

    def fixed_points(self) -> list[State]:
        """All of them, by rising m."""
        points = [State(0.0, float(q)) for q in self._uninformative_q()]
        for sign in (-1, 1):
            m = self._informative_m(sign)
            q = 1 - self.temperature / (self.model.strength(2) + tensor_gain(self.model, m))
            points += map(State, m.tolist(), q.tolist())
        return sorted(points)

    def destination(self, start: State) -> State | None:
        """The fixed point that the iteration tends to, however slowly; None if it never settles."""
        m, q = start
        if m < 0 and is_even(self.model):
            mirrored = self.destination(State(-m, q))
            return mirrored and State(0.0 - mirrored.m, mirrored.q)
        leap = 1.0
        for count in range(_MOST_STEPS):
            if limit := self._monotone_limit(m, q):
                return limit
            following = self.step(m, q)
            if count > _PLAIN_STEPS and abs(following[0] - m) + abs(following[1] - q) < 1e-3:
                following, leap = self._leap(State(m, q), State(*following), leap)
            m, q = following
            if leap > 1e20:
                break
        nearest = min(self.fixed_points(), key=lambda point: abs(point.m - m) + abs(point.q - q))
        arrived = abs(nearest.m - m) + abs(nearest.q - q) < 1e-3
        return nearest if arrived and self.stability(nearest) != "unstable" else None

    def _field(self, m: Values, q: Values) -> tuple[Values, Values, Values]:
        z = self.model.dq(m)
        power = z * z + self.model.dq(q)
        return z, power, 2 / (self.temperature + (self.temperature**2 + 4 * power) ** 0.5)

    def _uninformative_q(self) -> Floats:
        """With m = 0: q = 0, or (1 − q)² g(q) = T²."""
        if not self.temperature:
            return np.ones(1)
        x = self.model.strength(2)

        def excess(q: Floats) -> Floats:
            r = tensor_gain(self.model, q)
            return (x - self.temperature**2) + r - q * (2 - q) * (x + r)

        return np.append(0.0, zeros(excess, OVERLAPS))

    def _informative_m(self, sign: int) -> Floats:
        """With m ≠ 0: q = 1 − T/g(m), and q = m² + Q′(q)/g(m)²."""
        if not self.temperature:
            return nonzero_fixed_points(self.model, sign)
        x = self.model.strength(2)

        def excess(size: Floats) -> Floats:
            r = tensor_gain(self.model, sign * size)
            surplus = (x - self.temperature) + r
            q = np.maximum(surplus, 0) / np.maximum(x + r, self.temperature)
            balance = x * (x - 1) + r * (2 * x + r) - tensor_gain(self.model, q)
            return np.where(surplus > 0, q * balance, surplus) - (size * (x + r)) ** 2

        return sign * zeros(excess, OVERLAPS)

    def _monotone_limit(self, m: float, q: float) -> State | None:
        """The limit, if the state is on a line that the iteration keeps and maps in order."""
        if not self.temperature and q == 1 and m >= 0:
            return State(ml_amp_overlaps(self.model, m)[0].item(), 1.0)
        if self.temperature == 1 and m == q:
            overlap = bayes_overlaps(self.model, m)[0].item()
            return State(overlap, overlap)
        if self.temperature and m == 0:
            fixed = self._uninformative_q()[1:]
            limit = limit_of_increasing_map(lambda q: self.step(0 * q, q)[1], fixed, q)
            return State(0.0, limit.item())
        return None

    def _leap(self, state: State, following: State, steps: float) -> tuple[State, float]:
        """Take many slow steps as one implicit Euler step. Return the state and the next count."""
        (a, b), (c, d) = (1 + 1 / steps) * np.eye(2) - self.jacobian(*state)
        dm, dq = following.m - state.m, following.q - state.q
        determinant = a * d - b * c
        if determinant > 0 and a + d > 0:  # otherwise the leap would turn growth into decay
            m = state.m + (d * dm - b * dq) / determinant
            q = state.q + (a * dq - c * dm) / determinant
            gentle = all(
                abs(new - old) <= (0.05 if abs(old) > 1e-20 else 0.9) * abs(old)
                for new, old in zip((m, q), state, strict=True)
            )
            if gentle:
                return State(float(m), float(q)), 2 * steps
        return following, max(steps / 4, 1.0)
