"""What is recorded along one run of an algorithm."""

from array import array
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import numpy as np

from spikescape.solvers.finite.instance import Point
from spikescape.solvers.finite.sphere import overlap
from spikescape.solvers.model import Floats


class Step(NamedTuple):
    """What an algorithm yields. The estimate is `size` times the point, which is on the sphere."""

    time: float
    point: Point
    residual: float = 1.0  # relative; the run has converged once it is down to the tolerance
    size: float = 1.0


@dataclass
class Run:
    signal: Floats | None
    last_time: float
    temperature: float
    tol: float
    either_sign: bool  # x and −x are equally good, and so were the start and its opposite
    history: dict[str, "array[float]"] = field(default_factory=dict)
    progress: float = 0.0
    last: Step = field(init=False)
    eigenvalues: Floats | None = None

    def record(self, step: Step) -> None:
        self.last = step
        point = step.point
        row = {"time": step.time}
        if self.signal is not None:
            row |= {"m": step.size * overlap(point.x, self.signal), "q": step.size**2}
        row |= {"loss": point.loss, "gradient_norm": point.gradient_norm}
        for name, value in row.items():
            self.history.setdefault(name, array("d")).append(value)
        digits = log(max(step.residual, self.tol)) / log(self.tol)
        self.progress = max(self.progress, digits, step.time / self.last_time)

    @property
    def converged(self) -> bool:
        return self.last.residual <= self.tol

    @property
    def stationary(self) -> bool:
        """Whether it stopped at a stationary point of the loss, as only a run at T = 0 does."""
        return self.converged and not self.temperature

    @property
    def sign(self) -> int:
        """Of two mirror-image runs, report the one that ends nearer the signal."""
        return -1 if self.either_sign and self.history.get("m", [0])[-1] < 0 else 1

    @property
    def estimate(self) -> Floats:
        return self.sign * self.last.size * self.last.point.x

    def curves(self) -> dict[str, Floats]:
        curves = {name: np.array(values) for name, values in self.history.items()}
        if self.signal is not None:
            curves["m"] *= self.sign
            curves["mse"] = np.maximum(1 - 2 * curves["m"] + curves.pop("q"), 0)  # (40)
        return curves
