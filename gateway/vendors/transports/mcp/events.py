"""Server-sent events, as far as MCP uses them."""

import re

from gateway.vendors.transports.mcp.rpc import Message, line

CONTENT_TYPE = "text/event-stream"
_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventReader:
    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes."""
        # A CRLF may be split between two chunks.
        *ends, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._after_cr else chunk)
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for end in ends:
            whole, self._partial = b"".join([*self._partial, end]), []
            if whole.startswith(b"data:"):
                self._data.append(whole[5:].removeprefix(b" "))
            elif not whole and self._data:
                events.append(b"\n".join(self._data))
                self._data = []
        self._partial.append(rest)
        return events


def event(message: Message) -> bytes:
    return b"event: message\ndata: " + line(message) + b"\n"
