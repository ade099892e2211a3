"""The ways in which programs write a text into a value or a file.

MessagePack, pickle and SQLite keep a string as plain UTF-8, so they need no entry. Each writer treats every character
by itself, which lets a pattern be put together from single characters.
"""

import json
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, quote_plus

Writer = Callable[[str], str]


def _json(text: str, *, ascii_only: bool, also: str = "") -> str:
    """`also` has the characters that a library escapes although JSON does not require it."""
    written = json.dumps(text, ensure_ascii=ascii_only)[1:-1]
    for char in also:
        written = written.replace('\\"' if char == '"' else char, f"\\u{ord(char):04x}")
    return written


def _nested(inner: Writer, outer: Writer) -> Writer:
    return lambda text: outer(inner(text))


_ASCII_JSON, _UTF8_JSON = partial(_json, ascii_only=True), partial(_json, ascii_only=False)
# A tool's result is often JSON inside a message that is itself stored as JSON.
_TWICE = [_nested(inner, outer) for inner in (_ASCII_JSON, _UTF8_JSON) for outer in (_ASCII_JSON, _UTF8_JSON)]

WRITERS: tuple[Writer, ...] = (
    str,
    _ASCII_JSON,
    _UTF8_JSON,
    *_TWICE,
    *(_nested(inner, outer) for inner in _TWICE for outer in (_ASCII_JSON, _UTF8_JSON)),
    partial(_json, ascii_only=False, also="<>&"),  # Go
    partial(_json, ascii_only=False, also="<>&='"),  # Gson
    partial(_json, ascii_only=True, also="<>&'+`\""),  # .NET
    lambda text: _ASCII_JSON(text).replace("/", "\\/"),  # PHP
    lambda text: _UTF8_JSON(text).replace('\\"', '"'),  # Python's repr
    lambda text: _UTF8_JSON(text).replace('\\"', '"').replace("'", "\\'"),  # The same, beside both sorts of quote
    lambda text: text.replace('"', '""'),  # CSV
    lambda text: text.replace("'", "''"),  # SQL
    quote,
    partial(quote, safe=""),
    quote_plus,
)
