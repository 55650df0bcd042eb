"""The model is one polynomial: Q(q) = Σ_k qᵏ/(k Δ_k)."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import perm
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Values = TypeVar("Values", float, Floats)


@dataclass(frozen=True)
class Model:
    channels: tuple[tuple[int, float], ...]  # (k, 1/Δ_k) by rising order, live channels only

    @classmethod
    def of(cls, strengths: Mapping[int, float]) -> Self:
        return cls(tuple(sorted((k, float(x)) for k, x in strengths.items() if x)))

    def with_strength(self, order: int, strength: float) -> Self:
        return self.of({**dict(self.channels), order: strength})

    def strength(self, order: int) -> float:
        return dict(self.channels).get(order, 0.0)

    def q(self, at: Values, derivative: int = 0) -> Values:
        """Q, or one of its derivatives."""
        total: Any = 0.0 * at
        for k, strength in self.channels:
            if k >= derivative:
                total = total + strength * (perm(k, derivative) / k) * at ** (k - derivative)
        result: Values = total
        return result

    def dq(self, at: Values) -> Values:
        return self.q(at, 1)

    def d2q(self, at: Values) -> Values:
        return self.q(at, 2)
