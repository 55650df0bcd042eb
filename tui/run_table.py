"""The table of runs. Only the lines in view are ever formatted."""

from collections.abc import Sequence
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.plugins.render.text import printable
from spikescape.tui.catalogue import Address, Catalogue, Item, Row
from spikescape.tui.cells import cell
from spikescape.tui.dialogs import Choice, Picker
from spikescape.tui.keys import key
from spikescape.tui.query import Order, Test, arrange
from spikescape.tui.theme import highlight, themed

FIXED = ["name", "status"]  # they stay while the others scroll sideways
WORDS = (*FIXED, "solver")  # aligned to the left
WIDEST = 28
ROOMY = 110


class RunTable(Widget, can_focus=True):
    HELP = "In the table"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "move(1)", "Next run"),
        key("up,k", "move(-1)", "Previous run"),
        key("pagedown", "page(1)", "Next page"),
        key("pageup", "page(-1)", "Previous page"),
        key("home,g", "jump(False)", "First run"),
        key("end,G", "jump(True)", "Last run"),
        key("right,l", "slide(1)", "Scroll the columns to the right"),
        key("left,h", "slide(-1)", "Scroll the columns to the left"),
        key("enter", "fold", "Unfold or fold a sweep"),
        key("space", "mark", "Mark or unmark a run, to overlay it"),
        key("A", "mark_all", "Mark every run that the filter shows"),
        key("o", "order", "Sort by a column; again to reverse"),
    ]

    class Changed(Message):
        """The rows, the cursor or the marks are not what they were."""

    def __init__(self) -> None:
        super().__init__()
        self.catalogue = Catalogue()
        self.rows: list[Row] = []
        self.tests: list[Test] = []
        self.order: Order | None = None
        self.marks: dict[Address, None] = {}  # in the order of marking
        self.unfolded: set[str] = set()
        self.cursor = self._top = self._slid = 0
        self._widths: dict[str, int] = {}
        self._lines: list[Strip] | None = None

    @property
    def row(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def selection(self) -> Sequence[Item]:
        """What actions and plots apply to: the marked runs, or else those under the cursor."""
        if self.marks:
            return [self.catalogue.items[address] for address in self.marks]
        return self.row.items if self.row else ()

    @property
    def columns(self) -> list[str]:
        """They follow the solver under the cursor: one row has no room for every solver's."""
        solver = self.row.entry.solver if self.row and self.row.items else None
        parameters = self.catalogue.differing.get(solver.name, []) if solver else []
        results = solver.key_results if solver else ()
        # Results come early enough to show without scrolling.
        if self.size.width < ROOMY:
            own = [*parameters[:3], *results, *parameters[3:], "solver"]
        else:
            own = ["solver", *parameters[:4], *results, *parameters[4:]]
        sorted_by = [self.order.column] if self.order and self.order.column not in own else []
        return list(dict.fromkeys([*FIXED, *sorted_by, *own]))

    def show(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.marks = {address: None for address in self.marks if address in catalogue.items}
        self.rearrange()

    def rearrange(self, onto: Address | None = None) -> None:
        """Apply the filter, order and folds. The cursor stays on its run, or goes `onto`."""
        onto = onto or (self.row.address if self.row else ("", None))
        self.rows = arrange(self.catalogue.rows.values(), self.tests, self.order, self.unfolded)
        same_entry = [n for n, row in enumerate(self.rows) if row.entry.name == onto[0]]
        exact = [n for n in same_entry if self.rows[n].address == onto]
        self._go_to((exact or same_entry or [self.cursor])[0])

    def filter_by(self, tests: list[Test]) -> None:
        """If the run under the cursor does not pass, the cursor goes to the first that does."""
        onto = self.row.address if self.row else None
        self.tests, self.cursor, self._top = tests, 0, 0
        self.rearrange(onto)

    def action_move(self, lines: int) -> None:
        self._go_to(self.cursor + lines)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def action_jump(self, last: bool) -> None:
        self._go_to(len(self.rows) * last)

    def action_slide(self, columns: int) -> None:
        self._slid = max(min(self._slid + columns, len(self.columns) - len(FIXED) - 1), 0)
        self._redraw()

    def action_fold(self) -> None:
        if self.row and (self.row.is_sweep or self.row.point):
            self.unfolded ^= {self.row.entry.name}
            if self.row.entry.name in self.unfolded:  # scroll its runs into view
                overflow = self.cursor + len(self.row.items) + 2 - self.size.height
                self._top = max(self._top, min(self.cursor, overflow))
            self.rearrange()

    def action_mark(self) -> None:
        self._toggle_marks(self.row.items if self.row else ())
        self.action_move(1)

    def action_mark_all(self) -> None:
        self._toggle_marks([item for row in self.rows for item in row.items])
        self.action_move(0)

    def action_order(self) -> None:
        def sort(column: str | None) -> None:
            if column is not None:
                self.order = Order(column, self.order == Order(column)) if column else None
                self.rearrange()

        others = (name for item in self.selection[:1] for name in item.values)
        choices = [Choice(name, name) for name in dict.fromkeys([*self.columns, *others])]
        choices.append(Choice("", "file order"))
        self.app.push_screen(Picker("Sort by", choices), sort)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y:
            self._go_to(self._top + offset.y - 1)
            if event.chain == 2:
                self.action_fold()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def on_resize(self) -> None:
        self._redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._redraw()

    def render_line(self, y: int) -> Strip:
        if self._lines is None:
            self._lines = self._draw()
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, Style()).apply_style(self.rich_style)

    def _toggle_marks(self, items: Sequence[Item]) -> None:
        addresses = dict.fromkeys(item.address for item in items)
        if addresses.keys() <= self.marks.keys():
            self.marks = {address: None for address in self.marks if address not in addresses}
        else:
            self.marks |= addresses

    def _go_to(self, line: int) -> None:
        self.cursor = max(min(line, len(self.rows) - 1), 0)
        self._redraw()
        # A message bubbles no further than its sender, which by default is whoever called this.
        self.post_message(self.Changed().set_sender(self))

    def _redraw(self) -> None:
        self._lines = None
        self.refresh()

    def _draw(self) -> list[Strip]:
        if not self.rows:
            hint = "No run matches the filter." if self.tests else "No runs yet: n makes one."
            return [Strip([Segment(f"  {hint}", FAINT)])]
        look, room = themed(self).look, max(self.size.height - 1, 1)
        self._top = max(
            min(self._top, self.cursor, len(self.rows) - room), self.cursor - room + 1, 0
        )
        visible = self.rows[self._top : self._top + room]
        movable = self.columns[len(FIXED) :]
        self._slid = min(self._slid, len(movable) - 1)
        columns = FIXED + movable[self._slid :]
        table = [[(self._heading(column), FAINT + BOLD) for column in columns]] + [
            [
                cell(row, column, look, unfolded=row.entry.name in self.unfolded)
                for column in columns
            ]
            for row in visible
        ]
        # Columns only ever widen, so that they hold still while the cursor moves.
        for number, column in enumerate(columns):
            longest = min(max(cell_len(cells[number][0]) for cells in table), WIDEST)
            self._widths[column] = max(self._widths.get(column, 0), longest)
        lines = [self._line(Segment("‹ " if self._slid else "  "), columns, table[0], heading=True)]
        for row, cells in zip(visible, table[1:], strict=True):
            marked = sum(item.address in self.marks for item in row.items) if self.marks else 0
            mark = "  " if not marked else " ●" if marked == len(row.items) else " ◐"
            line = self._line(Segment(mark, look.ink("orange")), columns, cells)
            if row is self.row:
                bar = highlight(look, focused=self.has_focus)
                line = Strip([Segment(s.text, bar if bar.reverse else bar + s.style) for s in line])
            lines.append(line)
        return lines

    def _heading(self, column: str) -> str:
        arrow = " ↓" if self.order and self.order.descending else " ↑"
        text = printable(column) + arrow * bool(self.order and self.order.column == column)
        return f"  {text}" if column == "name" else text

    def _line(
        self,
        mark: Segment,
        columns: list[str],
        cells: list[tuple[str, Style]],
        *,
        heading: bool = False,
    ) -> Strip:
        """A column that does not fit is left out whole: a cut number would mislead."""
        segments, room, more = [mark], self.size.width - mark.cell_length - 1, " "
        for column, (text, style) in zip(columns, cells, strict=True):
            width = self._widths[column]
            if width > room:
                more = "›" if heading else " "
                break
            if cell_len(text) > width:
                text = set_cell_size(text, width - 1) + "…"
            padding = " " * (width - cell_len(text))
            text = text + padding if column in WORDS else padding + text
            segments.append(Segment(text + " " * min(2, room - width), style))
            room -= min(width + 2, room)
        return Strip([*segments, Segment(" " * room + more, FAINT)])
