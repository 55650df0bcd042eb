"""The plot pane. It imports NumPy and plotext only once it has something to draw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.plugins.render.text import printable, short_number
from spikescape.sessions.text import file_name
from spikescape.tui.dialogs import Choice, Picker
from spikescape.tui.exporting import export_figure
from spikescape.tui.gallery import Figure, Gallery
from spikescape.tui.keys import key
from spikescape.tui.theme import REVERSE, themed
from spikescape.tui.viewport import Viewport

if TYPE_CHECKING:
    from spikescape.plugins.render.terminal import Picture
    from spikescape.tui.cursor import Cursor

HINTS = {"x": "log x", "y": "log y", "+": "zoom", "w": "export"}  # while the plot has the focus


class PlotView(Widget, can_focus=True):
    HELP = "The plot"
    # Its screen takes these as well, so that they work while another pane has the focus.
    SHARED: ClassVar[list[Binding]] = [
        key("]", "turn(1)", "Next plot", "plots"),
        key("[", "turn(-1)", "Previous plot"),
        key("p", "choose", "Choose a plot from a list"),
        key("x", "log('x')", "Linear or log x axis"),
        key("y", "log('y')", "Linear or log y axis"),
        key("+", "zoom(0.5, 'xy')", "Zoom in, around the cursor"),
        key("-", "zoom(2, 'xy')", "Zoom out"),
        key(">", "zoom(0.5, 'x')", "Zoom in along x only"),
        key("<", "zoom(2, 'x')", "Zoom out along x only"),
        key("shift+left,H", "pan('x', -0.25)", "Pan left"),
        key("shift+right,L", "pan('x', 0.25)", "Pan right"),
        key("shift+up,K", "pan('y', 0.25)", "Pan up"),
        key("shift+down,J", "pan('y', -0.25)", "Pan down"),
        key("0", "reset", "Show the whole plot again"),
        key("v", "read", "Read off values with a cursor"),
        key("w", "export", "Export the view as a figure or as CSV"),
    ]
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", "move(1, 0)", "Move the cursor right", "cursor"),
        key("left,h", "move(-1, 0)", "Move the cursor left"),
        key("up,k", "move(0, 1)", "Move the cursor up, or to the previous curve"),
        key("down,j", "move(0, -1)", "Move the cursor down, or to the next curve"),
        key("enter", "start", "Start any solver at the cursor's parameters", "start here"),
        key("escape", "screen.back", "", "back"),
        *(replace(b, description=HINTS[b.key], show=True) if b.key in HINTS else b for b in SHARED),
    ]

    @dataclass
    class PointChosen(Message):
        point: dict[str, float]

    def __init__(self, *, starts_runs: bool = True) -> None:
        super().__init__()
        self.starts_runs = starts_runs
        self.gallery, self.subject = Gallery(), ""
        self.wanted = ""  # the plot that the user chose last, shown whenever there is one so named
        self.viewport = Viewport()
        self.cursor: Cursor | None = None
        self._picture: Picture | None = None
        self._warning = ""

    @property
    def figure(self) -> Figure | None:
        """What is in view, with the user's axes."""
        figures = self.gallery.figures
        if not figures:
            return None
        figure = next((f for f in figures if f.plot.name == self.wanted), figures[0])
        return replace(figure, plot=self.viewport.applied_to(figure.plot))

    @property
    def picture(self) -> Picture | None:
        if self._picture is None and (figure := self.figure):
            from spikescape.plugins.render.terminal import draw
            from spikescape.tui.cursor import place

            self._picture = draw(figure.plot, figure.arrays, *self.size, themed(self).look)
            self.cursor = self.cursor and place(figure, self._picture, self.cursor)
            self._warning = "the log axis hides negative values" * figure.hides_negatives()
        return self._picture

    def show(self, gallery: Gallery, subject: str) -> None:
        """The zoom and the cursor stay for as long as the subject does."""
        if subject != self.subject:
            self.viewport.reset()
            self.cursor = None
        self.gallery, self.subject = gallery, subject
        self.redraw()

    def turn_to(self, name: str | None) -> None:
        if name is not None:
            self.wanted, self.cursor = name, None
            self.redraw()

    def redraw(self) -> None:
        self._picture = None
        figure, names = self.figure, [figure.plot.name for figure in self.gallery.figures]
        self.border_title = Text(printable(figure.plot.title) if figure else "Plot")
        self.border_subtitle = _tabs(names, figure.plot.name, self.size.width - 4) if figure else ""
        self.refresh()
        if self.has_focus:
            self.refresh_bindings()

    def on_resize(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        if self.screen.focused is not self:
            self.cursor = None
            self.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "start":
            figure = self.figure if self.starts_runs else None
            return bool(figure and (figure.plot.x.parameter or figure.plot.y.parameter))
        return True

    def action_turn(self, by: int) -> None:
        if figure := self.figure:
            names = [figure.plot.name for figure in self.gallery.figures]
            self.turn_to(names[(names.index(figure.plot.name) + by) % len(names)])

    def action_choose(self) -> None:
        choices = [Choice(f.plot.name, f.plot.name, f.plot.title) for f in self.gallery.figures]
        self.app.push_screen(Picker("Plots", choices), self.turn_to)

    def action_log(self, side: str) -> None:
        if figure := self.figure:
            self.viewport.toggle_log(figure.plot, side)
            self.redraw()

    def action_zoom(self, factor: float, sides: str) -> None:
        for side in sides if self.picture else ():
            scale = getattr(self.picture, side)
            middle = scale.fraction(getattr(self.cursor, side)) if self.cursor else 0.5
            self._window(side, middle - factor * middle, middle + factor * (1 - middle))
        self.redraw()

    def action_pan(self, side: str, by: float) -> None:
        self._window(side, by, 1 + by)
        self.redraw()

    def action_reset(self) -> None:
        self.viewport.reset()
        self.redraw()

    def action_read(self) -> None:
        self.focus()
        if self.cursor is None:
            self.action_move(0, 0)

    def action_move(self, right: int, up: int) -> None:
        from spikescape.tui.cursor import move, place

        if not ((figure := self.figure) and (picture := self.picture)):
            return
        before = self.cursor and picture.cell(self.cursor.x, self.cursor.y)
        if self.cursor is None:
            self.cursor = place(figure, picture, None)
        else:
            self.cursor = move(figure, picture, self.cursor, right, up)
        if after := picture.cell(self.cursor.x, self.cursor.y):  # send only the lines that change
            lines = {0, picture.top + picture.rows, after[1], (before or after)[1]}
            self.refresh(*(Region(0, line, self.size.width, 1) for line in lines))
            return
        for side in "xy":  # the view follows it
            at = getattr(picture, side).fraction(getattr(self.cursor, side))
            if not 0 <= at <= 1:
                self._window(side, at - 0.5, at + 0.5)
        self.redraw()

    def action_start(self) -> None:
        if self.cursor is None:
            self.action_read()
        elif figure := self.figure:
            axes = (figure.plot.x, self.cursor.x), (figure.plot.y, self.cursor.y)
            self.post_message(self.PointChosen({a.parameter: at for a, at in axes if a.parameter}))

    @work
    async def action_export(self) -> None:
        if figure := self.figure:
            name = file_name(f"{self.subject}-{figure.plot.name}")
            await export_figure(themed(self), figure, f"{name}.png")
        else:
            themed(self).tell("There is no plot to export.", "warning")

    def render_line(self, y: int) -> Strip:
        width, picture = self.size.width, self.picture
        if picture is None:
            lines = Text(printable(self.gallery.caption, multiline=True)).wrap(
                self.app.console, max(width - 4, 1)
            )
            at = y - max(self.size.height - len(lines), 0) // 2
            text = lines[at].plain.strip() if 0 <= at < len(lines) else ""
            strip = Strip([Segment(text.center(width), FAINT)])
        else:
            strip = Strip(picture.lines[y] if y < len(picture.lines) else [])
            strip = self._annotated(strip, picture, y)
        return strip.adjust_cell_length(width, Style()).apply_style(self.rich_style)

    def _window(self, side: str, start: float, stop: float) -> None:
        if (figure := self.figure) and (picture := self.picture):
            self.viewport.set_limits(figure.plot, side, getattr(picture, side).window(start, stop))

    def _annotated(self, strip: Strip, picture: Picture, y: int) -> Strip:
        """Add the cursor, and on the top line its reading or else the caption."""
        ink = themed(self).look.ink("orange")
        if y == 0:
            text = self._reading() or self._warning or printable(self.gallery.caption)
            note = Segment(f" {text}", ink + BOLD if self.cursor else ink)
            return _written(strip, max(self.size.width - note.cell_length, 0), note)
        if self.cursor and (cell := picture.cell(self.cursor.x, self.cursor.y)):
            if y == cell[1]:
                strip = _written(strip, picture.left - 1, Segment("►", ink))
                return _written(strip, cell[0], Segment("+", ink + REVERSE + BOLD))
            if y == picture.top + picture.rows:
                return _written(strip, cell[0], Segment("▲", ink))
        return strip

    def _reading(self) -> str:
        from spikescape.tui.cursor import curves

        if not (self.cursor and (figure := self.figure)):
            return ""
        line = None if self.cursor.curve is None else curves(figure)[self.cursor.curve]
        x, y = (short_number(value, 8) for value in (self.cursor.x, self.cursor.y))
        sign, label = ">" if line and line.style == "above" else "=", line.label if line else ""
        if line and line.spread:
            y += f" ± {short_number(figure.arrays[line.spread][self.cursor.index], 2)}"
        full = f"{figure.plot.x.label} = {x}  {figure.plot.y.label} {sign} {y}"
        brief = f"x = {x}  y {sign} {y}"
        forms = [f"{label}:  {form}" for form in (full, brief) if label] + [full, brief]
        return printable(next((form for form in forms if len(form) < self.size.width), brief))


def _written(strip: Strip, column: int, segment: Segment) -> Strip:
    after = strip.crop(column + segment.cell_length)
    return Strip.join([strip.crop(0, column), Strip([segment]), after])


def _tabs(names: list[str], current: str, room: int) -> Text:
    """The names of the plots, or as many of them from the current one on as fit."""
    if len(names) < 2:
        return Text()
    at = names.index(current)
    tabs = [Text(printable(name)) for name in names]
    tabs[at] = Text.assemble("[", tabs[at], "]", style=BOLD)
    count = Text(f"{at + 1}/{len(names)}")
    forms = [tabs, *([*tabs[at:stop], count] for stop in range(len(tabs), at, -1))]
    lines = (Text(" · ").join(form) for form in forms)
    return next((line for line in lines if line.cell_len <= room), count)
