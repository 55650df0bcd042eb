"""A session: a folder with what to run, what came out, and what is running now."""

from __future__ import annotations

import itertools
import os
import re
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from spikescape.plugins import Output, ParameterError, Params
from spikescape.plugins.discovery import Plugins
from spikescape.sessions import editing, store
from spikescape.sessions.board import Board
from spikescape.sessions.commands import command_line, python_call
from spikescape.sessions.declarations import declare
from spikescape.sessions.document import Document, read_bytes
from spikescape.sessions.editing import Removed
from spikescape.sessions.entries import Entry, Run, Surroundings, relocated
from spikescape.sessions.files import SessionError, locked, stamp, writing_to
from spikescape.sessions.jobs import Outcome, software
from spikescape.sessions.results import Packed, Progress, Result
from spikescape.sessions.runner import Runners
from spikescape.sessions.status import State, state_of

FILE_NAME = "session.toml"


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("spikescape") / "default"


class Session:
    def __init__(
        self, folder: str | os.PathLike[str], plugins: Plugins | None = None, create: bool = False
    ) -> None:
        given = Path(os.path.abspath(Path(folder).expanduser()))  # noqa: PTH100 (links stay)
        self.folder = given.parent if given.name == FILE_NAME else given
        self.file = self.folder / FILE_NAME
        self.plugins = plugins or Plugins()
        self.error: str | None = None
        self.entries: dict[str, Entry] = {}
        if create and stamp(self.file) is None:
            with writing_to(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
            editing.create(self.file)
        self._lock = threading.RLock()
        self._stamp = stamp(self.file)
        self._around = Surroundings(Document.parse(self.file, read_bytes(self.file)), self.plugins)
        self._adopt(self._around.document)
        self._board = Board(self.folder / ".state")
        self._board.refresh()
        self._store = store.Store(self.folder)
        self._runners = Runners(self.folder, self.plugins.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Runs that are queued or running go on without this process."""
        with self._lock:
            self._board.refresh()
            self._runners.close(wait=not self._board.active)
            self._store.save_index()

    @property
    def read_only(self) -> bool:
        return not (os.access(self.folder, os.W_OK) and os.access(self.file, os.W_OK))

    def runs(self) -> list[Run]:
        return [run for entry in self.entries.values() for run in entry.runs]

    def problems(self) -> list[str]:
        return [problem for entry in self.entries.values() if (problem := entry.problem)]

    def section(self, name: str) -> Any:
        return self._around.document.data.get(name, {})

    def place(self, *keys: str | int) -> str:
        return self._around.document.place(*keys)

    def refresh(self) -> bool:
        """Catch up with the disk. True if anything has changed."""
        with self._lock:
            # The board first: a job leaves it only after its result is in the store.
            active = self._board.active
            changes = [self._board.refresh(), self._reread()]
            changes.append(self._store.refresh(force=active.keys() != self._board.active.keys()))
            return any(changes)

    # Edits

    def add(
        self,
        solver_name: str,
        given: Params,
        name: str | None = None,
        note: str = "",
        reuse: bool = False,
    ) -> Entry:
        """Add a run or a sweep. With `reuse`, an entry that asks for the same serves instead."""
        solver = self.plugins.solver(solver_name)
        values = {k: v for k, v in self._around.written(solver, given).items() if v is not None}
        self._around.validate(solver, values)
        table = {"solver": solver.name, **({"note": note} if note else {}), **values}
        return self._insert(Removed(name or solver.name, table), reuse, named=bool(name))

    def update(
        self, name: str, changes: Params, rename: str | None = None, note: str | None = None
    ) -> Entry:
        """Change only the given keys of an entry, as it is on disk now. None removes a key."""

        def change(document: Document) -> Document:
            entry = self._entry_in(document, name)
            if changes and entry.solver is None:
                raise SessionError(entry.problem)
            keys = self._around.written(entry.solver, changes) if entry.solver else {}
            if entry.solver and changes:
                self._around.validate(entry.solver, entry.given | keys)
            if note is not None and note != entry.note:
                keys["note"] = note or None
            if keys:
                document = editing.with_changes(document, name, keys)
            if rename and rename != name:
                if rename in document.runs:
                    raise ParameterError("name", f"another run is called {rename!r}")
                document = editing.with_name(document, name, rename)
            return document

        return self._edit(change)[rename or name]

    def remove(self, name: str) -> Removed:
        """Take an entry out of the file. Its results stay."""
        removals = []

        def change(document: Document) -> Document:
            document, removed = editing.without_run(document, self._entry_in(document, name).name)
            removals.append(removed)
            return document

        self._edit(change)
        return removals[-1]

    def restore(self, removed: Removed) -> Entry:
        return self._insert(removed)

    def keep(self, result: Result, name: str | None = None) -> Entry:
        """Add the entry of a result that was computed outside the session, and file the result."""
        solver = self.plugins.solver(result.solver)
        params = relocated(solver, result.params, self.folder.joinpath)
        entry = self.add(solver.name, {k: v for k, v in params.items() if v != {}}, name)
        if (job := entry.runs[0].job) and job.key == result.key and result.complete:
            packed = Packed.of(Output(result.summary, result.arrays, result.plots))
            with self._lock, writing_to(self.folder):
                declare(self._store.folder, solver)
                outcome = Outcome("done", packed, result.seconds, software=software())
                store.save(self._store.folder, job, outcome)
                self._store.refresh(force=True)
        return entry

    def located(self, item: Entry | Run) -> dict[str, Any]:
        """Its parameters, with paths that hold from any folder."""
        given = item.given if isinstance(item, Entry) else item.params
        return relocated(item.solver, given, self.folder.joinpath) if item.solver else given

    def commands(self, item: Entry | Run) -> tuple[str, str]:
        """The command line and the Python call that do the same. Empty if it is invalid."""
        if item.solver is None or item.problem:
            return "", ""
        given = self.located(item)
        return command_line(item.solver, given, self.plugins), python_call(
            item.solver, given, self.plugins
        )

    # Results

    def state(self, run: Run) -> State:
        with self._lock:
            return state_of(run, self._store, self._board)

    def result(self, run: Run) -> Result | None:
        """What there is to show: the result, an outdated one, or the part computed so far."""
        with self._lock:
            state = self.state(run)
            if state.record:
                return self._store.load(state.record)
            if run.job and (partial := self._board.partial(run.key)):
                seconds = state.progress.seconds if state.progress else 0.0
                return run.job.result(partial.unpack(), seconds, complete=False)
            return None

    def prune(self, dry_run: bool = False) -> list[Path]:
        """Remove the results and checkpoints that no entry uses, and list them."""
        from spikescape.sessions.pruning import unused_files

        with self._lock, locked(self.folder / ".state"):
            self.refresh()
            unused = unused_files(self)
            for path in () if dry_run else unused:
                path.unlink(missing_ok=True)
            self._store.refresh(force=True)
            return unused

    # Running

    def active(self) -> dict[str, Progress | None]:
        return self._board.active

    def submit(
        self, runs: Iterable[Run], jobs: int | None = None, scheduler: str | None = None
    ) -> list[Run]:
        """Queue the runs that lack a sound result and are not under way, and list them."""
        self.refresh()
        lacking = filter(self._lacks_result, runs)
        if (first := next(lacking, None)) is None:
            return []
        runner = self._runners.get(jobs, scheduler)  # it starts while the rest are looked at
        wanted = [first, *lacking]
        with self._lock, locked(self.folder / ".state"):
            self.refresh()  # another process may have queued some since
            if not (wanted := [run for run in wanted if self._lacks_result(run)]):
                return []
            batch = {run.key: run.job.signed(self.plugins) for run in wanted if run.job}
            for name in {job.solver for job in batch.values()}:
                declare(self._store.folder, self.plugins.solver(name))
            self._board.forget(batch)
            runner.submit(list(batch.values()))
            self.refresh()
        return wanted

    def cancel(self, runs: Iterable[Run]) -> None:
        with self._lock, writing_to(self.folder):
            self.refresh()
            # Those that wait go first, or each would start as the one before it stops.
            for run in sorted(runs, key=lambda run: self._board.active.get(run.key) is not None):
                self._board.cancel(run.key)

    def _lacks_result(self, run: Run) -> bool:
        if not run.key or run.key in self._board.active:
            return False
        with self._lock:
            return run.entry.solver_name not in self._around.missing and not self._store.is_sound(
                run.key
            )

    # The file

    def _reread(self) -> bool:
        inputs = self._around.inputs
        if stale := any(stamp(path) != seen for path, seen in list(inputs.items())):
            inputs.clear()
            self.entries = {}
        if (seen := stamp(self.file)) == self._stamp and not stale:
            return False
        self._stamp, document = seen, self._around.document
        try:
            document, self.error = Document.parse(self.file, read_bytes(self.file), document), None
        except SessionError as error:
            self.error = str(error)
        self._adopt(document)
        return True

    def _adopt(self, document: Document) -> None:
        """An entry that is as it was keeps what it has worked out."""
        if document is self._around.document and self.entries:
            return
        self._around.document, old = document, self.entries
        self.entries = {
            name: old[name]
            if name in old and repr(old[name].table) == repr(table)
            else Entry(name, table, self._around)
            for name, table in document.runs.items()
        }

    def _edit(self, change: Callable[[Document], Document]) -> dict[str, Entry]:
        with self._lock:
            self._adopt(editing.edit(self._around.document, change))
            self.error = None
            return self.entries

    def _insert(self, run: Removed, reuse: bool = False, named: bool = True) -> Entry:
        name = run.name

        def twin_in(document: Document) -> str | None:
            alike = (key for key, table in document.runs.items() if table == run.table)
            return next((key for key in alike if key == run.name or not named), None)

        def change(document: Document) -> Document:
            nonlocal name
            if reuse and (twin := twin_in(document)):
                name = twin
                return document
            stem = re.sub(r"-\d+$", "", run.name)
            names = itertools.chain([run.name], (f"{stem}-{i}" for i in itertools.count(2)))
            name = next(name for name in names if name not in document.runs)
            return editing.with_run(document, run if name == run.name else Removed(name, run.table))

        if reuse and self.read_only and (twin := twin_in(self._around.document)):
            return self.entries[twin]  # not even a lock can be taken there
        return self._edit(change)[name]

    def _entry_in(self, document: Document, name: str) -> Entry:
        if name not in document.runs:
            raise SessionError(f"{self.file} has no run called {name!r}")
        return Entry(name, document.runs[name], self._around)
