"""The main screen: the runs of a session above, and the selection's plot and details below."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Static

from spikescape.plugins.render.text import printable
from spikescape.sessions.session import Session
from spikescape.sessions.status import Status
from spikescape.tui.catalogue import Catalogue, Item
from spikescape.tui.details import Details, footnotes, one_run, several_runs
from spikescape.tui.dialogs import Choice, Help, Picker
from spikescape.tui.explorer import Dials, Explorer
from spikescape.tui.form import Form
from spikescape.tui.gallery import Gallery, gallery_of, numeric_parameters, numeric_results
from spikescape.tui.keys import KeyHints, declared, forwarded, key, key_names
from spikescape.tui.places import short_path
from spikescape.tui.plot_view import PlotView
from spikescape.tui.run_actions import RunActions
from spikescape.tui.run_table import RunTable
from spikescape.tui.runs_pane import FilterLine, RunsPane
from spikescape.tui.theme import counted, themed
from spikescape.tui.top_bar import TopBar
from spikescape.tui.workbench import FIRST_SCREEN, REFUSALS, Workbench

WELCOME = "Welcome. P opens all the figures of the paper, and ? lists the keys."
WHY_NO_PLOT = {
    Status.NEW: "Not computed yet: r runs it.",
    Status.QUEUED: "Waiting for a free core.",
    Status.RUNNING: "Starting.",
    Status.DONE: "This result has no plots: i shows it in full.",
}


class Browser(Screen[None]):
    HELP = "Views"
    AUTO_FOCUS = "RunTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("/", "filter", "Filter by text, status or parameter", "filter"),
        key("t", "tune", "Tune: step parameters and watch the plot follow", "tune"),
        key("f", "enlarge('plot')", "The plot on the full screen", "full"),
        key("i", "enlarge('details')", "The details and the log on the full screen", "info"),
        key("a", "across", "Plot a result against a parameter, across runs"),
        key("tab", "app.focus_next", "Go to the next pane"),
        key("escape", "back", "Back to the table; then clear the marks; then the filter"),
        key("?", "help", "List every key", "keys"),
        key(":,ctrl+p", "palette", "The command palette", "commands"),
        *forwarded(PlotView.SHARED, "plot"),
    ]

    def __init__(self, session: Session, jobs: int | None, *, first_start: bool = False) -> None:
        super().__init__()
        self.first_start = first_start
        self.bench = Workbench(session, jobs, self._show, lambda e: self._announce(f"✗ {e}"))
        place = short_path(session.folder.absolute()) + " (read-only)" * session.read_only
        self.top_bar, self.banner = TopBar(place), Static(id="banner")
        self.runs, self.plot, self.details = RunsPane(), PlotView(), Details()
        self.table, self.actions = self.runs.table, RunActions(self.bench, self.runs)
        self.trends: list[tuple[str, str]] = []
        self._selection_changed = asyncio.Event()
        self._loading = asyncio.Lock()
        self._presented: object = None
        self._announced = ""

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self.banner
        with self.actions:
            yield self.runs
            yield Horizontal(self.plot, self.details, id="selection")
        yield KeyHints()

    async def on_mount(self) -> None:
        await self.bench.reload(FIRST_SCREEN)
        self.call_after_refresh(self._begin)

    def on_unmount(self) -> None:
        self.bench.session.close()

    def on_run_table_changed(self) -> None:
        self._selection_changed.set()

    def on_plot_view_point_chosen(self, event: PlotView.PointChosen) -> None:
        self.actions.start_at(event.point)

    async def action_plot(self, action: str) -> None:
        await self._load_selection()  # the key is meant for the plot of the run selected now
        await self.plot.run_action(action)

    def action_filter(self) -> None:
        self._enlarge(None)
        self.runs.open_filter()

    async def action_enlarge(self, pane: str) -> None:
        await self._load_selection()
        self._enlarge(None if self.has_class(f"only-{pane}") else pane)

    def action_back(self) -> None:
        if not self.table.has_focus:
            self._enlarge(None)
            return
        if self.table.marks:
            self.table.marks.clear()
        else:
            self.runs.clear_filter()
        self.first_start = False
        self.app.clear_notifications()
        self._show(self.bench.catalogue)

    @work
    async def action_tune(self) -> None:
        row = self.table.row
        run = row.items[0].run if row and row.items else None
        if run is None or run.problem or not run.solver or not run.solver.parameters:
            themed(self).tell((run and run.problem) or "There is nothing to tune here.", "warning")
        elif kept := await self.app.push_screen_wait(
            Explorer(self.bench, run, run.solver, self.plot)
        ):
            self.runs.reveal(kept)

    @work
    async def action_across(self) -> None:
        app, items = themed(self), self.table.selection
        done = [item for item in items if item.state.status is Status.DONE]
        keys, parameters = numeric_results(done), numeric_parameters(done)
        if not (keys and parameters):
            app.tell("Select a finished sweep first, or mark runs with space.", "warning")
            return
        choices = [Choice((k, p), f"{k} against {p}") for p in parameters for k in keys]
        if pair := await app.push_screen_wait(Picker("Plot across the runs", choices)):
            self.trends.append(pair)
            self.plot.turn_to("-".join(pair))
            self._selection_changed.set()

    def action_help(self) -> None:
        self.app.push_screen(Help(key_owners(type(self.app))))

    @work
    async def action_palette(self) -> None:
        choices = [
            Choice((node, binding.action), binding.tooltip, " ".join(key_names(binding.key)))
            for node in (self.actions, self, self.app, self.plot, self.table)
            for binding in declared(type(node))
        ]
        if chosen := await self.app.push_screen_wait(Picker("Commands", choices)):
            node, action = chosen
            await self.app.run_action(action, node)

    def _begin(self) -> None:
        self.run_worker(self.bench.watch())
        self.run_worker(self._follow_selection())
        if self.first_start:
            self.actions.action_run(everything=True)

    def _show(self, catalogue: Catalogue) -> None:
        self.table.show(catalogue)
        self.top_bar.show(catalogue.active)
        self._announce(f"✗ {catalogue.error}" if catalogue.error else WELCOME * self.first_start)

    def _announce(self, text: str) -> None:
        if text != self._announced:
            self._announced = text
            self.banner.update(Text(printable(text, multiline=True)))
            self.banner.set_classes("welcome" if text == WELCOME else "problem" if text else "")

    def _enlarge(self, pane: str | None) -> None:
        for name in ("plot", "details"):
            self.set_class(name == pane, f"only-{name}")
        {"plot": self.plot, "details": self.details, None: self.table}[pane].focus()

    async def _follow_selection(self) -> None:
        """Load what is selected by now, so that a key held down skips the runs that it passes."""
        while True:
            await self._selection_changed.wait()
            self._selection_changed.clear()
            await self._load_selection()

    async def _load_selection(self) -> None:
        async with self._loading:
            wanted = items, trends = list(self.table.selection), list(self.trends)
            if wanted == self._presented:
                return
            try:
                gallery = await asyncio.to_thread(gallery_of, self.bench.session, items, trends)
            except REFUSALS as error:
                gallery = Gallery(caption=str(error))
                await self.bench.reload()  # damage comes to light only when a result is read
            if [item.address for item in items] == [item.address for item in self.table.selection]:
                self._presented = wanted
                self._present(items, gallery)

    def _present(self, items: Sequence[Item], gallery: Gallery) -> None:
        look, row = themed(self).look, self.table.row
        if not items:
            self.plot.show(Gallery(), "")
            self.details.show("Details", [])
            return
        if len(items) == 1:
            subject, parts = items[0].run.label, one_run(items[0], gallery.summary_of, look)
        else:
            whole = row.entry.name if row and not self.table.marks else ""
            subject, parts = whole or counted(len(items), "run"), several_runs(items, look)
        own = row and not self.table.marks
        notes = footnotes(row.entry.note, self.actions.commands(), look) if row and own else ()
        self.details.show(subject, [*parts, *notes])
        if not (gallery.figures or gallery.caption):
            gallery = Gallery(caption=_why_no_plot(items))
        if subject != self.plot.subject:
            self.details.scroll_home(animate=False)
        self.plot.show(gallery, subject)


def _why_no_plot(items: Sequence[Item]) -> str:
    running = (item for item in items if item.state.status is Status.RUNNING)
    state = next(running, items[0]).state
    reason = state.progress.message if state.progress else state.message
    return reason or WHY_NO_PLOT.get(state.status, f"This run is {state.status.value}: r runs it.")


def key_owners(app: type[DOMNode]) -> list[type[DOMNode]]:
    """The classes that have keys, in the order of the help."""
    main: list[type[DOMNode]] = [RunActions, Browser, RunTable, PlotView, app]
    return [*main, Dials, Explorer, Form, FilterLine, Picker, Details]
