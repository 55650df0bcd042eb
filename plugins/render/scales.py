"""An axis with its limits settled: where a value falls on it, and where its ticks go."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spikescape.plugins.plots import Axis
from spikescape.plugins.render.text import short_number

Floats = NDArray[np.float64]

NARROWEST = 1e-11  # relative width below which neighbouring ticks would read the same
LARGEST = 1e300  # widths and ticks of an axis within ±LARGEST cannot overflow


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False

    @classmethod
    def fitted(cls, axis: Axis, data: Iterable[ArrayLike]) -> "Scale":
        """The axis's own limits, and those of the data where it sets none that it can show."""
        floor = 0.0 if axis.log else -math.inf
        low, high = (
            limit if limit is not None and floor < limit < math.inf else None
            for limit in (axis.low, axis.high)
        )
        ends = [limit for limit in (low, high) if limit is not None]
        if len(ends) < 2:
            ends += [end for values in data for end in _extent(np.asarray(values), floor)]
        if not ends:
            return cls(1, 10, log=True) if axis.log else cls(0, 1)
        start, stop = min(ends) if low is None else low, max(ends) if high is None else high
        start, stop = np.clip(sorted((start, stop)), max(floor, -LARGEST), LARGEST).tolist()
        if _too_narrow(start, stop):
            half = abs(start) / 10 if abs(start) > 1 / LARGEST else 1.0
            start, stop = start - half * (not axis.log or half < start), stop + half
        return cls(start, stop, axis.log)

    def fraction(self, values: ArrayLike) -> Any:
        """0 at the low end and 1 at the high end. On a log axis 0 gives −inf, and less NaN."""
        low, high = self._warp(self.low), self._warp(self.high)
        with np.errstate(all="ignore"):
            return (self._warp(values) - low) / (high - low)

    def value(self, fraction: ArrayLike) -> Any:
        low, high = self._warp(self.low), self._warp(self.high)
        warped = low + np.asarray(fraction) * (high - low)
        with np.errstate(over="ignore"):
            return 10.0**warped if self.log else warped

    def window(self, start: float, stop: float) -> "Scale":
        """The stretch between two fractions, unless floating point cannot hold it."""
        low, high = float(self.value(start)), float(self.value(stop))
        floor = 1 / LARGEST if self.log else -LARGEST
        if not floor <= low < high <= LARGEST or _too_narrow(low, high):
            return self
        return replace(self, low=low, high=high)

    def ticks(self, cells: int, *, stacked: bool) -> list[tuple[float, str]]:
        """The most round values whose labels fit, side by side or `stacked` in rows."""
        slack = 0.25 / cells  # so that an axis from 1e-10 to 1 still shows its 0
        shown = self.window(-slack, 1 + slack)
        best: list[tuple[float, str]] = []
        for values in shown._round_values():
            ticks = [(v, _tick_label(v, self.log)) for v in values if shown.low <= v <= shown.high]
            gap = np.diff(self.fraction([at for at, _ in ticks])).min(initial=np.inf) * (cells - 1)
            longest = max((len(label) for _, label in ticks), default=0)
            tight = 1 if stacked else longest + 1
            airy = max(1.9, cells / 9) if stacked else max(1.5 * longest + 2, cells / 12)
            # An axis is of no use without two ticks, so these may be closer.
            if len(ticks) > len(best) and gap >= (airy if len(best) > 1 else tight):
                best = ticks
        return best

    def _round_values(self) -> Iterator[list[float]]:
        """Candidate ticks, from sparse to dense."""
        if self.log and self.high > 4 * self.low:
            first, last = math.floor(math.log10(self.low)), math.ceil(math.log10(self.high))
            for stride in (200, 100, 50, 20, 10, 5, 3, 2, 1):
                if last - first <= 20 * stride:
                    yield [float(f"1e{k}") for k in range(first, last + 1) if k % stride == 0]
            for mantissas in ((1, 3), (1, 2, 5)) if last - first <= 4 else ():
                yield [float(f"{m}e{k}") for k in range(first, last + 1) for m in mantissas]
            return
        power = math.floor(math.log10(self.high - self.low))
        for k, unit in product((power, power - 1), (5, 2, 1)):
            step = float(f"{unit}e{k}")
            steps = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
            if len(steps) < 30:
                yield [float(f"{n * unit}e{k}") for n in steps]

    def _warp(self, values: ArrayLike) -> Any:
        return np.log10(values) if self.log else np.asarray(values)


def _tick_label(value: float, log: bool) -> str:
    return "1e4" if log and value == 1e4 else short_number(value, 14)


def _too_narrow(low: float, high: float) -> bool:
    return high - low <= max(NARROWEST * max(abs(low), abs(high)), 1 / LARGEST)


def _extent(values: NDArray[Any], floor: float) -> list[float]:
    """The least and greatest of the finite values above `floor`."""
    if not values.size:
        return []
    low, high = float(values.min()), float(values.max())
    if floor < low and high < math.inf:
        return [low, high]
    return _extent(values[(floor < values) & (values < math.inf)], floor)
