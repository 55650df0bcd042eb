"""How layers look on a given terminal. Where colour cannot tell them apart, characters do."""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle
from string import ascii_lowercase

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.console import Console
from rich.style import Style

from spikescape.plugins.plots import Band, Colour, Line, Plot, Rule

FAINT, BOLD = Style(dim=True), Style(bold=True)
# Mid tones, legible on dark and on light, and the nearest of the 16 standard colours.
PALETTE: dict[Colour | None, tuple[str, str]] = {
    "blue": ("#5a9cf8", "bright_blue"),
    "orange": ("#f2a33c", "yellow"),
    "green": ("#56c271", "green"),
    "red": ("#f0616d", "bright_red"),
    "purple": ("#b583f0", "bright_magenta"),
    "cyan": ("#35c4cf", "cyan"),
    "brown": ("#b9855c", "red"),
    "grey": ("#8f98a8", "default"),
}
SAMPLES = {"solid": "⠤⠤⠤", "dashed": "⠤ ⠤", "dotted": "⠄⠄⠄"}
PLAIN_SAMPLES = {"solid": "{0}{0}{0}", "dashed": "{0}{0} ", "dotted": "{0} {0}"}
RULES = {"x": {"dashed": "╎", "dotted": "┊"}, "y": {"dashed": "╌", "dotted": "┈"}}
PLAIN_RULES = {"x": {"dashed": "|", "dotted": ":"}, "y": {"dashed": "-", "dotted": "."}}


@dataclass(frozen=True)
class Look:
    colours: int = 256  # 0, 16, or 256 and more
    plain: bool = False  # no braille
    background: ColorTriplet | None = None  # if it is known, bands are tints instead of hatching

    @classmethod
    def of(cls, console: Console, *, plain: bool = False) -> "Look":
        system = None if console.no_color else console.color_system
        return cls({None: 0, "256": 256, "truecolor": 256}.get(system, 16), plain)

    def ink(self, colour: Colour | None) -> Style:
        return Style(color=PALETTE[colour][self.colours < 256] if self.colours else None)


@dataclass(frozen=True)
class Pen:
    """What one layer is drawn with."""

    style: Style
    sample: str  # stands for the layer in the legend
    glyph: str | None  # None for braille dots
    tag: str = ""  # a letter written on the layer and in the legend
    shade: tuple[str, Style] = (" ", Style())  # of a band, or of a line's spread


def pens(plot: Plot, look: Look) -> list[Pen]:
    """A pen for each layer of a plot whose colours are settled."""
    points = cycle("o*x+#@" if look.plain else "●○◆◇■□")
    strokes, tags = cycle("*+ox#@%&"), cycle(ascii_lowercase)
    regions = dict.fromkeys(layer.colour for layer in plot.layers if isinstance(layer, Band))
    hatches = dict(zip(regions, cycle("·/'~\\=")))

    def appearance(layer: Line | Rule) -> object:
        return getattr(layer, "axis", None), layer.style, look.colours and layer.colour

    uses = Counter(appearance(x) for x in plot.layers if not isinstance(x, Band) and x.label)
    marks: dict[object, str] = {}
    chosen = []
    for layer in plot.layers:
        ink = look.ink(layer.colour)
        if isinstance(layer, Band):
            hatch, style = _shade(layer.colour, hatches[layer.colour], look)
            chosen.append(Pen(style, hatch * 3, None, shade=(hatch, style)))
            continue
        glyph: str | None
        if isinstance(layer, Rule):
            solid = "│" if layer.axis == "x" else "─"
            glyph = (PLAIN_RULES if look.plain else RULES)[layer.axis].get(layer.style, solid)
            sample = f" {glyph} " if layer.axis == "x" else glyph * 3
        elif layer.style in ("points", "above"):
            glyph = next(points) if layer.style == "points" else "^" if look.plain else "▲"
            sample = f" {glyph} "
        elif look.plain:
            if layer.label or (layer.colour, layer.style) not in marks:  # else it continues one
                faint = layer.style == "dotted" and not layer.label
                marks[layer.colour, layer.style] = "." if faint else next(strokes)
            glyph = marks[layer.colour, layer.style]
            sample = PLAIN_SAMPLES[layer.style].format(glyph)
        else:
            glyph, sample = None, SAMPLES[layer.style]
        told_apart = isinstance(layer, Line) and glyph is not None
        tag = next(tags) if layer.label and uses[appearance(layer)] > 1 and not told_apart else ""
        chosen.append(Pen(ink, sample, glyph, tag, _shade(layer.colour, "·", look)))
    return chosen


def _shade(colour: Colour | None, hatch: str, look: Look) -> tuple[str, Style]:
    if look.background is None or look.colours < 256:
        return hatch, look.ink(colour) + FAINT
    tint = blend_rgb(look.background, Color.parse(PALETTE[colour][0]).get_truecolor(), 0.22)
    return " ", Style(bgcolor=Color.from_triplet(tint))
