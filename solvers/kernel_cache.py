"""Compiled kernels, kept in the user's cache folder.

numba's own cache can hand out the wrong code in two ways. It misses edits to a callee in another
file, so ours is filed under a hash of the package's sources. And it numbers a kernel's versions in
an index, which processes that compile at once mix up, so ours names each file by what it holds.
"""

import atexit
import functools
import hashlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from platformdirs import user_cache_path


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = theirs
        self._cache_file = _Versions(Path(self.cache_path, self._impl.filename_base))

    def load_overload(self, signature: object, context: object) -> Any:
        # numba would first import its whole compiler, which compiled code does without.
        return self._load_overload(signature, context)


class _Versions:
    """A kernel's files: one for each key, which holds the signature and the processor."""

    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def load(self, key: object) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # then it is compiled again
            return pickle.loads(self._path(key).read_bytes())
        return None

    def save(self, key: object, compiled: object) -> None:
        draft = Path(f"{self._stem}.{os.urandom(8).hex()}.unfinished")
        try:
            draft.write_bytes(dumps(compiled))
            draft.replace(self._path(key))
        except OSError:  # a full home folder costs the cache, not the run
            draft.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{_digest(f'{numba.__version__} {key}'.encode())}.nbc")


@functools.cache
def _cache_folder(package: Path) -> str:
    sources = Path(__file__).with_name("jit.py"), *sorted(package.glob("*.py"))
    root = Path(numba.config.CACHE_DIR or user_cache_path("spikescape"))
    folder = root / f"{package.name}-{_digest(b''.join(map(Path.read_bytes, sources)))}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # compute nodes often mount the home folder read-only
        folder = Path(tempfile.mkdtemp(prefix="spikescape-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(folder)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
