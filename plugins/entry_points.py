"""The entry points of installed packages, as the packaging specification lays them out on disk.

`importlib.metadata` gives the same, but importing it takes a seventh of a whole small run.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_METADATA_FOLDER = re.compile(r"([^-]+)(-.*)?\.(dist|egg)-info")
_ENTRY = re.compile(r"^\s*([^#;=\s][^=\n]*?)\s*=\s*([\w.:]+)", re.MULTILINE)


class EntryPoint(NamedTuple):
    name: str
    value: str  # `module` or `module:object`
    package: str


def entry_points(group: str) -> Iterator[EntryPoint]:
    for package, folder in _packages().items():
        with suppress(OSError):
            text = Path(folder, "entry_points.txt").read_text("utf-8", errors="replace")
            section = text.partition(f"[{group}]")[2].partition("\n[")[0]
            yield from (EntryPoint(name, to, package) for name, to in _ENTRY.findall(section))


def _packages() -> dict[str, str]:
    """Each one's metadata folder. As with imports, the first on the path hides the others."""
    packages: dict[str, str] = {}
    for place in map(Path, sys.path):
        with suppress(OSError):
            for name in os.listdir(place):  # noqa: PTH208
                if found := _METADATA_FOLDER.fullmatch(name):
                    packages.setdefault(re.sub(r"[_.]+", "-", found[1].lower()), f"{place}/{name}")
    return packages
