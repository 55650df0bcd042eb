"""Files that are whole or absent, whenever their writer dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".unfinished"


class SessionError(ValueError):
    """A session cannot be read, written or run. The message names the file and the cause."""


@contextmanager
def replacing(path: Path | str, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` once complete. `durable` waits for the disk."""
    draft = f"{path}.{os.urandom(8).hex()}{UNFINISHED}"
    try:
        with open(draft, "xb", buffering=2**13) as file:  # noqa: PTH123 (cheaper than pathlib)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)  # noqa: PTH105
    except BaseException:
        with suppress(OSError):
            remove(draft)
        raise


def write_atomically(path: Path | str, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(content)


def read_at_most(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        return file.read(min(os.fstat(file.fileno()).st_size, limit))


def remove(*paths: str) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)  # noqa: PTH108


def names_in(folder: Path) -> list[str]:
    """A folder that is not there yet is empty."""
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamp(path: Path | str) -> tuple[int, int, int] | None:
    """What changes when a file does."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def scratch_folder(folder: Path) -> Path:
    """Make a folder that git ignores."""
    if not folder.is_dir():
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a full disk or a lack of permission into a message."""
    try:
        yield
    except OSError as error:
        raise SessionError(f"cannot write to {folder}: {error.strerror or error}") from error


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Be the only Spikescape process that changes the session whose `.state` folder this is."""
    from filelock import FileLock

    with writing_to(state.parent), FileLock(scratch_folder(state) / "lock", timeout=60):
        yield


def try_lock(path: Path, *, shared: bool = False) -> BinaryIO | None:
    """A lock that lasts until the file is closed, or its holder dies. None if it is taken."""
    file: BinaryIO = path.open("rb") if shared else path.open("ab")
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except OSError as error:
        file.close()
        if not isinstance(error, BlockingIOError):
            raise
        return None
    return file
