"""numba kernels, cached in the user's cache folder.

numba notices only edits to a kernel's own file, so each package's cache is filed under a hash of
all its sources.
"""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets them vectorise; NaN and inf keep their meaning.
REORDER = {"reassoc", "contract", "nsz"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on its first call, with numba's `options`."""

    def compiled(function: Function) -> Function:
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
        try:
            defaults = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": REORDER}
            return cast(Function, numba.njit(**defaults | options)(function))
        finally:
            numba.config.CACHE_DIR = theirs

    return compiled


@contextmanager
def announce_compilation(announce: Callable[[str], None]) -> Iterator[None]:
    """Call `announce` with a message when a kernel is compiled rather than read from the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            announce("compiling the kernels (first run only)")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@cache
def _cache_folder(package: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(package.glob("*.py")))
    root = Path(numba.config.CACHE_DIR or user_cache_path("spikescape"))
    folder = root / f"{package.name}-{hashlib.sha256(sources).hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # compute nodes often mount the home folder read-only
        folder = Path(tempfile.mkdtemp(prefix="spikescape-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(folder)
