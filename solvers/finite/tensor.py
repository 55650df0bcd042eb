"""A symmetric tensor of any order from 2, of which only the entries i1 < … < ip are stored."""

from dataclasses import dataclass
from math import comb

import numpy as np

from spikescape.solvers.finite import kernels
from spikescape.solvers.finite.kernels import Entries
from spikescape.solvers.finite.layout import layout_of
from spikescape.solvers.finite.randomness import Purpose, stream
from spikescape.solvers.model import Floats
from spikescape.solvers.threads import for_each

ENTRIES_PER_STREAM = 1 << 20  # part of the definition of an instance


@dataclass(frozen=True)
class PackedTensor:
    """The tensor of the form F(x) = Σ T x…x, summed over i1 < … < ip."""

    n: int
    order: int
    entries: Entries  # in lexicographic order

    def gradient(self, x: Floats) -> Floats:
        layout = layout_of(self.n, self.order)
        shares = np.zeros((len(layout.tiles), self.n))

        def add(tile: int) -> None:
            kernels.add_gradient(self.entries, layout, tile, x, shares[tile], layout.room())

        for_each(len(shares), add)
        total: Floats = shares.sum(axis=0) if len(shares) > 1 else shares[0]
        return total

    def hessian(self, x: Floats) -> Floats:
        upper = np.zeros((self.n, self.n))
        kernels.add_upper_hessian(self.entries, np.arange(self.order - 1), x, upper)
        return upper + upper.T


def spiked_tensor(
    signal: Floats, order: int, spike: float, noise: float, seed: int
) -> PackedTensor:
    """spike · x*…x* plus Gaussian noise of standard deviation `noise`, generated in place."""
    n = len(signal)
    entries, layout = np.empty(comb(n, order), np.float32), layout_of(n, order)
    pieces = [
        entries[i : i + ENTRIES_PER_STREAM] for i in range(0, len(entries), ENTRIES_PER_STREAM)
    ]

    def draw(piece: int) -> None:
        random = stream(seed, Purpose.NOISE, order, piece)
        random.standard_normal(dtype=np.float32, out=pieces[piece])

    def plant(tile: int) -> None:
        kernels.plant(entries, layout, tile, signal, spike, noise, layout.room())

    for_each(len(pieces), draw)
    for_each(len(layout.tiles), plant)
    return PackedTensor(n, order, entries)
