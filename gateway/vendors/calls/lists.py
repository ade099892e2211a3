"""Reading a vendor's lists and searches, page by page."""

from collections.abc import AsyncIterator, Awaitable, Callable, Container, Mapping
from typing import Any

from gateway.rules.costs import PAGE_BYTES, SHORTEST_PAGE, next_page_size, shorter_page
from gateway.rules.scope import Labels
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind, Pager, Surface
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.selectors import as_list, holds, select
from gateway.vendors.reading.records import Record
from gateway.vendors.transports.wire import Reply, ReplyTooLarge

Read = Callable[..., Awaitable[ReadResult]]
"""Makes one call from a template."""
RecordsIn = Callable[[Reply, Kind, list[Any], Labels, Surface], Awaitable[list[Record | None]]]


class Lists:
    def __init__(self, profile: Profile, read: Read, records_in: RecordsIn) -> None:
        self._profile, self._read, self._records_in = profile, read, records_in

    async def pages(
        self, kind: Kind, surface: Surface, variables: Mapping[str, Any], caller: Caller, start: Any = None
    ) -> AsyncIterator[ReadResult]:
        """Each page is CROWDED but the last, which is ABSENT if it is truly the end."""
        observation = await self._page(kind, surface, variables, caller, start, None)
        yield observation
        while observation.following and observation.following != start:
            start = observation.following
            yield (observation := await self._page(kind, surface, variables, caller, start, observation))

    async def _page(
        self,
        kind: Kind,
        surface: Surface,
        variables: Mapping[str, Any],
        caller: Caller,
        page: Any,
        before: ReadResult | None,
    ) -> ReadResult:
        """The pages for a label as a number follow those for it as a text."""
        numeric = surface.with_numbers(variables)
        if numeric and isinstance(page, dict) and "numeric" in page:
            at = page["numeric"]
            read = await self._read_page(kind, surface, numeric, caller, at, before if at else None)
            read.following = read.following and {"numeric": read.following}
            return read
        read = await self._read_page(kind, surface, variables, caller, page, before)
        if numeric and read.outcome is ReadOutcome.ABSENT:
            read.outcome, read.following = ReadOutcome.CROWDED, {"numeric": None}
        return read

    async def _read_page(
        self,
        kind: Kind,
        surface: Surface,
        variables: Mapping[str, Any],
        caller: Caller,
        page: Any,
        before: ReadResult | None,
    ) -> ReadResult:
        pager, size = surface.pager, (before and before.page_size) or surface.limit
        observation, size = await self._read_what_fits(kind, surface, variables, caller, page, size)
        known = caller.labels | {name: variables[name] for name in kind.record.address if name in variables}
        hits = await self._hits(self._profile.kind(surface.kind or kind.name), surface, observation, known)
        if isinstance(observation.error, ReplyTooLarge):
            # Asked again, it would be as large.
            observation.outcome = ReadOutcome.CROWDED
        if hits is None or observation.reply is None:
            return observation
        length = len(as_list(select(surface.records, observation.reply.view))) if surface.when else len(hits)
        observation.records = hits
        observation.following = pager and _next_page(size, pager, observation.reply, page, length)
        full = surface.limit is not None and length >= surface.limit
        if full and surface.is_whole is not None:
            full = select(surface.is_whole, observation.reply.view) is not True
        observation.outcome = (
            ReadOutcome.CROWDED if observation.following or (full and pager is None) else ReadOutcome.ABSENT
        )
        if before and before.records and pager and pager.type == "offset":
            _stop_unless_it_continues(observation, before)
        return observation

    async def _read_what_fits(
        self, kind: Kind, surface: Surface, variables: Mapping[str, Any], caller: Caller, page: Any, size: int | None
    ) -> tuple[ReadResult, int | None]:
        """One page, and how many records it was asked for: fewer than `size` if so many are too large to read."""
        pager = surface.pager
        place = {pager.at: page} if pager and page else {}
        # A page number means another place once the size has changed.
        if pager is None or pager.type == "page" or pager.size_at is None or size is None:
            return await self._read(kind, surface, variables, caller, place), size
        while True:
            most_bytes = PAGE_BYTES if size > SHORTEST_PAGE else None
            read = await self._read(kind, surface, variables, caller, place | {pager.size_at: size}, most_bytes)
            if most_bytes is None or not isinstance(read.error, ReplyTooLarge):
                break
            size = shorter_page(size)
        if read.reply is not None:
            read.page_size = next_page_size(size, len(read.reply.body), surface.limit or size)
        return read, size

    async def _hits(self, kind: Kind, surface: Surface, observation: ReadResult, known: Labels) -> list[Record] | None:
        if observation.outcome is not ReadOutcome.UNCLEAR or observation.reply is None:
            return None
        if holds(surface.absent, observation.reply.view):
            return []
        items = select(surface.records, observation.reply.view)
        if not observation.reply.ok or not isinstance(items, list):
            return None
        if surface.when is not None:
            items = [item for item in items if select(surface.when, item)]
        hits = [*filter(None, await self._records_in(observation.reply, kind, items, known, surface))]
        return hits if len(hits) == len(items) else None

    async def scan(
        self,
        kind: Kind,
        surface: Surface,
        variables: Mapping[str, Any],
        caller: Caller,
        wanted: Container[str] | None,
        *,
        enough: Callable[[list[Record]], bool] = lambda _: False,
        max_pages: int | None = None,
        max_bytes: float | None = None,
    ) -> ReadResult:
        """A whole surface as one observation. Only hits whose lower-case id is `wanted` are kept."""
        observation = await self._page(kind, surface, variables, caller, None, None)
        whole, page = ReadResult(observation.outcome, observation.started, observation.position), None
        bytes_left = max_bytes or surface.max_bytes
        for pages_left in reversed(range(max(max_pages or surface.max_pages, 1))):
            whole.records += [hit for hit in observation.records if wanted is None or hit.id.lower() in wanted]
            whole.outcome, whole.reply, whole.error = observation.outcome, observation.reply, observation.error
            bytes_left -= len(observation.reply.body) if observation.reply else 0
            spent = not pages_left or bytes_left <= 0
            if not observation.following or observation.following == page or spent or enough(whole.records):
                break
            page = observation.following
            observation = await self._page(kind, surface, variables, caller, page, observation)
            whole.position = (
                None
                if observation.position is None or whole.position is None
                else min(observation.position, whole.position)
            )
        return whole


def _stop_unless_it_continues(read: ReadResult, before: ReadResult) -> None:
    """For two pages by offset, which overlap."""
    earlier, later = [hit.key for hit in before.records], [hit.key for hit in read.records]
    shared = min(len(earlier), len(later))
    if set(earlier).isdisjoint(later):
        # Deletes have moved the list by more than the overlap, so a record may have slipped by.
        read.outcome, read.following = ReadOutcome.OUTAGE, None
    elif set(earlier[:shared]) == set(later[:shared]):
        # The vendor ignores the offset.
        read.following = None


def _next_page(size: int | None, pager: Pager, reply: Reply, page: Any, hits: int) -> Any:
    if pager.type == "cursor":
        return select(pager.next, reply.view)
    more = hits >= (size or 1) if pager.next is None else select(pager.next, reply.view)
    if not more:
        return None
    if pager.type == "page":
        return (page or 1) + 1
    return (page or 0) + max(1, hits - max(1, hits // 4))
