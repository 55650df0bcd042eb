"""Workers on this machine: reused, one per core, with the threads shared out among them."""

import os
import socket
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import BinaryIO

from spikescape.sessions.files import try_lock
from spikescape.sessions.jobs import Job, Outcome
from spikescape.sessions.results import Progress
from spikescape.sessions.workers import TICK, Event, Worker, cores

IDLE_LIFE = 120.0  # seconds for which a worker stays warm


class LocalPool:
    """Works in the session's folder, which is the current one."""

    def __init__(self, plugin_files: Sequence[Path], jobs: int | None) -> None:
        self._plugin_files = plugin_files
        self._size = jobs or cores()
        self._waiting = OrderedDict[str, tuple[Job, int]]()  # with the threads that each may use
        self._busy: dict[str, Worker] = {}
        self._idle: list[Worker] = []
        self._slots = Slots(max(self._size, cores()))

    def add(self, jobs: Sequence[Job]) -> None:
        side_by_side = min(self._size, len(self._waiting) + len(self._busy) + len(jobs))
        threads = max(cores() // (side_by_side + self._slots.taken_by_others()), 1)
        self._waiting |= {job.key: (job, threads) for job in jobs}

    def cancel(self, key: str) -> Outcome | None:
        """The outcome, if the job had started."""
        self._waiting.pop(key, None)
        return self._busy.pop(key).cancel() if key in self._busy else None

    def events(self) -> list[tuple[str, Event]]:
        """Wait a moment, or until a worker has something to say."""
        events = list(self._dispatch())
        ready = wait([worker.connection for worker in self._busy.values()], TICK)
        for key, worker in list(self._busy.items()):
            if worker.connection in ready or not worker.alive:
                events.append((key, worker.receive()))
                if worker.job is None:
                    self._idle.append(self._busy.pop(key))
        return events + list(self._dispatch())  # so that no worker waits for the bookkeeping

    def tidy(self) -> None:
        for worker in self._busy.values():
            worker.trim_log()
        self._retire([w for w in self._idle if time.monotonic() > w.since + IDLE_LIFE])

    def close(self) -> None:
        for worker in (*self._busy.values(), *self._idle):
            worker.close()

    def _dispatch(self) -> Iterator[tuple[str, Event]]:
        while (
            self._waiting and len(self._busy) < self._size and self._slots.hold(len(self._busy) + 1)
        ):
            _, (job, threads) = self._waiting.popitem(last=False)
            try:
                worker = self._busy[job.key] = self._worker(threads)
            except OSError as error:
                yield job.key, Outcome("failed", message=f"cannot start a worker: {error}")
                continue
            worker.start(job, os.getcwd())  # noqa: PTH109
            yield job.key, Progress()
        self._slots.hold(len(self._busy))

    def _worker(self, threads: int) -> Worker:
        self._retire([worker for worker in self._idle if not worker.alive])
        for worker in self._idle:
            if worker.threads == threads:
                self._idle.remove(worker)
                return worker
        self._retire(self._idle[:1])
        return Worker(self._plugin_files, threads)

    def _retire(self, workers: list[Worker]) -> None:
        for worker in workers:
            self._idle.remove(worker)
            worker.close()


class Slots:
    """One lock per core, so that all who run a session on this machine share its cores."""

    def __init__(self, count: int) -> None:
        Path(".state/slots").mkdir(exist_ok=True)
        self._paths = [Path(f".state/slots/{i}@{socket.gethostname()}") for i in range(count)]
        self._held: list[BinaryIO] = []

    def hold(self, count: int) -> bool:
        """Take or release locks so as to hold that many."""
        while len(self._held) > count:
            self._held.pop().close()
        for path in self._paths:
            if len(self._held) < count and (lock := try_lock(path)):
                self._held.append(lock)
        return len(self._held) == count

    def taken_by_others(self) -> int:
        held = len(self._held)
        self.hold(len(self._paths))
        others = len(self._paths) - len(self._held)
        self.hold(held)
        return others
