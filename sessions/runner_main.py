"""The life of a runner: detached from the terminal, it sees jobs through and files their failures.

It loads no plugin, so nothing that a solver does can stop it from cancelling, or from going on.
"""

import json
import os
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Protocol

from spikescape.sessions import board, store
from spikescape.sessions.files import SessionError, names_in
from spikescape.sessions.jobs import Job, Outcome
from spikescape.sessions.pool import LocalPool
from spikescape.sessions.results import Progress
from spikescape.sessions.workers import TICK, Event

CLOCK_INTERVAL = 1.0  # a silent solver's elapsed time is posted this often
RESULTS = Path("results")


class Pool(Protocol):
    def add(self, jobs: Sequence[Job]) -> None: ...
    def cancel(self, key: str) -> Outcome | None: ...
    def events(self) -> list[tuple[str, Event]]: ...
    def tidy(self) -> None: ...
    def close(self) -> None: ...


class Supervisor:
    def __init__(self, folder: Path, pool: Pool, owner: Connection) -> None:
        self.folder = folder
        self.pool = pool
        self.owners = [owner]  # empty once it has gone
        self.jobs: dict[str, Job] = {}
        self.running: dict[str, tuple[float, Progress]] = {}  # with its start
        self.posted: dict[str, tuple[float, Progress]] = {}  # with when
        self.orphaned = False  # the session has been deleted
        self.tick_due = self.beat_due = 0.0

    def serve(self) -> None:
        while (self.owners or self.jobs) and not self.orphaned:
            if not self.jobs:
                wait(self.owners, board.HEARTBEAT)
                self._take_jobs()
            for key, event in self.pool.events() if self.jobs else ():
                self._handle(key, event)
            if (now := time.monotonic()) >= self.tick_due:
                self.tick_due = now + TICK
                self._take_jobs()
                self._tick(now)

    def _take_jobs(self) -> None:
        for owner in wait(self.owners, 0):
            assert isinstance(owner, Connection)
            try:
                jobs: list[Job] = owner.recv()
            except (EOFError, OSError):
                self.owners.clear()
            else:
                self.jobs |= {job.key: job for job in jobs}
                self.pool.add(jobs)

    def _handle(self, key: str, event: Event) -> None:
        if isinstance(event, Outcome):
            self._finish(key, event)
        elif isinstance(event, Progress):
            self.running[key] = self.running.get(key, (time.monotonic(),))[0], event
        else:
            board.post(self.folder, key, event)

    def _tick(self, now: float) -> None:
        if not (self.folder.exists() or RESULTS.exists()):
            self.orphaned = True
            return
        for key in names_in(self.folder / "cancel"):
            if key in self.jobs:
                self._finish(key, self.pool.cancel(key))
            if not (self.folder / f"{key}.job").exists():  # else it is still on its way here
                (self.folder / "cancel" / key).unlink(missing_ok=True)
        for key, (started, progress) in self.running.items():
            when, last = self.posted.get(key, (started, None))
            if now > when + (CLOCK_INTERVAL if progress is last else TICK):
                board.post(self.folder, key, replace(progress, seconds=now - started))
                self.posted[key] = now, progress
        self.pool.tidy()
        if now >= self.beat_due:
            self.beat_due = now + board.HEARTBEAT
            with suppress(OSError):
                os.utime(self.folder / "alive")

    def _finish(self, key: str, outcome: Outcome | None) -> None:
        job = self.jobs.pop(key)
        self.running.pop(key, None)
        self.posted.pop(key, None)
        if outcome and not outcome.filed:
            try:
                store.save(RESULTS, job, outcome)
            except OSError as error:
                self._rescue(job, outcome, error)
        with suppress(OSError):
            board.clear(self.folder, key)

    def _rescue(self, job: Job, outcome: Outcome, error: OSError) -> None:
        with suppress(OSError):
            if outcome.status == "done":
                board.rescue_folder(self.folder).mkdir(mode=0o700, exist_ok=True)
                store.save(board.rescue_folder(self.folder), job, outcome)
        with suppress(OSError):  # a rename needs no room
            marker = self.folder / f"{job.key}.job"
            marker.rename(marker.with_suffix(f".unsaved-{error.errno}"))


def _pool(jobs: int | None, scheduler: str | None, files: list[str]) -> Pool:
    plugin_files = list(map(Path, files))
    if scheduler is None:
        return LocalPool(plugin_files, jobs)
    from spikescape.sessions.cluster import ClusterPool

    return ClusterPool(plugin_files, jobs, scheduler)


def main() -> None:
    owner, session = Connection(int(sys.argv[1])), Path(sys.argv[2]).parents[2]
    folder = Path(sys.argv[2]).relative_to(session)
    os.chdir(session)  # so the session can be moved while it runs
    try:
        pool = _pool(*json.loads(sys.argv[3]))
    except SessionError as error:
        with suppress(OSError):
            owner.send(str(error))
    else:
        with suppress(OSError):
            owner.send(None)
        with closing(pool):
            Supervisor(folder, pool, owner).serve()
    if not board.has_news(folder):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # Dask's exit handlers can wait for ever on a silent scheduler


if __name__ == "__main__":
    main()
