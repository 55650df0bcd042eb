"""Results on disk: `KEY.toml` and `KEY.npz`, or `KEY.failed.*` for the last try that fell short.

The record is written last, so a result exists only once it is whole. Records are read when asked
for. To spare a large session thousands of reads, a disposable index holds copies of them.
"""

import json
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from spikescape.sessions.files import (
    SessionError,
    names_in,
    remove,
    scratch_folder,
    stamp,
    write_atomically,
)
from spikescape.sessions.jobs import Job, Outcome
from spikescape.sessions.records import Damaged, Record, read_record, record_of, record_text
from spikescape.sessions.results import Packed, Result

FAILED = ".failed"
WORTH_A_FLUSH = 0.5  # seconds of work; a cheaper result lost to a power cut is found and redone
WORTH_AN_INDEX = 100  # records
CLOCK_TICK = 2.0  # a folder's time stamp can miss changes that are this close together


def save(results: Path | str, job: Job, outcome: Outcome) -> None:
    stem = job.key if outcome.status == "done" else job.key + FAILED
    durable = outcome.seconds > WORTH_A_FLUSH
    if outcome.output:
        write_atomically(f"{results}/{stem}.npz", outcome.output.npz, durable=durable)
    write_atomically(f"{results}/{stem}.toml", record_text(job, outcome), durable=durable)
    if outcome.status == "done":
        remove(f"{results}/{stem}{FAILED}.toml", f"{results}/{stem}{FAILED}.npz")


class Store:
    def __init__(self, session: Path) -> None:
        self.folder = session / "results"
        self._prefix = f"{self.folder}/"
        self._index_file = session / ".state" / "index.json"
        self._index: dict[str, Any] = {}  # stem: [stamp, *record]
        self._index_loaded = False
        self._unindexed = 0
        self._records: dict[str, Record] = {}  # of finished results, which never change
        self._damage: dict[str, tuple[object, SessionError]] = {}
        self._lookup: dict[tuple[str, str | None], list[Record]] = {}  # by solver and entry
        self._answers: dict[object, dict[str, list[Record]]] = {}  # and then by parameters
        self._stamp: object = ()
        self._changed_at = 0.0
        self.names: set[str] = set()
        self.refresh()

    def refresh(self, force: bool = False) -> bool:
        now, seen = time.monotonic(), stamp(self.folder)
        touched = seen != self._stamp
        if touched:
            self._stamp, self._changed_at = seen, now
        elif not force and now > self._changed_at + CLOCK_TICK:
            return False
        before, self.names = self.names, set(names_in(self.folder))
        for name in before - self.names:
            self._records.pop(name.partition(".")[0], None)
        if changed := touched or before != self.names:
            self._forget_groups()
        return changed

    def record(self, stem: str) -> Record | None:
        """The record filed under a key, or under key + FAILED. Raise SessionError if damaged."""
        if stem in self._records:
            return self._records[stem]
        if f"{stem}.toml" not in self.names:
            return None
        if stem in self._damage and self._damage[stem][0] == self._stamps(stem):
            raise self._damage[stem][1].with_traceback(None)
        if (seen := stamp(f"{self._prefix}{stem}.toml")) is None:
            return None
        try:
            record = self._read(stem, list(seen))
        except SessionError as error:
            self._note_damage(stem, error)
            raise
        if record.status == "done":
            self._records[stem] = record
        return record

    def load(self, record: Record) -> Result | None:
        if (packed := self._packed(record)) is None:
            return None
        job = Job(record.key, record.solver, record.version, record.params, {})
        return job.result(packed.unpack(), record.seconds, record.status == "done")

    def is_sound(self, key: str) -> bool:
        """Whether there is a result whose files both pass their checks."""
        with suppress(SessionError):
            return bool((record := self.record(key)) and self._packed(record))
        return False

    def _packed(self, record: Record) -> Packed | None:
        """Read both files afresh, and check them."""
        stem = record.key if record.status == "done" else record.key + FAILED
        npz = self.folder / f"{stem}.npz"
        try:
            data = read_record(self.folder / f"{stem}.toml")
            if "npz_crc32" not in data:
                return None
            try:
                content = npz.read_bytes()
            except OSError as error:
                raise Damaged(npz, str(error.strerror).lower()) from None
            if zlib.crc32(content) != data["npz_crc32"]:
                raise Damaged(npz, "it does not match its checksum")
        except SessionError as error:
            self._note_damage(stem, error)
            raise
        return Packed(record_of(data).summary, data["plots"], content)

    def matching(
        self, solver: str, params: dict[str, Any], name: str | None = None
    ) -> list[Record]:
        """Results of any version that have these parameters, and were computed for this entry."""
        if not self._lookup:
            for record in self._finished():
                self._lookup.setdefault((record.solver, None), []).append(record)
                self._lookup.setdefault((record.solver, record.name), []).append(record)
        question = (solver, name, *params)
        if question not in self._answers:
            groups = self._answers[question] = defaultdict(list)
            for record in self._lookup.get((solver, name), ()):
                groups[repr([record.params.get(key) for key in params])].append(record)
        return self._answers[question].get(repr(list(params.values())), [])

    def save_index(self) -> None:
        if self._unindexed >= WORTH_AN_INDEX:
            self._unindexed = 0
            index = {stem: row for stem, row in self._index.items() if f"{stem}.toml" in self.names}
            with suppress(OSError):  # a read-only session works without
                scratch_folder(self._index_file.parent)
                body = json.dumps(index).encode()
                checksum = b"%08x" % zlib.crc32(body)
                write_atomically(self._index_file, checksum + body, durable=False)

    def _read(self, stem: str, seen: list[int]) -> Record:
        if self._unindexed >= WORTH_AN_INDEX and not self._index_loaded:
            self._load_index()
        if (row := self._index.get(stem)) and row[0] == seen:
            record = Record(*row[1:])
        else:
            record = record_of(read_record(self.folder / f"{stem}.toml"))
            self._index[stem] = [seen, *record]
            self._unindexed += 1
        arrays = f"{stem}.npz"
        if record.status == "done" and arrays not in self.names and not self._stamps(stem)[1]:
            raise Damaged(self.folder / arrays, "it is missing")
        return record

    def _load_index(self) -> None:
        self._index_loaded = True
        with suppress(OSError):
            content = self._index_file.read_bytes()
            if content[:8] == b"%08x" % zlib.crc32(content[8:]):
                stored = json.loads(content[8:])
                self._unindexed = sum(stored.get(k) != row for k, row in self._index.items())
                self._index = stored | self._index

    def _finished(self) -> list[Record]:
        records = []
        for name in self.names:
            stem, _, suffix = name.partition(".")
            with suppress(SessionError):
                if suffix == "toml" and (record := self.record(stem)):
                    records.append(record)
        return records

    def _forget_groups(self) -> None:
        self._lookup.clear()
        self._answers.clear()

    def _stamps(self, stem: str) -> tuple[object, object]:
        return stamp(f"{self._prefix}{stem}.toml"), stamp(f"{self._prefix}{stem}.npz")

    def _note_damage(self, stem: str, error: SessionError) -> None:
        self._records.pop(stem, None)
        self._damage[stem] = self._stamps(stem), error
        self._forget_groups()
