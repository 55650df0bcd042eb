"""Share independent tasks among threads.

The kernels release the GIL, so ordinary threads suffice. numba's own parallel loops would abort
the process if two of a user's threads ran at once, or after a fork.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextvars import copy_context
from functools import cache, partial
from typing import TYPE_CHECKING

import numba

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


def for_each(count: int, task: Callable[[int], object], worth_sharing: bool = True) -> None:
    """Call task(0) … task(count − 1), on as many threads as numba is allowed."""
    if count == 1 or not worth_sharing:
        for index in range(count):
            task(index)
        return
    # A helper that starts late must not keep `task` alive: it may hold a whole instance.
    waiting = iter([partial(task, index) for index in range(count)])

    def work() -> None:
        for call in waiting:
            call()

    threads = min(count, numba.get_num_threads())
    # The context carries NumPy's error state.
    helpers = [_pool(os.getpid()).submit(copy_context().run, work) for _ in range(threads - 1)]
    try:
        work()
    finally:
        list(waiting)  # after Ctrl-C, leave the helpers nothing more to start
    for helper in helpers:
        if not helper.cancel():
            helper.result()


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One pool for each process: threads do not survive a fork."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "spikescape-kernel")
