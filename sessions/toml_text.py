"""Write TOML 1.0 fast: a sweep writes thousands of records, and tomlkit takes milliseconds each."""

import json
import re
from collections.abc import Mapping
from typing import Any

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def toml_key(key: str) -> str:
    return key if _BARE.fullmatch(key) else toml_value(key)


def toml_value(value: Any) -> str:
    """One value on one line. TOML has no None, so a table leaves such keys out."""
    if isinstance(value, str):
        return _quoted(value).replace("\x7f", "\\u007f")
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(toml_pairs(value)) + "}"
    return "[" + ", ".join(map(toml_value, value)) + "]"


def toml_pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{toml_key(k)} = {toml_value(v)}" for k, v in table.items() if v is not None]


def toml_document(document: Mapping[str, Any]) -> str:
    """Plain values first, then a section for each table and for each table in a list."""
    plain, sections = {}, []
    for key, value in document.items():
        if isinstance(value, dict):
            sections += ["", f"[{key}]", *toml_pairs(value)]
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            for table in value:
                sections += ["", f"[[{key}]]", *toml_pairs(table)]
        else:
            plain[key] = value
    return "\n".join([*toml_pairs(plain), *sections, ""])
