"""The Python API. The command line is built on it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spikescape.plugins import Integer, ParameterError, Params, SolverError
from spikescape.plugins.discovery import Plugins
from spikescape.progress import progress_meter
from spikescape.sessions import execute
from spikescape.sessions.files import SessionError
from spikescape.sessions.results import Result
from spikescape.sessions.sweeps import Sweep, rereadable

if TYPE_CHECKING:
    from spikescape.sessions.entries import Run
    from spikescape.sessions.session import Session

__all__ = ["ParameterError", "Result", "SessionError", "SolverError"]

AnyPath = str | os.PathLike[str]


class Table(list[dict[str, Any]]):
    """A row for each run: name, solver, parameters, summary, status and message."""

    def __init__(self, session: Session, runs: Sequence[Run]) -> None:
        from spikescape.sessions.table import tidy_table

        super().__init__(tidy_table(session, runs))
        self.session, self.runs = session, runs

    @cached_property
    def results(self) -> list[Result | None]:
        """The result of each row, with its arrays and plots. None unless the row is done."""
        from spikescape.sessions.selection import NotComputedError, finished

        results: list[Result | None] = [None] * len(self.runs)
        for number, run in enumerate(self.runs):
            with suppress(NotComputedError):
                results[number] = finished(self.session, run)
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # the rows can be copied and pickled; an open session cannot


def run(
    solver: str,
    /,
    *,
    session: AnyPath | None = None,
    name: str | None = None,
    plugins: AnyPath | Iterable[AnyPath] = (),
    progress: bool = False,
    **params: Any,
) -> Result:
    """Do one run. With `session`, save it there as `name`, or find it there already computed.

    `plugins` are `.py` files that provide solvers. Raise ParameterError on bad input, and
    SolverError if the run fails.
    """
    given = {key: rereadable(value) for key, value in params.items()}
    return run_one(plugins_in(plugins, solver), solver, given, session, name, progress)


def sweep(
    solver: str,
    /,
    *,
    session: AnyPath | None = None,
    name: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    plugins: AnyPath | Iterable[AnyPath] = (),
    progress: bool = True,
    **params: Any,
) -> Table:
    """Run every combination of the parameters given as lists or as ranges, such as "1:3:21".

    A point that fails shows in its row. With `session`, results are saved and never computed twice.
    """
    jobs = None if jobs is None else Integer("jobs", None, "", low=1).parse(jobs)
    given = {key: rereadable(value) for key, value in params.items()}
    found = plugins_in(plugins, solver)
    return run_many(found, solver, given, session, name, jobs, scheduler, progress)


def load(session: AnyPath, *names: str, plugins: AnyPath | Iterable[AnyPath] = ()) -> Table:
    """The runs of a session, or those with these names, as they stand. Nothing is computed."""
    from spikescape.sessions.selection import select
    from spikescape.sessions.session import Session

    with Session(Path(session), plugins_in(plugins)) as opened:
        return Table(opened, select(opened, names) if names else opened.runs())


def plugins_in(files: AnyPath | Iterable[AnyPath], needed: str | None = None) -> Plugins:
    """A file that cannot be used is an error if the `needed` solver is missing, else a warning."""
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    plugins = Plugins(paths) if paths else _installed_plugins()
    if needed is not None:
        plugins.solver(needed)
    for problem in plugins.problems(of_files=True):
        warnings.warn(problem, stacklevel=3)
    return plugins


@cache
def _installed_plugins() -> Plugins:
    return Plugins()


def run_one(
    plugins: Plugins,
    solver: str,
    given: Params,
    folder: AnyPath | None,
    name: str | None,
    progress: bool,
) -> Result:
    if folder is None:
        _refuse_name(name)
        with progress_meter(progress) as meter:
            on_progress = partial(meter.show_run, solver)
            return execute.run(plugins, solver, given, on_progress, not plugins.is_builtin(solver))

    from spikescape.sessions.selection import finished

    execute.job_for(plugins, solver, given, Path())  # refuse bad input before anything is saved
    table = run_many(plugins, solver, given, folder, name, None, None, progress)
    if table[0]["status"] == "invalid":  # the solver refused its input once it had started
        raise ParameterError(*table[0]["message"].partition(": ")[::2])
    return finished(table.session, table.runs[0])


def run_many(
    plugins: Plugins,
    solver: str,
    given: Params,
    folder: AnyPath | None,
    name: str | None,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> Table:
    from spikescape.sessions.session import Session

    Sweep(plugins.solver(solver), given).validate()
    if folder is None:
        _refuse_name(name)
        return _run_unsaved(plugins, solver, given, jobs, scheduler, progress)
    with Session(Path(folder), plugins, create=True) as session:
        entry = session.add(solver, given, name, reuse=True)
        if name and entry.name != name:  # a script that asks for that name would get the wrong run
            session.remove(entry.name)
            raise ParameterError("name", f"{name!r} is taken by a run with other parameters")
        compute_runs(session, entry.runs, jobs, scheduler, progress)
        return Table(session, entry.runs)


def _run_unsaved(
    plugins: Plugins,
    solver: str,
    given: Params,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> Table:
    """Use a temporary session. It lasts as long as the table, or for good if interrupted."""
    import shutil
    import tempfile
    import weakref

    folder = tempfile.mkdtemp(prefix="spikescape-sweep-")
    try:
        table = run_many(plugins, solver, given, folder, None, jobs, scheduler, progress)
    except KeyboardInterrupt as interruption:
        interruption.add_note(f"To go on from the finished runs, sweep with the session {folder}")
        raise
    except Exception:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for each, row in zip(table.runs, table, strict=True):
        if each.error:  # its place in the temporary file is of no use
            row["message"] = str(each.error)
    weakref.finalize(table, shutil.rmtree, folder, ignore_errors=True)
    return table


def compute_runs(
    session: Session, runs: Sequence[Run], jobs: int | None, scheduler: str | None, progress: bool
) -> None:
    from spikescape.sessions.compute import compute

    with progress_meter(progress) as meter:
        compute(session, runs, jobs, scheduler, meter.show_tally)


def _refuse_name(name: str | None) -> None:
    if name is not None:
        raise ParameterError("name", "is the name in a session, so give a session too")
