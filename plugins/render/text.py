"""Text that is safe and pleasant to show. Importing this loads no numerical library."""

import re
from collections.abc import Iterable, Mapping, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_EXPONENT = re.compile(r"e\+?(-?)0*(?=\d)")


def printable(text: str, *, multiline: bool = False) -> str:
    """Replace what a terminal would obey rather than show."""
    if multiline:
        return "\n".join(map(printable, text.splitlines()))
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def short_number(number: float, digits: int = 6) -> str:
    """A number to so many significant digits: 0.25, 1500, 1e-42, 2.5e6."""
    rounded = float(f"{number:.{digits}g}") + 0.0
    if rounded == 0 or 1e-3 <= abs(rounded) < 1e5:
        return repr(rounded).removesuffix(".0")
    mantissa, e, exponent = f"{rounded:.{digits - 1}e}".partition("e")
    trimmed = mantissa.rstrip("0").removesuffix(".") if "." in mantissa else mantissa
    return _EXPONENT.sub(r"e\1", trimmed + e + exponent)


def value_text(value: object, digits: int = 6) -> str:
    """A parameter or a summary value, for reading. A dash stands for one that does not exist."""
    if isinstance(value, float):
        return short_number(value, digits)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{" + describe(value, value) + "}"
    if isinstance(value, list):
        return ",".join(value_text(item, digits) for item in value) or "[]"
    return "–" if value is None else printable(str(value))


def differing(settings: Sequence[Mapping[str, object]]) -> list[str]:
    """The keys whose values are not the same throughout."""
    names = dict.fromkeys(name for setting in settings for name in setting)
    return [n for n in names if any(each.get(n) != settings[0].get(n) for each in settings)]


def describe(setting: Mapping[str, object], names: Iterable[str]) -> str:
    """Some keys of a setting as `p=3 deltap=1`, to label a curve."""
    return " ".join(f"{name}={value_text(setting[name], 10)}" for name in names if name in setting)
