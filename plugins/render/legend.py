"""The lines below a terminal plot: the legend, and the label of the x axis."""

from collections.abc import Iterator

from rich.segment import Segment

from spikescape.plugins.plots import Plot
from spikescape.plugins.render.look import BOLD, FAINT, Pen
from spikescape.plugins.render.text import printable

length = Segment.get_line_length


def legend(plot: Plot, pens: list[Pen], width: int, most: int) -> list[list[Segment]]:
    """Up to `most` lines. Entries that do not fit are counted."""
    label = [Segment(printable(plot.x.label)[: width // 2], BOLD), Segment(" →", FAINT)]
    beside_label = width - length(label)
    entries = list(_entries(plot, pens))
    lines: list[list[Segment]] = [[]]
    for number, entry in enumerate(entries):
        room = (beside_label if len(lines) == 1 else width + 2) - length(lines[-1])
        count = Segment(f"+{len(entries) - number} more", FAINT)
        if len(lines) == most and number + 1 < len(entries):
            room -= count.cell_length
        if length(entry) <= room:
            lines[-1] += entry
        elif len(lines) < most:
            lines.append(entry)
        else:
            lines[-1] += [count] if lines[-1] else entry
            break
    lines[0] = Segment.adjust_line_length(lines[0], beside_label) + label
    return lines


def _entries(plot: Plot, pens: list[Pen]) -> Iterator[list[Segment]]:
    """Each once. After `deltap=1`, further values need no `deltap=`."""
    samples = (Segment(pen.sample + pen.tag, pen.style) for pen in pens)
    labels = (printable(layer.label) for layer in plot.layers)
    stem = ""
    for sample, label in dict.fromkeys(zip(samples, labels, strict=True)):
        if label:
            yield [sample, Segment(f" {label.removeprefix(stem).strip()}  ")]
            stem = "".join(label.partition("=")[:2]) if label.count("=") == 1 else ""
