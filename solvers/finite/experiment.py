"""Run an algorithm on an instance, and say what the theory expects of it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from spikescape.solvers.finite import theory
from spikescape.solvers.finite.amp import amp, initial_q
from spikescape.solvers.finite.gradient_flow import gradient_flow, recording_times
from spikescape.solvers.finite.hessian import tangent_eigenvalues
from spikescape.solvers.finite.instance import Instance, generate
from spikescape.solvers.finite.langevin import langevin
from spikescape.solvers.finite.randomness import Purpose, stream
from spikescape.solvers.finite.runs import Run, Step
from spikescape.solvers.model import Floats, Model


class Method(NamedTuple):
    steps: Callable[[Instance, np.random.Generator], Iterator[Step]]
    last_time: float
    theory: Callable[[float], Mapping[str, Floats]]  # curves at N → ∞ from an m0, for each step


@dataclass(frozen=True)
class Experiment:
    model: Model
    n: int
    data: Instance | None  # without it, each seed has an instance of its own
    m0: float | None
    temperature: float
    tol: float
    eigenvalues: int = 0

    def theory_start(self, runs: Sequence[Run]) -> float | None:
        """The theory's m0, or None without a signal.

        For a random start it is the typical overlap, on the side that the runs took: only a guide.
        """
        if self.data and self.data.signal is None:
            return None
        if self.m0 is not None:
            return self.m0
        return math.copysign(self.n**-0.5, sum(run.curves()["m"][-1] for run in runs))

    def amp(self, iterations: int) -> Method:
        def steps(instance: Instance, random: np.random.Generator) -> Iterator[Step]:
            return amp(instance, self.m0, random, self.temperature, iterations)

        @cache
        def expected(m0: float) -> Mapping[str, Floats]:
            q0 = initial_q(self.m0, self.temperature)
            return theory.amp(self.model, m0, q0, self.temperature, iterations)

        return Method(steps, iterations, expected)

    def descent(self, t_max: float, points: int, dt: float) -> Method:
        times = recording_times(self.model, t_max, points)

        def steps(instance: Instance, random: np.random.Generator) -> Iterator[Step]:
            x = instance.start(self.m0, random)
            if self.temperature:
                return langevin(instance, x, times, dt, self.temperature, random)
            return gradient_flow(instance, x, times, dt, self.tol)

        @cache
        def expected(m0: float) -> Mapping[str, Floats]:
            return {} if self.temperature else theory.flow(self.model, m0, times)

        return Method(steps, t_max, expected)

    def instance(self, seed: int) -> Instance:
        return self.data or generate(self.model, self.n, seed)

    def run(
        self, method: Method, instance: Instance, seed: int, on_step: Callable[[Run], None]
    ) -> Run:
        either_sign = not self.m0 and all(order % 2 == 0 for order in instance.tensors)
        run = Run(instance.signal, method.last_time, self.temperature, self.tol, either_sign)
        for step in method.steps(instance, stream(seed, Purpose.ALGORITHM)):
            run.record(step)
            on_step(run)
            if run.converged:
                break
        if self.eigenvalues:
            run.eigenvalues = tangent_eigenvalues(instance, run.last.point)[: self.eigenvalues]
        return run
