"""Read a table of session.toml key by key, with errors that give the line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from spikescape.plugins import Parameter
from spikescape.plugins.contract import suggest
from spikescape.sessions.entries import Run
from spikescape.sessions.files import SessionError
from spikescape.sessions.selection import select
from spikescape.sessions.session import Session


class Fields:
    def __init__(
        self, session: Session, path: Sequence[str | int], table: object, keys: Sequence[str]
    ) -> None:
        self.session, self.path = session, tuple(path)
        if not isinstance(table, dict):
            raise self.error("", f"takes a table with the keys {', '.join(keys)}")
        self.values: dict[str, Any] = table
        for key in table:
            if key not in keys:
                raise self.error(key, f"there is no such key; {suggest(key, keys)}")

    def error(self, key: str, problem: str) -> SessionError:
        path = (*self.path, key) if key else self.path
        name = ".".join(str(part + 1) if isinstance(part, int) else part for part in path)
        return SessionError(f"{self.session.place(*path)}: {name}: {problem}")

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Give bad input inside the block the place of this key."""
        try:
            yield
        except ValueError as error:
            raise self.error(key, str(error).removeprefix(f"{key}: ")) from None

    def required(self, key: str) -> Any:
        if key not in self.values:
            raise self.error("", f"needs the key {key}")
        return self.values[key]

    def text(self, key: str, *, required: bool = False) -> str | None:
        value = self.required(key) if required else self.values.get(key)
        if not isinstance(value, str | None):
            raise self.error(key, "takes text in quotes")
        return value

    def texts(self, key: str, *, required: bool = False) -> list[str]:
        """A list of texts. One may stand without brackets."""
        value = self.required(key) if required else self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items) or (required and not items):
            raise self.error(key, "takes text in quotes, or a list of such")
        return items

    def parsed(self, parameter: Parameter) -> Any:
        if parameter.name not in self.values:
            return parameter.default
        with self.blaming(parameter.name):
            return parameter.parse(self.values[parameter.name])

    def table(self, key: str, keys: Sequence[str]) -> Self:
        return type(self)(self.session, (*self.path, key), self.values.get(key, {}), keys)

    def runs(self) -> list[Run]:
        """The runs that the keys `of` and `where` pick."""
        names, where = self.texts("of", required=True), self.values.get("where", {})
        if not isinstance(where, dict):
            raise self.error("where", "takes a table of parameters, such as { p = 3 }")
        with self.blaming("of"):
            select(self.session, names)
        with self.blaming("where"):
            return select(self.session, names, where)
