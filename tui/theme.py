"""Colours and symbols. Nothing is said by colour alone."""

from dataclasses import replace

from rich.color import Color, blend_rgb
from rich.style import Style
from rich.text import Text
from textual.app import App
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.theme import BUILTIN_THEMES, Theme

from spikescape.plugins.plots import Colour
from spikescape.plugins.render.look import BOLD, FAINT, Look
from spikescape.plugins.render.text import printable
from spikescape.sessions.status import Status
from spikescape.tui.type_ahead import TypeAheadApp

REVERSE = Style(reverse=True)

NIGHT = Theme(
    name="spikescape",
    primary="#5a9cf8",
    accent="#f2a33c",
    warning="#f2a33c",
    error="#f0616d",
    success="#56c271",
    foreground="#d8dee9",
    background="#15181e",
    surface="#15181e",
    panel="#262b36",
    variables={"border": "#5a9cf8", "border-blurred": "#444c5c", "scrollbar": "#444c5c"},
)
# With 16 colours or none, the terminal's own foreground and background are the only safe ones.
TERMINAL = replace(
    BUILTIN_THEMES["ansi-dark"],
    name="terminal",
    primary="ansi_bright_blue",
    accent="ansi_yellow",
    variables=BUILTIN_THEMES["ansi-dark"].variables
    | {"border": "ansi_bright_blue", "border-blurred": "ansi_default"},
)

STATUS: dict[Status, tuple[str, Colour]] = {
    Status.NEW: ("○", "grey"),
    Status.QUEUED: ("◌", "cyan"),
    Status.RUNNING: ("►", "blue"),
    Status.DONE: ("✓", "green"),
    Status.OUTDATED: ("↻", "orange"),
    Status.FAILED: ("✗", "red"),
    Status.CANCELLED: ("■", "orange"),
    Status.INTERRUPTED: ("!", "orange"),
    Status.DAMAGED: ("!", "red"),
    Status.INVALID: ("?", "red"),
}


class ThemedApp(TypeAheadApp):
    """An app dressed for its terminal, in whose notifications users' text stays text."""

    def __init__(self, look: Look) -> None:
        native = look.colours < 256
        super().__init__(ansi_color=native)
        theme = TERMINAL if native else NIGHT
        self.register_theme(theme)
        # Assigning the theme would parse every style sheet a second time.
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"  # frames cost bandwidth over SSH
        ground = None if native else Color.parse(theme.background or "").get_truecolor()
        self.look = replace(look, background=ground)

    def tell(self, message: object, severity: SeverityLevel = "information") -> None:
        """Show a message in place of the last one."""
        self.clear_notifications()
        text = printable(str(message), multiline=True)
        self.notify(text, severity=severity, timeout=12 if severity == "error" else 4, markup=False)


def themed(node: DOMNode) -> ThemedApp:
    assert isinstance(node.app, ThemedApp)
    return node.app


def highlight(look: Look, *, focused: bool = True) -> Style:
    """The style of the line that a cursor is on."""
    if look.background is None:
        return REVERSE if focused else BOLD
    blue = Color.parse(NIGHT.primary).get_truecolor()
    tint = blend_rgb(look.background, blue, 0.3 if focused else 0.12)
    return Style(bgcolor=Color.from_triplet(tint), bold=True)


def status_text(status: Status, look: Look, words: str = "") -> Text:
    symbol, colour = STATUS[status]
    return Text(f"{symbol} {words or status.value}", look.ink(colour))


def progress_bar(fraction: float, width: int, look: Look) -> Text:
    filled = round(min(max(fraction, 0), 1) * width)
    return Text.assemble(("━" * filled, look.ink("blue")), ("─" * (width - filled), FAINT))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)
