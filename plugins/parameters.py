"""A parameter is declared once; forms, the command line, TOML and the docs all read it.

`parse` takes a value from Python or TOML, or text as a user types it, and returns a plain value
that TOML can hold. `text` is its inverse.
"""

import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

Params = Mapping[str, Any]

MAX_ORDER = 100
_NUMBER_OR_TEXT = (float, int, str, numbers.Real)  # the last alone is slow to test for


class ParameterError(ValueError):
    """Bad input. `field` names the parameter at fault; the message starts with it."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}"


def parse_number(value: object) -> float:
    """Read a number, `inf` or a fraction such as `1/2.7`. Raise ValueError on anything else."""
    if isinstance(value, bool) or not isinstance(value, _NUMBER_OR_TEXT):
        raise ValueError
    try:
        if isinstance(value, str):
            above, slash, below = value.replace("−", "-").replace("∞", "inf").partition("/")
            number = float(above) / float(below) if slash else float(above)
        else:
            number = float(value)
    except ArithmeticError:
        raise ValueError from None
    if math.isnan(number):
        raise ValueError
    return number + 0.0  # −0.0 and 0.0 are one value


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


@dataclass(frozen=True)
class Parameter:
    """A `default` of None makes the parameter optional: the solver then gets None."""

    name: str
    default: Any
    help: str

    @property
    def takes(self) -> str:
        """What is accepted, in words that complete "takes …"."""
        raise NotImplementedError

    def convert(self, value: object) -> Any:
        """Return the clean value, or raise ValueError."""
        raise NotImplementedError

    def text(self, value: Any) -> str:
        return str(value)

    def parse(self, value: object) -> Any:
        try:
            return self.convert(value)
        except ValueError:
            comma = isinstance(value, str) and re.fullmatch(
                r"\s*[-+]?\d+,\d+(e[-+]?\d+)?\s*", value
            )
            hint = " (write decimals with a point)" if comma else ""
            shown = repr(value) if isinstance(value, str) else str(value)
            raise ParameterError(self.name, f"takes {self.takes}, not {shown:.60}{hint}") from None


@dataclass(frozen=True)
class Real(Parameter):
    """A number in [low, high]. `zero` and `infinite` also admit those values, out of bounds."""

    _: KW_ONLY
    low: float = -math.inf
    high: float = math.inf
    zero: bool = False
    infinite: bool = False
    smallest: float = 0.0  # the least size of a value that is not 0
    log: bool = False  # step it by factors rather than by differences

    @property
    def takes(self) -> str:
        words = "a number" + _bounds(self.low, self.high)
        if self.smallest:
            words += f" (0, or at least {self.smallest:g} in size)"
        return words + ", or 0" * self.zero + ", or inf" * self.infinite

    def convert(self, value: object) -> Any:
        number = parse_number(value)
        special = (self.zero and number == 0) or (self.infinite and number == math.inf)
        inside = math.isfinite(number) and self.low <= number <= self.high
        if not (special or inside) or 0 < abs(number) < self.smallest:
            raise ValueError
        return number

    def text(self, value: Any) -> str:
        return number_text(value)


@dataclass(frozen=True)
class Reciprocal(Real):
    """Another way to give the parameter `of`, as 1 over it. The solver only ever sees `of`."""

    _: KW_ONLY
    of: str

    @staticmethod
    def invert(value: float) -> float:
        return 1 / value if value else math.inf


@dataclass(frozen=True)
class Reals(Real):
    """A list of numbers that is one value, not a sweep. As text: `1,10,100`."""

    _: KW_ONLY
    most: int = 100

    @property
    def takes(self) -> str:
        return f"a list of up to {self.most} values, each {super().takes}"

    def convert(self, value: object) -> Any:
        if isinstance(value, str):
            inner = value.strip().removeprefix("[").removesuffix("]")
            value = inner.split(",") if inner.strip() else []
        items = list(value) if isinstance(value, Iterable) else [value]
        if len(items) > self.most:
            raise ValueError
        return [Real.convert(self, item) for item in items]

    def text(self, value: Any) -> str:
        return ",".join(map(number_text, value))


@dataclass(frozen=True)
class Integer(Parameter):
    _: KW_ONLY
    low: float = -(2**53)
    high: float = 2**53

    @property
    def takes(self) -> str:
        low, high = (b if abs(b) < 2**53 else b * math.inf for b in (self.low, self.high))
        return "a whole number" + _bounds(low, high)

    def convert(self, value: object) -> int:
        number = parse_number(value)
        # From 2**53 on, a float no longer tells neighbouring integers apart.
        if not (number.is_integer() and self.low <= number <= self.high and abs(number) < 2**53):
            raise ValueError
        return int(number)


@dataclass(frozen=True)
class Flag(Parameter):
    @property
    def takes(self) -> str:
        return "true or false"

    def convert(self, value: object) -> bool:
        word = str(value).strip().lower()
        if word not in ("true", "yes", "1", "false", "no", "0"):
            raise ValueError
        return word in ("true", "yes", "1")

    def text(self, value: Any) -> str:
        return "true" if value else "false"


@dataclass(frozen=True)
class Choice(Parameter):
    _: KW_ONLY
    choices: tuple[str, ...]

    @property
    def takes(self) -> str:
        return "one of " + ", ".join(self.choices)

    def convert(self, value: object) -> str:
        word = str(value).strip()
        if word not in self.choices:
            raise ValueError
        return word


@dataclass(frozen=True)
class File(Parameter):
    """An input file. Results are filed by its content, not by its name."""

    @property
    def takes(self) -> str:
        return "the path of a file"

    def convert(self, value: object) -> str:
        if not isinstance(value, str | os.PathLike) or not os.fspath(value):
            raise ValueError
        return os.fsdecode(value)


def variance(name: str, default: float | None, help: str) -> Real:
    """A noise variance Δ; inf switches its channel off."""
    return Real(name, default, help, low=1e-6, high=1e9, infinite=True, log=True)


@dataclass(frozen=True)
class Channels(Parameter):
    """A table of orders and their Δ. As text: `4=1,5=0.5` or `{4 = 1.0}`."""

    @property
    def takes(self) -> str:
        return (
            f"a table of orders from 2 to {MAX_ORDER} and their Δ, such as {{4=1, 5=0.5}}; "
            f"each Δ is {variance('', None, '').takes}"
        )

    def convert(self, value: object) -> dict[str, float]:
        pairs: list[Any]
        if isinstance(value, str):
            entries = re.sub(r"[{}\"']", "", value).split(",")
            pairs = [re.split("[=:]", entry) for entry in entries if entry.strip()]
        elif isinstance(value, Mapping):
            pairs = list(value.items())
        else:
            raise ValueError
        order, noise = Integer("", None, "", low=2, high=MAX_ORDER), variance("", None, "")
        table = {order.convert(k): noise.convert(delta) for k, delta in pairs}
        if len(table) < len(pairs):
            raise ValueError
        return {str(k): table[k] for k in sorted(table)}

    def text(self, value: Any) -> str:
        return ",".join(f"{order}={number_text(delta)}" for order, delta in value.items())


def _bounds(low: float, high: float) -> str:
    if math.isfinite(low) and math.isfinite(high):
        return f" from {low:g} to {high:g}"
    if math.isfinite(low):
        return f" of at least {low:g}"
    return f" of at most {high:g}" if math.isfinite(high) else ""
