"""The `[figures]` of session.toml: panels that show or overlay the plots of named runs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from spikescape.plugins import Flag, Integer, Plot, Real
from spikescape.plugins.contract import suggest
from spikescape.plugins.plots import Layer
from spikescape.sessions.fields import Fields
from spikescape.sessions.results import Result
from spikescape.sessions.selection import View, finished, labels_of, overlaid, plot_named
from spikescape.sessions.session import Session

MAX_PANELS = 26
PANEL_KEYS = ("of", "where", "plot", "value", "against", "title", "layers", "hide", "labels", *"xy")


class Figure:
    def __init__(self, session: Session, name: str, table: object) -> None:
        self.name = name
        self.fields = fields = Fields(
            session, ("figures", name), table, ("title", "columns", "math", "panels")
        )
        self.title = fields.text("title") or ""
        self.columns = fields.parsed(Integer("columns", None, "", low=1, high=MAX_PANELS))
        self.math = fields.parsed(Flag("math", False, ""))
        panels = fields.required("panels")
        if not isinstance(panels, list) or not 1 <= len(panels) <= MAX_PANELS:
            raise fields.error("panels", f"takes 1 to {MAX_PANELS} tables, each headed [[…]]")
        self.panels = [
            Panel(Fields(session, (*fields.path, "panels", number), panel, PANEL_KEYS))
            for number, panel in enumerate(panels)
        ]

    def files(self, formats: Sequence[str]) -> dict[str, bytes]:
        if not formats:
            return {}
        from spikescape.plugins.render.figure import figure_files

        views = [panel.view() for panel in self.panels]
        with self.fields.blaming(""):  # what stands between $ may be malformed
            return figure_files(
                views, formats, title=self.title, columns=self.columns, math_text=self.math
            )


class Panel:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.runs = fields.runs()
        self.plot, self.title = fields.text("plot"), fields.text("title")
        self.value = fields.text("value", required="against" in fields.values)
        self.against = fields.text("against", required="value" in fields.values)
        self.layers, self.hide = fields.texts("layers"), fields.texts("hide")
        self.x, self.y = (self._axis_changes(side) for side in "xy")
        self.labels = fields.texts("labels") or labels_of(self.runs)
        if len(self.labels) != len(self.runs):
            raise fields.error("labels", f"takes one label for each of the {len(self.runs)} runs")
        if self.against and any(self.against not in run.params for run in self.runs):
            raise fields.error("against", suggest(self.against, self.runs[0].params))
        for key in ("plot", "layers", "hide", "labels") if self.against else ():
            if key in fields.values:
                raise fields.error(key, "does not go with value and against")

    def _axis_changes(self, side: str) -> dict[str, Any]:
        axis = self.fields.table(side, ("label", "log", "low", "high"))
        low, high = (axis.parsed(Real(end, None, "")) for end in ("low", "high"))
        if low is not None and high is not None and low >= high:
            raise axis.error("high", "takes a number above low")
        log = axis.parsed(Flag("log", None, ""))
        changes = {"label": axis.text("label"), "log": log, "low": low, "high": high}
        return {key: value for key, value in changes.items() if value is not None}

    def view(self) -> View:
        results = [finished(self.fields.session, run) for run in self.runs]
        plot, arrays = self._across(results) if self.value else self._overlay(results)
        title = plot.title if self.title is None else self.title
        x, y = replace(plot.x, **self.x), replace(plot.y, **self.y)
        return replace(plot, title=title, x=x, y=y), arrays

    def _across(self, results: Sequence[Result]) -> View:
        from spikescape.plugins.render.overlay import across

        assert self.value and self.against
        if not any(self.value in result.summary for result in results):
            raise self.fields.error("value", suggest(self.value, results[0].summary))
        return across([(r.params, r.summary) for r in results], self.against, self.value)

    def _overlay(self, results: Sequence[Result]) -> View:
        with self.fields.blaming("plot"):
            plots = [plot_named(result, self.plot) for result in results]
        known = {name: 0 for plot in plots for layer in plot.layers for name in _names(layer)}
        for key, names in (("layers", self.layers), ("hide", self.hide)):
            for name in names:
                if name not in known:
                    raise self.fields.error(key, f"no layer is {name!r}; {suggest(name, known)}")
        return overlaid(results, self.labels, self._kept)

    def _kept(self, result: Result) -> Plot:
        plot = plot_named(result, self.plot)
        kept = tuple(
            layer
            for layer in plot.layers
            if (not self.layers or set(_names(layer)) & set(self.layers))
            and not set(_names(layer)) & set(self.hide)
        )
        return replace(plot, layers=kept)


def _names(layer: Layer) -> list[str]:
    """A layer goes by its label, and by the arrays that it draws upwards."""
    return [name for field in ("label", "y", "low", "high") if (name := getattr(layer, field, ""))]
