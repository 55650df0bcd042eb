"""Find solvers: built-in ones, then installed plugins by name, then single `.py` files.

Plugins load only as far as a question needs. Of two solvers with one name the first is kept, with
a plugin named after the solver going ahead of its peers. A plugin that cannot be used is named in
`problems`, and harms no other.
"""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from spikescape.plugins import hooks
from spikescape.plugins.contract import Solver, suggest
from spikescape.plugins.guard import guarded
from spikescape.plugins.parameters import Parameter, ParameterError

BUILTIN_MODULES = "spikescape.plugins.builtin."
# Keys of a run in session.toml, and keywords of `spikescape.run` and `spikescape.sweep`.
RESERVED = ("solver", "note", "session", "name", "jobs", "scheduler", "plugins", "progress")
BUILT_IN, INSTALLED, FILE = range(3)  # in order of precedence


class _Plugin:
    def __init__(self, rank: int, name: str, label: str, load: Callable[[], list[Solver]]) -> None:
        self.rank, self.name, self.label = rank, name, label
        self.failure: str | None = None
        self._load = load

    @cached_property
    def solvers(self) -> dict[str, Solver]:
        try:
            return {solver.name: solver for solver in self._load()}
        except (Exception, SystemExit) as error:
            self.failure = f"{self.label} failed to load: {type(error).__name__}: {error}"
            return {}

    def is_named_after(self, solver: str) -> bool:
        return self.name.replace("_", "-") == solver.replace("_", "-")


class Plugins:
    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.files = tuple(dict.fromkeys(Path(file).resolve() for file in files))
        self._files = {
            _Plugin(FILE, file.stem, f"plugin {file}", partial(_from_file, file)): file
            for file in self.files
        }
        self._providers: dict[str, _Plugin] = {}
        self._lock = threading.RLock()

    def solver(self, name: str) -> Solver:
        return self._provider(name).solvers[name]

    def solvers(self) -> dict[str, Solver]:
        with self._lock:
            return {name: self.solver(name) for plugin in self._all for name in plugin.solvers}

    def problems(self, *, of_files: bool = False) -> list[str]:
        with self._lock:
            plugins = self._files if of_files else self._all
            return [problem for plugin in plugins for problem in self._problems_of(plugin)]

    def origin(self, name: str) -> str:
        """Where a solver comes from, in words."""
        return self._provider(name).label

    def is_builtin(self, name: str) -> bool:
        return self._provider(name).rank == BUILT_IN

    def file_of(self, name: str) -> Path | None:
        """The `.py` file that provides a solver, if one does."""
        return next((file for plugin, file in self._files.items() if name in plugin.solvers), None)

    @cached_property
    def _all(self) -> list[_Plugin]:
        points = list(entry_points(group=hooks.GROUP))
        builtin = [
            _Plugin(BUILT_IN, point.name, f"built-in plugin {point.name}", partial(_builtin, point))
            for point in points
            if point.value.startswith(BUILTIN_MODULES)
        ]
        installed = [
            _Plugin(INSTALLED, point.name, _label(point), partial(_installed, point))
            for point in sorted(points, key=lambda point: (point.name, point.value))
            if not point.value.startswith(BUILTIN_MODULES)
        ]
        return [*builtin, *installed, *self._files]

    def _provider(self, name: str) -> _Plugin:
        if name not in self._providers:
            with self._lock:
                order = sorted(self._all, key=lambda p: (p.rank, not p.is_named_after(name)))
                if not (first := next((p for p in order if name in p.solvers), None)):
                    raise ParameterError("solver", self._why_missing(name))
                self._providers[name] = first
        return self._providers[name]

    def _problems_of(self, plugin: _Plugin) -> list[str]:
        clashes = [
            f"{plugin.label} offers {name}, but that name is taken by {self.origin(name)}"
            for name in plugin.solvers
            if self._provider(name) is not plugin
        ]
        return [plugin.failure] if plugin.failure else clashes

    def _why_missing(self, name: str) -> str:
        broken = [plugin for plugin in self._all if plugin.failure]
        for plugin in broken:
            if plugin.is_named_after(name):
                return f"{name} is not available: {plugin.failure}"
        unusable = "".join(f". The {plugin.failure}" for plugin in broken)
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
    solvers = [check_solver(solver) for offer in offers for solver in offer]
    if len({solver.name for solver in solvers}) < len(solvers):
        raise ValueError("two of its solvers have the same name")
    return solvers


def _builtin(point: EntryPoint) -> list[Solver]:
    return _offered_by(point.load())


def _installed(point: EntryPoint) -> list[Solver]:
    from spikescape.plugins.probe import files_of, probe

    if point.module not in sys.modules:
        probe(_load_entry_point, point.value, files_of(point.module))
    return _load_entry_point(point.value)


def _from_file(file: Path) -> list[Solver]:
    from spikescape.plugins.probe import probe

    probe(_load_file, str(file), [file])
    return _load_file(str(file))


def _load_entry_point(value: str) -> list[Solver]:
    with redirect_stdout(sys.stderr):
        return list(map(guarded, _offered_by(EntryPoint("", value, hooks.GROUP).load())))


def _load_file(file: str) -> list[Solver]:
    """A file is edited far more often than its version, so its content joins the version."""
    source = Path(file).read_bytes()
    digest = hashlib.sha256(source).hexdigest()[:8]
    module = ModuleType(f"spikescape_plugin_{digest}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    with redirect_stdout(sys.stderr):
        exec(compile(source, file, "exec"), vars(module))
        solvers = _offered_by(module)
    return [replace(guarded(s), version=f"{s.version}+{digest}") for s in solvers]
