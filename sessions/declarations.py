"""A session keeps each solver's declaration as data, so that its results outlive its plugin."""

from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NoReturn

import tomli

from spikescape import plugins
from spikescape.plugins import Parameter, Solver, SolverError
from spikescape.plugins.discovery import check_solver
from spikescape.sessions.files import write_atomically
from spikescape.sessions.text import file_name
from spikescape.sessions.toml_text import toml_document


@dataclass(frozen=True)
class _Anything(Parameter):
    """Stands for a kind of parameter that only its plugin can parse."""

    @property
    def takes(self) -> str:
        return "any value"

    def convert(self, value: object) -> Any:
        return value


_KINDS: dict[str, type[Parameter]] = {
    name: kind
    for name, kind in vars(plugins).items()
    if isinstance(kind, type) and issubclass(kind, Parameter)
} | {"Parameter": _Anything}


def declare(results: Path, solver: Solver) -> None:
    declaration = {
        "name": solver.name,
        "version": solver.version,
        "description": solver.description,
        "key_results": list(solver.key_results),
        "extends": list(solver.extends),
        "parameters": [_parameter_data(parameter) for parameter in solver.parameters],
    }
    path, content = _path(results, solver.name), toml_document(declaration).encode()
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)


def stand_in(results: Path, name: str) -> Solver | None:
    """A solver that reads parameters as the missing one did, and so finds its results."""

    def solve(*_: object) -> NoReturn:
        raise SolverError(f"the plugin of {name} is not installed")

    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        data = tomli.loads(_path(results, name).read_text("utf-8-sig"))
        parameters = [
            _KINDS[p.pop("kind")](default=p.pop("default", None), **p) for p in data["parameters"]
        ]
        if data["name"] == name:
            return check_solver(Solver(**{**data, "parameters": parameters}, solve=solve))
    return None


def _path(results: Path, name: str) -> Path:
    return results / "solvers" / f"{file_name(name)}.toml"


def _parameter_data(parameter: Parameter) -> dict[str, Any]:
    kind = next(
        base for base in type(parameter).__mro__ if base is vars(plugins).get(base.__name__)
    )
    data = {field.name: getattr(parameter, field.name) for field in fields(kind)}
    default = None if parameter.default is None else parameter.parse(parameter.default)
    return {"kind": kind.__name__, **data, "default": default}
