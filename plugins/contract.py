"""What a solver declares, what it is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spikescape.plugins.parameters import Parameter, ParameterError, Params, Reciprocal
from spikescape.plugins.plots import Plot

if TYPE_CHECKING:
    from numpy.typing import NDArray

Scalar = float | int | bool | str | None
Arrays = Mapping[str, "NDArray[Any]"]


@dataclass(frozen=True)
class Output:
    summary: Mapping[str, Scalar]  # None where a value does not exist; never NaN
    arrays: Arrays = field(default_factory=dict)
    plots: Sequence[Plot] = ()


class SolverError(Exception):
    """A run could not give a right answer. The message says why; `partial` is what still holds."""

    def __init__(self, message: str, partial: Output | None = None) -> None:
        super().__init__(message)
        self.partial = partial


class Context:
    """A solver's line to whoever runs it. This base class listens to nothing.

    Curves and checkpoints are passed as functions, which are called only when one is due, so a
    solver may offer them at every step.
    """

    def report(
        self,
        fraction: float | None,
        message: str = "",
        partial: Callable[[], Output] | None = None,
    ) -> None:
        """Say how much of the work is done, from 0 to 1, or None if that is unknown."""

    def save_checkpoint(
        self, state: Callable[[], Arrays], *, reached: float = 0.0, final: bool = False
    ) -> None:
        """Offer the state to resume from. `final` marks the last offer of a run.

        `reached` says how far the state has got, such as its time. The furthest state is kept.
        """

    def load_checkpoint(self) -> Arrays | None:
        """The furthest state saved by a run that differs from this one at most in `extends`."""
        return None


@dataclass(frozen=True)
class Solver:
    name: str
    version: str  # change it whenever results change: it is part of their address
    description: str
    parameters: Sequence[Parameter]
    solve: Callable[[Params, Context], Output]
    key_results: Sequence[str] = ()  # the summary keys that deserve a column
    check: Callable[[Params], None] | None = None  # raises ParameterError on a bad combination
    extends: Sequence[str] = ()  # parameters that checkpoints do not depend on

    def parameter(self, name: str) -> Parameter:
        known = self._by_name
        if name not in known:
            raise ParameterError(name, f"{self.name} has no such parameter; {suggest(name, known)}")
        return known[name]

    def resolve(self, given: Params) -> dict[str, Any]:
        """Validate, and fill in defaults. The result is valid input, and holds no None."""
        declared = {name: self.parameter(name) for name in given}
        values = {k: declared[k].parse(v) for k, v in given.items() if v is not None}
        fresh = {k: v.copy() for k, v in self._defaults.items() if type(v) in (list, dict)}
        filled = self._defaults | fresh | values
        for alias in self._aliases:
            if alias.name in values:
                if alias.of in values:
                    raise ParameterError(
                        alias.name, f"give either {alias.name} or {alias.of}, not both"
                    )
                filled.pop(alias.of, None)
        resolved = {name: filled[name] for name in self._by_name if name in filled}
        if self.check is not None:
            self.check(self.arguments(resolved))
        return resolved

    def arguments(self, resolved: Params) -> dict[str, Any]:
        """What `solve` is given: every parameter, None if unset, with reciprocals folded in."""
        arguments = {name: resolved.get(name) for name in self._by_name}
        for alias in self._aliases:
            if (value := arguments.pop(alias.name)) is not None:
                arguments[alias.of] = alias.invert(value)
        return arguments

    @cached_property
    def _by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return {p.name: p.parse(p.default) for p in self.parameters if p.default is not None}

    @cached_property
    def _aliases(self) -> list[Reciprocal]:
        return [parameter for parameter in self.parameters if isinstance(parameter, Reciprocal)]


def suggest(name: str, known: Iterable[str]) -> str:
    """End the message about an unknown name with the nearest known one, and the others."""
    from difflib import get_close_matches

    names = list(known)
    near = get_close_matches(name, names, n=1)
    return (f"did you mean {near[0]}? Choose" if near else "choose") + " from " + ", ".join(names)
