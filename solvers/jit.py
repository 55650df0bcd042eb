"""numba kernels, compiled on their first call and then cached.

A kernel cannot allocate: it gets its room from the caller, or from `stack_array`. It then loads
without numba's runtime and array library, which take longer to set up than most runs take.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils, event
from numba.extending import intrinsic

from spikescape.solvers.kernel_cache import KernelCache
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
            dispatcher._cache = KernelCache(function)
        return cast(Function, dispatcher)

    return compiled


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
