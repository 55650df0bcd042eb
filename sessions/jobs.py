"""One run, described fully enough for another process to do it, and the address of its result."""

from __future__ import annotations

import hashlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from spikescape.plugins import File, Output, ParameterError, Params, Solver
from spikescape.sessions import VERSION
from spikescape.sessions.inputs import content_hash
from spikescape.sessions.results import Packed, Result

if TYPE_CHECKING:
    from spikescape.plugins.discovery import Plugins

CANCELLED = "it was stopped on request"

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def digest(data: object) -> str:
    return hashlib.sha256(_canonical(data).encode()).hexdigest()[:24]


class Job(NamedTuple):
    key: str
    solver: str
    version: str
    params: dict[str, Any]
    files: dict[str, str]  # where this machine has the file of each File parameter
    name: str = ""  # of the entry that asks for it
    origin: str = ""  # the plugin, unless it is built in

    @classmethod
    def of(cls, solver: Solver, params: dict[str, Any], folder: Path, name: str = "") -> Job:
        """`params` are resolved, and their relative paths start at `folder`."""
        files = input_files(solver, params, folder)
        return cls(address(solver, params, files), solver.name, solver.version, params, files, name)

    @property
    def culprit(self) -> str:
        """Whom a failure names."""
        return f"{self.solver} of {self.origin}" if self.origin else self.solver

    def signed(self, plugins: Plugins) -> Job:
        builtin = plugins.is_builtin(self.solver)
        return self if builtin else self._replace(origin=plugins.origin(self.solver))

    def result(self, output: Output, seconds: float, complete: bool = True) -> Result:
        summary, plots = dict(output.summary), tuple(output.plots)
        return Result(
            self.solver,
            self.version,
            self.params,
            summary,
            output.arrays,
            plots,
            seconds,
            complete,
            self.key,
        )


class Outcome(NamedTuple):
    """How a job ended. Unless it is done, `output` is the part that was computed."""

    status: Literal["done", "failed", "invalid", "cancelled", "interrupted"]
    output: Packed | None = None
    seconds: float = 0.0
    message: str = ""
    log: str = ""
    refusal: ParameterError | None = None  # set if the solver found the input bad
    software: dict[str, str] | None = None
    filed: bool = False  # by the worker itself, which then sends no output


def software() -> dict[str, str]:
    """The versions that this process computes with."""
    loaded = [name for name in ("numpy", "scipy", "numba") if name in sys.modules]
    libraries: dict[str, str] = {name: str(sys.modules[name].__version__) for name in loaded}
    return {"spikescape": VERSION, "python": sys.version.split()[0], **libraries}


def input_files(solver: Solver, params: Params, folder: Path) -> dict[str, str]:
    return {
        parameter.name: str(folder.absolute() / Path(params[parameter.name]).expanduser())
        for parameter in solver.parameters
        if isinstance(parameter, File) and parameter.name in params
    }


def address(solver: Solver, params: Params, files: dict[str, str], *, family: bool = False) -> str:
    """Hash all that a result depends on; for a `family`, all that a checkpoint depends on."""
    arguments = solver.arguments(params)
    for name, path in files.items():
        try:
            arguments[name] = content_hash(path)
        except OSError as error:
            raise ParameterError(name, f"cannot read {path}: {error.strerror}") from None
    for name in solver.extends if family else ():
        del arguments[name]
    try:
        return digest([solver.name, solver.version, arguments])
    except TypeError as error:
        problem = f"{solver.name} has a parameter that cannot be saved: {error}"
        raise ParameterError("solver", problem) from None
