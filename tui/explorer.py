"""Turn a run's parameters and watch the plot follow. Nothing is saved until it is kept."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from spikescape.plugins import ParameterError, Reciprocal, Solver
from spikescape.plugins.render.look import FAINT
from spikescape.plugins.render.text import printable, value_text
from spikescape.sessions.entries import Run, relocated
from spikescape.sessions.preview import Preview
from spikescape.sessions.results import Result
from spikescape.sessions.status import Status
from spikescape.tui.details import Details, Pairs
from spikescape.tui.dialogs import Help, Prompt, run_chosen_command
from spikescape.tui.gallery import Gallery, own_figures
from spikescape.tui.keys import KeyHints, forwarded, key
from spikescape.tui.plot_view import PlotView
from spikescape.tui.stepping import COARSE, FINE, NORMAL, Dial
from spikescape.tui.theme import highlight, status_text, themed
from spikescape.tui.top_bar import TopBar
from spikescape.tui.workbench import REFUSALS, Workbench


class Dials(Widget, can_focus=True):
    HELP = "While tuning"
    BORDER_TITLE = "Parameters"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", f"turn({NORMAL})", "Step the parameter up", "step"),
        key("left,h", f"turn({-NORMAL})", "Step the parameter down"),
        key("down,j", "select(1)", "Next parameter", "parameter"),
        key("up,k", "select(-1)", "Previous parameter"),
        key("pageup", f"turn({COARSE})", "A large step up"),
        key("pagedown", f"turn({-COARSE})", "A large step down"),
        key(".", f"turn({FINE})", "A small step up"),
        key("comma", f"turn({-FINE})", "A small step down"),
        key("=", "type", "Type the value", "type"),
    ]

    class Turned(Message):
        """A value has changed."""

    def __init__(self, solver: Solver, params: dict[str, Any], first: str | None) -> None:
        super().__init__()
        aliases = [p for p in solver.parameters if isinstance(p, Reciprocal)]
        unused = {alias.of if alias.name in params else alias.name for alias in aliases}
        self.dials = [
            Dial(p, params.get(p.name)) for p in solver.parameters if p.name not in unused
        ]
        names = [dial.parameter.name for dial in self.dials]
        self.selected = names.index(first) if first in names else 0
        self.styles.height = len(self.dials) + 2

    @property
    def given(self) -> dict[str, Any]:
        return {dial.parameter.name: dial.value for dial in self.dials if dial.value is not None}

    def action_select(self, by: int) -> None:
        self.selected = (self.selected + by) % len(self.dials)
        self.refresh()

    def action_turn(self, size: int) -> None:
        self._set(self.dials[self.selected].turned(size))

    @work
    async def action_type(self) -> None:
        dial = self.dials[self.selected]
        parameter, help = dial.parameter, dial.parameter.help
        typed: str | None = "" if dial.value is None else parameter.text(dial.value)
        while typed := await self.app.push_screen_wait(Prompt(parameter.name, help, typed or "")):
            try:
                self._set(Dial(parameter, parameter.parse(typed)))
                return
            except ParameterError as error:
                help = f"✗ {error}"

    def render(self) -> Text:
        lines = []
        for number, dial in enumerate(self.dials):
            here = number == self.selected
            name, value = printable(dial.parameter.name), value_text(dial.value, 12)
            value = f"‹ {value} › " if here else f"{value}   "
            line = Text(f" {name} {value.rjust(self.size.width - len(name) - 2)}")
            line.truncate(self.size.width, overflow="ellipsis")
            line.stylize(highlight(themed(self).look, focused=self.has_focus) if here else "")
            lines.append(line)
        return Text("\n").join(lines[max(self.selected + 1 - self.size.height, 0) :])

    def _set(self, dial: Dial) -> None:
        changed = dial.value != self.dials[self.selected].value
        self.dials[self.selected] = dial
        if changed:
            self.refresh()
            self.post_message(self.Turned())


class Explorer(Screen[str | None]):
    """It is dismissed with the name of the last run kept."""

    HELP = "Anywhere on the tuning screen"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "keep", "Keep this result as a run of the session", "keep"),
        key("escape,q", "back", "Back to the runs", "back"),
        key("?", "help", "", "keys"),
        key(":,ctrl+p", "palette", "", "commands"),
        *forwarded(PlotView.SHARED, "plot"),
    ]

    @dataclass
    class Answered(Message):
        request: int
        answer: Result | Exception

    def __init__(self, bench: Workbench, run: Run, solver: Solver, origin: PlotView) -> None:
        super().__init__()
        self.bench, self.run, self.solver = bench, run, solver
        continuous = [n for n in (*run.point, *run.entry.given) if type(run.params.get(n)) is float]
        self.dials = Dials(solver, run.params, next(iter(continuous), None))
        self.plot, self.details = PlotView(starts_runs=False), Details()
        self.plot.wanted, self.plot.viewport = origin.wanted, origin.viewport
        known = origin.gallery.result
        self.plot.show(
            origin.gallery if known and known.key == run.key else Gallery(), run.entry.name
        )
        self.preview = Preview(bench.session.plugins, self._receive, bench.session.folder)
        self.asked = self.answered = 0
        self.latest: Result | Exception | None = None
        self.kept: str | None = None

    @property
    def outcome(self) -> Result | Exception | None:
        """What the parameters give as they are now, once that is known in full."""
        unfinished = isinstance(self.latest, Result) and not self.latest.complete
        return None if unfinished or self.answered != self.asked else self.latest

    def compose(self) -> ComposeResult:
        yield TopBar(f"tuning {self.run.label} ({self.solver.name})")
        with Horizontal():
            yield Vertical(self.dials, self.details, id="controls")
            yield self.plot
        yield KeyHints()

    def on_mount(self) -> None:
        self.dials.focus()
        self.on_dials_turned()

    def on_unmount(self) -> None:
        self.preview.close()

    def on_dials_turned(self) -> None:
        self.asked += 1
        self.preview.request(self.solver.name, self.dials.given, self.asked)
        self._describe()

    def on_explorer_answered(self, event: Answered) -> None:
        if event.request < self.answered:
            return
        self.answered, self.latest = event.request, event.answer
        if isinstance(event.answer, Result):
            figures = own_figures(event.answer, "" if event.answer.complete else "partial")
            gallery = Gallery(figures, "" if figures else "This result has no plots.")
        else:
            gallery = Gallery(caption=str(event.answer))
        self.plot.show(gallery, self.plot.subject)
        self._describe()

    async def action_plot(self, action: str) -> None:
        await self.plot.run_action(action)

    def action_help(self) -> None:
        self.app.push_screen(Help([Dials, Explorer, PlotView]))

    @work
    async def action_palette(self) -> None:
        await run_chosen_command(self.app, [self, self.dials, self.plot])

    def action_back(self) -> None:
        if self.dials.has_focus:
            self.dismiss(self.kept)
        else:
            self.dials.focus()

    async def action_keep(self) -> None:
        """A result that is not ready yet is left to the session's queue."""
        outcome, session, name = self.outcome, self.bench.session, self.run.entry.name
        if isinstance(outcome, Exception):
            themed(self).tell("These parameters give no result to keep.", "warning")
            return
        try:
            if outcome:
                entry = await self.bench.change(partial(session.keep, outcome, name))
            else:
                given = relocated(self.solver, self.dials.given, session.folder.joinpath)
                entry = await self.bench.change(partial(session.add, self.solver.name, given, name))
                await self.bench.submit(entry.runs)
        except REFUSALS as error:
            themed(self).tell(error, "error")
        else:
            self.kept = entry.name
            themed(self).tell(f"Kept as {entry.name}")

    def _receive(self, request: int, answer: Result | Exception) -> None:
        """Called from the preview's thread."""
        self.post_message(self.Answered(request, answer))

    def _describe(self) -> None:
        look, latest = themed(self).look, self.latest
        parts: list[RenderableType] = [status_text(Status.RUNNING, look, "computing")]
        if isinstance(self.outcome, Result):
            parts = [status_text(Status.DONE, look)]
        elif self.outcome:
            parts = [status_text(Status.FAILED, look), Text(printable(str(latest), multiline=True))]
        if isinstance(latest, Result):
            parts.append(Pairs(latest.summary))
        elif latest is None:
            parts.append(Text("The first result waits for the worker to start.", FAINT))
        self.details.show("Results", parts)
