"""Roots and turning points of many functions at once, in NumPy alone.

Points lie along the last axis. Leading axes number the functions, whose parameters broadcast
against them. Rows that have fewer results than others end in NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spikescape.solvers.model import Floats

Function = Callable[[Floats], Floats]

# Overlaps from 0 to 1, geometric towards both ends: weak channels put their features near 0, and
# strong or high ones near 1.
OVERLAPS = np.concatenate(([0.0], 1 / (1 + np.exp(-np.linspace(-22, 22, 353))), [1.0]))
INTERIOR = OVERLAPS[np.abs(OVERLAPS - 0.5) < 0.4999]

_ZOOM = np.linspace(0, 1, 17)


def bracketed_root(f: Function, a: Floats, b: Floats, atol: Floats | float = 1e-300) -> Floats:
    """The root between a and b by Chandrupatla's method; NaN where f keeps its sign."""
    fa, fb = f(a), f(b)
    a, b, fa, fb = np.broadcast_arrays(a, b, fa, fb)
    bracketed = np.sign(fa) * np.sign(fb) <= 0
    done = ~bracketed | (fa == 0) | (fb == 0)
    with np.errstate(all="ignore"):
        share = np.fmin(np.fmax(fa / (fa - fb), 1e-4), 1 - 1e-4)  # of the way from a to b
        while not done.all():
            new = np.where(done, a, a + share * (b - a))
            f_new = np.where(done, fa, f(new))
            same_side = done | (np.sign(f_new) == np.sign(fa))
            c, fc = np.where(same_side, a, b), np.where(same_side, fa, fb)
            b, fb = np.where(same_side, b, a), np.where(same_side, fb, fa)
            a, fa = new, f_new
            least = (4e-16 * np.abs(a) + atol) / np.abs(b - a)
            done |= ~(least < 0.5) | (fa == 0)
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            parabola_fits = (phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi)
            inverse = fa / (fc - fb) * ((c - a) / (b - a) * fb / (fc - fa) - fc / (fb - fa))
            share = np.clip(np.where(parabola_fits, inverse, 0.5), least, 1 - least)
    return np.where(bracketed, np.where(np.abs(fa) <= np.abs(fb), a, b), np.nan)


class Turns(NamedTuple):
    place: Floats
    value: Floats
    is_peak: NDArray[np.bool_]


def turning_points(f: Function, grid: Floats, rounds: int = 4, near_zero: bool = False) -> Turns:
    """The local maxima and minima that the grid resolves, or only those that may cross 0.

    Each round narrows them eightfold, and a parabola through the last three points ends the search.
    """
    values = f(grid)
    steps = np.diff(values)
    rise = np.sign(steps)
    turns = _changes(rise)
    if near_zero:
        turns &= np.abs(values[..., 1:-1]) < 100 * np.abs(np.diff(steps))
    low, high, side = select(turns, grid[..., :-2], grid[..., 2:], rise[..., :-1])
    if not low.size:
        return Turns(low, low, side > 0)
    for _ in range(rounds):
        points = low[..., None] + (high - low)[..., None] * _ZOOM
        heights = side[..., None] * f(points.reshape(*low.shape[:-1], -1)).reshape(points.shape)
        best, step = heights[..., 1:-1].argmax(axis=-1), (high - low) * _ZOOM[1]
        low, high = low + best * step, low + (best + 2) * step
    three = np.take_along_axis(heights, best[..., None] + np.arange(3), -1)
    before, middle, after = np.moveaxis(three, -1, 0)
    bend = np.maximum(2 * middle - before - after, np.abs(after - before) / 2 + 1e-300)
    place = low + step * (1 + (after - before) / (2 * bend))
    return Turns(place, f(place), side > 0)


def crossings(f: Function, knots: Floats, atol: float = 1e-300) -> Floats:
    """The roots past the first knot, in order, of a function with at most one between knots."""
    low, high = select(_changes(np.sign(f(knots))), knots[..., :-1], knots[..., 1:])
    return bracketed_root(f, low, high, atol)


def zeros(f: Function, grid: Floats) -> Floats:
    """All roots past the grid's first point, pairs that hide between two of its points included."""
    return crossings(f, merged(grid, turning_points(f, grid, near_zero=True).place))


def _changes(sign: Floats) -> NDArray[np.bool_]:
    """Between neighbours. A 0 counts once, with the sign before it."""
    return np.asarray((sign[..., :-1] * sign[..., 1:] <= 0) & (sign[..., :-1] != 0))


def merged(knots: Floats, more: Floats) -> Floats:
    knots = np.broadcast_to(knots, (*more.shape[:-1], knots.shape[-1]))
    return np.sort(np.concatenate((knots, more), axis=-1))


def select(mask: NDArray[np.bool_], *arrays: Floats) -> list[Floats]:
    """Each row's entries where `mask` holds."""
    first = np.argsort(~mask, axis=-1, kind="stable")[..., : mask.sum(axis=-1).max()]
    kept = np.take_along_axis(mask, first, -1)
    return [
        np.where(kept, np.take_along_axis(np.broadcast_to(array, mask.shape), first, -1), np.nan)
        for array in arrays
    ]


def highest(values: Floats) -> Floats:
    """Each row's largest number, as a column; NaN if it has none."""
    column: Floats = np.fmax.reduce(values, axis=-1, keepdims=True, initial=np.nan)
    return column


def lowest(values: Floats) -> Floats:
    return -highest(-values)


def present(value: Floats | float) -> float | None:
    """A single result as a plain number, or None for NaN."""
    number: float = np.asarray(value, dtype=float).item()
    return None if np.isnan(number) else number
