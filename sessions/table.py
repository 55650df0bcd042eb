"""Runs as one tidy table: a row for each, and a column for each parameter and summary value."""

from collections.abc import Iterable
from typing import Any

from spikescape.plugins import Scalar
from spikescape.sessions.entries import Run
from spikescape.sessions.session import Session

FIXED = ("name", "solver", "status", "message")


def tidy_table(session: Session, runs: Iterable[Run]) -> list[dict[str, Scalar]]:
    """A run without a current result has None for its summary values, and says why."""
    rows = [(run, _parameters(run), session.state(run)) for run in runs]
    parameters = _columns((params for _, params, _ in rows), FIXED, "param_")
    results = _columns((state.summary for *_, state in rows), (*FIXED, *parameters), "result_")
    return [
        {
            "name": run.entry.name,
            "solver": run.entry.solver_name,
            **{column: params.get(name) for column, name in parameters.items()},
            **{column: state.summary.get(name) for column, name in results.items()},
            "status": state.status.value,
            "message": state.message,
        }
        for run, params, state in rows
    ]


def _parameters(run: Run) -> dict[str, Any]:
    """Lists and tables become the text that gives them."""
    return {
        name: run.solver.parameter(name).text(value)
        if run.solver and isinstance(value, list | dict)
        else value
        for name, value in run.params.items()
    }


def _columns(rows: Iterable[Iterable[str]], taken: Iterable[str], prefix: str) -> dict[str, str]:
    """The heading of each name: itself, unless another column has that already."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {prefix + name if name in taken else name: name for name in names}
