"""CSV and JSON that any program can read, with every digit kept and text kept as text."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spikescape.plugins.render.text import printable
from spikescape.sessions.results import Result

Row = Mapping[str, Any]


def json_text(data: object) -> str:
    """Strict JSON, which has neither infinity nor NaN: they become "inf", "-inf" and null."""
    return json.dumps(_plain(data), allow_nan=False)


def result_data(result: Result) -> dict[str, Any]:
    return {"solver": result.solver, "params": result.params, "summary": result.summary}


def table_csv(rows: Sequence[Row]) -> str:
    """A line for each row, under a header with the keys of them all."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text([header, *([row.get(key) for key in header] for row in rows)])


def csv_text(lines: Iterable[Iterable[object]]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula.
        return "'" * value.lstrip().startswith(tuple("=+-@")) + printable(value)
    return json_text(value) if isinstance(value, bool | list | dict) else value


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, complex):
        return _plain([value.real, value.imag])
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else value
