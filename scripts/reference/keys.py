"""The keys of settings and policies, from their models."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from gateway.policy.presets import PRESETS, over_preset
from gateway.policy.shapes import AnnotationShape
from scripts.reference.markdown import code, summary, table

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MEBIBYTE = 2**20


class Key(NamedTuple):
    name: str
    field: FieldInfo
    below: list["Key"]


def _keys_of(shape: AnnotationShape, prefix: str = "") -> Iterator[Key]:
    for name, field in shape.fields:
        inner = shape.value(name)
        sections = {".": inner, "[].": inner.item(), ".NAME.": inner.value("NAME")}
        below = [key for step, section in sections.items() for key in _keys_of(section, prefix + name + step)]
        yield Key(prefix + name, field, below)


def _spelt(name: str, value: Any) -> str:
    """As a file would have it. The models hold durations as floats, and sizes as numbers of bytes."""
    if isinstance(value, list):
        return f"[{', '.join(_spelt(name, item) for item in value)}]"
    if isinstance(value, float):
        return next((f"{value / size:g}{unit}" for unit, size in _SECONDS.items() if value % size == 0), f"{value:g}s")
    if isinstance(value, int) and name.endswith("_bytes") and value % _MEBIBYTE == 0:
        return f"{value // _MEBIBYTE}MiB"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _default(key: Key) -> str:
    if key.field.is_required():
        return "required"
    value = key.field.get_default(call_default_factory=True)
    return "" if value in (None, [], {}) or isinstance(value, BaseModel) else code([_spelt(key.name, value)])


def _rows(keys: list[Key]) -> Iterator[tuple[str, str, str]]:
    for key in keys:
        choices = AnnotationShape(key.field.annotation).choices
        meaning = summary(key.field.description, key.name) + (f" One of {code(choices)}." if choices else "")
        yield code([key.name]), _default(key), meaning
        yield from _rows(key.below)


def keys(model: type[BaseModel]) -> Iterator[str]:
    found, heads = list(_keys_of(AnnotationShape(model))), ("Key", "Default", "Meaning")
    yield from table(heads, _rows([key for key in found if not key.below]))
    for section in (key for key in found if key.below):
        yield f"\n### {section.name}\n\n{summary(section.field.description, section.name)}"
        yield from table(heads, _rows(section.below))


def _differences(ours: dict[str, Any], default: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in ours.items():
        if isinstance(value, dict):
            yield from _differences(value, default[name], f"{prefix}{name}.")
        elif value != default[name]:
            yield f"{prefix}{name}: {_spelt(name, value)}"


def presets() -> Iterator[str]:
    default, others = over_preset("default", {}), [name for name in PRESETS if name != "default"]
    rows = ((code([name]), code(_differences(over_preset(name, {}), default))) for name in others)
    return table(("Preset", "Differences from `default`"), rows)
