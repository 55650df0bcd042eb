"""Instances as NPZ files: the user's own data, and exports.

`Y` is the matrix, `T` the tensor of order p, `T4`, `T5`, … further channels, and `signal` the
optional x*. An export also has `deltas`, the rows (k, Δ_k) that it was generated with.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping
from math import comb, isclose, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spikescape.solvers.finite.arrays import (
    LARGEST_ENTRY,
    Stored,
    fault,
    header,
    open_archive,
    packed,
)
from spikescape.solvers.finite.errors import BadInput
from spikescape.solvers.finite.instance import Instance
from spikescape.solvers.finite.room import shortage, working_bytes
from spikescape.solvers.finite.sphere import on_sphere
from spikescape.solvers.finite.tensor import PackedTensor
from spikescape.solvers.memory import available_bytes
from spikescape.solvers.model import Floats, Model

# Arrays with other names are ignored, but ignoring these would silently drop data.
MISNAMED = {"Y": "y|matrix", "T": "t|tensor", "signal": r"signal|spike|x|x_?(\*|0|star|true)"}


def array_name(order: int, p: int) -> str:
    return {2: "Y", p: "T"}.get(order, f"T{order}")


def exported(instance: Instance, p: int) -> dict[str, NDArray[Any]]:
    """The arrays of a generated instance, as `read_instance` takes them."""
    assert instance.signal is not None
    tensors = {array_name(k, p): tensor.entries for k, tensor in instance.tensors.items()}
    deltas = np.array([(k, 1 / strength) for k, strength in instance.model.channels])
    return {**tensors, "signal": instance.signal, "deltas": deltas}


def read_instance(path: str, strengths: Mapping[int, float], p: int, hessian: bool) -> Instance:
    """`strengths` has 1/Δ by order, and 0 for a channel that is to be left out."""
    with open_archive(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if "deltas" in names:
            _require_same_model(header(archive, "deltas"), strengths, p)
        else:
            _refuse_misnamed(names)
        stored = {k: header(archive, array_name(k, p)) for k in _orders(names, strengths, p)}
        n = _dimension(stored)
        _require_room(stored, n, hessian)
        signal = _signal(header(archive, "signal"), n) if "signal" in names else None
        tensors = {k: PackedTensor(n, k, packed(array)) for k, array in stored.items()}
    for order, tensor in tensors.items():
        if max(tensor.entries.max(), -tensor.entries.min()) < (least := 1 / LARGEST_ENTRY):
            name = stored[order].name
            raise fault(f"{name} is zero, or below {least:g}, wherever its indices all differ")
    return Instance(n, Model.of({k: strengths[k] for k in tensors}), tensors, signal)


def _refuse_misnamed(names: Collection[str]) -> None:
    for wanted, pattern in MISNAMED.items():
        for name in names:
            if wanted not in names and re.fullmatch(pattern, name, re.IGNORECASE):
                raise fault(f"{name} would be ignored; name it {wanted}, or remove it")


def _require_same_model(deltas: Stored, strengths: Mapping[int, float], p: int) -> None:
    """Without this, an export would be weighed with the default Δ's by anyone who forgot them."""
    if deltas.shape[1:] != (2,) or deltas.shape[0] > 100:
        raise fault(f"deltas has shape {deltas.shape}; it takes one row (order, Δ) per channel")
    given = {int(order): float(delta) for order, delta in deltas.load()}
    if not all(
        k in strengths and (not strengths[k] or isclose(strengths[k] * delta, 1))
        for k, delta in given.items()
    ):
        model = ", ".join(f"Δ{k} = {delta:.12g}" for k, delta in given.items())
        raise fault(
            f"deltas says that this instance has {model}; set the model's parameters to match, "
            "or remove deltas from the file"
        )


def _orders(names: Collection[str], strengths: Mapping[int, float], p: int) -> list[int]:
    """The channels that are both in the file and switched on."""
    expected = {array_name(k, p): k for k in sorted(strengths)}
    for name in names:
        if re.fullmatch(r"T\d+", name) and name not in expected:
            order = int(name[1:])
            advice = (
                f"name it {array_name(order, p)}" if order in strengths else "add it to channels"
            )
            raise fault(f"{name} would be ignored; {advice}, or remove it")
    for name, order in expected.items():
        if order not in (2, p) and strengths[order] and name not in names:
            raise BadInput("channels", f"order {order} needs an array {name} in the data")
    orders = [k for name, k in expected.items() if name in names and strengths[k]]
    if not orders:
        wanted = " or ".join(name for name, k in expected.items() if strengths[k])
        raise fault(f"the file has no array {wanted}; it holds {list(names)!s:.200}")
    return orders


def _dimension(stored: Mapping[int, Stored]) -> int:
    sizes = {array.name: _side(array, order) for order, array in stored.items()}
    n, *others = set(sizes.values())
    if others:
        shown = " but ".join(f"{name} has N = {size}" for name, size in sizes.items())
        raise fault(f"the shapes disagree: {shown}")
    return n


def _side(array: Stored, order: int) -> int:
    """The N of a dense or a packed tensor."""
    name, shape = array.name, array.shape
    if len(shape) == 1:
        n = bisect_left(range(2**32), shape[0], key=lambda size: comb(size, order))
        if comb(n, order) != shape[0]:
            raise fault(
                f"{name} has {shape[0]} entries, but a packed tensor of order {order} has "
                f"{comb(n - 1, order)} for N = {n - 1} and {comb(n, order)} for N = {n}"
            )
        return n
    if len(shape) != order or len(set(shape)) > 1 or shape[0] < order:
        cube = name == "T" and 2 < len(shape) != order and len(set(shape)) == 1
        raise fault(
            f"{name} has shape {shape}; it takes {order} axes of one length N ≥ {order}, "
            "or one axis if packed" + f". For this tensor set p={len(shape)}" * cube
        )
    return shape[0]


def _require_room(stored: Mapping[int, Stored], n: int, hessian: bool) -> None:
    needed = working_bytes(n, stored, hessian)
    for order, array in stored.items():
        needed += array.nbytes
        if len(array.shape) > 1 or array.dtype != array.precision:  # copies, and a few slices
            needed += 2 * comb(n, order) * array.precision.itemsize + 32 * prod(array.shape[1:])
    if needed > (available := available_bytes()):
        largest = max(stored.values(), key=lambda array: array.nbytes)
        raise fault(f"{largest.name}, of shape {largest.shape}, {shortage(needed, available)}")


def _signal(stored: Stored, n: int) -> Floats:
    if stored.shape not in ((n,), (n, 1), (1, n)):
        raise fault(f"signal has shape {stored.shape}, but the data has N = {n}")
    signal = stored.load().astype(np.float64).ravel()
    if not signal.any():
        raise fault("signal is zero, so it has no direction")
    return on_sphere(signal / np.abs(signal).max())
