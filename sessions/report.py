"""What session.toml asks to be made of its results: figures, tables and stated numbers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from spikescape.plugins import Real, Scalar
from spikescape.plugins.contract import suggest
from spikescape.sessions.export import PICTURES, Destination, checked_formats, write_result
from spikescape.sessions.fields import Fields
from spikescape.sessions.figures import Figure
from spikescape.sessions.files import SessionError
from spikescape.sessions.formats import Row, json_text, table_csv
from spikescape.sessions.selection import NotComputedError, finished, unknown_name
from spikescape.sessions.session import Session
from spikescape.sessions.table import tidy_table


class Stated:
    """A number that a source states, and the run that gives ours."""

    def __init__(self, session: Session, number: int, table: object) -> None:
        keys = ("what", "source", "value", "of", "where", "key", "note")
        self.fields = fields = Fields(session, ("stated", number), table, keys)
        self.what, self.key = (fields.text(key, required=True) or "" for key in ("what", "key"))
        self.source, self.note = (fields.text(key) or "" for key in ("source", "note"))
        self.printed = fields.required("value")
        self.value: float = fields.parsed(Real("value", None, ""))
        self.run, *others = fields.runs()
        if others:
            raise fields.error("of", f"comes to {len(others) + 1} runs; pick one with where")

    def row(self) -> dict[str, Scalar]:
        summary = finished(self.fields.session, self.run).summary
        if self.key not in summary:
            raise self.fields.error("key", suggest(self.key, summary))
        ours = summary[self.key]
        difference = ours / self.value - 1 if isinstance(ours, int | float) and self.value else None
        return {
            "what": self.what,
            "source": self.source,
            "stated": self.printed,
            "ours": ours,
            "relative_difference": difference,
            "note": self.note,
        }


class Table:
    """Chosen parameters and summary values, a row for each run."""

    def __init__(self, session: Session, name: str, table: object) -> None:
        self.name = name
        self.fields = Fields(session, ("tables", name), table, ("of", "where", "columns"))
        self.runs = self.fields.runs()
        self.columns = self.fields.texts("columns", required=True)

    def rows(self, stated: Sequence[Stated]) -> list[dict[str, Any]]:
        """A column KEY is followed by KEY_stated if a source states any of its values."""
        values = [{**finished(self.fields.session, r).summary, **r.params} for r in self.runs]
        claims = {(number.run.key, number.key): number.value for number in stated}
        columns = {}
        for key in self.columns:
            if not any(key in row for row in values):
                raise self.fields.error("columns", f"no {key!r}; {suggest(key, values[0])}")
            columns[key] = [row.get(key) for row in values]
            if any((run.key, key) in claims for run in self.runs):
                columns[f"{key}_stated"] = [claims.get((run.key, key)) for run in self.runs]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class Report:
    """Reading it finds most mistakes, before anything is computed."""

    def __init__(self, session: Session) -> None:
        self.figures = [Figure(session, *item) for item in _section(session, "figures", dict)]
        self.tables = [Table(session, *item) for item in _section(session, "tables", dict)]
        self.stated = [Stated(session, *item) for item in _section(session, "stated", list)]

    def stated_rows(self) -> list[dict[str, Scalar]]:
        return [number.row() for number in self.stated]

    def parts(self, formats: Sequence[str]) -> list[tuple[str, Callable[[], Mapping[str, Any]]]]:
        """Each name, and what makes its files. Tables are CSV whatever the formats."""
        pictures = [extension for extension in formats if extension in PICTURES]
        return [
            *((figure.name, partial(figure.files, pictures)) for figure in self.figures),
            *((table.name, partial(_csv, table.rows, self.stated)) for table in self.tables),
            *([("stated", partial(_csv, self.stated_rows))] if self.stated else []),
        ]

    def write(self, to: Destination, formats: Sequence[str], only: Sequence[str] = ()) -> list[str]:
        """Write all that the results allow. Return why the rest is missing."""
        missing = []
        for name, files in self.parts(formats):
            try:
                for extension, content in (files() if name in only or not only else {}).items():
                    to.write(name, extension, content)
            except NotComputedError as error:
                missing.append(f"{name} is not written, as {error}")
        return missing


def export_session(
    session: Session, names: Sequence[str], to: Destination, formats: Sequence[str]
) -> list[str]:
    """Write the named runs, figures and tables, or all. Return why any are missing."""
    only_runs = names and all(name in session.entries for name in names)
    report = None if only_runs else Report(session)
    reported = [name for name, _ in report.parts(formats)] if report else []
    for name in names:
        if name not in reported and name not in session.entries:
            raise unknown_name(name, [*reported, *session.entries])

    missing = report.write(to, formats, names) if report else []
    for name in [name for name in session.entries if name in names or not names]:
        runs = session.entries[name].runs
        for extension, text in (("csv", table_csv), ("json", json_text)):
            if extension in formats:
                to.write(f"{name}-summary", extension, text(tidy_table(session, runs)))
        for run in runs:
            try:
                write_result(finished(session, run), to, run.label, formats)
            except NotComputedError as error:
                missing.append(str(error))
    return missing


def export_report(
    session: Session, folder: Path, formats: Sequence[str] = ("png", "pdf")
) -> list[Path]:
    if missing := Report(session).write(to := Destination(folder), checked_formats(formats)):
        raise SessionError(missing[0])
    return to.written


def _section(session: Session, name: str, kind: type) -> list[tuple[Any, object]]:
    """Its tables by name, or by number."""
    section = session.section(name)
    if section and not issubclass(type(section), kind):
        header = f"[{name}.NAME]" if kind is dict else f"[[{name}]]"
        raise SessionError(f"{session.place(name)}: {name}: takes tables, each headed {header}")
    return list(section.items() if isinstance(section, dict) else enumerate(section or ()))


def _csv(rows: Callable[..., Sequence[Row]], *arguments: object) -> dict[str, str]:
    return {"csv": table_csv(rows(*arguments))}
