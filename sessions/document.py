"""Read session.toml as people save it, and say where it is wrong."""

import re
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import tomli

from spikescape.plugins.contract import suggest
from spikescape.plugins.render.text import printable
from spikescape.sessions.files import SessionError, read_at_most
from spikescape.sessions.records import FORMAT

SECTIONS = ("format", "runs", "figures", "tables", "stated")
MAX_BYTES = 20 * 2**20

_HEADER = re.compile(r"^[ \t]*\[\[?([^\n]*?)\]\]?[ \t]*(?:#[^\n]*)?$", re.MULTILINE)
_HINTS = (
    ("\r", "end lines with LF or CRLF, not CR"),
    ("[\xa0\u202f]", "replace the no-break space by a plain one"),
    (r"=\s*[-+]?\d+,\d", "write decimals with a point, and a list in brackets: [1, 5]"),
    (r"=\s*[-+]?[\d.e+-]+\s*[/:]", 'put a fraction or a range in quotes: "1/2.7", "1:3:5"'),
    (r"=\s*[-+]?[\d.e+-]+\s*,", "put a list in brackets: [2.3, 2.7]"),
    (r"=\s*[-+]?(\.\d|\d+\.(\D|$))", "write a digit on both sides of the point: 0.5, 1.0"),
    (r"[“”‘’]", 'use straight quotes: "…"'),
    (r"^\s*\[[^\"']*[^\x21-\x7e]", 'quote a name with spaces or accents: [runs."my run"]'),
    (r"=\s*[^\W\d]", "put text in quotes; true, false and inf are in lower case"),
)


class Header(NamedTuple):
    keys: tuple[str, ...]
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    path: Path
    text: str  # with \n for line ends
    data: dict[str, Any]

    @classmethod
    def parse(cls, path: Path, content: bytes, known: "Document | None" = None) -> "Document":
        """`known` is returned if it has this very text."""
        if len(content) > MAX_BYTES:
            raise SessionError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB")
        try:
            text = content.decode("utf-8-sig").replace("\r\n", "\n")
            if known and known.text == text:
                return known
            document = cls(path, text, tomli.loads(text))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise SessionError(
                f"{path}:{line}: this is not UTF-8; save the file as UTF-8"
            ) from None
        except tomli.TOMLDecodeError as error:
            raise SessionError(_syntax_message(path, error)) from None
        except (RecursionError, ValueError) as error:
            raise SessionError(f"{path}: {error}") from None
        document._check()
        return document

    @property
    def runs(self) -> dict[str, Any]:
        runs: dict[str, Any] = self.data.get("runs", {})
        return runs

    @cached_property
    def headers(self) -> list[Header]:
        """Lines that look like a table's header. One inside a long string may be among them."""
        found = ((_keys(match[1]), match) for match in _HEADER.finditer(self.text))
        return [Header(keys, match.start(), match.end()) for keys, match in found if keys]

    def place(self, *keys: str | int) -> str:
        """`FILE:LINE` of a key, or of the nearest thing around it that can be found."""
        offset, table = 0, tuple[str, ...]()
        for key in keys:
            if isinstance(key, str):
                table += (key,)
            starts = [start for start in self._starts.get(table, ()) if start >= offset]
            if isinstance(key, int):
                offset = starts[key] if key < len(starts) else offset
            elif starts:
                offset = starts[0]
            else:
                header = _HEADER.search(self.text, offset + 1)
                assignment = re.compile(
                    rf"""(?m)(^|[{{,.])[ \t]*["']?{re.escape(key)}["']?\s*[=.]"""
                )
                match = assignment.search(
                    self.text, offset, header.end() if header else len(self.text)
                )
                offset = match.start() if match else offset
        return f"{self.path}:{bisect(self._line_ends, offset - 1) + 1}"

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    @cached_property
    def _starts(self) -> dict[tuple[str, ...], list[int]]:
        """Where each table is headed; for one that has no header, where the first inside it is."""
        starts: dict[tuple[str, ...], list[int]] = {}
        for header in self.headers:
            starts.setdefault(header.keys, []).append(header.start)
        for header in self.headers:
            for depth in range(1, len(header.keys)):
                starts.setdefault(header.keys[:depth], [header.start])
        return starts

    def _check(self) -> None:
        version = self.data.get("format", FORMAT)
        if isinstance(version, int | float) and version > FORMAT:
            raise SessionError(
                f"{self.place('format')}: this session has format {version}, and this Spikescape "
                f"reads format {FORMAT}; upgrade Spikescape to open it"
            )
        if version not in (FORMAT, str(FORMAT)):
            raise SessionError(
                f"{self.place('format')}: format takes {FORMAT}, not {version!r:.60}"
            )
        for key in self.data:
            if key not in SECTIONS:
                raise SessionError(
                    f"{self.place(key)}: unknown key {printable(key)}; {suggest(key, SECTIONS)}"
                )
        if not isinstance(self.runs, dict):
            raise SessionError(f"{self.place('runs')}: head each run with its name: [runs.NAME]")


def read_bytes(path: Path) -> bytes:
    try:
        return read_at_most(path, MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise SessionError(f"{path.parent} is not a session: it has no {path.name}") from None
    except OSError as error:
        raise SessionError(f"cannot read {path}: {error.strerror}") from None


def _keys(header: str) -> tuple[str, ...]:
    if re.fullmatch(r"[A-Za-z0-9_.-]+", header):
        return tuple(header.split("."))
    try:
        table = tomli.loads(f"[{header}]")
    except tomli.TOMLDecodeError:
        return ()
    keys = []
    while table:
        key, table = table.popitem()
        keys.append(key)
    return tuple(keys)


def _syntax_message(path: Path, error: tomli.TOMLDecodeError) -> str:
    line = error.doc.split("\n")[error.lineno - 1].strip(" \t")
    hint = next((f"; {hint}" for pattern, hint in _HINTS if re.search(pattern, line)), "")
    return printable(f"{path}:{error.lineno}:{error.colno}: {error.msg} in `{line:.80}`{hint}")
