"""The command line and the Python call that repeat a run or a sweep."""

import json
import keyword
import math
import shlex
from collections.abc import Mapping
from typing import Any

from spikescape.plugins import Params, Solver
from spikescape.plugins.discovery import Plugins
from spikescape.plugins.render.text import printable
from spikescape.sessions.sweeps import Sweep, field_text, written


def command_line(solver: Solver, params: Params, plugins: Plugins | None = None) -> str:
    sweep, values = _essentials(solver, params)
    words = ["spikescape", "sweep" if sweep.swept else "run", solver.name]
    words += [f"{k}={field_text(solver.parameter(k), value)}" for k, value in values.items()]
    if plugins and (file := plugins.file_of(solver.name)):
        words += ["--plugin", str(file)]
    return " ".join(map(_shell_word, words))


def python_call(solver: Solver, params: Params, plugins: Plugins | None = None) -> str:
    sweep, values = _essentials(solver, params)
    if plugins and (file := plugins.file_of(solver.name)):
        values["plugins"] = [str(file)]
    arguments = [_literal(solver.name)] + [
        f"**{_literal({name: value})}" if keyword.iskeyword(name) else f"{name}={_literal(value)}"
        for name, value in values.items()
    ]
    return f"spikescape.{'sweep' if sweep.swept else 'run'}({', '.join(arguments)})"


def _essentials(solver: Solver, params: Params) -> tuple[Sweep, dict[str, Any]]:
    """Leave out what is empty by default, such as further channels."""
    sweep = Sweep(solver, params)
    values = {name: written(solver.parameter(name), params[name]) for name in sweep.values}
    return sweep, {
        name: value
        for name, value in values.items()
        if value not in ([], {}) or solver.parameter(name).default not in ([], (), {})
    }


def _shell_word(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    escaped = word.encode(errors="surrogateescape").decode("latin-1").encode("unicode_escape")
    return "$'" + escaped.decode().replace("'", "\\'") + "'"


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    return f'"{value}"' if isinstance(value, float) and math.isinf(value) else repr(value)
