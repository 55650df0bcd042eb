"""Durations and file names."""

import re


def duration_text(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def file_name(name: str) -> str:
    """A stem that is neither a path, nor hidden, nor an option. Different names may share one."""
    stem = re.sub(r"[^\w.=+-]+", "_", name).lstrip("._=+-").rstrip("._")
    return stem.encode()[:120].decode(errors="ignore") or "run"
