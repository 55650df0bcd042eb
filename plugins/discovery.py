"""Find solvers: built-in ones, then installed plugins by name, then single `.py` files.

Plugins load only as far as a question needs. Of two solvers with one name the first is kept. A
plugin that cannot be used is named in `problems`, and harms no other.
"""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from spikescape.plugins import hooks
from spikescape.plugins.contract import Solver, suggest
from spikescape.plugins.parameters import Parameter, ParameterError

BUILTIN = "spikescape.plugins.builtin."
RESERVED = ("solver", "note")  # keys of a run in session.toml


@dataclass(frozen=True)
class _Source:
    name: str
    label: str
    load: Callable[[], list[Solver]]
    builtin: bool = False
    file: Path | None = None


class Plugins:
    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.files = tuple(dict.fromkeys(Path(file).resolve() for file in files))
        self._solvers: dict[str, Solver] = {}
        self._source_of: dict[str, _Source] = {}
        self._problems: dict[_Source, list[str]] = {}  # holds every source that was tried
        self._lock = threading.RLock()
        if self.files:
            self.solvers()
            for source, problems in self._problems.items():
                if source.file and problems:
                    raise ParameterError("plugin", problems[0])

    def solver(self, name: str) -> Solver:
        with self._lock:
            if name not in self._solvers:
                named_alike = [s for s in self._sources if s.builtin and s.name == name]
                for source in named_alike + self._sources:
                    self._load(source)
                    if name in self._solvers:
                        break
                else:
                    raise ParameterError("solver", self._why_missing(name))
            return self._solvers[name]

    def solvers(self) -> dict[str, Solver]:
        with self._lock:
            for source in self._sources:
                self._load(source)
            place = {name: self._sources.index(s) for name, s in self._source_of.items()}
            return {name: self._solvers[name] for name in sorted(place, key=place.__getitem__)}

    def problems(self) -> list[str]:
        self.solvers()
        return [problem for problems in self._problems.values() for problem in problems]

    def origin(self, name: str) -> str:
        """Where a solver comes from, in words."""
        return self._source(name).label

    def is_builtin(self, name: str) -> bool:
        return self._source(name).builtin

    def file_of(self, name: str) -> Path | None:
        """The `.py` file that provides a solver, if one does."""
        return self._source_of[name].file if name in self._source_of else None

    def _source(self, name: str) -> _Source:
        return self._source_of[self.solver(name).name]

    @cached_property
    def _sources(self) -> list[_Source]:
        points = list(entry_points(group=hooks.GROUP))
        builtin = [
            _Source(point.name, f"built-in plugin {point.name}", partial(_builtin, point), True)
            for point in points
            if point.value.startswith(BUILTIN)
        ]
        installed = [
            _Source(point.name, _label(point), partial(_installed, point))
            for point in sorted(points, key=lambda point: (point.name, point.value))
            if not point.value.startswith(BUILTIN)
        ]
        files = [
            _Source(file.stem, f"plugin {file}", partial(_from_file, file), file=file)
            for file in self.files
        ]
        return builtin + installed + files

    def _load(self, source: _Source) -> None:
        if source in self._problems:
            return
        problems = []
        try:
            solvers = source.load()
        except (Exception, SystemExit) as error:
            solvers = []
            problems.append(f"{source.label} failed to load: {type(error).__name__}: {error}")
        for solver in solvers:
            if first := self._source_of.get(solver.name):
                problems.append(
                    f"{source.label} offers {solver.name}, but that name is taken by {first.label}"
                )
            else:
                self._solvers[solver.name], self._source_of[solver.name] = solver, source
        self._problems[source] = problems

    def _why_missing(self, name: str) -> str:
        for source, problems in self._problems.items():
            if problems and source.name.replace("_", "-") == name.replace("_", "-"):
                return f"{name} is not available: {problems[0]}"
        broken = [source.label for source, problems in self._problems.items() if problems]
        unusable = f" (not usable: {', '.join(broken)})" if broken else ""
        return f"there is none called {name!r}; {suggest(name, self.solvers())}{unusable}"


def check_solver(solver: object) -> Solver:
    """Raise ValueError unless this is a solver that can be listed, given input and filed."""
    if not isinstance(solver, Solver):
        raise ValueError(f"spikescape_solvers must return Solvers, not {type(solver).__name__}")
    if not (isinstance(solver.name, str) and re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", solver.name)):
        raise ValueError(f"a solver's name is letters, digits and dashes, not {solver.name!r}")
    if not (isinstance(solver.version, str) and isinstance(solver.description, str)):
        raise ValueError(f"the version and description of {solver.name} must be text")
    if not all(isinstance(parameter, Parameter) for parameter in solver.parameters):
        raise ValueError(f"the parameters of {solver.name} must be Parameters, such as Real")
    names = [parameter.name for parameter in solver.parameters]
    for parameter in solver.parameters:
        name = parameter.name
        if not name.isidentifier() or name in RESERVED or names.count(name) > 1:
            raise ValueError(f"{solver.name} cannot call a parameter {name!r}")
        if parameter.default is not None:
            parameter.parse(parameter.default)
    for name in solver.extends:
        solver.parameter(name)
    return solver


def _label(point: EntryPoint) -> str:
    return f"plugin {point.name}" + (f" (package {point.dist.name})" if point.dist else "")


def _offered_by(plugin: object) -> list[Solver]:
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    offers = manager.hook.spikescape_solvers()
    if not offers:
        raise ValueError("it has no @hookimpl function spikescape_solvers that returns solvers")
    return [check_solver(solver) for offer in offers for solver in offer]


def _builtin(point: EntryPoint) -> list[Solver]:
    return _offered_by(point.load())


def _installed(point: EntryPoint) -> list[Solver]:
    with redirect_stdout(sys.stderr):
        return _offered_by(point.load())


def _from_file(file: Path) -> list[Solver]:
    """A file is edited far more often than its version, so its content joins the version."""
    source = file.read_bytes()
    digest = hashlib.sha256(source).hexdigest()[:8]
    module = ModuleType(f"spikescape_plugin_{digest}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    with redirect_stdout(sys.stderr):
        exec(compile(source, file, "exec"), vars(module))
        solvers = _offered_by(module)
    return [replace(solver, version=f"{solver.version}+{digest}") for solver in solvers]
