"""A warm worker for a plot that follows a parameter. Only the newest request matters."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from spikescape.plugins import ParameterError, Params, SolverError
from spikescape.plugins.discovery import Plugins
from spikescape.sessions.execute import job_for, result_of
from spikescape.sessions.jobs import Job, Outcome
from spikescape.sessions.results import Packed, Progress, Result
from spikescape.sessions.workers import Worker

# How long a job may go on once a newer request waits, in seconds.
WORTH_FINISHING = 0.3  # so that a key held down still moves the plot
PATIENCE = 2.0  # for a solver that does not report; after this its worker is replaced
PATIENCE_WHILE_LOADING = 30.0  # a new worker would only have to import and compile again


class Request(NamedTuple):
    solver: str
    given: Params
    token: Any


class Preview:
    def __init__(
        self,
        plugins: Plugins,
        on_result: Callable[[Any, Result | Exception], None],
        folder: Path | None = None,
    ) -> None:
        """`on_result` is called from another thread. Relative paths start at `folder`."""
        self._plugins = plugins
        self._on_result = on_result
        self._folder = folder or Path()
        self._waiting: Request | None = None
        self._closed = False
        self._changed = threading.Condition()
        self._worker: Worker | None = None
        self._loaded: set[str] = set()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def request(self, solver_name: str, given: Params, token: Any = None) -> None:
        with self._changed:
            self._waiting = Request(solver_name, dict(given), token)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(1)

    def _take(self) -> Request | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            request, self._waiting = self._waiting, None
            return None if self._closed else request

    def _serve(self) -> None:
        try:
            while request := self._take():
                try:
                    job = job_for(self._plugins, request.solver, request.given, self._folder)
                    outcome = self._run(job, request)
                    if outcome.status != "cancelled":
                        self._answer(request, result_of(job, outcome))
                except (ParameterError, SolverError, OSError) as error:
                    self._answer(request, error)
        finally:
            if self._worker:
                self._worker.close()

    def _run(self, job: Job, request: Request) -> Outcome:
        if not (self._worker and self._worker.alive):
            if self._worker:
                self._worker.close()
            self._worker, self._loaded = Worker(self._plugins.files), set()
        worker, asked, loading = self._worker, False, job.solver not in self._loaded
        worker.start(job)
        heard = worker.since
        while not isinstance(event := worker.next_event(), Outcome):
            now = time.monotonic()
            age = now - worker.since
            stale = self._waiting is not None
            if isinstance(event, Progress):
                loading = event.fraction is None
                heard = heard if loading else now
                if not loading and not asked and stale and age > WORTH_FINISHING:
                    worker.ask_to_stop()
                    asked = True
            elif isinstance(event, Packed) and not stale:
                self._answer(request, job.result(event.unpack(), age, complete=False))
            patience = PATIENCE_WHILE_LOADING if loading else PATIENCE
            if self._closed or (stale and now - heard > patience):
                return worker.cancel()
        self._loaded.add(job.solver)
        return event

    def _answer(self, request: Request, answer: Result | Exception) -> None:
        if not self._closed:
            self._on_result(request.token, answer)
