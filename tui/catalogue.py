"""A session as it stood at one moment, read off the main thread so that drawing never waits."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any

from spikescape.plugins import Parameter, Params, Reciprocal, Solver
from spikescape.sessions.entries import Entry, Run
from spikescape.sessions.results import Progress
from spikescape.sessions.session import Session
from spikescape.sessions.status import State, Status, overall

Address = tuple[str, int | None]  # an entry's name, and the number of one of its runs


@dataclass(eq=False, slots=True)
class Item:
    """One run, with everything that it can be filtered and sorted by."""

    address: Address
    run: Run
    state: State
    values: dict[str, Any]
    text: str


@dataclass(frozen=True, eq=False)
class Row:
    """A line of the table: an entry with its runs, or one `point` of an unfolded sweep."""

    entry: Entry
    items: Sequence[Item]  # none, in the moment before a large session has been read
    point: bool = False

    @property
    def address(self) -> Address:
        return self.items[0].address if self.point else (self.entry.name, None)

    @property
    def is_sweep(self) -> bool:
        return bool(self.items) and not self.point and self.entry.size > 1

    @property
    def definition(self) -> Entry | Run:
        return self.items[0].run if self.point else self.entry

    @cached_property
    def counts(self) -> Counter[Status]:
        return Counter(item.state.status for item in self.items)

    @property
    def status(self) -> Status:
        return overall(self.counts)

    def distinct(self, column: str) -> list[Any]:
        """The values that this row's runs have in a column, each once."""
        if column not in self._distinct:
            values = [item.values[column] for item in self.items if column in item.values]
            try:
                self._distinct[column] = list(set(values))
            except TypeError:  # lists and tables
                self._distinct[column] = list({repr(value): value for value in values}.values())
        return self._distinct[column]

    @cached_property
    def _distinct(self) -> dict[str, list[Any]]:
        return {}


@dataclass(frozen=True, eq=False)
class Catalogue:
    rows: dict[str, Row] = field(default_factory=dict)
    differing: dict[str, list[str]] = field(default_factory=dict)  # parameters, for each solver
    active: dict[str, Progress | None] = field(default_factory=dict)
    error: str | None = None

    @classmethod
    def read(cls, session: Session, previous: "Catalogue", most: float = math.inf) -> "Catalogue":
        """Read the first `most` runs. Whatever has not changed is taken over from `previous`."""
        rows = {}
        for name, entry in session.entries.items():
            if most >= 0:
                most -= entry.size
            rows[name] = (
                _row(session, entry, previous.rows.get(name)) if most >= 0 else Row(entry, ())
            )
        same = len(rows) == len(previous.rows) and all(
            (old := previous.rows.get(name)) and old.items and old.entry is row.entry
            for name, row in rows.items()
        )
        differing = previous.differing if same else _differing(list(rows.values()))
        return cls(rows, differing, dict(session.active()), session.error)

    @cached_property
    def is_whole(self) -> bool:
        return all(row.items for row in self.rows.values())

    @cached_property
    def items(self) -> dict[Address, Item]:
        return {item.address: item for row in self.rows.values() for item in row.items}


def _row(session: Session, entry: Entry, old: Row | None) -> Row:
    states = [session.state(run) for run in entry.runs]
    kept = old.items if old and old.entry is entry else ()
    if old and [item.state for item in kept] == states:
        return old
    words = {"name": entry.name, "solver": entry.solver_name, "note": entry.note}
    text = " ".join(words.values()).casefold()
    parameters = entry.solver.parameters if entry.solver else ()
    aliases = [parameter for parameter in parameters if isinstance(parameter, Reciprocal)]

    def item(number: int, run: Run, state: State) -> Item:
        if kept and kept[number].state == state:
            return kept[number]
        params = _with_reciprocals(run.params, aliases)
        values = {**state.summary, **params, **words, "status": state.status}
        return Item((entry.name, number), run, state, values, f"{text} {state.status}")

    return Row(entry, list(map(item, count(), entry.runs, states)))


def _differing(rows: Sequence[Row]) -> dict[str, list[str]]:
    """For each solver, its parameters that differ between the runs that have them."""
    solvers: dict[str, Solver] = {}
    items: dict[str, list[Item]] = defaultdict(list)
    for row in rows:
        if row.items and (solver := row.entry.solver):
            solvers[solver.name] = solver
            items[solver.name] += (item for item in row.items if item.run.key)

    def differs(parameter: Parameter) -> bool:
        name = parameter.name
        peers = [i for s in solvers.values() if parameter in s.parameters for i in items[s.name]]
        return any(name in item.run.params for item in peers) and any(
            item.values.get(name) != peers[0].values.get(name) for item in peers
        )

    return {
        name: [parameter.name for parameter in solver.parameters if differs(parameter)]
        for name, solver in solvers.items()
    }


def _with_reciprocals(params: Params, aliases: Sequence[Reciprocal]) -> Params:
    """Both forms of the parameters that can be given in two ways."""
    for alias in aliases:
        known, other = (alias.name, alias.of) if alias.name in params else (alias.of, alias.name)
        if isinstance(value := params.get(known), float):
            params = {**params, other: alias.invert(value)}
    return params
