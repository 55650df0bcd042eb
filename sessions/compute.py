"""Compute runs of a session, and wait for them."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from spikescape.sessions.entries import Run
from spikescape.sessions.files import SessionError
from spikescape.sessions.results import Progress
from spikescape.sessions.session import Session
from spikescape.sessions.status import Status

POLL = 0.03
REST_PER_POLL = 20  # so watching a long queue takes about 5% of a core
LONGEST_REST = 2.0
CANCEL_WAIT = 2.0


@dataclass
class Tally:
    total: int
    done: int = 0  # including those skipped
    failed: int = 0  # for whatever reason
    skipped: int = 0
    running: list[tuple[Run, Progress]] = field(default_factory=list)

    @property
    def fraction(self) -> float:
        under_way = sum(progress.fraction or 0.0 for _, progress in self.running)
        return (self.done + self.failed + under_way) / self.total if self.total else 1.0


def compute(
    session: Session,
    runs: Iterable[Run] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[Tally], None] | None = None,
) -> Tally:
    """Ctrl-C cancels what this call queued. If the process is killed instead, the runs go on."""
    waiting = session.runs() if runs is None else list(runs)
    tally = Tally(len(waiting))
    session.refresh()
    theirs = set(session.active())
    try:
        queued = {run.key for run in session.submit(waiting, jobs, scheduler)} | theirs
        while True:
            started = time.thread_time()
            session.refresh()
            cost = time.thread_time() - started
            active = session.active()
            for run in waiting:
                if run.key not in active:
                    done = session.state(run).status is Status.DONE
                    tally.done += done
                    tally.failed += not done
                    tally.skipped += done and run.key not in queued
            waiting = [run for run in waiting if run.key in active]
            tally.running = [(run, progress) for run in waiting if (progress := active[run.key])]
            if on_progress:
                on_progress(tally)
            if not waiting:
                return tally
            time.sleep(min(max(POLL, REST_PER_POLL * cost), LONGEST_REST))
    except BaseException:
        with suppress(SessionError):
            _cancel(session, [run for run in waiting if run.key not in theirs])
        raise


def _cancel(session: Session, runs: list[Run]) -> None:
    session.cancel(runs)
    deadline = time.monotonic() + CANCEL_WAIT
    while any(run.key in session.active() for run in runs) and time.monotonic() < deadline:
        time.sleep(POLL)
        session.refresh()
