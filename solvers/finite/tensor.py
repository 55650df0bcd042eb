"""A symmetric tensor of any order from 2, of which only the entries i1 < … < ip are stored."""

from dataclasses import dataclass
from math import comb

import numpy as np

from spikescape.solvers.finite import kernels
from spikescape.solvers.finite.kernels import Entries
from spikescape.solvers.finite.layout import layout_of
from spikescape.solvers.finite.randomness import Purpose, stream
from spikescape.solvers.finite.threads import for_each
from spikescape.solvers.model import Floats

ENTRIES_PER_STREAM = 1 << 20  # part of the definition of an instance


@dataclass(frozen=True)
class PackedTensor:
    """The tensor of the form F(x) = Σ T x…x, summed over i1 < … < ip."""

    n: int
    order: int
    entries: Entries  # in lexicographic order

    def gradient(self, x: Floats) -> Floats:
        layout = layout_of(self.n, self.order)
        if len(layout.tiles) == 1:  # so small that sharing it out would cost more than the pass
            whole = np.zeros(self.n)
            kernels.add_gradient(self.entries, layout, 0, x, whole)
            return whole
        shares = np.zeros((len(layout.tiles), self.n))
        for_each(len(shares), lambda i: kernels.add_gradient(self.entries, layout, i, x, shares[i]))
        total: Floats = shares.sum(axis=0)
        return total

    def hessian(self, x: Floats) -> Floats:
        upper = np.zeros((self.n, self.n))
        kernels.add_upper_hessian(self.entries, self.order, x, upper)
        return upper + upper.T


def spiked_tensor(
    signal: Floats, order: int, spike: float, noise: float, seed: int
) -> PackedTensor:
    """spike · x*…x* plus Gaussian noise of standard deviation `noise`, generated in place."""
    n = len(signal)
    entries = np.empty(comb(n, order), np.float32)
    pieces = [
        entries[i : i + ENTRIES_PER_STREAM] for i in range(0, len(entries), ENTRIES_PER_STREAM)
    ]

    def draw(piece: int) -> None:
        random = stream(seed, Purpose.NOISE, order, piece)
        random.standard_normal(dtype=np.float32, out=pieces[piece])

    for_each(len(pieces), draw)
    layout = layout_of(n, order)
    for_each(len(layout.tiles), lambda i: kernels.plant(entries, layout, i, signal, spike, noise))
    return PackedTensor(n, order, entries)
