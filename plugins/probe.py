"""Import a new plugin in a child first: an import that hangs or crashes cannot be caught."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

PATIENCE = 10.0  # seconds
SURVIVED = 42

# An ordinary exception is left for the real import to meet, and to describe.
_TRIAL = f"""
import os, sys
from importlib import import_module
try:
    import_module(sys.argv[1])
finally:
    os._exit({SURVIVED})
"""


def child_environment() -> dict[str, str]:
    """For a child started with `python -P`: it sees our modules and no others."""
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return {**os.environ, "PYTHONPATH": path}


def probe(point: EntryPoint) -> None:
    """Raise ImportError if the import does not come back. A pass holds until the plugin changes."""
    from platformdirs import user_cache_path

    passed = user_cache_path("spikescape") / "plugins" / _fingerprint(point)
    if point.module in sys.modules or os.access(passed, os.F_OK):
        return
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-c", _TRIAL, point.module]
    try:
        code = subprocess.call(
            command,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            env=child_environment(),
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise ImportError(f"its import did not finish within {PATIENCE:g} s") from None
    if code != SURVIVED:
        raise ImportError(f"its import crashes the process (exit status {code})")
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


def _fingerprint(point: EntryPoint) -> str:
    spec = find_spec(point.module.partition(".")[0])
    folders = spec.submodule_search_locations if spec else None
    files = [path for folder in folders or () for path in sorted(Path(folder).glob("*.py"))]
    if spec and spec.has_location and spec.origin:
        files.append(Path(spec.origin))
    stamps = [(str(file), file.stat().st_mtime_ns) for file in files if file.exists()]
    return hashlib.sha256(repr((sys.prefix, point.value, stamps)).encode()).hexdigest()[:24]
