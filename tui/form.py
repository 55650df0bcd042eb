"""The form of a run, generated from its solver's parameters."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.widgets import Input, Static

from spikescape.plugins import ParameterError, Params, Solver
from spikescape.plugins.render.look import BOLD, FAINT
from spikescape.plugins.render.text import printable
from spikescape.sessions.sweeps import Sweep, field_text, values_of
from spikescape.tui.dialogs import Dialog, LineInput
from spikescape.tui.keys import key
from spikescape.tui.theme import counted, themed
from spikescape.tui.workbench import REFUSALS

SWEEP_HELP = "To sweep, type a list 1,2,4 or a range lo:hi:n or lo:hi:n:log."


@dataclass(frozen=True)
class Draft:
    name: str
    note: str
    given: dict[str, Any]
    changes: dict[str, Any]  # what the user touched; None for a field that was emptied
    run: bool


class Field(HorizontalGroup):
    """A label, a line to type in, and beside them the help or what is wrong."""

    def __init__(self, label: str, width: int, text: str, default: str, help: str) -> None:
        super().__init__()
        self.label = Static(Text(printable(label)), classes="label")
        self.label.styles.width = width
        self.line = LineInput(text, default)
        self.initial = self.line.value
        self.explanation = printable(help)
        self.remark = Static(Text(self.explanation, FAINT), classes="remark")
        self._said = "", ""

    def compose(self) -> ComposeResult:
        yield from (self.label, self.line, self.remark)

    @property
    def text(self) -> str:
        return self.line.value.strip()

    @property
    def touched(self) -> bool:
        return self.line.value != self.initial

    def say(self, problem: str, news: str = "") -> None:
        if (problem, news) != self._said:
            self._said, look = (problem, news), themed(self).look
            helpful = Text.assemble((news, look.ink("cyan")), (self.explanation, FAINT))
            wrong = Text(f"✗ {printable(problem)}", look.ink("red") + BOLD)
            self.remark.update(wrong if problem else helpful)


class Form(Dialog[None]):
    """It stays open, with all that was typed, until `save` has succeeded."""

    HELP = "In the form"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "save(True)", "Save and run", "save and run", priority=True),
        key("ctrl+s", "save(False)", "Save without running", "save only"),
        key("down,tab", "app.focus_next", "Next field", "field", priority=True),
        key("up,shift+tab", "app.focus_previous", "Previous field", priority=True),
        key("escape", "dismiss", "Close without saving", "discard"),
    ]

    def __init__(
        self,
        title: str,
        solver: Solver,
        given: Params,
        save: Callable[[Draft], Awaitable[None]],
        name: str = "",
        note: str = "",
    ) -> None:
        super().__init__(title)
        self.solver, self.given, self.save, self.named = solver, given, save, (name, note)
        declared = {parameter.name: parameter for parameter in solver.parameters}
        width = min(max(map(len, [*declared, *given, "name"])), 20) + 2
        self.name_field = Field("name", width, name, solver.name, "")
        self.note_field = Field("note", width, note, "", "")
        self.fields: dict[str, Field] = {}
        for label, parameter in declared.items():
            text = field_text(parameter, given[label]) if label in given else ""
            default = "" if parameter.default is None else field_text(parameter, parameter.default)
            self.fields[label] = Field(label, width, text, default, parameter.help)
        for label in given:  # a misspelt key from the file gets a field, so that it can be emptied
            self.fields.setdefault(label, Field(label, width, str(given[label]), "", ""))
        self.verdict = Static(classes="verdict")

    def contents(self) -> ComposeResult:
        for wide in (self.name_field, self.note_field):
            wide.add_class("wide")
        yield VerticalScroll(
            self.name_field, self.note_field, *self.fields.values(), can_focus=False
        )
        yield self.verdict

    def on_mount(self) -> None:
        self._check()

    def on_input_changed(self, _: Input.Changed) -> None:
        self._check()

    async def action_save(self, run: bool) -> None:
        if problems := self._check(whole=True):
            self.fields.get(next(iter(problems)), self.name_field).line.focus()
            return
        name, note = (
            field.text if field.touched else original
            for field, original in zip((self.name_field, self.note_field), self.named, strict=True)
        )
        changes = {k: field.text or None for k, field in self.fields.items() if field.touched}
        try:
            await self.save(Draft(name, note, self._given(), changes, run))
        except REFUSALS as error:
            self._conclude(str(error), wrong=True)
        else:
            self.dismiss(None)

    def _given(self) -> dict[str, Any]:
        return {
            name: field.text if field.touched else self.given[name]
            for name, field in self.fields.items()
            if field.text or (name in self.given and not field.touched)
        }

    def _check(self, *, whole: bool = False) -> dict[str, str]:
        """Put each problem beside its field. A long sweep's points are tried only if `whole`."""
        given, problems, counts, size = self._given(), {}, {}, 0
        for name, value in given.items():
            try:
                counts[name] = len(values_of(self.solver.parameter(name), value))
            except ParameterError as error:
                problems[name] = error.problem
        if not problems:
            try:
                size = (sweep := Sweep(self.solver, given)).size
                if whole or size <= 1000:
                    sweep.validate()
            except ParameterError as error:
                problems[error.field] = error.problem
        for name, field in self.fields.items():
            count = counts.get(name, 1)
            field.say(problems.get(name, ""), f"{count:,} values. " if count > 1 else "")
        if problems:
            words = (n if n in self.fields else f"{n}: {why}" for n, why in problems.items())
            self._conclude("Correct " + ", ".join(words), wrong=True)
        else:
            self._conclude(f"{counted(size, 'run')}. {SWEEP_HELP}")
        return problems

    def _conclude(self, text: str, *, wrong: bool = False) -> None:
        style = themed(self).look.ink("red") + BOLD if wrong else FAINT
        self.verdict.update(Text("✗ " * wrong + printable(text), style))
