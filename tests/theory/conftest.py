"""The paper's formulas as printed, solved by brute force: they share no code with the solvers."""

import numpy as np
import pytest

import spikescape


class Printed:
    """A model given as {order: 1/Δ}, in extended precision."""

    def __init__(self, strengths):
        self.strengths = {k: np.longdouble(y) for k, y in strengths.items() if y}
        self.q1, self.q2 = self.dq(1), self.d2q(1)

    def q(self, m):
        return sum(y * m**k / k for k, y in self.strengths.items())

    def dq(self, m):
        return sum(y * m ** (k - 1) for k, y in self.strengths.items())

    def d2q(self, m):
        return sum(y * (k - 1) * m ** (k - 2) for k, y in self.strengths.items())

    def without_energies(self, m, t, minima=True):
        """Equation (17), but for its Gaussian weights of the energies."""

        def integral(y):  # of √(y² − 4), from 2
            root = np.sqrt(np.maximum(y * y - 4, 0))
            return y * root / 2 - 2 * np.log(np.maximum((y + root) / 2, 1))

        theta = np.maximum(self.d2q(m) * (1 - m * m) / np.sqrt(self.q2), 1)
        edge = theta + 1 / theta
        cost = (integral(t) - integral(edge)) / 4 - theta * (t - edge) / 2 + (t * t - edge**2) / 8
        cost = np.where(t < 2, np.inf, np.where(t < edge, cost, 0)) if minima else 0
        phi = t * t / 4 - integral(np.abs(t)) / 2
        volume = np.log(self.q2 * (1 - m * m) / self.q1) / 2
        return volume - self.dq(m) ** 2 * (1 - m * m) / (2 * self.q1) + phi - cost

    def complexity(self, m, minima=True):
        m = np.asarray(m, np.longdouble)

        def at(t):
            weight = (t * np.sqrt(self.q2) - m * self.dq(m)) ** 2 / (2 * (self.q1 + self.q2))
            return self.without_energies(m, t, minima) - weight

        return self.maximum(at, 0 * m + (2 if minima else -1e4), 0 * m + 1e4)[1]

    @staticmethod
    def maximum(f, low, high):
        """Ternary search."""
        for _ in range(110):
            a, b = (2 * low + high) / 3, (low + 2 * high) / 3
            rises = f(a) < f(b)
            low, high = np.where(rises, a, low), np.where(rises, high, b)
        return low, f(low)

    def step(self, m, q, temperature):
        """Equation (30), or (38) and (39)."""
        if temperature == 0:
            return self.dq(m) / np.sqrt(self.q1 + self.dq(m) ** 2), q
        z = self.dq(m) / temperature
        y = z * z + self.dq(q) / temperature**2
        return 2 * z / (1 + np.sqrt(1 + 4 * y)), 4 * y / (1 + np.sqrt(1 + 4 * y)) ** 2


@pytest.fixture
def printed():
    """Takes a solver's model parameters."""

    def model(p, deltap, inv_delta2=0.0, channels=None):
        further = {k: 1 / delta for k, delta in (channels or {}).items()}
        return Printed({2: inv_delta2, p: 1 / deltap, **further})

    return model


@pytest.fixture
def summary():
    return lambda solver, **params: spikescape.run(solver, **params).summary


@pytest.fixture
def random_tensors():
    """Seeded values of p, Δp and further channels. Half are near the crowded Δp ≈ 1/p."""

    def draw(count, seed=0):
        rng = np.random.default_rng(seed)
        for index in range(count):
            p = int(rng.choice([3, 4, 5, 6, rng.integers(7, 31)]))
            deltap = 10 ** rng.uniform(-3, 3) if index % 2 else 10 ** rng.uniform(-0.5, 0.7) / p
            further = int(rng.integers(3, 12))
            mixed = index % 3 == 0 and further != p
            channels = {further: 10 ** rng.uniform(-1, 2)} if mixed else {}
            yield {"p": p, "deltap": deltap, "channels": channels}

    return draw
