"""The pane beside the plot: a run in full, or what tells several runs apart."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from spikescape.plugins.render.look import BOLD, FAINT, Look
from spikescape.plugins.render.text import differing, printable, value_text
from spikescape.sessions.results import Result
from spikescape.sessions.status import Status
from spikescape.sessions.text import duration_text
from spikescape.tui.catalogue import Item
from spikescape.tui.cells import progress_text
from spikescape.tui.keys import key
from spikescape.tui.theme import progress_bar, status_text

MOST_LISTED = 40
LOG_LINES = 200


class Details(VerticalScroll):
    HELP = "In the details"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "scroll_down", "Scroll down", "scroll"),
        key("up,k", "scroll_up", "Scroll up"),
        key("escape", "screen.back", "", "back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.body = Static()

    def compose(self) -> ComposeResult:
        yield self.body

    def show(self, title: str, parts: Sequence[RenderableType]) -> None:
        self.border_title = Text(printable(title))
        self.body.update(Group(*parts))


@dataclass(frozen=True)
class Pairs:
    """Names on the left and values on the right; a value drops a line rather than be cut."""

    values: Mapping[str, object]
    digits: int = 7

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        pairs = [(printable(k), value_text(v, self.digits)) for k, v in self.values.items()]
        longest = max((cell_len(name + text) for name, text in pairs), default=0)
        width = min(options.max_width, max(min(longest + 2, 60), 36))
        for name, text in pairs:
            gap = width - cell_len(name + text)
            drop = "\n" + " " * max(width - cell_len(text), 0)
            yield Text.assemble((name, FAINT), " " * gap if gap > 0 else drop, text)


def heading(text: str, look: Look) -> Text:
    return Text(f"\n{text}", look.ink("blue") + BOLD)


def one_run(item: Item, result: Result | None, look: Look) -> Iterator[RenderableType]:
    state, entry = item.state, item.run.entry
    took = f"done in {duration_text(result.seconds)}" if result and result.complete else ""
    yield status_text(state.status, look, took if state.status is Status.DONE else "")
    if state.progress and state.progress.fraction is not None:
        yield progress_bar(state.progress.fraction, 20, look)
    words = [progress_text(state.progress), state.progress.message if state.progress else ""]
    for line in filter(None, [*words, state.message]):
        yield Text(printable(line, multiline=True))
    if summary := state.summary or (result.summary if result else {}):
        kind = {Status.DONE: "Results", Status.OUTDATED: "Outdated results"}
        yield heading(kind.get(state.status, "Results so far"), look)
        yield Pairs(summary)
    if state.log.strip():
        yield heading("Log", look)
        lines = state.log.rstrip().splitlines()[-LOG_LINES:]
        yield Text(printable("\n".join(lines), multiline=True))
    yield heading("Parameters", look)
    yield Pairs({"solver": entry.solver_name, **(item.run.params or entry.given)}, 15)


def several_runs(items: Sequence[Item], look: Look) -> Iterator[RenderableType]:
    counts = Counter(item.state.status for item in items)
    yield Text("  ").join(status_text(s, look, f"{n:,} {s.value}") for s, n in counts.items())
    if faulty := next((item for item in items if item.state.message), None):
        yield Text(printable(f"{faulty.run.label}: {faulty.state.message}", multiline=True))
    settings = [{"solver": item.run.entry.solver_name, **item.run.params} for item in items]
    names = differing(settings)
    solvers = {item.run.entry.solver_name: item.run.solver for item in items}.values()
    keys = dict.fromkeys(k for solver in solvers if solver for k in solver.key_results)
    rows = [
        {**item.state.summary, **s} for item, s in zip(items[:MOST_LISTED], settings, strict=False)
    ]
    yield heading("What differs" if names else "Results", look)
    yield Comparison(names, [k for k in keys if k not in names], rows)
    if len(items) > MOST_LISTED:
        yield Text(f"and {len(items) - MOST_LISTED:,} more", FAINT)
    yield heading("In common", look)
    yield Pairs({name: value for name, value in settings[0].items() if name not in names}, 15)


@dataclass(frozen=True)
class Comparison:
    """A line for each run: the parameters that differ, and as many results as there is room for."""

    parameters: list[str]
    results: list[str]
    rows: list[dict[str, object]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns: list[list[str]] = []
        room = options.max_width + 2
        for name in self.parameters + self.results:
            cells = [
                printable(name),
                *(value_text(r[name]) if name in r else "" for r in self.rows),
            ]
            room -= max(map(cell_len, cells)) + 2
            if room >= 0:
                columns.append(cells)
        if len(columns) < len(self.parameters):  # too many to stand side by side
            yield Pairs({n: [row.get(n) for row in self.rows] for n in self.parameters})
            return
        table = Table.grid(padding=(0, 2))
        for _ in columns:
            table.add_column(justify="right")
        for number, line in enumerate(zip(*columns, strict=True)):
            table.add_row(*map(Text, line), style=None if number else FAINT)
        yield table


def footnotes(note: str, commands: tuple[str, str], look: Look) -> Iterator[RenderableType]:
    titles = ("Note", "Command line", "Python")
    for title, text in zip(titles, (note, *commands), strict=True):
        if text:
            yield heading(title, look)
            yield Text(printable(text, multiline=True), overflow="fold")
