"""A packed tensor seen as a ragged matrix, cut into tiles.

The entries i1 < … < ip lie in lexicographic order. Split each index into a head (its first half)
and a tail (the rest). A head is a row and a tail is a column; a row holds every tail that starts
above the head's last index, which is a contiguous stretch of memory that ends at the last column.
Rows are therefore long whatever the order, which is what lets a pass run at the speed of memory.
"""

from functools import lru_cache
from itertools import chain, combinations, pairwise
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spikescape.solvers.model import Floats

Indices = NDArray[np.int64]

# Tiles depend on the shape alone, so sums are taken in one order whatever the number of threads.
TILE_COLUMNS = 8192  # the columns' products and sums stay in the second-level cache
TILE_ENTRIES = 1 << 21


class Layout(NamedTuple):
    heads: Indices  # a row's indices; rows are sorted by their first column
    first_columns: Indices
    offsets: Indices  # the entry in (row, column) is at offsets[row] + column
    stems: Indices  # a run is the tails that share a stem: all their indices but the last
    run_starts: Indices  # a run's last index goes from here to n − 1
    run_columns: Indices  # the first column of each run, and then the number of columns
    tiles: Indices  # first run, end run, first row, end row
    longest: int  # of the tiles' sides, and of the heads

    def room(self) -> Floats:
        """For one pass over one tile to work in."""
        return np.empty((5, self.longest))


@lru_cache(maxsize=8)
def layout_of(n: int, order: int) -> Layout:
    head_size = order // 2
    tail_size = order - head_size
    heads = _combinations(range(n - tail_size), head_size)
    stems = _combinations(range(head_size, n - 1), tail_size - 1)
    run_starts = stems.max(axis=1, initial=head_size - 1) + 1
    run_columns = np.concatenate([[0], np.cumsum(n - run_starts)])
    tails_within = np.array([comb(size, tail_size) for size in range(n - head_size + 1)])
    row_lengths = tails_within[n - 1 - heads[:, -1]]
    first_columns = run_columns[-1] - row_lengths
    offsets = np.cumsum(row_lengths) - run_columns[-1]
    rows = np.argsort(first_columns, kind="stable")
    heads, first_columns, offsets = heads[rows], first_columns[rows], offsets[rows]
    tiles = _tiles(first_columns, run_columns)
    longest = int(max(np.diff(run_columns[tiles[:, :2]]).max(), np.diff(tiles[:, 2:]).max(), order))
    return Layout(heads, first_columns, offsets, stems, run_starts, run_columns, tiles, longest)


def layout_bytes(n: int, order: int) -> int:
    """A bound on the memory taken by a layout, and by the tiles' shares of one gradient."""
    half = order // 2
    rows_or_runs = comb(n - half, half)
    tiles = comb(n, order) // TILE_ENTRIES + comb(n - half, order - half) // TILE_COLUMNS + 1
    return 8 * (3 * (half + 3) * rows_or_runs + tiles * n)


def _combinations(indices: range, size: int) -> Indices:
    flat = np.fromiter(chain.from_iterable(combinations(indices, size)), np.int64)
    return flat.reshape(comb(len(indices), size), size)


def _tiles(first_columns: Indices, run_columns: Indices) -> Indices:
    tiles = []
    for first_run, end_run in _cut(run_columns, TILE_COLUMNS):
        left, right = run_columns[first_run], run_columns[end_run]
        widths = right - np.maximum(first_columns[first_columns < right], left)
        for first_row, end_row in _cut(np.concatenate([[0], np.cumsum(widths)]), TILE_ENTRIES):
            tiles.append((first_run, end_run, first_row, end_row))
    return np.array(tiles[::-1])  # the fullest first, so that threads finish together


def _cut(edges: Indices, most: int) -> list[tuple[int, int]]:
    """Group the intervals between rising `edges` into even ranges of about `most` or less."""
    targets = np.linspace(0, edges[-1], -(-edges[-1] // most) + 1)
    return list(pairwise(np.unique(np.searchsorted(edges, targets)).tolist()))
