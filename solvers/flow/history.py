"""C and R between all pairs of nodes so far."""

import numpy as np

from spikescape.solvers.flow.blocks import PADDED, UNKNOWNS
from spikescape.solvers.flow.equations import C_ROWS, R_ROWS, SIGNAL, START, Panel
from spikescape.solvers.flow.radau import DERIVATIVE, STAGES
from spikescape.solvers.memory import available_bytes
from spikescape.solvers.model import Floats

GROWTH = 1.4
ALWAYS_FITS = 10_000_000  # bytes, below which asking the system costs more than it is worth


class Square:
    """A square matrix that gains one panel of rows and columns at a time."""

    def __init__(self, matrix: Floats) -> None:
        self.storage = np.ascontiguousarray(matrix)
        self.size = len(matrix)

    @property
    def matrix(self) -> Floats:
        return self.storage[: self.size, : self.size]

    def reserve(self) -> None:
        """Make room for one more panel, or raise MemoryError and stay as is."""
        if self.size + STAGES <= len(self.storage):
            return
        capacity = max(int(GROWTH * self.size), self.size + 32 * STAGES)
        needed = 8 * capacity**2
        # As much again must stay free, to work in and to save what was computed.
        if needed > ALWAYS_FITS and 2 * needed > available_bytes():
            raise MemoryError
        storage = np.zeros((capacity, capacity))
        storage[: self.size, : self.size] = self.matrix
        self.storage = storage

    def append(self, rows: Floats) -> None:
        """Add the rows, and their transpose above the diagonal block."""
        n = self.size
        self.storage[n : n + STAGES, : n + STAGES] = rows
        self.storage[:n, n : n + STAGES] = rows[:, :n].T
        self.size += STAGES


class History:
    def __init__(self, correlation: Floats, response: Floats) -> None:
        self.correlation, self.response = Square(correlation), Square(response)

    @classmethod
    def at_start(cls, m0: float) -> "History":
        correlation, response = np.zeros((2, STAGES, STAGES))
        correlation[SIGNAL, SIGNAL] = correlation[START, START] = 1.0
        correlation[SIGNAL, START] = correlation[START, SIGNAL] = m0
        response[:, SIGNAL] = correlation[:, SIGNAL]
        return cls(correlation, response)

    @property
    def size(self) -> int:
        return self.correlation.size

    def next_panel(self, h: float) -> Panel:
        self.correlation.reserve()
        self.response.reserve()
        inverses = np.empty((2, self.size // STAGES + 1, UNKNOWNS * PADDED))
        past = self.correlation.storage, self.response.storage
        return Panel(DERIVATIVE[1:] / h, *past, inverses[0], inverses[1])

    def append(self, state: Floats) -> None:
        self.correlation.append(state[C_ROWS])
        self.response.append(state[R_ROWS])
