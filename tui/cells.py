"""What the table writes in each cell of a row."""

from rich.style import Style

from spikescape.plugins.render.look import FAINT, Look
from spikescape.plugins.render.text import printable, value_text
from spikescape.sessions.results import Progress
from spikescape.sessions.status import Status
from spikescape.sessions.text import duration_text
from spikescape.tui.catalogue import Row
from spikescape.tui.theme import STATUS


def cell(row: Row, column: str, look: Look, *, unfolded: bool) -> tuple[str, Style]:
    if column == "name":
        return _name(row, unfolded), Style()
    if column == "solver":
        return "" if row.point else printable(row.entry.solver_name), FAINT
    if not row.items:
        return "reading…" * (column == "status"), FAINT
    if column == "status":
        symbol, colour = STATUS[row.status]
        return f"{symbol} {_status(row)}", look.ink(colour)
    values = row.distinct(column)
    return _span(values), look.ink("cyan") if len(values) > 1 else Style()


def _span(values: list[object]) -> str:
    """One value, or the range of several."""
    values = [value for value in values if value is not None] or values[:1]
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(values) < 2:
        return value_text(values[0]) if values else ""
    if len(numbers) < len(values):
        return f"{len(values)} values"
    return "…".join(value_text(end, 3) for end in (min(numbers), max(numbers)))


def progress_text(progress: Progress | None) -> str:
    """As `45%, 12 s left`, so far as that is known."""
    if progress is None or progress.fraction is None:
        return ""
    left = progress.seconds_left
    return f"{progress.fraction:.0%}" + ("" if left is None else f", {time_left(left)}")


def time_left(seconds: float) -> str:
    return f"{round(seconds) or 1} s left" if seconds < 59 else f"{duration_text(seconds)} left"


def _name(row: Row, unfolded: bool) -> str:
    if row.point:
        return "    " + " ".join(map(value_text, row.items[0].run.point.values()))
    fold = ("▾ " if unfolded else "▸ ") if row.is_sweep else "  "
    return fold + printable(row.entry.name)


def _status(row: Row) -> str:
    if row.is_sweep:
        counted = Status.DONE if row.status in (Status.RUNNING, Status.QUEUED) else row.status
        return f"{row.counts[counted]}/{len(row.items)} {counted.value}"
    progress = row.items[0].state.progress
    if row.status is Status.RUNNING and progress and progress.fraction is not None:
        return f"running {progress.fraction:.0%}"
    return str(row.status.value)
