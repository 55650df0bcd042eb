"""The plot and the details of whatever the table has selected."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.containers import Horizontal

from spikescape.plugins.render.look import Look
from spikescape.sessions.session import Session
from spikescape.sessions.status import Status
from spikescape.tui.catalogue import Item, Row
from spikescape.tui.details import Details, footnotes, one_run, several_runs
from spikescape.tui.dialogs import Choice, Picker
from spikescape.tui.gallery import Gallery, gallery_of, numeric_parameters, numeric_results
from spikescape.tui.plot_view import PlotView
from spikescape.tui.run_table import RunTable
from spikescape.tui.theme import counted, themed
from spikescape.tui.workbench import REFUSALS, Workbench

WHY_NO_PLOT = {
    Status.NEW: "Not computed yet: r runs it.",
    Status.QUEUED: "Waiting for a free core.",
    Status.RUNNING: "Starting.",
    Status.DONE: "This result has no plots: i shows it in full.",
}


@dataclass(frozen=True)
class Request:
    items: Sequence[Item]
    row: Row | None  # the one that they come from, unless they are marked
    trends: Sequence[tuple[str, str]]

    @property
    def subject(self) -> str:
        if len(self.items) == 1:
            return self.items[0].run.label
        names = {item.run.entry.name for item in self.items}
        count = [] if self.row else [counted(len(self.items), "run")]
        return ", ".join([*names, *count] if len(names) == 1 else count)


class SelectionPane(Horizontal):
    def __init__(self, bench: Workbench, table: RunTable) -> None:
        super().__init__()
        self.bench, self.table = bench, table
        self.plot, self.details = PlotView(), Details()
        self.changed = asyncio.Event()
        self._trends: tuple[tuple[str, str], ...] = ()
        self._loading = asyncio.Lock()
        self._shown: object = None

    def compose(self) -> ComposeResult:
        yield self.plot
        yield self.details

    async def follow(self) -> None:
        """Load what is selected by now, so that a key held down skips the runs that it passes."""
        while True:
            await self.changed.wait()
            self.changed.clear()
            await self.catch_up()

    async def catch_up(self) -> None:
        async with self._loading:
            items, row = self.table.selection, None if self.table.marks else self.table.row
            if (wanted := (items, row and row.address, self._trends)) == self._shown:
                return
            request = Request(items, row, self._trends)
            gallery, parts = await asyncio.to_thread(
                _prepare, self.bench.session, request, themed(self).look
            )
            if [item.address for item in items] == [item.address for item in self.table.selection]:
                self._shown, subject = wanted, request.subject if items else ""
                if subject != self.plot.subject:
                    self.details.scroll_home(animate=False)
                self.details.show(subject or "Details", parts)
                self.plot.show(gallery, subject)
            if gallery.unreadable:  # damage comes to light only when a result is read
                await self.bench.reload()

    async def choose_trend(self) -> None:
        done = [item for item in self.table.selection if item.state.status is Status.DONE]
        keys, parameters = numeric_results(done), numeric_parameters(done)
        if not (keys and parameters):
            themed(self).tell("Select a finished sweep first, or mark runs with space.", "warning")
            return
        choices = [Choice((k, p), f"{k} against {p}") for p in parameters for k in keys]
        if pair := await self.app.push_screen_wait(Picker("Plot across the runs", choices)):
            self._trends += (pair,)
            self.plot.turn_to("-".join(pair))
            self.changed.set()


def _prepare(
    session: Session, request: Request, look: Look
) -> tuple[Gallery, list[RenderableType]]:
    items, row = request.items, request.row
    if not items:
        return Gallery(), []
    try:
        gallery = gallery_of(session, items, request.trends)
    except REFUSALS as error:
        gallery = Gallery(caption=str(error), unreadable=True)
    single = len(items) == 1
    parts = list(one_run(items[0], gallery.result, look) if single else several_runs(items, look))
    if row:
        parts += footnotes(row.entry.note, session.commands(row.definition), look)
    if not (gallery.figures or gallery.caption):
        gallery = Gallery(caption=_why_no_plot(items))
    return gallery, parts


def _why_no_plot(items: Sequence[Item]) -> str:
    running = (item for item in items if item.state.status is Status.RUNNING)
    state = next(running, items[0]).state
    if state.progress and state.progress.message:
        return f"{state.progress.message}\n{state.progress.seconds:.0f} s"
    return state.message or WHY_NO_PLOT.get(
        state.status, f"This run is {state.status.value}: r runs it."
    )
