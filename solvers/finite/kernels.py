"""Passes over a packed tensor; `layout` explains heads, tails, runs and tiles.

With u and v the products of x over heads and over tails, the form F(x) = Σ T x…x is uᵀTv. One
pass gives both Tv and Tᵀu, and the chain rule through u and v gives the whole gradient.

Entries may be single precision; all arithmetic is double. Inner loops use unsigned indices,
which numba does not wrap around and can therefore vectorise.
"""

from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from spikescape.solvers.finite.layout import Indices, Layout
from spikescape.solvers.jit import kernel, stack_array
from spikescape.solvers.model import Floats

Entries = NDArray[np.floating[Any]]


@kernel()
def add_gradient(
    entries: Entries, layout: Layout, tile: int, x: Floats, gradient: Floats, room: Floats
) -> None:
    """Add one tile's share of ∇F to `gradient`. `room` comes from `layout.room`."""
    first_run, end_run, first_row, _ = layout.tiles[tile]
    offsets, starts, left, u, v = _open_tile(layout, tile, x, room)
    by_head, by_tail, before = room[2, : len(u)], room[3, : len(v)], room[4]
    _both_products(entries, offsets, starts, left, u, v, by_head, by_tail)
    for row in range(len(u)):
        _add_product_gradient(layout.heads[first_row + row], by_head[row], x, gradient, before)
    column = 0
    for run in range(first_run, end_run):
        first = layout.run_starts[run]
        stem = _product(layout.stems[run], x)
        by_stem = _dot_and_add(by_tail, column - first, first, x, stem, gradient)
        _add_product_gradient(layout.stems[run], by_stem, x, gradient, before)
        column += len(x) - first


@kernel()
def plant(
    entries: Entries, layout: Layout, tile: int, x: Floats, spike: float, noise: float, room: Floats
) -> None:
    """T ← noise · T + spike · x…x, in one tile."""
    offsets, starts, left, u, v = _open_tile(layout, tile, x, room)
    for row in range(len(u)):
        offset, weight = uint64(offsets[row] + left), spike * u[row]
        for c in range(uint64(max(starts[row] - left, 0)), uint64(len(v))):
            entries[offset + c] = noise * entries[offset + c] + weight * v[c]


@kernel()
def add_upper_hessian(entries: Entries, stem: Indices, x: Floats, hessian: Floats) -> None:
    """Add ∂²F/∂xᵢ∂xⱼ to `hessian` for i < j, walking `stem` from the tensor's first to its last."""
    n, size = len(x), len(stem)
    position = 0
    while position < len(entries):
        first = stem[-1] + 1
        for a in range(size):
            others = _product_without(stem, a, a, x)
            dot = _dot_and_add(entries, position - first, first, x, others, hessian[stem[a]])
            for b in range(a + 1, size):
                hessian[stem[a], stem[b]] += dot * _product_without(stem, a, b, x)
        position += n - first
        _advance(stem, n - 1)


@kernel()
def _open_tile(
    layout: Layout, tile: int, x: Floats, room: Floats
) -> tuple[Indices, Indices, int, Floats, Floats]:
    """The rows' offsets and first columns; the tile's left edge; and u and v, kept in `room`."""
    first_run, end_run, first_row, end_row = layout.tiles[tile]
    left = layout.run_columns[first_run]
    u, v = room[0, : end_row - first_row], room[1, : layout.run_columns[end_run] - left]
    for row in range(len(u)):
        u[row] = _product(layout.heads[first_row + row], x)
    for run in range(first_run, end_run):
        first, stem = layout.run_starts[run], _product(layout.stems[run], x)
        offset = uint64(layout.run_columns[run] - left - first)
        for i in range(uint64(first), uint64(len(x))):
            v[offset + i] = stem * x[i]
    return layout.offsets[first_row:end_row], layout.first_columns[first_row:end_row], left, u, v


@kernel()
def _both_products(
    entries: Entries,
    offsets: Indices,
    starts: Indices,
    left: int,
    u: Floats,
    v: Floats,
    by_head: Floats,
    by_tail: Floats,
) -> None:
    """Tv and Tᵀu. Eight rows go together: they share each load of v, and keep the memory busy."""
    by_head[:] = by_tail[:] = 0.0
    grouped, dots = len(u) - len(u) % 8, stack_array(1, 8)
    for row in range(0, grouped, 8):
        at, weights = _eight(offsets[row:]), _eight(u[row:])
        for r in range(8):
            dots[0, r] = 0.0
        for c in range(uint64(max(starts[row + 7] - left, 0)), uint64(len(v))):
            total = by_tail[c]
            for r in range(8):
                entry = entries[uint64(at[r] + left) + c]
                dots[0, r] += entry * v[c]
                total += entry * weights[r]
            by_tail[c] = total
        for r in range(8):
            by_head[row + r] = dots[0, r]
    for row in range(len(u)):  # what is left: where a row starts before the last of its eight
        start = max(starts[row] - left, 0)
        end = max(starts[row | 7] - left, 0) if row < grouped else len(v)
        by_head[row] += _dot_and_add(entries, offsets[row] + left, start, v[:end], u[row], by_tail)


@kernel(forceinline=True)
def _eight(a: NDArray[Any]) -> tuple[Any, ...]:
    """The first entries, as values that a loop can keep in registers."""
    return a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]


@kernel(forceinline=True)
def _dot_and_add(
    entries: Entries, offset: int, start: int, v: Floats, weight: float, total: Floats
) -> float:
    """For one row, from column `start` on: add weight · row to `total`, and return row · v."""
    dot = 0.0
    for c in range(uint64(start), uint64(len(v))):
        entry = entries[uint64(offset) + c]
        dot += entry * v[c]
        total[c] += weight * entry
    return dot


@kernel(forceinline=True)
def _product(indices: Indices, x: Floats) -> float:
    product = 1.0
    for a in range(len(indices)):
        product *= x[indices[a]]
    return product


@kernel()
def _product_without(indices: Indices, a: int, b: int, x: Floats) -> float:
    product = 1.0
    for c in range(len(indices)):
        if c != a and c != b:
            product *= x[indices[c]]
    return product


@kernel(forceinline=True)
def _add_product_gradient(
    indices: Indices, weight: float, x: Floats, gradient: Floats, before: Floats
) -> None:
    """Each factor's derivative is the product of those before it and those after it."""
    for a in range(len(indices)):
        before[a] = weight
        weight *= x[indices[a]]
    after = 1.0
    for a in range(len(indices) - 1, -1, -1):
        gradient[indices[a]] += before[a] * after
        after *= x[indices[a]]


@kernel()
def _advance(indices: Indices, n: int) -> None:
    """Step to the next rising tuple of indices below n, in lexicographic order."""
    a = len(indices) - 1
    while a > 0 and indices[a] == n - len(indices) + a:
        a -= 1
    indices[a] += 1
    for b in range(a + 1, len(indices)):
        indices[b] = indices[b - 1] + 1
