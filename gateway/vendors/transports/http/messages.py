"""Which headers cross the gateway, and the bytes of a request's head."""

from collections.abc import Mapping

from multidict import CIMultiDict, istr

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import Request, VendorError

CONTENT_LENGTH = istr("Content-Length")
_HOST, _TRANSFER_ENCODING = istr("Host"), istr("Transfer-Encoding")
HOP_BY_HOP = frozenset({
    "connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer",
    "transfer-encoding", "upgrade",
})  # fmt: skip
_LATIN_1 = "\0latin-1\0"
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


def is_safe(request: Request) -> bool:
    return request.only_reads or request.method in SAFE_METHODS


def is_idempotent(request: Request) -> bool:
    return is_safe(request) or request.method in ("PUT", "DELETE")


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    if present := HOP_BY_HOP.intersection(map(str.lower, kept)):
        named = [name.strip() for value in kept.getall("Connection", ()) for name in value.split(",")]
        for name in (*present, *named):
            kept.popall(name, None)
    return kept


def keep_as_text(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    """Jobs store headers as JSON. So bytes that are not UTF-8 are read as Latin-1, behind a mark that no header has."""
    if all(map(str.isascii, headers.values())):
        return headers
    return CIMultiDict((name, _as_text(value)) for name, value in headers.items())


def _as_text(value: str) -> str:
    raw = value.encode("utf-8", "surrogateescape")
    return value if raw.decode("utf-8", "replace") == value else _LATIN_1 + raw.decode("latin-1")


def _as_received(value: str) -> str:
    if not value.startswith(_LATIN_1):
        return value
    return value.removeprefix(_LATIN_1).encode("latin-1", "replace").decode("utf-8", "surrogateescape")


def head_of(request: Request, host: str, prefix: str, length: int | None) -> bytes:
    """A body of unknown `length` goes in chunks. The framing is never taken from the request's own headers."""
    headers = request.headers
    if CONTENT_LENGTH in headers or _TRANSFER_ENCODING in headers:
        headers = headers.copy()
        headers.popall(CONTENT_LENGTH, None)
        headers.popall(_TRANSFER_ENCODING, None)
    target = prefix + request.target.partition("#")[0]
    lines = [f"{request.method} {'/' if target[:1] in ('', '?') else ''}{target} HTTP/1.1"]
    if _HOST not in headers:
        lines.append(f"Host: {host}")
    first_field, last_field = len(lines), len(lines) + len(headers)
    lines += map(": ".join, headers.items())
    if length is None:
        lines.append("Transfer-Encoding: chunked")
    elif length or request.method not in SAFE_METHODS:
        lines.append(f"Content-Length: {length}")
    text = "".join(lines)
    if _LATIN_1 in text:
        lines[first_field:last_field] = [f"{name}: {_as_received(value)}" for name, value in headers.items()]
        text = "".join(lines)
    # A scope value from a vendor's record can end up in a header, and must not end the line.
    if "\r" in text or "\n" in text or "\0" in text or lines[0].count(" ") != 2:
        raise _unsendable()
    try:
        return "\r\n".join(lines).encode("utf-8", "surrogateescape") + b"\r\n\r\n"
    except UnicodeEncodeError:
        raise _unsendable() from None


def _unsendable() -> VendorError:
    return VendorError(Reason.VENDOR_UNREACHABLE, "A path or header holds what HTTP cannot carry.", sent=False)
