"""Where a run stands."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from spikescape.plugins import Scalar
from spikescape.plugins.render.text import value_text
from spikescape.sessions.board import Board
from spikescape.sessions.entries import Run
from spikescape.sessions.files import SessionError
from spikescape.sessions.records import Record
from spikescape.sessions.results import Progress
from spikescape.sessions.store import FAILED, Store


class Status(StrEnum):
    """From what most deserves a look to what least does."""

    RUNNING = "running"
    QUEUED = "queued"
    INVALID = "invalid"
    FAILED = "failed"
    DAMAGED = "damaged"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    OUTDATED = "outdated"
    NEW = "new"
    DONE = "done"


class State(NamedTuple):
    status: Status
    message: str = ""
    record: Record | None = None  # of the result, the outdated result, or the last try
    progress: Progress | None = None

    @property
    def summary(self) -> dict[str, Scalar]:
        """Only a current, complete result has numbers to show."""
        return self.record.summary if self.record and self.status is Status.DONE else {}

    @property
    def log(self) -> str:
        return self.record.log if self.record else ""


def overall(statuses: Iterable[Status]) -> Status:
    present = set(statuses)
    return next((status for status in Status if status in present), Status.NEW)


def state_of(run: Run, store: Store, board: Board) -> State:
    if not (key := run.key):
        return State(Status.INVALID, run.problem or "")
    if key in board.active:
        progress = board.active[key]
        return State(Status.RUNNING if progress else Status.QUEUED, progress=progress)
    damage = None
    try:
        if record := store.record(key):
            return State(Status.DONE, record=record)
    except SessionError as error:
        damage = State(Status.DAMAGED, str(error))
    return _last_try(key, store, board) or damage or _outdated(run, store) or _new(run)


def _last_try(key: str, store: Store, board: Board) -> State | None:
    if key in board.unsaved:
        return State(Status.FAILED, board.unsaved[key])
    if key in board.interrupted:
        return State(Status.INTERRUPTED, "its worker died, or its machine went down")
    try:
        record = store.record(key + FAILED)
    except SessionError as error:
        return State(Status.DAMAGED, str(error))
    return record and State(Status(record.status), record.message, record)


def _outdated(run: Run, store: Store) -> State | None:
    """The newest result for these parameters, or else for this run before it was edited."""
    assert run.job is not None
    job = run.job
    earlier = [
        record for record in store.matching(job.solver, job.params) if record.params == job.params
    ] or store.matching(job.solver, run.point, job.name)
    if not earlier:
        return None
    record = max(earlier, key=lambda record: record.finished)
    changes = [
        f"{name} = {value_text(record.params.get(name), 15)}"
        for name in record.params | job.params
        if record.params.get(name) != job.params.get(name)
    ]
    if record.version != job.version:
        changes.append(f"version {record.version} of {job.solver}")
    cause = ", ".join(changes) or "an earlier content of its input file"
    return State(Status.OUTDATED, f"the result shown is for {cause}", record)


def _new(run: Run) -> State:
    missing = run.entry.around.missing.get(run.entry.solver_name)
    return State(Status.INVALID, run.entry.explain(missing)) if missing else State(Status.NEW)
