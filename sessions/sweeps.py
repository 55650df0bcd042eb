"""The grammar of sweeps, the same in TOML, Python, the command line and the app's fields.

    2.3,2.7         a list; also a TOML or Python list
    1:3:5           5 values from 1 to 3, evenly spaced
    1e-9:1e-1:5:log evenly spaced in the logarithm
    4=1;4=2         a list of values that hold commas themselves

Several swept parameters make a product, in which the last varies fastest.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from spikescape.plugins import Choice, Flag, Integer, Parameter, ParameterError, Params, Real, Reals
from spikescape.plugins.contract import Solver
from spikescape.plugins.parameters import number_text

MAX_SWEEP = 100_000
DECIMAL_COMMA = re.compile(r"\d,\d")


def values_of(parameter: Parameter, value: object) -> list[Any]:
    """Every distinct value that `value` stands for, parsed."""
    if isinstance(value, int | float) and not isinstance(parameter, Reals):
        return [parameter.parse(value)]
    values: list[Any] = []
    for item in _items(parameter, value):
        values += _expand(parameter, item)
        _limit(parameter.name, len(values))
    if not values:
        raise ParameterError(parameter.name, f"takes {parameter.takes}, not an empty list")
    return list({repr(value): value for value in values}.values())


def rereadable(value: Any) -> Any:
    """Values are read several times, and an iterator would be empty after the first."""
    if isinstance(value, Iterator | list | tuple):
        return [rereadable(item) for item in itertools.islice(value, MAX_SWEEP + 1)]
    return value


def single(solver: Solver, given: Params) -> dict[str, Any]:
    """The resolved parameters of one run. A list or a range is refused."""
    sweep = Sweep(solver, given)
    for name, value in given.items():
        if name not in sweep.swept and len(_items(solver.parameter(name), value)) == 1:
            continue
        if isinstance(value, str) and re.fullmatch(r"[^,.]*\d,\d[^,.]*", value):
            raise ParameterError(
                name,
                f"{value} is ambiguous: write {value.replace(',', '.')} for one number, "
                "or use sweep for two runs",
            )
        raise ParameterError(name, "takes one value in a single run; use sweep for several")
    return solver.resolve(next(sweep.points()))


def written(parameter: Parameter, value: object) -> Any:
    """A value as session.toml keeps it: ranges and fractions as typed, the rest parsed."""
    values_of(parameter, value)
    items = [
        item.strip()
        if _numeric(parameter) and isinstance(item, str) and re.search("[:/]", item)
        else _expand(parameter, item)[0]
        for item in _items(parameter, value)
    ]
    return items[0] if len(items) == 1 else items


def field_text(parameter: Parameter, value: object) -> str:
    """The text that a user would type for a value, valid or not."""
    texts = []
    for item in _items(parameter, value) if not isinstance(value, str) else [value]:
        try:
            texts.append(item if isinstance(item, str) else parameter.text(parameter.parse(item)))
        except ParameterError:
            texts.append(str(item))
    if not _comma_separates(parameter):
        return ";".join(texts)
    return (", " if any(":" in text for text in texts) else ",").join(texts)


class Sweep:
    """The runs that `given` asks of a solver: one, if nothing is swept."""

    def __init__(self, solver: Solver, given: Params) -> None:
        self.solver = solver
        declared = {name: solver.parameter(name) for name in given}
        self.values = {k: values_of(declared[k], v) for k, v in given.items() if v is not None}
        self.swept = tuple(name for name, values in self.values.items() if len(values) > 1)
        self.size = math.prod(map(len, self.values.values()))
        _limit(" × ".join(self.swept), self.size)

    def points(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.values.values()):
            yield dict(zip(self.values, values, strict=True))

    def validate(self) -> dict[str, Any]:
        """The first point that the solver accepts, resolved. Raise if it refuses them all."""
        first = None
        for point in self.points():
            try:
                return self.solver.resolve(point)
            except ParameterError as error:
                first = first or error
        assert first is not None
        raise first


def _numeric(parameter: Parameter) -> bool:
    return isinstance(parameter, Real | Integer) and not isinstance(parameter, Reals)


def _comma_separates(parameter: Parameter) -> bool:
    return _numeric(parameter) or isinstance(parameter, Flag | Choice)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _items(parameter: Parameter, value: Any) -> list[Any]:
    """Split a list into single values and ranges."""
    if isinstance(value, str):
        if not _comma_separates(parameter):
            return [item.strip() for item in value.split(";")]
        if ":" in value and DECIMAL_COMMA.search(value):
            raise ParameterError(
                parameter.name,
                f"{value!r:.60} is ambiguous: write decimals with a point, "
                "and a space after a comma that parts a range from other values",
            )
        inner = value.strip().removeprefix("[").removesuffix("]").removesuffix(",")
        return [item.strip() for item in inner.split(",")]
    if getattr(value, "shape", None) == ():
        return [value.item()]
    if not _is_list(value):
        return [value]
    items = list(itertools.islice(value, MAX_SWEEP + 1))
    one_list = isinstance(parameter, Reals) and not any(map(_is_list, items))
    return [items] if one_list else items


def _expand(parameter: Parameter, item: object) -> list[Any]:
    if not (isinstance(item, str) and ":" in item and isinstance(parameter, Real | Integer)):
        return [parameter.parse(item)]
    if isinstance(parameter, Reals):
        return [parameter.parse(_range(Real(parameter.name, None, ""), item))]
    return [parameter.parse(value) for value in _range(parameter, item)]


def _range(parameter: Real | Integer, text: str) -> list[float]:
    """Decimal arithmetic gives 0.3 rather than 0.30000000000000004, on every machine alike."""
    from decimal import Context, Decimal, localcontext

    def refuse(problem: str) -> ParameterError:
        return ParameterError(parameter.name, f"the range {text!r:.60} {problem}")

    parts = re.fullmatch(r"([^:]+):([^:]+):\s*(\d{1,18})\s*(:\s*log\s*)?", text)
    if not parts:
        raise refuse("should read lo:hi:n or lo:hi:n:log, where n counts the values")
    low, high = (Decimal(number_text(parameter.parse(end))) for end in (parts[1], parts[2]))
    count, log = int(parts[3]), bool(parts[4])
    _limit(parameter.name, count)
    if not (low.is_finite() and high.is_finite()):
        raise refuse("needs finite ends")
    if count < (1 if low == high else 2):
        raise refuse("needs at least 2 values: its third number counts them")
    if log and low * high <= 0:
        raise refuse("is logarithmic, so it cannot reach or cross 0")
    steps = max(count - 1, 1)
    with localcontext(Context(prec=40)):
        if log:
            factor = (high / low) ** (Decimal(1) / steps)
            values = [float(low * factor**i) for i in range(count)]
        else:
            values = [float((low * (steps - i) + high * i) / steps) for i in range(count)]
    if isinstance(parameter, Integer):
        if not (log or all(value.is_integer() for value in values)):
            raise refuse(f"has values that are not whole; its third number counts them ({count})")
        return [round(value) for value in values]
    return values


def _limit(field: str, size: int) -> None:
    if size > MAX_SWEEP:
        raise ParameterError(field, f"a sweep holds at most {MAX_SWEEP:,} runs, not {size:,}")
