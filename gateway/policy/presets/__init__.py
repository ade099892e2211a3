"""The policies that a tenant's file can extend."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args

import yaml

Preset = Literal["default", "strict", "observe"]
PRESETS: tuple[Preset, ...] = get_args(Preset)


def over_preset(name: str, data: Mapping[str, Any]) -> dict[str, Any]:
    """Sections are merged key by key; any other value, a list too, replaces the preset's."""
    return _merge(_merge(_read("default"), _read(name)), data)


@cache
def _read(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load(files(__name__).joinpath(f"{name}.yaml").read_bytes()))


def _merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        below = merged.get(key)
        merged[key] = _merge(below, value) if isinstance(below, Mapping) and isinstance(value, Mapping) else value
    return merged
