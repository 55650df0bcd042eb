"""Write the package of a new plugin."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from spikescape.plugins import ParameterError
from spikescape.plugins.discovery import Plugins


def write_plugin(name: str, parent: Path) -> Path:
    """Create the folder `spikescape-NAME` in `parent`, and return it."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise ParameterError(
            "NAME", f"takes lower-case words joined by hyphens, such as my-solver, not {name!r}"
        )
    module = "spikescape_" + name.replace("-", "_")
    folder = parent / f"spikescape-{name}"
    if name in (plugins := Plugins()).solvers():
        raise ParameterError("NAME", f"{name} is taken by {plugins.origin(name)}")
    if folder.exists():
        raise ParameterError("NAME", f"{folder} is already there")
    (folder / "tests").mkdir(parents=True)
    for template, path in (
        ("pyproject.toml.in", "pyproject.toml"),
        ("solver.py.in", f"{module}.py"),
        ("test.py.in", f"tests/test_{module}.py"),
    ):
        text = (files("spikescape") / "template" / template).read_text("utf-8")
        (folder / path).write_text(Template(text).substitute(name=name, module=module), "utf-8")
    return folder
