"""What a session asks for. An entry is one table of session.toml; it stands for one run or many.

Nothing is worked out before it is asked for, so a large session opens as fast as a small one.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from spikescape.plugins import File, Integer, ParameterError, Params, Real, Solver
from spikescape.plugins.discovery import Plugins
from spikescape.plugins.render.text import describe, printable
from spikescape.sessions.declarations import stand_in
from spikescape.sessions.document import Document
from spikescape.sessions.files import stamp
from spikescape.sessions.jobs import Job, input_files
from spikescape.sessions.sweeps import DECIMAL_COMMA, Sweep, values_of, written
from spikescape.sessions.toml_text import toml_key


class Surroundings:
    """What entries need from their session."""

    def __init__(self, document: Document, plugins: Plugins) -> None:
        self.document = document
        self.folder = document.path.parent.absolute()
        self.plugins = plugins
        self.missing: dict[str, ParameterError] = {}  # solvers that are not installed, and why
        self.inputs: dict[str, object] = {}  # the files that runs were filed by, with their stamps
        self._solvers: dict[str, Solver | None] = {}

    def solver(self, name: str) -> Solver | None:
        if name not in self._solvers:
            try:
                self._solvers[name] = self.plugins.solver(name)
            except ParameterError as error:
                self.missing[name] = error
                self._solvers[name] = stand_in(self.folder / "results", name)
        return self._solvers[name]

    def written(self, solver: Solver, given: Params) -> dict[str, Any]:
        """Values as session.toml keeps them. A file inside the session gets a relative path."""

        def within_session(path: Path) -> Path:
            path = Path(os.path.abspath(path))  # noqa: PTH100 (links stay as the user named them)
            return path.relative_to(self.folder) if path.is_relative_to(self.folder) else path

        return {
            name: None if value is None else written(solver.parameter(name), value)
            for name, value in relocated(solver, dict(given), within_session).items()
        }

    def validate(self, solver: Solver, given: Params) -> None:
        kept = {name: value for name, value in given.items() if value is not None}
        Job.of(solver, Sweep(solver, kept).validate(), self.folder)


class Entry:
    def __init__(self, name: str, table: Any, around: Surroundings) -> None:
        self.name = name
        self.table = table
        self.around = around

    def __repr__(self) -> str:
        return f"Entry({self.name!r}, {self.table!r})"

    @property
    def solver_name(self) -> str:
        return str(self._keys.get("solver", ""))

    @property
    def note(self) -> str:
        return str(self._keys.get("note", ""))

    @property
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self._keys.items() if key not in ("solver", "note")}

    @property
    def solver(self) -> Solver | None:
        return self.around.solver(self.solver_name)

    @property
    def swept(self) -> tuple[str, ...]:
        return self._sweep.swept if isinstance(self._sweep, Sweep) else ()

    @property
    def size(self) -> int:
        return self._sweep.size if isinstance(self._sweep, Sweep) else 1

    @property
    def problem(self) -> str | None:
        """What is wrong with the entry as a whole, with its place in the file."""
        return self.runs[0].problem if self.size == 1 else None

    @cached_property
    def runs(self) -> list[Run]:
        if isinstance(self._sweep, ParameterError):
            return [Run(self, {}, self._sweep)]
        return [Run(self, point) for point in self._sweep.points()]

    def explain(self, error: ParameterError) -> str:
        place = self.around.document.place("runs", self.name, error.field)
        return printable(f"{place}: run {toml_key(self.name)}: {error}")

    @property
    def _keys(self) -> dict[str, Any]:
        return self.table if isinstance(self.table, dict) else {}

    @cached_property
    def _sweep(self) -> Sweep | ParameterError:
        if "solver" not in self._keys:
            dotted = any(isinstance(v, dict) and "solver" in v for v in self._keys.values())
            hint = '; quote a name that holds a dot: [runs."p3.5"]' * dotted
            return ParameterError("solver", f"is missing: each [runs.NAME] names one{hint}")
        if (solver := self.solver) is None:
            return self.around.missing[self.solver_name]
        try:
            _refuse_decimal_commas(solver, given := self.given)
            return Sweep(solver, given)
        except ParameterError as error:
            return error


class Run:
    def __init__(
        self, entry: Entry, given: dict[str, Any], error: ParameterError | None = None
    ) -> None:
        self.entry = entry
        self._given = given
        self.error = error

    def __repr__(self) -> str:
        return f"Run({self.label!r})"

    @property
    def solver(self) -> Solver | None:
        return self.entry.solver

    @property
    def point(self) -> dict[str, Any]:
        return {name: self._given[name] for name in self.entry.swept}

    @property
    def label(self) -> str:
        point = self.point
        return f"{printable(self.entry.name)} {describe(point, point)}".rstrip()

    @property
    def params(self) -> dict[str, Any]:
        return self.job.params if self.job else self._given

    @cached_property
    def key(self) -> str:
        """The address of its result; empty if the run is invalid."""
        return self.job.key if self.job else ""

    @property
    def problem(self) -> str | None:
        return self.entry.explain(self.error) if self.job is None and self.error else None

    @cached_property
    def job(self) -> Job | None:
        solver, around = self.solver, self.entry.around
        if self.error or solver is None:
            return None
        try:
            params = solver.resolve(self._given)
            for path in input_files(solver, params, around.folder).values():
                around.inputs.setdefault(path, stamp(path))
            return Job.of(solver, params, around.folder, self.entry.name)
        except ParameterError as error:
            self.error = error
            return None


def _refuse_decimal_commas(solver: Solver, given: dict[str, Any]) -> None:
    """TOML has its own lists, so a comma between digits in a string may be a decimal one."""
    for name, value in given.items():
        if (
            isinstance(value, str)
            and DECIMAL_COMMA.search(value)
            and isinstance(solver.parameter(name), Real | Integer)
        ):
            raise ParameterError(
                name,
                f"{value!r:.60} is ambiguous: write decimals with a point, "
                "and a list in brackets without quotes",
            )


def relocated(
    solver: Solver, given: dict[str, Any], move: Callable[[Path], Path]
) -> dict[str, Any]:
    """`given` with each path of an input file moved."""
    moved = dict(given)
    for parameter in solver.parameters:
        if isinstance(parameter, File) and given.get(parameter.name) is not None:
            paths = values_of(parameter, given[parameter.name])
            texts = [str(move(Path(os.path.expanduser(path)))) for path in paths]  # noqa: PTH111
            moved[parameter.name] = texts[0] if len(texts) == 1 else texts
    return moved
