"""Values and users' text, as people should see them."""

import re
from collections.abc import Mapping

# Control characters, line separators, marks that reorder text, and bytes that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe_text(text: str, lines: bool = False) -> str:
    """Spell out what a terminal would act on. With `lines`, line breaks and tabs stay."""
    kept = {"\n": "\n", "\t": "\t"} if lines else {"\n": " ", "\t": " "}
    return _UNSAFE.sub(
        lambda found: kept.get(found[0], ascii(found[0])[1:-1]), text.replace("\r\n", "\n")
    )


def value_text(value: object, digits: int = 7) -> str:
    """A summary value or a parameter, rounded for reading."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    if isinstance(value, Mapping):
        return ",".join(f"{value_text(k)}={value_text(v, digits)}" for k, v in value.items())
    if isinstance(value, list | tuple):
        return ",".join(value_text(item, digits) for item in value)
    return safe_text(str(value))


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
