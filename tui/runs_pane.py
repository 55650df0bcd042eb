"""The table with its filter."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from spikescape.plugins.render.text import printable
from spikescape.tui.dialogs import LineInput
from spikescape.tui.keys import key
from spikescape.tui.query import parse_filter
from spikescape.tui.run_table import RunTable
from spikescape.tui.theme import counted


class FilterLine(LineInput):
    HELP = "In the filter"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,down", "submit", "Keep the filter and go to the table", "apply"),
        key("escape", "drop", "Clear the filter", "clear"),
    ]

    async def action_drop(self) -> None:
        self.clear()
        await self.action_submit()


class RunsPane(Vertical):
    BORDER_TITLE = "Runs"

    def __init__(self) -> None:
        super().__init__()
        self.table = RunTable()
        self.filter = FilterLine(placeholder="words, a status, or comparisons: p=3 deltap>1")
        self.filter.display = False
        self.problem = ""
        self._labels: tuple[str, int] | None = None

    def compose(self) -> ComposeResult:
        yield self.table
        yield self.filter

    def open_filter(self) -> None:
        self.filter.display = True
        self.filter.focus()
        self.on_run_table_changed()

    def reveal(self, name: str) -> None:
        """Put the cursor on an entry, even one that the filter or the marks would hide."""
        self.table.marks.clear()
        self.table.rearrange((name, None))
        if not self.table.row or self.table.row.entry.name != name:
            self.clear_filter()
            self.table.rearrange((name, None))

    def clear_filter(self) -> None:
        self.filter.clear()
        self.filter.display = False
        self.table.tests = []

    def on_input_changed(self, event: Input.Changed) -> None:
        try:
            self.problem = ""
            self.table.filter_by(parse_filter(event.value))
        except ValueError as error:
            self.problem = f"✗ {error}"
            self.on_run_table_changed()

    def on_input_submitted(self) -> None:
        self.table.focus()
        self.filter.display = bool(self.filter.value.strip())
        self.on_run_table_changed()

    def on_run_table_changed(self) -> None:
        table, entries = self.table, len(self.table.catalogue.rows)
        notes = [
            self.problem,
            table.row.entry.solver_name if table.row else "",
            f"{counted(len(table.marks), 'run')} marked" if table.marks else "",
            f"{table.cursor + 1:,}/{len(table.rows):,}" if table.rows else "",
        ]
        # It keeps its height while the filter narrows, so that the plot below holds still.
        lines = max(len(table.rows), entries, 2) + 3 + self.filter.display
        labels = " · ".join(filter(None, notes)), min(lines, 100)
        if labels != self._labels:
            self._labels = labels
            self.border_subtitle, self.styles.height = Text(printable(labels[0])), labels[1]
