"""Stepping a parameter up and down. The same number of steps back returns exactly to the start."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from spikescape.plugins import Choice, Flag, Integer, Parameter, ParameterError, Real, Reals

FINE, NORMAL, COARSE = 1, 10, 100  # sizes of a step
FINE_PER_DECADE = 200  # so a normal step of a logarithmic parameter is 12%


@dataclass(frozen=True)
class Dial:
    parameter: Parameter
    start: Any
    steps: int = 0

    @property
    def value(self) -> Any:
        parameter, start = self.parameter, self.start
        if not self.steps:
            return start
        if isinstance(parameter, Flag | Choice):
            choices = parameter.choices if isinstance(parameter, Choice) else (False, True)
            first = choices.index(start) if start in choices else 0
            return choices[(first + self.steps) % len(choices)]
        if isinstance(parameter, Integer):
            return start + self.steps
        if isinstance(parameter, Real) and parameter.log and start:
            return float(f"{start * 10 ** (self.steps / FINE_PER_DECADE):.3g}")
        decimals = 2 - math.floor(math.log10(abs(start))) if start else 2
        return round(start + self.steps * 10.0**-decimals, decimals + 10)

    def turned(self, size: int) -> "Dial":
        """One step of this signed size. A step past a bound stops at the bound."""
        parameter, start = self.parameter, self.start
        way = 1 if size > 0 else -1
        if isinstance(parameter, Flag | Choice):
            return replace(self, steps=self.steps + way)
        if not isinstance(parameter, Real | Integer) or isinstance(parameter, Reals):
            return self
        if start is None or (math.isinf(start) and way < 0):
            usual = min(max(parameter.default or 1, parameter.low), parameter.high)
            return self._valid(Dial(parameter, usual))
        if math.isinf(start):
            return self
        if isinstance(parameter, Integer):
            size = way * max(abs(size) * 10 ** len(str(abs(start))) // 1000, abs(size) // NORMAL, 1)
        elif parameter.log and start and abs(size) == COARSE:
            size = way * FINE_PER_DECADE
        if isinstance(parameter, Real) and parameter.log and start < 0:
            size = -size
        with suppress(OverflowError):
            turned = replace(self, steps=self.steps + size)
            if self._valid(turned) is turned:
                return turned
            bound = min(max(turned.value, parameter.low), parameter.high)
            if isinstance(parameter, Real) and parameter.zero and turned.value <= 0:
                bound = 0
            return self._valid(Dial(parameter, bound))
        return self

    def _valid(self, other: "Dial") -> "Dial":
        try:
            value = self.parameter.parse(other.value)
        except ParameterError:
            return self
        return other if other.steps else replace(other, start=value)
