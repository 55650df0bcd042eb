"""Workers on a Dask cluster. Plugin files and inputs travel with the jobs, and results back."""

import pickle
import threading
import time
import uuid
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from spikescape.sessions import VERSION
from spikescape.sessions.files import SessionError, stamp
from spikescape.sessions.jobs import CANCELLED, Job, Outcome
from spikescape.sessions.results import Packed, Progress
from spikescape.sessions.workers import TICK, Event

CONNECT_TIMEOUT = 5  # seconds
SUBMIT_AT_ONCE = 100  # between looks at cancellations
ROLL_CALL = 2.0  # seconds between looks at the workers, while jobs wait


class ClusterPool:
    def __init__(self, plugin_files: Sequence[Path], jobs: int | None, scheduler: str) -> None:
        self._scheduler = scheduler
        self._client = _connect(scheduler)
        self._plugins = [(file.name, file.read_bytes()) for file in plugin_files]
        self._size = jobs or float("inf")
        self._waiting = OrderedDict[str, Job]()
        self._sent: dict[str, tuple[Job, Any]] = {}  # with its future
        self._started: dict[str, Packed | None] = {}  # with its partial result
        self._inputs: dict[object, Any] = {}  # futures of files' content
        self._unfit: dict[str, set[str]] = defaultdict(set)  # workers that cannot run a solver
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._roll_call_due = 0.0
        self._topic = f"spikescape-{uuid.uuid4().hex}"
        self._client.subscribe_topic(self._topic, lambda event: self._inbox.put(tuple(event[1])))

    def add(self, jobs: Sequence[Job]) -> None:
        self._waiting |= {job.key: job for job in jobs}

    def cancel(self, key: str) -> Outcome | None:
        self._waiting.pop(key, None)
        if key in self._sent:
            self._sent.pop(key)[1].release()
        if key not in self._started:
            return None
        return Outcome("cancelled", self._started.pop(key), message=CANCELLED)

    def events(self) -> list[tuple[str, Event]]:
        events = self._send_some()
        with suppress(Empty):
            key, news = self._inbox.get(timeout=TICK)
            while True:
                if key in self._sent and (event := self._event(key, news)):
                    events.append((key, event))
                key, news = self._inbox.get_nowait()
        return events

    def tidy(self) -> None:
        """Workers may be stuck in a batch queue for hours: say so rather than look hung."""
        if self._sent and time.monotonic() > self._roll_call_due:
            self._roll_call_due = time.monotonic() + ROLL_CALL
            if not (workers := self._workers()):
                awaited = "an answer from" if workers is None else "a worker to join"
                news = Progress(message=f"waiting for {awaited} {self._scheduler}")
                self._inbox.put((next(iter(self._sent)), pickle.dumps(news)))

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=CONNECT_TIMEOUT)

    def _send_some(self) -> list[tuple[str, Event]]:
        failures: list[tuple[str, Event]] = []
        for _ in range(SUBMIT_AT_ONCE):
            if not self._waiting or len(self._sent) >= self._size:
                break
            _, job = self._waiting.popitem(last=False)
            try:
                self._send(job)
            except Exception as error:  # Dask raises many kinds once its scheduler has gone
                failures.append((job.key, self._lost(error)))
        return failures

    def _send(self, job: Job, workers: set[str] | None = None) -> None:
        future = self._client.submit(
            _task(),
            VERSION,
            pickle.dumps((job, self._plugins, self._topic)),
            *(self._input(path) for path in job.files.values()),
            key=f"{job.solver}-{uuid.uuid4().hex}",
            workers=workers,
            allow_other_workers=bool(workers),
        )
        self._sent[job.key] = job, future
        future.add_done_callback(partial(self._finished, job.key))

    def _finished(self, key: str, future: Any) -> None:
        self._inbox.put((key, future))

    def _input(self, path: str) -> Any:
        if (file := (path, stamp(path))) not in self._inputs:
            self._inputs[file] = self._client.submit(bytes, Path(path).read_bytes(), pure=False)
        return self._inputs[file]

    def _event(self, key: str, news: Any) -> Event | None:
        if isinstance(news, bytes):
            event: Event = pickle.loads(news)
            self._started[key] = event if isinstance(event, Packed) else self._started.get(key)
            return event
        if news is not self._sent[key][1]:  # of an earlier try
            return None
        job, future = self._sent.pop(key)
        self._started.pop(key, None)
        try:
            worker, answer = future.result()
            if isinstance(answer, bytes):
                return cast(Outcome, pickle.loads(answer))
            self._unfit[job.solver].add(worker)
            if others := (self._workers() or set()) - self._unfit[job.solver]:
                self._send(job, others)
                return None
        except Exception as error:
            return self._lost(error)
        return Outcome("failed", message=f"Dask worker {worker} cannot run {job.solver}: {answer}")

    def _workers(self) -> set[str] | None:
        """None if the scheduler does not say."""
        with suppress(Exception):
            return set(self._client.sync(self._client.scheduler.ncores, callback_timeout=1))
        return None

    def _lost(self, error: Exception) -> Outcome:
        cause = f"{type(error).__name__}: {error}"
        return Outcome("interrupted", message=f"lost on the cluster at {self._scheduler} ({cause})")


def _connect(scheduler: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise SessionError('scheduler: needs Dask; pip install "spikescape[cluster]"') from None
    answers: SimpleQueue[Any] = SimpleQueue()

    def connect(client: Callable[..., Any]) -> None:
        try:
            answers.put(client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False))
        except Exception as error:
            answers.put(error)

    # Dask's own timeout misses a port that accepts the connection and then says nothing.
    threading.Thread(target=connect, args=(distributed.Client,), daemon=True).start()
    try:
        answer = answers.get(timeout=CONNECT_TIMEOUT + 1)
    except Empty:
        answer = TimeoutError(f"no reply within {CONNECT_TIMEOUT} s")
    if isinstance(answer, Exception):
        raise SessionError(f"scheduler: no Dask scheduler answers at {scheduler} ({answer})")
    return answer


def _task() -> Callable[..., tuple[str, bytes | str]]:
    """A nested function is sent whole, so it runs even where Spikescape is not installed."""

    def spikescape_run(wanted: str, order: bytes, *inputs: bytes) -> tuple[str, bytes | str]:
        """The worker's address, and the pickled outcome or why this worker is unfit."""
        from distributed import get_worker

        try:
            from spikescape.sessions import VERSION
            from spikescape.sessions.cluster_task import carry_out
        except ImportError as error:
            return get_worker().address, f"Spikescape is not installed there ({error})"
        if wanted != VERSION:
            return get_worker().address, f"it has Spikescape {VERSION}, not {wanted}"
        return get_worker().address, carry_out(get_worker(), order, inputs)

    return spikescape_run
