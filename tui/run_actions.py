"""What can be done to runs: make, change, delete, start and stop them."""

import asyncio
import os
import shlex
import subprocess
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from typing import Any, ClassVar, Concatenate, ParamSpec

from textual.app import SuspendNotSupported
from textual.binding import BindingType
from textual.containers import Vertical

from spikescape.plugins import Params, Reciprocal, Solver
from spikescape.sessions.editing import Removed
from spikescape.sessions.entries import Entry
from spikescape.sessions.status import Status
from spikescape.tui.catalogue import Item, Row
from spikescape.tui.dialogs import Choice, Picker
from spikescape.tui.form import Draft, Form
from spikescape.tui.keys import key
from spikescape.tui.runs_pane import RunsPane
from spikescape.tui.theme import counted, themed
from spikescape.tui.workbench import REFUSALS, Workbench

Arguments = ParamSpec("Arguments")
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
        self.deleted: list[list[Removed]] = []

    @errand
    async def action_new(self) -> None:
        if solver := await self._pick_solver("New run of", ()):
            self._open_form(f"New {solver.name} run", solver, {})

    @errand
    async def start_at(self, point: dict[str, float]) -> None:
        """Open the form of any solver at a point of a plot, in the model of the run plotted."""
        source = self.table.selection[0].run
        if solver := await self._pick_solver("Start here with", list(point)):
            shared = (
                {p.name for p in source.solver.parameters if p in solver.parameters}
                if source.solver
                else set()
            )
            aliases = [p for p in solver.parameters if isinstance(p, Reciprocal)]
            shared -= {n for p in aliases if {p.name, p.of} & set(point) for n in (p.name, p.of)}
            kept = {
                k: v for k, v in source.params.items() if k in shared and k in source.entry.given
            }
            self._open_form(f"New {solver.name} run", solver, kept | point)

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
        async with themed(self).holding_keys:
            items = self.table.selection
            entries = {item.run.entry.name: item.run.entry for item in items}
            if len(items) < sum(len(entry.runs) for entry in entries.values()):
                raise ValueError(
                    "A sweep is deleted whole. To drop some of its runs, edit it with e."
                )
            if not entries:
                return
            elsewhere = {i.run.key for i in self._all_but(entries) if i.state.status in UNDER_WAY}
            orphans = [
                i.run for i in items if i.state.status in UNDER_WAY and i.run.key not in elsewhere
            ]
            self.deleted.append(removed := [])

            def remove() -> None:
                for name in entries:
                    removed.append(self.session.remove(name))
                self.session.cancel(orphans)

            await self.bench.change(remove)
            what = next(iter(entries)) if len(entries) == 1 else counted(len(items), "run")
            themed(self).tell(f"Deleted {what}; u brings it back.")

    @errand
    async def action_undo(self) -> None:
        async with themed(self).holding_keys:
            self.deleted = [batch for batch in self.deleted if batch]
            if not self.deleted:
                themed(self).tell("Nothing to undo.")
                return
            batch = self.deleted[-1]
            while batch:
                entry = await self.bench.change(lambda: self.session.restore(batch[-1]))
                batch.pop()
                self.runs.reveal(entry.name)
            self.app.clear_notifications()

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

    def _all_but(self, names: dict[str, Entry]) -> list[Item]:
        return [i for (name, _), i in self.bench.catalogue.items.items() if name not in names]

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
