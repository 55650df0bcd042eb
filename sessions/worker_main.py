"""The life of a worker: take a job, solve it, send back what happens."""

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from spikescape.plugins import Output, ParameterError, SolverError
from spikescape.plugins.contract import Arrays
from spikescape.plugins.discovery import Plugins
from spikescape.sessions import store
from spikescape.sessions.checkpoints import Checkpoints
from spikescape.sessions.execute import Reporter, solve, usable
from spikescape.sessions.jobs import Outcome, address, software
from spikescape.sessions.results import Packed, Progress
from spikescape.sessions.workers import Event, Order

PARTIAL_INTERVAL = 0.15
WORK_PER_PARTIAL = 20  # so partial curves take at most 5% of a run


class Abandoned(BaseException):
    """Nobody wants the result any more. Not an Exception, which a solver might catch."""


class Streamer(Reporter):
    def __init__(self, parent: Connection, partials: bool, checkpoints: Checkpoints | None) -> None:
        super().__init__(self._pass_on)
        self._parent = parent
        self._sending = threading.Lock()  # a solver may report from several threads
        self._partial_due = self.started + PARTIAL_INTERVAL if partials else float("inf")
        self._checkpoints = checkpoints

    def report(
        self,
        fraction: float | None,
        message: str = "",
        partial: Callable[[], Output] | None = None,
    ) -> None:
        super().report(fraction, message)
        if partial and (now := time.monotonic()) >= self._partial_due:
            if output := usable(partial):
                self._send(Packed.of(output))
            cost = time.monotonic() - now
            self._partial_due = now + max(PARTIAL_INTERVAL, WORK_PER_PARTIAL * cost)

    def save_checkpoint(
        self, state: Callable[[], Arrays], *, reached: float = 0.0, final: bool = False
    ) -> None:
        if self._checkpoints:
            self._checkpoints.offer(state, reached, final)

    def load_checkpoint(self) -> Arrays | None:
        return self._checkpoints.load() if self._checkpoints else None

    def _pass_on(self, progress: Progress) -> None:
        # Without a fraction it may be compiling, which the next job would have to do again.
        if progress.fraction is not None and self._parent.poll():
            raise Abandoned
        self._send(progress)

    def _send(self, event: Event) -> None:
        with self._sending:
            self._parent.send(event)


def carry_out(parent: Connection, order: Order, plugins: Plugins) -> Outcome:
    job = order.job
    try:
        solver = plugins.solver(job.solver)
        checkpoints = None
        if order.session:
            family = job.key
            if solver.extends:
                family = address(solver, job.params, job.files, family=True)
            checkpoints = Checkpoints(Path(order.session, "checkpoints"), family)
        context = Streamer(parent, order.partials, checkpoints)
        output = solve(plugins, job, context)
    except Abandoned:
        return Outcome("cancelled")
    except ParameterError as error:
        refusal = ParameterError(str(error.field), str(error.problem))
        status: Literal["failed", "invalid"] = "failed" if error.field == "solver" else "invalid"
        return Outcome(status, message=str(refusal), refusal=refusal)
    except SolverError as error:
        if error.__cause__ and not isinstance(error.__cause__, SolverError):
            traceback.print_exception(error.__cause__)
        partial = Packed.of(error.partial) if error.partial else None
        return Outcome("failed", partial, message=str(error), software=software())
    seconds = time.monotonic() - context.started
    outcome = Outcome("done", Packed.of(output), seconds, software=software())
    if order.session:
        with suppress(OSError):  # then the runner tries, and knows what else to do
            store.save(f"{order.session}/results", job, outcome)
            return Outcome("done", filed=True)
    return outcome


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    threading.Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    plugins = Plugins(sys.argv[2:])
    while True:
        if order := parent.recv():
            os.ftruncate(2, 0)  # the log holds one job
            parent.send(carry_out(parent, order, plugins))


if __name__ == "__main__":
    main()
