"""Refuse a size that cannot fit in memory, before anything is allocated."""

from bisect import bisect
from collections.abc import Collection
from decimal import Decimal
from math import comb

from spikescape.solvers.finite.errors import BadInput
from spikescape.solvers.finite.layout import layout_bytes
from spikescape.solvers.memory import available_bytes

COMPILER_BYTES = 200 * 10**6
DENSE_HESSIANS = 4  # held at once, on the way to the eigenvalues


def working_bytes(n: int, orders: Collection[int], hessian: bool) -> int:
    """What a run needs besides the entries of its tensors."""
    layouts = sum(layout_bytes(n, order) for order in orders)
    return COMPILER_BYTES + layouts + hessian * DENSE_HESSIANS * 8 * n**2


def instance_bytes(n: int, orders: Collection[int]) -> int:
    return 4 * sum(comb(n, order) for order in orders)


def require_room(n: int, orders: Collection[int], hessian: bool) -> None:
    def needed(size: int) -> int:
        return instance_bytes(size, orders) + working_bytes(size, orders, hessian)

    available = available_bytes()
    if needed(n) > available:
        fitting = range(max(orders), n)
        fitting = fitting[: bisect(fitting, available, key=needed)]
        advice = f"the largest N that fits is {fitting[-1]}" if fitting else "no N fits"
        raise BadInput("n", f"N = {n} {shortage(needed(n), available)}; {advice}")


def shortage(needed: int, available: int) -> str:
    need, have = (f"{Decimal(size) / 10**9:.3g} GB" for size in (needed, available))
    return f"needs {need} of memory, and {have} is available"
