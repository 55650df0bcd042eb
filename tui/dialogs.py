"""Small modal screens: choose from a list, type a line, read the keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.table import Table
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.dom import DOMNode
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.plugins.render.text import printable
from spikescape.tui.keys import KeyHints, declared, key, key_names
from spikescape.tui.theme import themed

Value = TypeVar("Value")


class LineInput(Input):
    """One line of text. Its cursor does not blink, so that an idle app sends nothing."""

    def __init__(self, value: str = "", placeholder: str = "", *, select: bool = True) -> None:
        super().__init__(
            printable(value), printable(placeholder), select_on_focus=select, compact=True
        )
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        return printable(value)


class Dialog(ModalScreen[Value | None]):
    """A titled box that escape closes."""

    CSS_PATH = "dialogs.tcss"  # read when the first dialog opens, not before the first screen
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "dismiss", "", "close")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Text(printable(self.heading))
            yield from self.contents()
        yield KeyHints()

    def contents(self) -> ComposeResult:
        raise NotImplementedError


@dataclass(frozen=True)
class Choice(Generic[Value]):
    value: Value
    label: str
    detail: str = ""


class Picker(Dialog[Value]):
    """Choose from a list, which narrows as the user types."""

    HELP = "In a list"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Choose; typing narrows the list", "choose", priority=True),
        key("down", "move('cursor_down')", "Next choice"),
        key("up", "move('cursor_up')", "Previous choice"),
        key("escape", "dismiss", "Close without choosing", "close"),
    ]

    def __init__(self, title: str, choices: Sequence[Choice[Value]]) -> None:
        super().__init__(title)
        self.choices = self.shown = choices
        self.options = OptionList(compact=True)
        self.options.can_focus = False

    def contents(self) -> ComposeResult:
        yield LineInput(placeholder="type to narrow the list")
        yield self.options

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    async def action_move(self, action: str) -> None:
        await self.options.run_action(action)

    def action_choose(self) -> None:
        if self.options.highlighted is not None:
            self.dismiss(self.shown[self.options.highlighted].value)

    def _narrow(self, typed: str) -> None:
        text = typed.casefold().strip()
        found = (
            choice
            for choice in self.choices
            if all(word in f"{choice.label} {choice.detail}".casefold() for word in text.split())
        )

        def rank(choice: Choice[Value]) -> tuple[bool, ...]:
            label = choice.label.casefold()
            return label != text, not label.startswith(text), text not in label

        self.shown = sorted(found, key=rank)
        width = max((len(choice.label) for choice in self.choices), default=0) + 2
        self.options.set_options(
            Text.assemble(printable(choice.label).ljust(width), (printable(choice.detail), FAINT))
            for choice in self.shown
        )
        self.options.highlighted = 0 if self.shown else None


async def run_chosen_command(app: App[Any], nodes: Sequence[DOMNode]) -> None:
    """The command palette, with the actions of these nodes."""
    choices = [
        Choice((node, binding.action), binding.tooltip, " ".join(key_names(binding.key)))
        for node in nodes
        for binding in declared(type(node))
    ]
    if chosen := await app.push_screen_wait(Picker("Commands", choices)):
        node, action = chosen
        await app.run_action(action, node)


class Prompt(Dialog[str]):
    """Ask for one line."""

    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "accept", "", "accept", priority=True)]

    def __init__(self, title: str, help: str, value: str = "") -> None:
        super().__init__(title)
        self.explanation, self.line = help, LineInput(value)

    def contents(self) -> ComposeResult:
        yield self.line
        yield Static(Text(printable(self.explanation), FAINT))

    def action_accept(self) -> None:
        self.dismiss(self.line.value.strip() or None)


class Help(Dialog[None]):
    """Every key, under the heading of the widget that owns it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("?,q", "dismiss", ""),
        key("down,j", "scroll(1)", "", "scroll"),
        key("up,k", "scroll(-1)", ""),
    ]

    def __init__(self, owners: Sequence[type[DOMNode]]) -> None:
        super().__init__("Keys")
        self.owners = owners

    def contents(self) -> ComposeResult:
        look = themed(self).look
        table = Table.grid(padding=(0, 2))
        table.add_column(justify="right", style=look.ink("orange") + BOLD, no_wrap=True)
        for owner in self.owners:
            table.add_row("", Text(owner.HELP or "", look.ink("blue") + BOLD))
            for binding in declared(owner):
                table.add_row(Text(" ".join(key_names(binding.key))), Text(binding.tooltip))
            table.add_row()
        yield VerticalScroll(Static(table))

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)
