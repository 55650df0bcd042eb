"""numba kernels, cached in the user's cache folder.

numba notices only edits to a kernel's own file, so each package's cache is filed under a hash of
all its sources and of this file.

A kernel cannot allocate: it gets its room from the caller, or from `stack_array`. It then loads
without numba's runtime and array library, which take longer to set up than most runs take.
"""

import atexit
import functools
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from platformdirs import user_cache_path

from spikescape.solvers.model import Floats

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets them vectorise; NaN and inf keep their meaning.
REORDER = {"reassoc", "contract", "nsz"}


def kernel(*, cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Compile a function on its first call, with numba's `options`."""

    def compiled(function: Function) -> Function:
        defaults = {"nogil": True, "error_model": "numpy", "fastmath": REORDER, "_nrt": False}
        dispatcher = numba.njit(**defaults | options)(function)
        if cache:
            dispatcher._cache = _KernelCache(function)
        return cast(Function, dispatcher)

    return compiled


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        theirs = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = theirs

    def load_overload(self, signature: object, context: object) -> Any:
        # numba would first import its whole compiler, and SciPy, which compiled code does without.
        return self._load_overload(signature, context)


def _stack_array(_typing: object, rows: Any, columns: Any) -> Any:
    """An unset matrix of constant shape, which lasts until the kernel that asks for it returns."""
    shape = rows.literal_value, columns.literal_value
    matrix = numba.float64[:, ::1]

    def generate(context: Any, builder: Any, *_: object) -> Any:
        double = context.get_value_type(numba.float64)
        data = cgutils.alloca_once(builder, double, size=shape[0] * shape[1])
        data.align = 64
        array = context.make_array(matrix)(context, builder)
        sizes, strides = ([*map(cgutils.intp_t, pair)] for pair in (shape, (8 * shape[1], 8)))
        context.populate_array(
            array, data=data, shape=sizes, strides=strides, itemsize=8, meminfo=None
        )
        return array._getvalue()

    return matrix(rows, columns), generate


stack_array: Callable[[int, int], Floats] = intrinsic(prefer_literal=True)(_stack_array)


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


@functools.cache
def _cache_folder(package: Path) -> str:
    sources = b"".join(p.read_bytes() for p in (Path(__file__), *sorted(package.glob("*.py"))))
    root = Path(numba.config.CACHE_DIR or user_cache_path("spikescape"))
    folder = root / f"{package.name}-{hashlib.sha256(sources).hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # compute nodes often mount the home folder read-only
        folder = Path(tempfile.mkdtemp(prefix="spikescape-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(folder)
