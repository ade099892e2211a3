"""Whether the vendor's own list can be asked for just what a bulk forget selects.

Only then does that list say which records the caller means. A value that a profile computes from a filter is a
reading of it: `user = ann AND topic = food` is not `user=ann`.
"""

import contextlib
from collections.abc import Iterable
from typing import Any

import msgspec

from gateway.rules.scope import Labels
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.selectors import paths_in, select
from gateway.vendors.reading.requests import Call

Path = tuple[str, ...]


def is_read_whole(call: Call) -> bool:
    """Whether each field of the request becomes a dimension of the scope, unchanged."""
    readings: dict[Path, list[Any]] = {}
    for selector in call.route.scope.values():
        for path in paths_in(selector):
            readings.setdefault(path, []).append(select(selector, call.view))
    in_path = {name: value for name, value in call.view.get("path", {}).items() if ("path", name) in readings}
    parts = {"path": in_path, "query": call.view["query"], "body": call.view.get("body")}
    return all(_is_read_whole((name,), value, readings) for name, value in parts.items() if value)


def _is_read_whole(path: Path, value: Any, readings: dict[Path, list[Any]]) -> bool:
    if value is None:
        return True
    if path in readings and all(_is_unchanged(value, reading) for reading in readings[path]):
        return True
    if not isinstance(value, dict) or not value:
        return False
    return all(_is_read_whole((*path, name), part, readings) for name, part in value.items())


def _is_unchanged(value: Any, reading: Any) -> bool:
    """Another spelling of the same value is no change: trimmed, as a UUID, as JSON, or out of a list of one."""
    if value in (reading, [reading]):
        return True
    if not isinstance(reading, str):
        return False
    if isinstance(value, str):
        return reading in (value.strip(), value.lower()) or reading.replace("-", "") == value.lower()
    with contextlib.suppress(msgspec.DecodeError):
        return bool(msgspec.json.decode(reading) == value)
    return False


def reaches_the_lists(profile: Profile, kinds: Iterable[Kind], scope: Labels) -> bool:
    """Whether each dimension of the scope is handed on to the listing of each kind that can lie in it."""
    model = profile.scope
    dimensions = {label.partition(".")[0] for label in scope} - {*model.fixed, *model.caller}
    listed = (kind for kind in kinds if kind.listing is not None and profile.can_lie_in(kind, scope))
    return all(_hands_on(kind, dimensions) for kind in listed)


def _hands_on(kind: Kind, dimensions: set[str]) -> bool:
    listing = kind.surfaces[kind.listing or ""]
    return listing.takes_whole_scope or dimensions <= {*listing.dimensions, *kind.record.address}
