"""A runner, seen from the process that starts it and hands it jobs.

Jobs and plugin files reach it only from that process, never from the session's folder: opening a
session runs nothing.
"""

import json
import os
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spikescape.plugins import ParameterError
from spikescape.sessions.board import is_alive, new_runner_folder
from spikescape.sessions.files import SessionError, locked, try_lock
from spikescape.sessions.jobs import Job

MAX_JOBS = 1024


class Runner:
    def __init__(
        self, session: Path, plugin_files: Sequence[Path], jobs: int | None, scheduler: str | None
    ) -> None:
        from spikescape.sessions.workers import spawn  # only those who run something pay for it

        self.folder = new_runner_folder(session / ".state")
        lock = try_lock(self.folder / "starting")  # under its real name a watcher might hold it
        assert lock is not None
        (self.folder / "starting").rename(self.folder / "alive")
        settings = json.dumps([jobs, scheduler, list(map(str, plugin_files))])
        with lock, (self.folder / "log").open("ab") as log:  # the child keeps the lock
            process, self._connection = spawn(
                "spikescape.sessions.runner_main",
                [self.folder, settings],
                stdin=subprocess.DEVNULL,
                output=log,
                keep=[lock.fileno()],
            )
        self._reaper = threading.Thread(target=process.wait, daemon=True)
        self._reaper.start()

    def wait_until_ready(self) -> None:
        try:
            problem = self._connection.recv()
        except (EOFError, OSError):
            problem = f"the runner did not start; see {self.folder / 'log'}"
        if problem:
            raise SessionError(problem)

    def submit(self, jobs: Sequence[Job]) -> None:
        """Post the jobs first: they show as queued, or as interrupted if it has just died."""
        self.folder.mkdir(exist_ok=True)  # anyone may clear away a dead runner's folder
        for job in jobs:
            os.close(os.open(f"{self.folder}/{job.key}.job", os.O_CREAT | os.O_WRONLY, 0o666))
        with suppress(ConnectionError):
            self._connection.send(jobs)

    def close(self, wait: bool) -> None:
        """The runner finishes the jobs that it has, and then exits."""
        self._connection.close()
        if wait:
            self._reaper.join(5)


class Runners:
    """Those that this process has started for a session: one for each way of running."""

    def __init__(self, session: Path, plugin_files: Sequence[Path]) -> None:
        self._session = session
        self._plugin_files = plugin_files
        self._started: dict[tuple[int | None, str | None], Runner] = {}

    def get(self, jobs: int | None, scheduler: str | None) -> Runner:
        if jobs is not None and not 1 <= jobs <= MAX_JOBS:
            raise ParameterError("jobs", f"takes a whole number from 1 to {MAX_JOBS}, not {jobs}")
        with locked(self._session / ".state"):
            if (runner := self._started.get((jobs, scheduler))) and is_alive(runner.folder):
                return runner
            runner = Runner(self._session, self._plugin_files, jobs, scheduler)
            self._started[jobs, scheduler] = runner
        if scheduler:
            try:
                runner.wait_until_ready()
            except BaseException:
                self._started.pop((jobs, scheduler)).close(wait=False)
                raise
        return runner

    def close(self, wait: bool) -> None:
        while self._started:
            self._started.popitem()[1].close(wait)
