"""Turning bytes into JSON within limits, and back."""

import json
import zlib
from collections.abc import Iterator
from typing import Any, NoReturn

import brotli
import msgspec

from gateway.rules.canonical_json import canonical_json
from gateway.rules.verdicts import Reason, Refusal

ENCODINGS = frozenset({"identity", "gzip", "x-gzip", "deflate", "br"})


def malformed(detail: str) -> Refusal:
    return Refusal(Reason.MALFORMED_REQUEST, detail)


def decompress(body: bytes, encoding: str, limit: int) -> bytes:
    """Never holds much more than `limit` bytes, however well the body compresses."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity") or not body:
        return body
    if encoding not in ENCODINGS:
        raise malformed("Its Content-Encoding is not one of gzip, deflate and br.")
    try:
        plain, complete = _unbrotli(body, limit) if encoding == "br" else _inflate(body, limit)
    except (zlib.error, brotli.error):
        raise malformed(f"The body is not valid {encoding}.") from None
    if len(plain) > limit:
        raise Refusal(Reason.TOO_LARGE, f"The body decompresses to more than {limit} bytes.")
    if not complete:
        raise malformed(f"The {encoding} body is cut short, or has data after its end.")
    return plain


def _inflate(body: bytes, limit: int) -> tuple[bytes, bool]:
    # Some servers send "deflate" without its zlib header.
    headed = body[:2] == b"\x1f\x8b" or (body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0)
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if headed else -zlib.MAX_WBITS)
    return inflater.decompress(body, limit + 1), inflater.eof and not inflater.unused_data


def _unbrotli(body: bytes, limit: int) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    return decoder.process(body, output_buffer_limit=limit + 1), decoder.is_finished()


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise malformed(f"The JSON body has the duplicate key {key[:64]!a}.")
            seen.add(key)
    return found


def _no_constant(name: str) -> NoReturn:
    raise malformed(f"The body is not valid JSON: it holds {name}.")


_STRICT = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_no_constant)


def _too_deep(nesting: int) -> Refusal:
    return malformed(f"The JSON body is nested more than {nesting} levels deep.")


def parse_request(body: bytes, nesting: int) -> Any:
    """Refuses what two parsers could read differently: the gateway must judge the request that the vendor sees."""
    try:
        document = _STRICT.decode(body.decode(json.detect_encoding(body), "surrogatepass"))
        if not body.isascii() or b"\\ud" in body or b"\\uD" in body or b"\0" in body:
            json.dumps(document, ensure_ascii=False).encode()
    except RecursionError:
        raise _too_deep(nesting) from None
    except json.JSONDecodeError as error:
        raise malformed(f"The body is not valid JSON: {error.msg}, line {error.lineno} column {error.colno}.") from None
    except UnicodeError:
        raise malformed("The body is not valid UTF-8, or holds half of a surrogate pair.") from None
    except ValueError:
        raise malformed("The JSON body holds a number with too many digits.") from None
    if body.count(b"[") + body.count(b"{") > nesting and _is_deeper(document, nesting):
        raise _too_deep(nesting)
    return document


def _children(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from value.values() if isinstance(value, dict) else value


def _is_deeper(document: Any, nesting: int) -> bool:
    level = [document]
    for _ in range(nesting):
        level = [child for child in _children(level) if isinstance(child, dict | list)]
    return bool(level)


def parse_reply(body: bytes) -> Any:
    """Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(body)
        except ValueError:
            # Clients' parsers also take NaN, half of a surrogate pair, or a byte order mark.
            return json.loads(body)
    except RecursionError:
        raise ValueError from None


def encode(document: Any) -> bytes:
    try:
        return msgspec.json.encode(document)
    except (UnicodeEncodeError, TypeError):
        # Half of a surrogate pair, which a vendor's reply may hold, can only be written as an escape.
        return json.dumps(document, separators=(",", ":")).encode()


def text_of(value: Any) -> str | None:
    """A record's content as one text, whatever JSON it is."""
    if value is None:
        return None
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return canonical_json(value).decode()
