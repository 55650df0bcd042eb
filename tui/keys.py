"""Each widget declares its keys once. The hints, the help and the palette all read them."""

from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.widget import Widget
from textual.widgets import Input

from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.tui.theme import themed

KEY_NAMES = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "comma": ",",
}
PAIRS = {"→": "←→", "↓": "↑↓", "]": "[]", "+": "+-"}  # one hint serves a key and its opposite


def key(keys: str, action: str, help: str, hint: str = "", *, priority: bool = False) -> Binding:
    """`help` explains the key in full. With a `hint` it also shows on the bottom line."""
    first = key_names(keys)[0]
    return Binding(keys, action, hint, bool(hint), PAIRS.get(first, first), priority, help)


def key_names(keys: str) -> list[str]:
    names = []
    for name in keys.split(","):
        modifier, plus, base = name.rpartition("+") if len(name) > 1 else ("", "", name)
        names.append(modifier + plus + KEY_NAMES.get(base, base))
    return names


def declared(owner: type[DOMNode]) -> list[Binding]:
    """The keys that a class explains itself, without those that it inherits or forwards."""
    return [
        binding for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip
    ]


def forwarded(bindings: Iterable[Binding], action: str) -> list[BindingType]:
    """A widget's keys for its screen to take too, so that they work wherever the focus is."""
    return [replace(b, action=f"{action}({b.action!r})", tooltip="") for b in bindings]


class KeyHints(Widget):
    """The bottom line: as many of the keys that work now as fit, nearest widget first."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Text:
        ink = themed(self).look.ink("orange") + BOLD
        hints: dict[str, Text] = {}
        last, typing = Text(), isinstance(self.screen.focused, Input)
        for node, binding, *_ in self.screen.active_bindings.values():
            if binding.show and not (typing and len(binding.key_display or "") == 1):
                hint = Text.assemble(
                    " ", (binding.key_display or "", ink), f" {binding.description} "
                )
                if binding.action == "help" and node is self.screen:
                    last = hint
                else:
                    hints.setdefault(binding.description, hint)
        line, room = Text(no_wrap=True), self.size.width - last.cell_len
        for hint in hints.values():
            if line.cell_len + hint.cell_len <= room:
                line += hint
        return Text.assemble(line, (" " * (room - line.cell_len), FAINT), last)
