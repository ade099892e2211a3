"""Describing a reply to someone who writes a profile, without quoting any of its values."""

import json
from collections.abc import Iterator
from typing import Any

_TYPES = {str: "text", bool: "boolean", int: "number", float: "number", type(None): "null"}
_MOST_FIELDS = 12


def outline(value: Any, depth: int = 4) -> str:
    """Like `{results: [{id: text}]}`. A list is shown by its first entry."""
    if not isinstance(value, dict | list):
        return _TYPES[type(value)]
    if value and not depth:
        return "…"
    if isinstance(value, list):
        return f"[{outline(value[0], depth - 1) if value else ''}]"
    fields = [f"{name[:40]}: {outline(part, depth - 1)}" for name, part in list(value.items())[:_MOST_FIELDS]]
    return "{" + ", ".join(fields + ["…"] * (len(value) > _MOST_FIELDS)) + "}"


def places_of(text: str, value: Any, at: str = "body") -> Iterator[str]:
    """Selectors for the strings that hold the text."""
    if isinstance(value, str) and text.lower() in value.lower():
        yield at
    elif isinstance(value, list):
        for item in value:
            yield from places_of(text, item, f"{at}[]")
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from places_of(text, part, f"{at}.{name if name.isidentifier() else json.dumps(name)}")
