"""What can be done to runs: make, change, delete, start and stop them."""

import asyncio
import os
import shlex
import subprocess
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import wraps
from typing import Any, ClassVar, Concatenate, ParamSpec

from textual.app import SuspendNotSupported
from textual.binding import BindingType
from textual.containers import Vertical

from spikescape.plugins import Params, Reciprocal, Solver
from spikescape.plugins.model import MODEL
from spikescape.sessions.entries import Entry, Run
from spikescape.sessions.status import Status
from spikescape.tui.catalogue import Item, Row
from spikescape.tui.dialogs import Choice, Picker
from spikescape.tui.form import Draft, Form
from spikescape.tui.keys import key
from spikescape.tui.runs_pane import RunsPane
from spikescape.tui.theme import counted, themed
from spikescape.tui.wastebasket import Wastebasket
from spikescape.tui.workbench import REFUSALS, Workbench

Arguments = ParamSpec("Arguments")
FEW_EDITS = 10
UNDER_WAY = (Status.QUEUED, Status.RUNNING)


def errand(
    action: Callable[Concatenate["RunActions", Arguments], Coroutine[Any, Any, None]],
) -> Callable[Concatenate["RunActions", Arguments], None]:
    """Run an action in the background, and show the reason if it is refused."""

    @wraps(action)
    def start(self: "RunActions", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        async def attempt() -> None:
            try:
                if not self.bench.catalogue.is_whole:
                    async with themed(self).holding_keys:
                        await self.bench.reload()
                await action(self, *args, **kwargs)
            except REFUSALS as error:
                themed(self).tell(error, "error")

        self.run_worker(attempt())

    return start


class RunActions(Vertical):
    """It holds all the panes, so that its keys work whichever of them has the focus."""

    HELP = "Runs"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("n", "new", "New run or sweep", "new"),
        key("e", "edit", "Edit the parameters, name and note", "edit"),
        key("c", "clone", "Clone the run", "clone"),
        key("r", "run(False)", "Run the selection", "run"),
        key("R", "run(True)", "Run all that the table shows and that lacks a result"),
        key("s", "stop(False)", "Stop (cancel) the selection", "stop"),
        key("S", "stop(True)", "Stop the whole queue"),
        key("d,delete", "delete", "Delete the selection; its results stay on disk"),
        key("u", "undo", "Undo the last deletion"),
        key("E", "editor", "Edit session.toml in $EDITOR"),
        key("C", "copy(0)", "Copy the equivalent command line"),
        key("Y", "copy(1)", "Copy the equivalent Python call"),
    ]

    def __init__(self, bench: Workbench, runs: RunsPane) -> None:
        super().__init__()
        self.bench, self.session, self.runs, self.table = bench, bench.session, runs, runs.table
        self.wastebasket = Wastebasket(bench)

    @errand
    async def action_new(self) -> None:
        if solver := await self._pick_solver("New run of", ()):
            self._open_form(f"New {solver.name} run", solver, {})

    @errand
    async def start_at(self, point: dict[str, float]) -> None:
        """Open the form of any solver at a point of a plot, in the model of the run plotted."""
        source = self.table.selection[0].run
        if solver := await self._pick_solver("Start here with", list(point)):
            self._open_form(f"New {solver.name} run", solver, carried_over(source, solver, point))

    @errand
    async def action_clone(self) -> None:
        row, solver = self._editable()
        given = self.session.located(row.entry) | (row.items[0].run.point if row.point else {})
        self._open_form(f"Clone of {row.entry.name}", solver, given, row.entry.name, row.entry.note)

    @errand
    async def action_edit(self) -> None:
        row, solver = self._editable()
        entry = row.entry

        async def save(draft: Draft) -> None:
            rename = draft.name if draft.name not in ("", entry.name) else None
            note = draft.note if draft.note != entry.note else None
            await self._save(
                lambda: self.session.update(entry.name, draft.changes, rename, note), draft
            )

        title = f"Edit {entry.name} ({solver.name})"
        self.app.push_screen(
            Form(title, solver, self.session.located(entry), save, entry.name, entry.note)
        )

    @errand
    async def action_run(self, everything: bool) -> None:
        items = self._shown() if everything else self.table.selection
        if not await self.bench.submit([item.run for item in items]):
            invalid = (i.state.message for i in items if i.state.status is Status.INVALID)
            themed(self).tell(next(invalid, "Nothing to run: all is done or under way."), "warning")

    @errand
    async def action_stop(self, everything: bool) -> None:
        items = self.bench.catalogue.items.values() if everything else self.table.selection
        if runs := [item.run for item in items if item.state.status in UNDER_WAY]:
            await self.bench.change(lambda: self.session.cancel(runs))
        else:
            themed(self).tell(
                "Nothing to stop." if everything else "This is not running; S stops all."
            )

    @errand
    async def action_delete(self) -> None:
        items = self.table.selection
        entries = {item.run.entry.name: item.run.entry for item in items}
        if len(items) < sum(entry.size for entry in entries.values()):
            raise ValueError("A sweep is deleted whole. To drop some of its runs, edit it with e.")
        if entries:
            async with self._holding_keys(len(entries)):
                await self.wastebasket.delete(entries)
            what = next(iter(entries)) if len(entries) == 1 else counted(len(items), "run")
            themed(self).tell(f"Deleted {what}; u brings it back.")

    @errand
    async def action_undo(self) -> None:
        async with self._holding_keys(len(self.wastebasket.last_batch)):
            if name := await self.wastebasket.undo():
                self.runs.reveal(name)
        themed(self).tell(f"{name} is back." if name else "Nothing to undo.")

    @errand
    async def action_editor(self) -> None:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        failure = None
        try:
            with self.app.suspend():
                try:  # an exception must not pass through suspend, which would not resume the app
                    subprocess.run([*editor, str(self.session.file)], check=False)
                except OSError as error:
                    failure = f"Cannot start {shlex.join(editor)}: {error.strerror}. Set $EDITOR."
        except SuspendNotSupported:
            failure = f"This terminal cannot be lent to an editor; open {self.session.file}."
        if failure:
            raise OSError(failure)
        await self.bench.change(lambda: None)

    @errand
    async def action_copy(self, form: int) -> None:
        if self.table.row and (text := self.session.commands(self.table.row.definition)[form]):
            self.app.copy_to_clipboard(text)
            themed(self).tell(f"Sent to the terminal's clipboard: {text}")

    def _shown(self) -> list[Item]:
        return [item for row in self.table.rows if not row.point for item in row.items]

    def _holding_keys(self, edits: int) -> AbstractAsyncContextManager[None]:
        """Later keys wait for a few edits; many go on in the background."""
        return themed(self).holding_keys if edits <= FEW_EDITS else nullcontext()

    def _editable(self) -> tuple[Row, Solver]:
        if not (row := self.table.row):
            raise ValueError("There is no run here; n makes one.")
        return row, self.session.plugins.solver(row.entry.solver_name)

    async def _pick_solver(self, title: str, needs: Sequence[str]) -> Solver | None:
        async with themed(self).holding_keys:
            solvers = await asyncio.to_thread(self.session.plugins.solvers)
        if problems := self.session.plugins.problems():
            themed(self).tell("\n".join(problems), "warning")
        choices = [
            Choice(solver, solver.name, solver.description)
            for solver in solvers.values()
            if set(needs) <= {parameter.name for parameter in solver.parameters}
        ]
        return await self.app.push_screen_wait(Picker(title, choices))

    def _open_form(
        self, title: str, solver: Solver, given: Params, name: str = "", note: str = ""
    ) -> None:
        async def save(draft: Draft) -> None:
            await self._save(
                lambda: self.session.add(solver.name, draft.given, draft.name or None, draft.note),
                draft,
            )

        self.app.push_screen(Form(title, solver, given, save, name, note))

    async def _save(self, write: Callable[[], Entry], draft: Draft) -> None:
        entry = await self.bench.change(write)
        self.runs.reveal(entry.name)
        self.table.focus()
        if draft.run:
            self._submit(entry)

    @errand
    async def _submit(self, entry: Entry) -> None:
        await self.bench.submit(entry.runs)


def carried_over(source: Run, solver: Solver, point: dict[str, float]) -> dict[str, Any]:
    """The point, with the model of `source` and whatever else both solvers declare alike."""
    model = {parameter.name for parameter in MODEL}
    alike = source.solver.parameters if source.solver else ()
    aliases = [{p.name, p.of} for p in solver.parameters if isinstance(p, Reciprocal)]
    replaced = {name for pair in aliases if pair & point.keys() for name in pair}
    carried = {
        p.name: source.params[p.name]
        for p in solver.parameters
        if (p.name in model or p in alike) and p.name in source.params.keys() - replaced
    }
    return {k: v for k, v in carried.items() if v != solver.parameter(k).default} | point
