"""Pick runs of a session by name and parameters, and draw their results together."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from spikescape.plugins import Output, ParameterError, Params, Plot, SolverError
from spikescape.plugins.contract import Arrays, suggest
from spikescape.plugins.render.text import describe, differing
from spikescape.sessions.entries import Run
from spikescape.sessions.files import SessionError
from spikescape.sessions.results import Result
from spikescape.sessions.session import Session
from spikescape.sessions.status import Status
from spikescape.sessions.sweeps import values_of

DIGITS_SHOWN = range(8, 16)

View = tuple[Plot, Arrays]


class NotComputedError(SolverError):
    """A result is needed, and the session lacks it."""


def select(session: Session, names: Sequence[str], where: Params | None = None) -> list[Run]:
    """The runs of these entries whose parameters have the values in `where`."""
    runs = []
    for name in names:
        if name not in session.entries:
            raise unknown_name(name, list(session.entries))
        runs += session.entries[name].runs
    for key, value in (where or {}).items():
        if not (kept := _having(runs, key, value)):
            raise ParameterError(key, f"no run of {', '.join(names)} has the value {value}")
        runs = kept
    return runs


def unknown_name(name: str, known: Sequence[str]) -> SessionError:
    """A session may hold thousands of names, so only the nearest are offered."""
    nearest = get_close_matches(name, known, n=12, cutoff=0)
    advice = suggest(name, nearest) + ", …" * (len(known) > 12) if known else "it is empty"
    return SessionError(f"the session has nothing called {name!r}; {advice}")


def _having(runs: Sequence[Run], key: str, value: object) -> list[Run]:
    """If no run has exactly that value, it may be one that a table or a label has rounded."""
    pairs = [(run, values_of(run.solver.parameter(key), value)) for run in runs if run.solver]
    return [run for run, wanted in pairs if run.params.get(key) in wanted] or [
        run
        for run, wanted in pairs
        if isinstance(number := run.params.get(key), float)
        and any(float(f"{number:.{digits}g}") in wanted for digits in DIGITS_SHOWN)
    ]


def finished(session: Session, run: Run) -> Result:
    """The result of exactly this run: never an outdated or a partial one."""
    state = session.state(run)
    try:
        result = session.result(run)
    except SessionError as damage:
        raise NotComputedError(f"{run.label} is damaged: {damage}") from None
    if result and state.status is Status.DONE:
        return result
    part = None
    if result and not result.complete:
        part = Output(result.summary, result.arrays, result.plots)
    cause = f": {state.message}" if state.message else ", and has no result yet"
    raise NotComputedError(f"{run.label} is {state.status}{cause}", part)


def plot_named(result: Result, name: str | None) -> Plot:
    """With no name, the first plot."""
    plots = {plot.name: plot for plot in result.plots}
    if not plots:
        raise ParameterError("plot", f"this result of {result.solver} has no plots")
    if name is not None and name not in plots:
        raise ParameterError("plot", f"{result.solver} has no {name!r}; {suggest(name, plots)}")
    return result.plots[0] if name is None else plots[name]


def labels_of(runs: Sequence[Run]) -> list[str]:
    """The least that tells runs apart: their parameters if one solver made all, else names."""
    names = differing([run.params for run in runs])
    if len({run.entry.solver_name for run in runs}) > 1 or not 0 < len(names) <= 2:
        return [run.label for run in runs]
    return [describe(run.params, names) for run in runs]


def overlaid(
    results: Sequence[Result], labels: Sequence[str], plot_of: Callable[[Result], Plot]
) -> View:
    from spikescape.plugins.render.overlay import overlay

    if len(results) == 1:
        return plot_of(results[0]), results[0].arrays
    return overlay([(a, plot_of(b), b.arrays) for a, b in zip(labels, results, strict=True)])
