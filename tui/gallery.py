"""The plots of what is selected: one result's own, or several results' laid over each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from spikescape.plugins import Line, Plot
from spikescape.plugins.contract import Arrays
from spikescape.plugins.render.text import describe, differing
from spikescape.sessions.results import Result
from spikescape.sessions.session import Session
from spikescape.sessions.status import Status
from spikescape.tui.catalogue import Item
from spikescape.tui.theme import counted

MOST_OVERLAID = 24
WITHOUT_RESULT = (Status.NEW, Status.QUEUED, Status.INVALID, Status.DAMAGED)


@dataclass(frozen=True, eq=False)
class Figure:
    plot: Plot
    arrays: Arrays

    def hides_negatives(self) -> bool:
        """Whether a logarithmic axis leaves out part of a curve that a linear one would show."""
        lines = [layer for layer in self.plot.layers if isinstance(layer, Line)]
        sides = [side for side in "xy" if getattr(self.plot, side).log]
        return any((self.arrays[getattr(line, s)] < 0).any() for line in lines for s in sides)


@dataclass(frozen=True, eq=False)
class Gallery:
    figures: Sequence[Figure] = ()
    caption: str = ""  # what the viewer must know about them, or why there are none
    result: Result | None = None  # the one result shown, if there is just one
    unreadable: bool = False


def own_figures(result: Result, caveat: str = "") -> list[Figure]:
    """The caveat goes in the title, so that an exported figure carries it too."""
    suffix = f" ({caveat})" if caveat else ""
    return [Figure(replace(p, title=p.title + suffix), result.arrays) for p in result.plots]


def gallery_of(
    session: Session, items: Sequence[Item], trends: Sequence[tuple[str, str]]
) -> Gallery:
    """`trends` are the (summary key, parameter) pairs that the user has asked for."""
    having = [item for item in items if item.state.status not in WITHOUT_RESULT]
    step = max((len(having) - 1) / (MOST_OVERLAID - 1), 1)
    sample = [having[round(n * step)] for n in range(min(len(having), MOST_OVERLAID))]
    results = [(item, result) for item in sample if (result := session.result(item.run))]
    if not results:
        return Gallery()
    if len(items) == 1:
        item, result = results[0]
        return Gallery(own_figures(result, _caveat(item, result)), result=result)
    figures = _overlays(results) + _trends(items, trends)
    missing = len(results) < len(items)
    caption = f"curves of {len(results)} of {counted(len(items), 'run')}" if missing else ""
    return Gallery(figures, caption)


def numeric_parameters(items: Sequence[Item]) -> list[str]:
    """The parameters that are numbers and differ between these runs."""
    return [
        name
        for name in differing([item.run.params for item in items])
        if any(isinstance(item.values.get(name), int | float) for item in items)
    ]


def numeric_results(items: Sequence[Item]) -> list[str]:
    """The summary values that are numbers, with the solver's key results first."""
    summaries = (item.state.summary for item in items)
    keys = {k: None for each in summaries for k, v in each.items() if isinstance(v, int | float)}
    solver = items[0].run.solver if items else None
    foremost = [key for key in (solver.key_results if solver else ()) if key in keys]
    return list(dict.fromkeys([*foremost, *keys]))


def _caveat(item: Item, result: Result) -> str:
    if item.state.status is Status.OUTDATED:
        return "outdated"
    return "" if result.complete else "partial"


def _overlays(results: Sequence[tuple[Item, Result]]) -> list[Figure]:
    from spikescape.plugins.render.overlay import overlay

    # An outdated result is labelled with the parameters that it was computed for.
    settings = [result.params for _, result in results]
    common = [n for n in differing(settings) if all(n in setting for setting in settings)]
    one_solver = len({result.solver for _, result in results}) == 1
    names = differing(settings) if one_solver else common
    labels = [describe(result.params, names or item.run.point) for item, result in results]
    if not one_solver or len(set(labels)) < len(labels) or not all(labels):
        labels = [
            f"{i.run.entry.name} {t}".strip() for (i, _), t in zip(results, labels, strict=True)
        ]
    parts: dict[str, list[tuple[str, Plot, Arrays]]] = {}
    for label, (item, result) in zip(labels, results, strict=True):
        caveat = _caveat(item, result)
        for plot in result.plots:
            part = f"{label} ({caveat})" if caveat else label, plot, result.arrays
            parts.setdefault(plot.name, []).append(part)
    return [Figure(*overlay(part)) for part in sorted(parts.values(), key=len, reverse=True)]


def _trends(items: Sequence[Item], asked: Sequence[tuple[str, str]]) -> list[Figure]:
    """Key results against the parameter that takes most values, and the pairs asked for."""
    from spikescape.plugins.render.overlay import across

    done = [item for item in items if item.state.status is Status.DONE]
    parameters, keys = numeric_parameters(done), numeric_results(done)
    if not parameters:
        return []
    richest = max(parameters, key=lambda name: len({str(i.run.params.get(name)) for i in done}))
    solver = done[0].run.solver
    pairs = [*((key, richest) for key in (solver.key_results if solver else ())), *asked]
    points = [({"solver": i.run.entry.solver_name, **i.run.params}, i.state.summary) for i in done]
    return [
        Figure(*across(points, parameter, key))
        for key, parameter in dict.fromkeys(pairs)
        if key in keys and parameter in parameters
    ]
