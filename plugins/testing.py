"""The check that a plugin's tests call."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from spikescape.plugins import discovery
from spikescape.plugins.contract import Arrays, Context, Output, Solver, SolverError
from spikescape.plugins.validation import checked


def check_solver(solver: Solver | str, /, **params: Any) -> Output:
    """Run a solver, or the installed one with this name, twice, and return what it gave.

    Raise AssertionError where it breaks the contract. Its own exceptions pass through.
    """
    if isinstance(solver, str):
        solver = discovery.Plugins().solver(solver)
    try:
        discovery.check_solver(solver)
    except ValueError as error:
        raise AssertionError(f"bad declaration: {error}") from None

    resolved = solver.resolve(params)
    for name, value in resolved.items():
        parameter = solver.parameter(name)
        same = parameter.parse(parameter.text(value)) == parameter.parse(value) == value
        _require(same, f"{name} changes when it is written as text and read back")

    first, second = (
        _usable("solve", solver.solve(deepcopy(solver.arguments(resolved)), context))
        for context in (_Inspector(), Context())
    )
    for key in solver.key_results:
        _require(key in first.summary, f"the key result {key} is not in the summary")
    _require_same(first.summary, second.summary)
    _require_same(first.arrays, second.arrays)
    return first


class _Inspector(Context):
    """Takes up the first offers of partial results and checkpoints, and checks them."""

    def __init__(self) -> None:
        self.partials_left = self.checkpoints_left = 5

    def report(
        self,
        fraction: float | None,
        message: str = "",
        partial: Callable[[], Output] | None = None,
    ) -> None:
        _require(fraction is None or 0 <= fraction <= 1, f"progress is 0 to 1, not {fraction}")
        if partial and self.partials_left:
            self.partials_left -= 1
            _usable("a partial result", partial())

    def save_checkpoint(self, state: Callable[[], Arrays], **details: Any) -> None:
        if self.checkpoints_left:
            self.checkpoints_left -= 1
            _usable("a checkpoint", Output({}, state()))


def _usable(what: str, output: object) -> Output:
    try:
        return checked(output)
    except SolverError as error:
        raise AssertionError(f"{what} {error}") from None


def _require_same(first: Mapping[str, Any], second: Mapping[str, Any]) -> None:
    """Results are filed by their parameters, so they may differ by rounding only."""
    for name in first.keys() | second.keys():
        one, other = np.asarray(first.get(name)), np.asarray(second.get(name))
        if one.shape == other.shape and one.dtype.kind == other.dtype.kind == "f":
            same = np.allclose(one, other, rtol=1e-7, atol=1e-12, equal_nan=True)
        else:
            same = np.array_equal(one, other)
        _require(same, f"{name} differs between two equal runs; take a seed as a parameter")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)
