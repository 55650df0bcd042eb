"""A child process that runs jobs one after another, seen from its parent."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from spikescape.plugins.probe import child_environment, exit_text
from spikescape.sessions.jobs import CANCELLED, Job, Outcome
from spikescape.sessions.results import Packed, Progress

TICK = 0.05  # seconds between looks at anything that cannot wake us
LOG_KEPT = 20_000  # bytes, from the end
LOG_LIMIT = 2**24
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)

Event = Progress | Packed | Outcome  # a Packed is a partial result


class Order(NamedTuple):
    job: Job
    session: str | None  # where to file the result and checkpoints
    partials: bool


def cores() -> int:
    """Those that this process may use: a batch system or `taskset` grants only some."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spawn(
    module: str,
    arguments: Sequence[object],
    *,
    stdin: int,
    output: IO[bytes] | int,
    keep: Sequence[int] = (),
    environment: dict[str, str] | None = None,
) -> tuple[subprocess.Popen[bytes], Connection]:
    """Start `module.main()` away from the terminal. Its first argument is a line to us."""
    ours, theirs = Pipe()
    python = [sys.executable, "-P", "-u", "-X", "faulthandler"]
    with theirs:
        process = subprocess.Popen(
            [*python, "-m", module, *map(str, (theirs.fileno(), *arguments))],
            stdin=stdin,
            stdout=output,
            stderr=output,
            pass_fds=(theirs.fileno(), *keep),
            start_new_session=True,
            env=child_environment() | (environment or {}),
        )
    return process, ours


class Worker:
    def __init__(self, plugin_files: Sequence[Path], threads: int | None = None) -> None:
        self.threads = threads or cores()
        self.job: Job | None = None
        self.since = time.monotonic()  # when it last became busy or idle
        self._partial: Packed | None = None
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (see close)
        self._process, self.connection = spawn(
            "spikescape.sessions.worker_main",
            plugin_files,
            stdin=subprocess.PIPE,  # never written to: it closes when this process dies
            output=self._log,
            environment={name: _at_most(name, self.threads) for name in THREAD_LIMITS},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def start(self, job: Job, session: str | None = None, partials: bool = True) -> None:
        self.job, self.since, self._partial = job, time.monotonic(), None
        self._send(Order(job, session, partials))

    def ask_to_stop(self) -> None:
        """The solver stops at its next report, and the worker stays warm."""
        self._send(None)

    def receive(self) -> Event:
        """The next event. Call it when the connection is ready, or the worker is dead."""
        try:
            if not (self.alive or self.connection.poll()):
                raise EOFError
            event: Event = self.connection.recv()
        except (EOFError, OSError):
            return self._died()
        if isinstance(event, Packed):
            self._partial = event
        elif isinstance(event, Outcome):
            return self._ended(event)
        return event

    def next_event(self, timeout: float = TICK) -> Event | None:
        self.trim_log()
        return self.receive() if self.connection.poll(timeout) or not self.alive else None

    def run(self, job: Job, on_progress: Callable[[Progress], None] | None = None) -> Outcome:
        self.start(job, partials=False)
        while not isinstance(event := self.next_event(), Outcome):
            if on_progress and isinstance(event, Progress):
                on_progress(event)
        return event

    def cancel(self) -> Outcome:
        outcome = self._ended(Outcome("cancelled", message=CANCELLED))
        self.close()
        return outcome

    def trim_log(self) -> None:
        """A plugin that prints for ever must not fill the disk."""
        if os.fstat(self._log.fileno()).st_size > LOG_LIMIT:
            self._log.truncate(0)

    def close(self) -> None:
        if self.connection.closed:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)  # with whatever the plugin started
        self._process.communicate()
        self.connection.close()
        self._log.close()

    def _send(self, order: Order | None) -> None:
        with suppress(OSError):  # `receive` tells of its death
            self.connection.send(order)

    def _ended(self, outcome: Outcome) -> Outcome:
        started, self.since, self.job = self.since, time.monotonic(), None
        if outcome.status == "done":
            return outcome
        size = os.fstat(self._log.fileno()).st_size
        log = os.pread(self._log.fileno(), LOG_KEPT, max(size - LOG_KEPT, 0))
        return outcome._replace(
            output=outcome.output or self._partial,
            seconds=self.since - started,
            log=log.decode(errors="replace"),
        )

    def _died(self) -> Outcome:
        assert self.job is not None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code, solver = self._process.returncode or 0, self.job.culprit
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            cause = ", which may mean that memory ran out" * (-code == signal.SIGKILL)
            message = f"the worker of {solver} was stopped by {signal.Signals(-code).name}{cause}"
            outcome = self._ended(Outcome("interrupted", message=message))
        else:
            message = f"{solver} crashed its process ({exit_text(code)})"
            outcome = self._ended(Outcome("failed", message=message))
        self.close()
        return outcome


def _at_most(variable: str, threads: int) -> str:
    """A lower limit that the user has set stays."""
    theirs = os.environ.get(variable, "")
    return theirs if theirs.isdecimal() and 0 < int(theirs) < threads else str(threads)
