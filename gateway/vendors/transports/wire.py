"""Requests and replies as the guards see them, whatever carried them."""

from typing import Any, Protocol, Self

from msgspec import Struct, field
from multidict import CIMultiDict, istr

from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.reading import bodies

View = dict[str, Any]
"""What selectors read: a request's `path`, `query`, `headers` and `body`; a reply's `status`, `headers`, `body`."""

_ABOUT_THE_BYTES = [
    istr(name)
    for name in ("Content-Length", "Content-Encoding", "ETag", "Digest", "Content-Digest", "Repr-Digest", "Content-MD5")
]


class Request(Struct):
    method: str
    target: str
    """The path and query, exactly as sent."""
    headers: CIMultiDict[str] = field(default_factory=CIMultiDict)
    body: bytes = b""
    amends: "Request | None" = None
    """The client's own request, if the gateway has set a field of it."""
    only_reads: bool = False
    """The profile says that it changes nothing, whatever its method."""
    most_bytes: int | None = None
    """Of its reply, for a read that can be made again for less."""


class Reply(Struct):
    status: int
    headers: CIMultiDict[str] = field(default_factory=CIMultiDict)
    body: bytes = b""
    limit: int = 2**26
    """On the size of the body once it is decompressed."""
    _view: View | None = None

    @classmethod
    def of(cls, status: int, document: Any) -> Self:
        return cls(status, CIMultiDict({"Content-Type": "application/json"}), bodies.encode(document))

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_outage(self) -> bool:
        """The vendor gave no answer about the record."""
        return self.status >= 500 or self.status in (408, 429)

    @property
    def view(self) -> View:
        """Has no `body` unless it is JSON, so that an empty reply is never taken for `null`."""
        if self._view is None:
            self._view = {"status": self.status, "headers": self.headers}
            try:
                encoding = self.headers.get("Content-Encoding")
                plain = bodies.decompress(self.body, encoding, self.limit) if encoding else self.body
                self._view["body"] = bodies.parse_reply(plain)
            except (Refusal, ValueError):
                pass
        return self._view

    def with_document(self, document: Any) -> "Reply":
        return Reply(self.status, without_byte_headers(self.headers), bodies.encode(document), self.limit)


def without_byte_headers(headers: CIMultiDict[str]) -> CIMultiDict[str]:
    kept = headers.copy()
    for name in _ABOUT_THE_BYTES:
        kept.popall(name, None)
    return kept


class VendorError(Refusal):
    def __init__(self, reason: Reason, detail: str = "", *, sent: bool) -> None:
        super().__init__(reason, detail)
        self.sent = sent
        """False only if the vendor cannot have seen the request."""


class ReplyTooLarge(VendorError):
    def __init__(self, limit: int) -> None:
        super().__init__(Reason.UNREADABLE_REPLY, f"It is larger than {limit} bytes.", sent=True)


class ConnectionDropped(VendorError):
    """A kept connection ended without a word. Most likely the vendor closed it as idle, just as it was reused."""

    def __init__(self, method: str) -> None:
        super().__init__(Reason.VENDOR_UNREACHABLE, sent=True)
        self.method = method


class VendorRefused(Exception):
    """The vendor's own refusal, which the caller gets as it is."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(f"the vendor answered {reply.status}")
        self.reply = reply


class Transport(Protocol):
    async def send(self, request: Request, *, own: bool) -> Reply:
        """`own` marks the gateway's calls, which must not compete with clients'. Raises VendorError."""

    async def close(self) -> None: ...
