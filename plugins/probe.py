"""Load a new plugin in a child first: an import that hangs or crashes cannot be caught."""

import hashlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

PATIENCE = 10.0  # seconds
SURVIVED = 42

# An ordinary exception is left for the real import to meet, and to describe.
_TRIAL = f"""
import os, sys
from importlib import import_module
_, module, function, source = sys.argv
try:
    getattr(import_module(module), function)(source)
finally:
    os._exit({SURVIVED})
"""


def child_environment() -> dict[str, str]:
    """For a child started with `python -P`: it sees our modules and no others."""
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return {**os.environ, "PYTHONPATH": path}


def exit_text(code: int) -> str:
    return str(signal.strsignal(-code)) if code < 0 else f"exit status {code}"


def probe(load: Callable[[str], object], source: str, files: Iterable[Path]) -> None:
    """Raise ImportError if `load(source)` does not come back. A pass holds until a file changes."""
    from platformdirs import user_cache_path

    stamps = [(str(file), file.stat().st_ctime_ns) for file in files if file.exists()]
    fingerprint = hashlib.sha256(repr((sys.prefix, source, stamps)).encode()).hexdigest()[:24]
    passed = user_cache_path("spikescape") / "plugins" / fingerprint
    if os.access(passed, os.F_OK):
        return
    quiet = subprocess.DEVNULL
    try:
        code = subprocess.call(
            [sys.executable, "-P", "-c", _TRIAL, load.__module__, load.__name__, source],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            env=child_environment(),
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired:
        raise ImportError(f"its import did not finish within {PATIENCE:g} s") from None
    if code != SURVIVED:
        raise ImportError(f"its import crashes the process ({exit_text(code)})")
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


def files_of(module: str) -> list[Path]:
    """The sources at the top of its package, found without importing it."""
    spec = find_spec(module.partition(".")[0])
    folders = spec.submodule_search_locations if spec else None
    files = [path for folder in folders or () for path in sorted(Path(folder).glob("*.py"))]
    return [*files, Path(spec.origin)] if spec and spec.has_location and spec.origin else files
