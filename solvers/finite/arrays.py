"""Read the arrays of a user's NPZ file, and check them. Every fault names its array."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from spikescape.solvers.finite.errors import BadInput

LARGEST_ENTRY = 1e30  # far from where squares of sums overflow
SYMMETRY_TOLERANCE = 1e-5  # relative; admits the rounding of single precision


class Stored(NamedTuple):
    """An array that is known by its header, so that it can be refused without being loaded."""

    archive: ZipFile
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def precision(self) -> np.dtype[Any]:
        """The type that the kernels are given: the smaller of the two that loses nothing."""
        return np.dtype(np.float32 if np.can_cast(self.dtype, np.float32) else np.float64)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    def load(self) -> NDArray[Any]:
        with _reading(self.name), self.archive.open(f"{self.name}.npy") as file:
            values: NDArray[Any] = npy.read_array(file, allow_pickle=False)
        for where in (values.argmin(), values.argmax()):  # both stop at the first NaN
            if not abs(value := float(values.flat[where])) <= LARGEST_ENTRY:
                entry = _entry(self.name, np.unravel_index(where, self.shape))
                shown = "NaN" if np.isnan(value) else f"{value:g}"
                raise fault(
                    f"{entry} is {shown}; entries must be finite, within ±{LARGEST_ENTRY:g}"
                )
        return values


def fault(problem: str) -> BadInput:
    return BadInput("data", problem)


def open_archive(path: str) -> ZipFile:
    try:
        return ZipFile(path)
    except OSError as error:
        raise fault(f"cannot read {path}: {error.strerror}") from None
    except Exception:
        raise fault(f"{path} is not an NPZ file; write one with numpy.savez") from None


def header(archive: ZipFile, name: str) -> Stored:
    with _reading(name), archive.open(f"{name}.npy") as file:
        short = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise fault(f"{name} holds pickled objects, which are never loaded; save it as numbers")
    if dtype.kind not in "biuf":
        raise fault(f"{name} holds {dtype.name}, not real numbers")
    if 0 in shape:
        raise fault(f"{name} is empty, with shape {shape}")
    return Stored(archive, name, shape, dtype)


def packed(stored: Stored) -> NDArray[Any]:
    """The entries i1 < … < ip in lexicographic order, from a packed or a dense array."""
    values = stored.load()
    if values.ndim == 1:
        return values.astype(stored.precision, copy=False)
    n = len(values)
    axes = np.ogrid[(slice(n),) * (values.ndim - 1)]
    rising = np.ones(values.shape[1:], bool)
    for lower, upper in pairwise(axes):
        rising &= lower < upper
    entries = np.concatenate(
        [values[i, i + 1 :][rising[i + 1 :]] for i in range(n)], dtype=stored.precision
    )
    typical = float(np.sqrt(np.einsum("i,i", entries, entries, dtype=float) / len(entries)))
    _require_symmetry(stored.name, values, typical)
    return entries


def _require_symmetry(name: str, dense: NDArray[Any], typical: float) -> None:
    """Swaps of neighbouring indices generate all permutations. Compare a slice at a time."""
    for axis in range(dense.ndim - 1):
        swapped = dense.swapaxes(axis, axis + 1)
        for i in range(len(dense)):
            close = np.isclose(
                dense[i], swapped[i], rtol=SYMMETRY_TOLERANCE, atol=SYMMETRY_TOLERANCE * typical
            )
            if not close.all():
                here = (i, *np.unravel_index(close.argmin(), close.shape))
                there = (*here[:axis], here[axis + 1], here[axis], *here[axis + 2 :])
                raise fault(
                    f"{name} is not symmetric: {_entry(name, here)} is {dense[here]:g} "
                    f"but {_entry(name, there)} is {dense[there]:g}"
                )


def _entry(name: str, index: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib and NumPy's header parser each have their own
        raise fault(f"{name} is damaged and cannot be read: {error}") from None
