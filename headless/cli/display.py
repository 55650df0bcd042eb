"""Results and tables of runs, for people or for programs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from spikescape.cli.command import fail
from spikescape.cli.stdout import Stdout
from spikescape.plugins import Scalar, SolverError
from spikescape.plugins.render.text import differing, value_text
from spikescape.sessions.formats import json_text, result_data, table_csv
from spikescape.sessions.results import Result

if TYPE_CHECKING:
    from spikescape.api import Table
    from spikescape.sessions.session import Session

DIGITS = 8
ABOUT_A_RUN = ("name", "solver", "status", "message")


def print_values(out: Stdout, values: Mapping[str, object]) -> None:
    """A pipe gets every digit."""

    def text(value: object) -> str:
        exact = isinstance(value, float) and not out.terminal
        return repr(value) if exact else value_text(value, DIGITS)

    out.columns([(key, text(value)) for key, value in values.items()])


def print_result(out: Stdout, result: Result, as_json: bool, plot: str | None, plain: bool) -> None:
    """A pipe gets a plot only if one is asked for by name."""
    if as_json:
        out.write(json_text(result_data(result)) + "\n")
        return
    if out.terminal:
        given = {key: value for key, value in result.params.items() if value not in ([], {})}
        words = [f"{key}={value_text(value, 15)}" for key, value in given.items()]
        out.line(" ".join([result.solver, *words]), bold=True)
    print_values(out, result.summary)
    if plot or (out.terminal and result.plots):
        from spikescape.sessions.selection import plot_named

        out.plot(plot_named(result, plot), result.arrays, plain)
        if out.terminal and len(result.plots) > 1:
            out.line("--plot takes " + ", ".join(each.name for each in result.plots))


@contextmanager
def showing_partial(out: Stdout, plain: bool) -> Iterator[None]:
    """On a terminal, draw how far a run got before it failed."""
    try:
        yield
    except SolverError as error:
        if out.terminal and error.partial and error.partial.plots:
            out.line("The part that was computed", bold=True)
            out.plot(error.partial.plots[0], error.partial.arrays, plain)
        raise


def print_table(out: Stdout, table: Table, as_json: bool, as_csv: bool) -> None:
    """For people, only the parameters that differ and the key results."""
    if as_json:
        out.write(json_text(table) + "\n")
    elif as_csv:
        out.write(table_csv(table))
    elif table:
        solver = table.runs[0].solver
        declared = [parameter.name for parameter in solver.parameters] if solver else []
        swept = differing([run.point for run in table.runs])
        others = [key for key in table[0] if key not in (*declared, *ABOUT_A_RUN)]
        results = [key for key in solver.key_results if key in table[0]] if solver else []
        keys = [*swept, *(results or others), "status"]
        keys += ["message"] * any(row["message"] for row in table)
        print_rows(out, table, keys)


def print_entries(out: Stdout, session: Session, names: Sequence[str]) -> None:
    """A line for each run, and one for each sweep."""
    from spikescape.sessions.sweeps import field_text

    rows = []
    for name in names or session.entries:
        entry = session.entries[name]
        counts = Counter(session.state(run).status for run in entry.runs)
        status = ", ".join(f"{n} {word}" if entry.swept else word for word, n in counts.items())
        solver = None if entry.problem else entry.solver
        given = " ".join(
            f"{key}={field_text(solver.parameter(key), value) if solver else value_text(value)}"
            for key, value in entry.given.items()
        )
        rows.append((name, entry.solver_name, status, given))
    out.columns([("name", "solver", "status", "parameters"), *rows], header=True)


def print_stated(out: Stdout, rows: Sequence[Mapping[str, Scalar]]) -> None:
    """The numbers that a source states, beside ours."""
    cells = [("stated", "ours", "differs", "source", "what")]
    for row in rows:
        difference = row["relative_difference"]
        cells.append(
            (
                value_text(row["stated"], DIGITS),
                value_text(row["ours"], DIGITS),
                "–" if difference is None else f"{difference:+z.2%}",
                str(row["source"]),
                f"{row['what']} ({row['note']})" if row["note"] else str(row["what"]),
            )
        )
    out.columns(cells, header=True)


def print_rows(out: Stdout, rows: Sequence[Mapping[str, object]], keys: Sequence[str]) -> None:
    cells = [[value_text(row[key], DIGITS) for key in keys] for row in rows]
    out.columns([keys, *cells], header=True)


def require_done(table: Table) -> None:
    """End the command as failed unless every run is done."""
    pairs = zip(table.runs, table, strict=True)
    if bad := [(run, row) for run, row in pairs if row["status"] != "done"]:
        run, row = bad[0]
        fail(
            f"{len(bad)} of {len(table)} runs did not finish; "
            f"{run.label} is {row['status']}: {row['message']}"
        )
