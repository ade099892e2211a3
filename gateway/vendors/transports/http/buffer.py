"""How many bytes of the vendor's replies a tenant's requests may hold at once. Past that, their reads take turns."""

import asyncio
import contextlib
from contextvars import ContextVar

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import VendorError

_SMALL = 2**18
"""A request that holds no more than this never waits."""
_LONGEST_QUEUE = 64
"""The start of each waiting reply is held too."""


class ReplyBuffer:
    def __init__(self) -> None:
        self.admitted: set[ReplyShare] = set()
        self.waiting: dict[ReplyShare, asyncio.Event] = {}
        """In the order in which they came."""

    def admit_those_that_fit(self, limit: int) -> None:
        """The largest share is not counted, so that one always fits, and a long one shuts no other out."""
        for share in list(self.waiting):
            sizes = [each.size for each in (share, *self.admitted)]
            if sum(sizes) - max(sizes) > limit:
                return
            self.admitted.add(share)
            self.waiting.pop(share).set()


class ReplyShare:
    """The replies of one request, until it is answered. Once admitted it waits no more, so none waits for ever."""

    def __init__(self, buffer: ReplyBuffer, limit: int, copies: int) -> None:
        """`copies` is how many times over the request will hold what it reads."""
        self._buffer, self._limit, self._copies = buffer, limit, copies
        self.size = 0
        self._is_released = False

    async def hold(self, size: int, timeout: float) -> None:
        """Before so many more bytes are read."""
        buffer = self._buffer
        self.size += size * self._copies
        if self.size <= _SMALL or self._is_released or self in buffer.admitted:
            return
        turn = buffer.waiting.setdefault(self, asyncio.Event())
        buffer.admit_those_that_fit(self._limit)
        if not turn.is_set() and len(buffer.waiting) <= _LONGEST_QUEUE:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(turn.wait(), timeout)
        if self not in buffer.admitted:
            self.size -= size * self._copies
            self._leave_the_queue()
            raise VendorError(Reason.OVERLOADED, "The vendor's replies to them fill its buffer.", sent=True)

    def release(self) -> None:
        self._is_released = True
        self._buffer.admitted.discard(self)
        self._leave_the_queue()

    def _leave_the_queue(self) -> None:
        if (turn := self._buffer.waiting.pop(self, None)) is not None:
            turn.set()
        self._buffer.admit_those_that_fit(self._limit)


reply_share: ContextVar[ReplyShare | None] = ContextVar("reply_share", default=None)
"""The tasks of a request's job inherit it."""
