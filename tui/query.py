"""Which rows the table shows, and in what order."""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from spikescape.plugins.parameters import parse_number
from spikescape.plugins.render.text import value_text
from spikescape.tui.catalogue import Item, Row

Test = Callable[[list[Item]], list[Item]]

COMPARISON = re.compile(r"(\w+)(<=|>=|!=|==|[=<>:])(.*)")
AROUND_SIGNS = re.compile(r"\s*(<=|>=|!=|==|[=<>])\s*")
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SHOWN_PRECISION = 5e-6  # `=` matches a value typed as the table shows it


@dataclass(frozen=True)
class Order:
    column: str
    descending: bool = False


def parse_filter(text: str) -> list[Test]:
    """Words and comparisons, all of which must hold. ValueError says what cannot be read."""
    return [_term(term) for term in AROUND_SIGNS.sub(r"\1", text).split()]


def arrange(
    rows: Iterable[Row], tests: list[Test], order: Order | None, unfolded: Collection[str]
) -> list[Row]:
    """Filter and sort entries. A sweep keeps the runs that match, and lists them if unfolded."""
    shown = _matching(list(rows), tests) if tests else list(rows)
    if order:
        shown = _sorted(shown, order)
    for at in reversed([n for n, row in enumerate(shown) if row.entry.name in unfolded]):
        if shown[at].is_sweep:
            points = [Row(shown[at].entry, [item], point=True) for item in shown[at].items]
            shown[at + 1 : at + 1] = _sorted(points, order) if order else points
    return shown


def _matching(rows: list[Row], tests: list[Test]) -> list[Row]:
    items = [item for row in rows for item in row.items]
    for test in tests:
        items = test(items)
    passed = set(items)
    return [
        row if len(row.items) == 1 else Row(row.entry, [i for i in row.items if i in passed])
        for row in rows
        if not passed.isdisjoint(row.items)
    ]


def _sorted(rows: list[Row], order: Order) -> list[Row]:
    """A sweep counts with the value that would come first. Rows without one go last."""
    first = max if order.descending else min
    keyed, blank = [], []
    for row in rows:
        values = (item.values.get(order.column) for item in row.items)
        if keys := [_sort_key(value) for value in values if value is not None]:
            keyed.append((first(keys), row))
        else:
            blank.append(row)
    keyed.sort(key=operator.itemgetter(0), reverse=order.descending)
    return [row for _, row in keyed] + blank


def _sort_key(value: object) -> tuple[int, Any]:
    if isinstance(value, int | float):
        return 0, value
    pieces = re.split(r"([0-9]{1,18})", value_text(value).casefold())  # fig2 before fig10
    return 1, [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)]


def _term(term: str) -> Test:
    if not (parts := COMPARISON.fullmatch(term)):
        word = term.casefold()
        return lambda items: [item for item in items if word in item.text]
    name, sign, wanted = parts.groups()
    if not wanted:  # still being typed
        return lambda items: [item for item in items if name in item.values]
    if sign in ORDERINGS:
        return _ordering(name, sign, wanted)
    equal, negated = _equality(wanted), sign == "!="
    return lambda items: [i for i in items if name in i.values and equal(i.values[name]) != negated]


def _ordering(name: str, sign: str, wanted: str) -> Test:
    try:
        bound, compare = parse_number(wanted), ORDERINGS[sign]
    except ValueError:
        raise ValueError(f"{name}{sign} takes a number, not {wanted}") from None
    return lambda items: [
        item
        for item in items
        if isinstance(value := item.values.get(name), (float, int)) and compare(value, bound)
    ]


def _equality(wanted: str) -> Callable[[object], bool]:
    word = wanted.casefold()
    try:
        number = parse_number(wanted)
    except ValueError:
        number = math.nan

    def equal(value: object) -> bool:
        if type(value) is int:
            return value == number
        if type(value) is float:
            return math.isclose(value, number, rel_tol=SHOWN_PRECISION)
        return word == "none" if value is None else value_text(value).casefold().startswith(word)

    return equal
