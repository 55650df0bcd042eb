import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from spikescape.solvers import threads


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 2)


def test_a_helper_that_never_started_holds_no_memory(monkeypatch):
    data, release = np.zeros(4), threading.Event()
    still_there = weakref.ref(data)
    with ThreadPoolExecutor(1) as busy:
        busy.submit(release.wait, 30)
        monkeypatch.setattr(threads, "_pool", lambda _: busy)
        threads.for_each(4, data.item)
        del data
        held = still_there() is not None
        release.set()
    assert not held


def test_helpers_share_the_error_state_of_numpy():
    together, seen = threading.Barrier(2, timeout=30), []

    def look(_):
        together.wait()
        seen.append(np.geterr()["over"])

    with np.errstate(over="ignore"):
        threads.for_each(2, look)
    assert seen == ["ignore", "ignore"]
