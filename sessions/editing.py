"""Change session.toml and keep all else in it: comments, layout, and edits made meanwhile.

An edit works on the lines of its own run, as tomlkit needs seconds for a large file. Only where
the run is laid out in some unusual way does tomlkit take the whole. Either way the new text is
parsed, and saved only if it says exactly what was meant.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spikescape.sessions.document import Document, read_bytes
from spikescape.sessions.files import SessionError, locked, replacing
from spikescape.sessions.toml_text import toml_key, toml_pairs, toml_value

EMPTY = "format = 1\n"
ATTEMPTS = 100
GRACE = 0.002  # seconds between an editor's opening of a file and its writing


@dataclass(frozen=True)
class Removed:
    """What it takes to put a run back where it was."""

    name: str
    table: Any
    lines: str = ""
    anchor: str = ""  # the text that came before


class _Overtaken(Exception):
    """Someone saved the file while we were editing it."""


def edit(known: Document, change: Callable[[Document], Document]) -> Document:
    """Apply `change` to the file as it is now. Editors take no lock, so start over if one saves."""
    path = known.path
    target, late = path.resolve(), None
    with locked(path.parent / ".state"):
        for _ in range(ATTEMPTS):
            _let_editor_finish(target)
            content = read_bytes(path)
            old = Document.parse(path, late or content, known)
            if (new := change(old)) is old and not late:
                return old
            if not os.access(target, os.W_OK):
                raise SessionError(f"{path} is read-only")
            text = new.text.replace("\n", "\r\n") if b"\r\n" in content else new.text
            try:
                if not (late := _replace(target, content, text.encode())):
                    return new
            except _Overtaken:
                late = None
    raise SessionError(f"{path} keeps changing; nothing was saved")


def _let_editor_finish(file: Path | int) -> None:
    """In mid-save a file is missing or empty."""
    for _ in range(10):
        with suppress(OSError):
            if os.stat(file).st_size:  # noqa: PTH116 (it may be a descriptor)
                return
        time.sleep(0.05)


def _replace(target: Path, expected: bytes, content: bytes) -> bytes | None:
    """Return what an editor that already had the old file open wrote to it after all, if any."""
    with target.open("rb") as old:
        with replacing(target, durable=False) as new:
            new.write(content)
            new.flush()
            os.fsync(new.fileno())
            shutil.copymode(target, new.name)
            if read_bytes(target) != expected:
                raise _Overtaken
        time.sleep(GRACE)
        if expected:
            _let_editor_finish(old.fileno())
        return None if (late := old.read()) == expected else late


def create(path: Path) -> None:
    with locked(path.parent / ".state"):
        if not path.exists():
            with replacing(path) as file:
                file.write(EMPTY.encode())


def with_run(document: Document, run: Removed) -> Document:
    """Add a run: after its anchor if that is still there, or else at the end."""

    def texts() -> Iterator[str]:
        text = document.text
        if run.lines and text.count(run.anchor) == 1:
            yield text.replace(run.anchor, run.anchor + run.lines)
        start = text.rstrip("\n") + "\n" if text.strip() else EMPTY
        if run.lines:
            yield f"{start}\n{run.lines.strip()}\n"
        yield "\n".join([start, f"[runs.{toml_key(run.name)}]", *toml_pairs(run.table), ""])
        yield _through_tomlkit(text, lambda runs: _set(runs, {run.name: run.table}))

    return _first_faithful(document, texts(), document.runs | {run.name: run.table})


def without_run(document: Document, name: str) -> tuple[Document, Removed]:
    before, lines, after = _split(document, name)

    def texts() -> Iterator[str]:
        yield before + after
        yield _through_tomlkit(document.text, lambda runs: runs.pop(name))

    runs = {other: table for other, table in document.runs.items() if other != name}
    anchor = before[max(before.rfind("\n["), 0) :]
    return _first_faithful(document, texts(), runs), Removed(
        name, document.runs[name], lines, anchor
    )


def with_changes(document: Document, name: str, changes: Mapping[str, Any]) -> Document:
    """Set keys of a run. None removes one."""

    def texts() -> Iterator[str]:
        before, lines, after = _split(document, name)
        yield before + _through_tomlkit(lines, lambda runs: _set(runs[name], changes)) + after
        yield _through_tomlkit(document.text, lambda runs: _set(runs[name], changes))

    table = {
        k: value for k, value in {**document.runs[name], **changes}.items() if value is not None
    }
    return _first_faithful(document, texts(), document.runs | {name: table})


def with_name(document: Document, name: str, new_name: str) -> Document:
    def texts() -> Iterator[str]:
        text = document.text
        for keys, start, end in reversed(document.headers):
            if keys[:2] == ("runs", name):
                header = ".".join(map(toml_key, ("runs", new_name, *keys[2:])))
                comment = re.search(r"""\]([ \t]*#[^"']*)?\s*$|\]([ \t]+#.*)""", text[start:end])
                text = f"{text[:start]}[{header}{comment[0] if comment else ']'}{text[end:]}"
        yield text
        yield _through_tomlkit(document.text, lambda runs: runs.update({new_name: runs.pop(name)}))

    runs = {new_name if other == name else other: table for other, table in document.runs.items()}
    return _first_faithful(document, texts(), runs)


def _split(document: Document, name: str) -> tuple[str, str, str]:
    """The text before a run's lines, those lines, and the rest. Comments around it stay outside."""
    text, own = document.text, ("runs", name)
    start = next((h.start for h in document.headers if h.keys[:2] == own), len(text))
    end = next(
        (h.start for h in document.headers if h.start > start and h.keys[:2] != own), len(text)
    )
    lines = text[start:end].split("\n")
    while lines and lines[-1].strip()[:1] in ("", "#"):
        lines.pop()
    end = start + len("\n".join(lines)) + 1
    if text.endswith("\n\n", 0, start):
        start -= 1
    return text[:start], text[start:end], text[end:]


def _set(table: Any, changes: Mapping[str, Any]) -> None:
    import tomlkit

    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = tomlkit.value(toml_value(value))


def _through_tomlkit(text: str, change: Callable[[Any], object]) -> str:
    import tomlkit

    with suppress(ValueError, KeyError, tomlkit.exceptions.TOMLKitError):
        tree = tomlkit.parse(text)
        change(tree["runs"])
        return tree.as_string()
    return text


def _first_faithful(old: Document, texts: Iterator[str], runs: dict[str, Any]) -> Document:
    meant = old.data | {"runs": runs, "format": None}
    for text in texts:
        if re.search("[\ud800-\udfff]", text):
            raise SessionError(f"{old.path} cannot hold a name, note or path that is not UTF-8")
        with suppress(SessionError):
            new = Document.parse(old.path, text.encode())
            said = new.data | {"runs": new.runs, "format": None}
            if said == meant or _spelt_out(said) == _spelt_out(meant):
                return new
    raise SessionError(f"cannot make this change to {old.path}; edit the file by hand")


def _spelt_out(data: object) -> str:
    """For comparing: a NaN in the file is not equal to itself."""
    return json.dumps(data, sort_keys=True, default=str)
