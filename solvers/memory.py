"""How much memory this process may still take."""

from collections.abc import Iterator
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# By controller, which cgroup v2 leaves unnamed: the limit, the usage, the prefix in memory.stat.
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_bytes() -> int:
    """The machine's free memory, or less if a cgroup (a Slurm job, a container) leaves less."""
    import psutil  # a short flow never asks

    return max(0, min([psutil.virtual_memory().available, *_room_in_cgroups()]))


def _room_in_cgroups() -> Iterator[int]:
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _FILES:
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):  # Slurm limits the job, above the task's own group
                try:
                    yield _room(CGROUPS / controller / level, *_FILES[controller])
                except (OSError, ValueError):  # not mounted here, or the limit is "max"
                    continue


def _room(group: Path, limit: str, usage: str, prefix: str) -> int:
    stat = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    file_cache = sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return int((group / limit).read_text()) - int((group / usage).read_text()) + file_cache
