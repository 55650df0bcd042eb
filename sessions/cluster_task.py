"""A job on a Dask worker. It runs in a child, as at home: a crash or a cancel spares the worker."""

import hashlib
import pickle
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spikescape.sessions.files import write_atomically
from spikescape.sessions.jobs import Job, Outcome
from spikescape.sessions.results import Packed, Progress
from spikescape.sessions.workers import Worker

NEWS_INTERVAL = 0.25  # seconds
LARGEST_PARTIAL = 2**18  # bytes: the scheduler keeps its last thousand messages

_thread = threading.local()  # each of Dask's threads keeps a warm child


def carry_out(dask_worker: Any, order: bytes, inputs: Sequence[bytes]) -> bytes | str:
    """The pickled outcome, or why this machine cannot run the solver."""
    job, plugins, topic = pickle.loads(order)
    scratch = Path(dask_worker.local_directory)
    child = _child([_stored(scratch, name, source) for name, source in plugins])
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        files = {name: Path(folder, name + Path(path).suffix) for name, path in job.files.items()}
        for path, content in zip(files.values(), inputs, strict=True):
            path.write_bytes(content)
        local_job = job._replace(files={name: str(path) for name, path in files.items()})
        outcome = _follow(child, local_job, dask_worker, topic)
    if outcome.refusal and outcome.refusal.field == "solver":
        return outcome.refusal.problem
    return pickle.dumps(outcome)


def _follow(child: Worker, job: Job, dask_worker: Any, topic: str) -> Outcome:
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    child.start(job)
    news: dict[type, Progress | Packed] = {Progress: Progress()}
    due = time.monotonic() + NEWS_INTERVAL
    while not isinstance(event := child.next_event(), Outcome):
        if task.state == "cancelled":
            return child.cancel()
        if event and not (isinstance(event, Packed) and len(event.npz) > LARGEST_PARTIAL):
            news[type(event)] = event
        if time.monotonic() > due:
            due = time.monotonic() + NEWS_INTERVAL
            while news:
                dask_worker.log_event(topic, (job.key, pickle.dumps(news.popitem()[1])))
    return event


def _stored(scratch: Path, name: str, source: bytes) -> Path:
    path = scratch / f"{hashlib.sha256(source).hexdigest()[:16]}-{name}"
    if not path.exists():
        write_atomically(path, source, durable=False)
    return path


def _child(plugin_files: list[Path]) -> Worker:
    child: Worker | None = getattr(_thread, "child", None)
    if child is None or not child.alive or child.job or _thread.files != plugin_files:
        if child:
            child.close()
        child = _thread.child = Worker(plugin_files, threads=1)
        _thread.files = plugin_files
    return child
