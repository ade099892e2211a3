"""Which entries of a vendor's log this process has made."""

from collections.abc import Awaitable, Callable

from gateway.vendors.transports.wire import Reply

_REMEMBERED = 4096


class OwnMutations:
    def __init__(self, position_in: Callable[[Reply], int | None]) -> None:
        self._position_in, self._under_way = position_in, 0
        self._positions: dict[int, None] = {}
        """The oldest first."""

    async def noting(self, mutation: Awaitable[Reply]) -> Reply:
        self._under_way += 1
        try:
            reply = await mutation
        finally:
            self._under_way -= 1
        if (position := self._position_in(reply)) is not None:
            self._positions[position] = None
            if len(self._positions) > _REMEMBERED:
                del self._positions[next(iter(self._positions))]
        return reply

    def others_between(self, own: int, later: int) -> int:
        """How many entries after `own`, up to `later`, are surely not this process's. 0 if `own` is not known to it."""
        if own not in self._positions:
            return 0
        span = range(own + 1, later + 1)
        known = sum(each in self._positions for each in span[:_REMEMBERED])
        return max(len(span) - known - self._under_way, 0)
