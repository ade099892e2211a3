"""Python values as the JSON that the guards read. The application and its library still get the values themselves."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from datetime import date, time
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import to_jsonable_python

from gateway.vendors.profile.templates import query_string
from gateway.vendors.reading import bodies
from gateway.vendors.transports.wire import Reply, Request


def _plain(value: Any) -> Any:
    """As the stores that keep JSON write it, so that a value reads back as it was sent."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Iterator):
        # To read it would leave nothing for the application.
        return repr(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if not name.startswith("_")}
    return to_jsonable_python(value, bytes_mode="base64", fallback=repr)


_ENCODER = json.JSONEncoder(default=_plain, skipkeys=True, separators=(",", ":"))


def _encode(document: Any) -> bytes:
    try:
        text = _ENCODER.encode(document)
    except (ValueError, RecursionError):
        raise bodies.malformed("A value in it holds itself, or is nested too deeply.") from None
    if "NaN" in text or "Infinity" in text:
        text = _ENCODER.encode(json.loads(text, parse_constant=lambda _: None))
    return text.encode()


def as_json(value: Any) -> Any:
    return json.loads(_encode(value))


def request_of(method: str, path: str, query: Mapping[str, Any] | None = None, body: Any = None) -> Request:
    return Request(method, path + query_string(query or {}), body=b"" if body is None else _encode(body))


def reply_of(document: Any) -> Reply:
    return Reply(200, body=_encode(document))


def parts_of(request: Request) -> tuple[str, dict[str, Any]]:
    """Its path, and the fields of its query and body."""
    path, _, query = request.target.partition("?")
    fields: dict[str, Any] = dict(parse_qsl(query, keep_blank_values=True))
    return path, fields | (bodies.parse_reply(request.body) if request.body else {})
