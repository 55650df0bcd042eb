"""Roots and maxima of many functions at once, in NumPy alone.

Points lie along the last axis. Leading axes number the functions, whose parameters broadcast
against them. Rows that have fewer results than others end in NaN.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from spikescape.solvers.model import Floats

Function = Callable[[Floats], Floats]

# Overlaps from 0 to 1, geometric towards both ends: weak channels put their features near 0, and
# strong or high ones near 1.
OVERLAPS = np.concatenate(([0.0], 1 / (1 + np.exp(-np.linspace(-22, 22, 353))), [1.0]))

_ZOOM = np.linspace(0, 1, 17)


def bracketed_root(f: Function, a: Floats, b: Floats, rtol: float = 4e-16) -> Floats:
    """The root between a and b by Chandrupatla's method; NaN where f keeps its sign."""
    fa, fb = f(a), f(b)
    a, b, fa, fb = np.broadcast_arrays(a, b, fa, fb)
    bracketed = np.sign(fa) * np.sign(fb) <= 0
    done = ~bracketed | (fa == 0) | (fb == 0)
    share: Floats = np.full(a.shape, 0.5)
    with np.errstate(all="ignore"):
        while not done.all():
            new = np.where(done, a, a + share * (b - a))
            f_new = np.where(done, fa, f(new))
            same_side = done | (np.sign(f_new) == np.sign(fa))
            c, fc = np.where(same_side, a, b), np.where(same_side, fa, fb)
            b, fb = np.where(same_side, b, a), np.where(same_side, fb, fa)
            a, fa = new, f_new
            least = (rtol * np.abs(a) + 1e-300) / np.abs(b - a)
            done |= ~(least < 0.5) | (fa == 0)
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            parabola_fits = (phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi)
            inverse = fa / (fc - fb) * ((c - a) / (b - a) * fb / (fc - fa) - fc / (fb - fa))
            share = np.clip(np.where(parabola_fits, inverse, 0.5), least, 1 - least)
    return np.where(bracketed, np.where(np.abs(fa) <= np.abs(fb), a, b), np.nan)


def maximise(f: Function, low: Floats, high: Floats, rounds: int = 7) -> tuple[Floats, Floats]:
    """The place and height of the one peak in each interval. A round narrows it eightfold."""
    for _ in range(rounds):
        points = low[..., None] + (high - low)[..., None] * _ZOOM
        values = f(points.reshape(*low.shape[:-1], -1)).reshape(points.shape)
        best, step = values.argmax(axis=-1), (high - low) * _ZOOM[1]
        place = low + best * step
        low, high = np.maximum(place - step, low), np.minimum(place + step, high)
    return place, values.max(axis=-1)


def turning_points(f: Function, grid: Floats) -> Floats:
    """The local maxima and minima that the grid resolves, in order."""
    rise = np.sign(np.diff(f(grid)))
    turns = (rise[..., :-1] * rise[..., 1:] <= 0) & (rise[..., :-1] != 0)
    low, high, side = select(turns, grid[..., :-2], grid[..., 2:], rise[..., :-1])
    if not low.size:
        return low
    side = side.repeat(_ZOOM.size, axis=-1)
    return maximise(lambda points: side * f(points), low, high)[0]


def crossings(f: Function, knots: Floats) -> Floats:
    """The roots past the first knot, in order, of a function with at most one between knots."""
    sign = np.sign(f(knots))
    crosses = (sign[..., :-1] * sign[..., 1:] <= 0) & (sign[..., :-1] != 0)
    return bracketed_root(f, *select(crosses, knots[..., :-1], knots[..., 1:]))


def zeros(f: Function, grid: Floats) -> Floats:
    """All roots past the grid's first point, pairs that hide between two of its points included."""
    return crossings(f, merged(grid, turning_points(f, grid)))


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
