"""The main screen: the runs of a session above, and the selection's plot and details below."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widgets import Static

from spikescape.plugins.render.text import printable
from spikescape.sessions.session import Session
from spikescape.tui.catalogue import Catalogue
from spikescape.tui.details import Details
from spikescape.tui.dialogs import Help, Picker, run_chosen_command
from spikescape.tui.exporting import export_figures
from spikescape.tui.form import Form
from spikescape.tui.keys import KeyHints, forwarded, key
from spikescape.tui.places import short_path
from spikescape.tui.plot_view import PlotView
from spikescape.tui.run_actions import RunActions
from spikescape.tui.run_table import RunTable
from spikescape.tui.runs_pane import FilterLine, RunsPane
from spikescape.tui.selection_pane import SelectionPane
from spikescape.tui.theme import themed
from spikescape.tui.top_bar import TopBar
from spikescape.tui.workbench import FIRST_SCREEN, Workbench


class Browser(Screen[None]):
    HELP = "Views"
    AUTO_FOCUS = "RunTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("/", "filter", "Filter by text, status or parameter", "filter"),
        key("t", "tune", "Tune: step parameters and watch the plot follow", "tune"),
        key("f", "enlarge('plot')", "The plot on the full screen", "full"),
        key("i", "enlarge('details')", "The details and the log on the full screen", "info"),
        key("a", "across", "Plot a result against a parameter, across runs"),
        key("W", "export", "Export the figures and tables that session.toml defines"),
        key("tab", "app.focus_next", "Go to the next pane"),
        key("escape", "back", "Back to the table; then clear the marks; then the filter"),
        key("?", "help", "List every key", "keys"),
        key(":,ctrl+p", "palette", "The command palette", "commands"),
        *forwarded(PlotView.SHARED, "plot"),
    ]

    def __init__(self, session: Session, jobs: int | None, welcome: str = "") -> None:
        """A session that comes with a `welcome` is new, and starts computing at once."""
        super().__init__()
        self.welcome = welcome
        self.bench = Workbench(session, jobs, self._show, self._announce)
        place = short_path(session.folder) + " (read-only)" * session.read_only
        self.top_bar, self.banner = TopBar(place), Static(id="banner")
        self.runs = RunsPane()
        self.table, self.actions = self.runs.table, RunActions(self.bench, self.runs)
        self.selection = SelectionPane(self.bench, self.table)
        self.plot = self.selection.plot
        self._announced = ""

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield self.banner
        with self.actions:
            yield self.runs
            yield self.selection
        yield KeyHints()

    async def on_mount(self) -> None:
        await self.bench.reload(FIRST_SCREEN)
        self.call_after_refresh(self._begin)

    def on_unmount(self) -> None:
        self.bench.session.close()

    def on_run_table_changed(self) -> None:
        self.selection.changed.set()

    def on_plot_view_point_chosen(self, event: PlotView.PointChosen) -> None:
        self.actions.start_at(event.point)

    async def action_plot(self, action: str) -> None:
        await self.selection.catch_up()  # the key is meant for the plot of the run selected now
        await self.plot.run_action(action)

    def action_filter(self) -> None:
        self._enlarge(None)
        self.runs.open_filter()

    async def action_enlarge(self, pane: str) -> None:
        await self.selection.catch_up()
        self._enlarge(None if self.has_class(f"only-{pane}") else pane)

    def action_back(self) -> None:
        self.app.clear_notifications()
        if not self.table.has_focus:
            self._enlarge(None)
            return
        if self.table.marks:
            self.table.marks.clear()
        else:
            self.runs.clear_filter()
        self.welcome = ""
        self._show(self.bench.catalogue)

    @work
    async def action_tune(self) -> None:
        from spikescape.tui.explorer import Explorer

        row = self.table.row
        run = row.items[0].run if row and row.items else None
        if run is None or run.problem or not run.solver or not run.solver.parameters:
            themed(self).tell((run and run.problem) or "There is nothing to tune here.", "warning")
            return
        if kept := await self.app.push_screen_wait(
            Explorer(self.bench, run, run.solver, self.plot)
        ):
            self._enlarge(None)
            self.runs.reveal(kept)
        self.plot.redraw()  # they share their axes

    @work
    async def action_across(self) -> None:
        await self.selection.choose_trend()

    @work
    async def action_export(self) -> None:
        await export_figures(themed(self), self.bench.session)

    def action_help(self) -> None:
        self.app.push_screen(Help(key_owners(type(self.app))))

    @work
    async def action_palette(self) -> None:
        await run_chosen_command(self.app, [self.actions, self, self.app, self.plot, self.table])

    def _begin(self) -> None:
        self.run_worker(self.bench.watch())
        self.run_worker(self.selection.follow())
        if self.welcome:
            self.actions.action_run(everything=True)

    def _show(self, catalogue: Catalogue) -> None:
        self.table.show(catalogue)
        self.top_bar.show(catalogue.active)
        self._announce(catalogue.error)

    def _announce(self, problem: object) -> None:
        text = f"✗ {problem}" if problem else self.welcome
        if text != self._announced:
            self._announced = text
            self.banner.update(Text(printable(text, multiline=True)))
            self.banner.set_classes("problem" if problem else "welcome" if text else "")

    def _enlarge(self, pane: str | None) -> None:
        for name in ("plot", "details"):
            self.set_class(name == pane, f"only-{name}")
        {"plot": self.plot, "details": self.selection.details, None: self.table}[pane].focus()


def key_owners(app: type[DOMNode]) -> list[type[DOMNode]]:
    """The classes that have keys, in the order of the help."""
    from spikescape.tui.explorer import Dials, Explorer

    main: list[type[DOMNode]] = [RunActions, Browser, RunTable, PlotView, app]
    return [*main, Dials, Explorer, Form, FilterLine, Picker, Details]
