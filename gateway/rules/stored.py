"""The base of everything that is kept in the index."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any, Self

import msgspec
from msgspec import inspect

# No field, header or dimension can have this name.
_NEWER = "newer fields"
_encode = msgspec.json.Encoder().encode
# The fields whose key in the index is not their name.
_KEYS = {
    "acknowledgement": "mark",
    "callers_address": "via",
    "former_aliases": "leftovers",
    "locked": "held",
    "seen_again": "sighted",
}


class _AsJson:
    __slots__ = ()

    def dump(self) -> str:
        text = _encode(self).decode()
        return _encode(_spread(msgspec.json.decode(text))).decode() if _NEWER in text else text

    @classmethod
    def load(cls, text: str | bytes) -> Self:
        """Raises ValueError."""
        model: type = cls
        try:
            return _decoder_of(model)(text)  # type: ignore[no-any-return]
        except msgspec.ValidationError:
            return msgspec.convert(_gather(msgspec.json.decode(text), _shape_of(model)), cls)


class Stored(
    _AsJson, msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False, rename=_KEYS
):
    """Subclasses must repeat `kw_only`. Unlike a pydantic model, it neither checks nor copies its arguments."""

    newer: dict[str, Any] | None = msgspec.field(default=None, name=_NEWER)
    """Fields that a newer release added survive a round trip through this one, so the two can share an index."""


class Frozen(_AsJson, msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Like `Stored`, for a value that is replaced and never changed. Subclasses must repeat `frozen` too."""

    newer: dict[str, Any] | None = msgspec.field(default=None, name=_NEWER)


_shape_of = cache(inspect.type_info)


@cache
def _decoder_of(model: type) -> Callable[[str | bytes], Any]:
    return msgspec.json.Decoder(model).decode


def _gather(value: Any, shape: inspect.Type) -> Any:
    """Moves the fields that this release does not know under one key, at every depth."""
    match shape, value:
        case inspect.UnionType(types=choices), _:
            return reduce(_gather, [choice for choice in choices if _is_tagged_as(value, choice)], value)
        case inspect.TupleType(item_types=item_types), list():
            return list(map(_gather, value, item_types))
        case inspect.CollectionType(item_type=item_type), list():
            return [_gather(item, item_type) for item in value]
        case inspect.StructType() as struct, dict():
            return _gather_fields(value, struct)
    return value


def _gather_fields(value: dict[str, Any], shape: inspect.StructType) -> dict[str, Any]:
    shapes = {field.encode_name: field.type for field in shape.fields}
    if shape.tag_field is not None:
        shapes[shape.tag_field] = inspect.StrType()
    known = {name: _gather(item, shapes[name]) for name, item in value.items() if name in shapes}
    return known | {_NEWER: {name: item for name, item in value.items() if name not in shapes} or None}


def _is_tagged_as(value: Any, shape: inspect.Type) -> bool:
    if not isinstance(shape, inspect.StructType) or shape.tag_field is None:
        return True
    return isinstance(value, dict) and value.get(shape.tag_field) == shape.tag


def _spread(value: Any) -> Any:
    if isinstance(value, list):
        return [_spread(item) for item in value]
    if not isinstance(value, dict):
        return value
    newer = value.pop(_NEWER) if isinstance(value.get(_NEWER), dict) else {}
    return newer | {name: _spread(item) for name, item in value.items()}
