"""Call a solver: in this process, or in a child that takes its prints and crashes."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from spikescape.plugins import Context, Output, ParameterError, Params, SolverError
from spikescape.plugins.discovery import Plugins
from spikescape.plugins.validation import checked
from spikescape.sessions.jobs import Job, Outcome, address
from spikescape.sessions.results import Progress, Result
from spikescape.sessions.sweeps import single

REPORT_INTERVAL = 0.05
PACE_WINDOW = 400  # reports over which the time left is estimated

OnProgress = Callable[[Progress], None]


class Reporter(Context):
    """Passes on a solver's reports, at a rate that people can follow and with the time left."""

    def __init__(self, on_progress: OnProgress) -> None:
        self.on_progress = on_progress
        self.started = time.monotonic()
        self._due = 0.0
        self._known = False
        self._pace: deque[tuple[float, float]] = deque(maxlen=PACE_WINDOW)

    def report(
        self,
        fraction: float | None,
        message: str = "",
        partial: Callable[[], Output] | None = None,
    ) -> None:
        now = time.monotonic()
        # A step of unknown length, such as a compilation, may be followed by a long silence.
        if now < self._due and not (fraction is None and self._known):
            return
        self._due, self._known = now + REPORT_INTERVAL, fraction is not None
        left = None
        if fraction is None or math.isnan(fraction):
            fraction = None
            self._pace.clear()
        else:
            fraction = min(max(float(fraction), 0.0), 1.0)
            self._pace.append((now, fraction))
            then, earlier = self._pace[0]
            if fraction > earlier:
                left = (1 - fraction) * (now - then) / (fraction - earlier)
        self.on_progress(Progress(fraction, str(message)[:500], now - self.started, left))


def solve(plugins: Plugins, job: Job, context: Context) -> Output:
    """The checked output. Raise ParameterError on bad input, and SolverError on any failure."""
    solver = plugins.solver(job.solver)
    if solver.version != job.version:
        problem = f"{job.solver} has version {solver.version} where it runs, not {job.version}"
        if file := plugins.file_of(job.solver):
            problem = f"{file} has changed since it was loaded; start Spikescape again"
        raise ParameterError("solver", problem)
    try:
        output = checked(solver.solve(solver.arguments(job.params) | job.files, context))
        if address(solver, job.params, job.files) != job.key:
            raise SolverError("its input changed after the run was queued; run it again")
    except ParameterError:
        raise
    except SolverError as error:
        message, part = f"{job.culprit}: {error}", error.partial
        raise SolverError(message, usable(lambda: part)) from error
    except (Exception, SystemExit) as error:
        message = f"{job.culprit} raised {type(error).__name__}: {error}"
        raise SolverError(message) from error
    return output


def usable(partial: Callable[[], object]) -> Output | None:
    """A partial result is a courtesy: a bad one is dropped, and does not stop the run."""
    try:
        return checked(partial())
    except Exception:
        return None


def job_for(plugins: Plugins, solver_name: str, given: Params, folder: Path) -> Job:
    solver = plugins.solver(solver_name)
    return Job.of(solver, single(solver, given), folder).signed(plugins)


def result_of(job: Job, outcome: Outcome) -> Result:
    """What `solve` returned in another process. Raise what it raised."""
    output = outcome.output.unpack() if outcome.output else None
    if outcome.refusal:
        raise outcome.refusal
    if outcome.status != "done" or output is None:
        error = SolverError(outcome.message, output)
        if outcome.log:
            error.add_note(outcome.log)
        raise error
    return job.result(output, outcome.seconds)


def run(
    plugins: Plugins,
    solver_name: str,
    given: Params,
    on_progress: OnProgress | None = None,
    isolated: bool = False,
) -> Result:
    """Do one run, and save nothing."""
    job = job_for(plugins, solver_name, given, Path())
    if isolated:
        from spikescape.sessions.workers import Worker

        with Worker(plugins.files) as worker:
            return result_of(job, worker.run(job, on_progress))
    started = time.monotonic()
    output = solve(plugins, job, Reporter(on_progress) if on_progress else Context())
    return job.result(output, time.monotonic() - started)
