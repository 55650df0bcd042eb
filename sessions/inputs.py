"""The hash of an input file. That of a large one is kept, so that gigabytes are read only once."""

import hashlib
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spikescape.sessions.files import stamp, write_atomically

WORTH_KEEPING = 2**24  # bytes
SETTLED = 60.0  # seconds: a younger file could change again within one tick of its time stamps


def content_hash(path: str) -> str:
    return _hash_as_of(Path(path), stamp(path))


@lru_cache(maxsize=1024)
def _hash_as_of(file: Path, seen: object) -> str:
    status = file.stat()
    if not file.is_file():
        raise OSError(0, "it is not a file")
    if status.st_size < WORTH_KEEPING or time.time() - status.st_ctime < SETTLED:
        return _read_hash(file)
    from platformdirs import user_cache_path

    identity = hashlib.sha256(repr((file.resolve(), status.st_ino, seen)).encode()).hexdigest()
    kept = user_cache_path("spikescape") / "inputs" / identity[:24]
    with suppress(OSError):
        return kept.read_text()
    found = _read_hash(file)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(kept, found.encode())
    return found


def _read_hash(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
