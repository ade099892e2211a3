"""Pages by offset. A client's offset is a place among the records that it is served, not among the vendor's."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gateway.guards.read.filter import Judged
from gateway.guards.tenant import Tenant
from gateway.index.shifted import Bookmark, is_shifted, leave_bookmark, note_shifted, take_bookmark
from gateway.rules.canonical_json import canonical_json
from gateway.rules.costs import Window, next_window
from gateway.rules.verdicts import Reason
from gateway.threads import on_the_loop
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading import bodies
from gateway.vendors.reading.collections import Hit
from gateway.vendors.reading.requests import Call
from gateway.vendors.reading.tables import Table
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused

_MOST_READS = 100
_SHIFTED_FOR = 3600.0
_BOOKMARKED_FOR = 60.0
_UNFILLED = "The page could not be filled, and would pass for the last."
Judge = Callable[[Reply], Awaitable[list[Judged]]]
Placed = tuple[int, Judged]
"""A hit, after its offset at the vendor."""


class Page(NamedTuple):
    offset: int
    size: int
    offset_at: str
    size_at: str


def page_of(call: Call) -> Page | None:
    pager = call.route.pager
    if pager is None or pager.type != "offset" or pager.size_at is None:
        return None
    try:
        offset = int(select(pager.at, call.view) or 0)
        size = int(select(pager.size_at, call.view) or pager.default_size or 0)
    except (TypeError, ValueError, OverflowError):
        return None
    return Page(offset, size, pager.at, pager.size_at) if size > 0 and offset >= 0 else None


async def repage(tenant: Tenant, call: Call, page: Page, judged: list[Judged], judge: Judge) -> list[Judged] | None:
    """Puts the served records of that place in the reply, if hidden ones lie in it or before it. None if none do."""
    thinned = _has_hidden(judged)
    if not page.offset and not (thinned and len(judged) >= page.size):
        return None
    caller = tenant.vendor.caller_of(call.request, call.caller_labels()).for_a_client()
    query = _query_tag(tenant, call, page, caller)
    if not thinned and not await is_shifted(tenant.index, query):
        return None
    await on_the_loop()
    served = await _Refill(tenant, call, page, caller, judge, query).served()
    _put_in_place(judged[0].hit, served)
    return served


def _has_hidden(judged: Iterable[Judged]) -> bool:
    return any(each.hidden for each in judged)


def _served(judged: Iterable[Judged], start: int) -> list[Placed]:
    return [(position, each) for position, each in enumerate(judged, start) if each.hidden is None]


def _put_in_place(first: Hit, served: list[Judged]) -> None:
    """`first` is a hit of the client's reply, and leads to the list that it is in."""
    items = first.parent[first.field]
    items[:] = [each.hit.item for each in served]
    if isinstance(items, Table):
        items.store()


@dataclass
class _Refill:
    """Hidden records may be deleted at any moment, so a page is counted from a fixed point.

    That is the end of the page before, if the vendor still has it in the same place. Otherwise it is the start.
    """

    tenant: Tenant
    call: Call
    page: Page
    caller: Caller
    judge: Judge
    query: str

    async def served(self) -> list[Judged]:
        index, offset, size = self.tenant.index, self.page.offset, self.page.size
        placed = await self._after(await take_bookmark(index, self.query, f"{offset}+{size}"))
        if placed is None:
            placed = _served(await self._read(0, offset + size), 0)[offset:][:size]
        # A first page that hides nothing does not come here, so a bookmark after it could be an earlier pass's.
        if offset and placed:
            position, last = placed[-1]
            following, bookmark = f"{offset + len(placed)}+{size}", Bookmark(position, self._tag(last))
            await leave_bookmark(index, self.query, following, bookmark, _BOOKMARKED_FOR)
        return [each for _, each in placed]

    def _tag(self, each: Judged) -> str:
        return self.tenant.fingerprints.of_json(each.seen.key)

    async def _after(self, bookmark: Bookmark | None) -> list[Placed] | None:
        """None if the list has moved."""
        if bookmark is None:
            return None
        found = await self._read(bookmark.position, 1 + self.page.size)
        if not found or self._tag(found[0]) != bookmark.tag or found[0].hidden:
            return None
        return _served(found, bookmark.position)[1:][: self.page.size]

    async def _read(self, start: int, wanted: int) -> list[Judged]:
        found = await self._read_windows(start, wanted)
        # With nothing hidden before it, a bookmark is the last place before the client's offset.
        if _has_hidden(found) or start >= max(self.page.offset, 1):
            await note_shifted(self.tenant.index, self.query, _SHIFTED_FOR)
        return found

    async def _read_windows(self, start: int, wanted: int) -> list[Judged]:
        """The vendor's list from that offset on, until so many of its records can be served."""
        largest = _largest_window(self.call, self.page)
        window, found = Window(0, min(wanted + self.page.size // 4 + 1, largest)), dict[str, Judged]()
        for _ in range(_MOST_READS):
            if (hits := await self._read_window(start + window.offset, window.size)) is None:
                break
            if window.offset and found.keys().isdisjoint(hits):
                # Deletes have moved the list by more than the overlap.
                window = Window(max(window.offset - window.size // 2, 0), window.size)
                continue
            is_last = _is_the_last(window, hits, found)
            found = found | hits if window.offset else hits
            if is_last or len(_served(found.values(), start)) >= wanted:
                return list(found.values())
            window = next_window(window, largest)
        raise VendorError(Reason.UNREADABLE_REPLY, _UNFILLED, sent=True)

    async def _read_window(self, offset: int, size: int) -> dict[str, Judged] | None:
        """By key. None if the vendor will not give it."""
        asked = self.call.amended({self.page.offset_at: offset, self.page.size_at: size}).request
        reply = await self.tenant.vendor.send(asked, self.caller)
        if reply.is_outage or reply.status in (401, 403):
            # The client's own request could have met the same, and its SDK knows what to do.
            raise VendorRefused(reply)
        return {each.seen.key: each for each in await self.judge(reply)} if reply.ok else None


def _largest_window(call: Call, page: Page) -> int:
    listing = call.kind.surfaces.get(call.kind.listing or "")
    return page.size if listing is None else max(page.size, listing.limit or 0)


def _is_the_last(window: Window, hits: dict[str, Judged], earlier: dict[str, Judged]) -> bool:
    ignores_offset = window.offset > 0 and list(hits) == list(earlier)[: window.size]
    return len(hits) < window.size or ignores_offset


def _query_tag(tenant: Tenant, call: Call, page: Page, caller: Caller) -> str:
    """The same for every page of one reader's query."""
    request = call.amended({page.offset_at: 0, page.size_at: 0}).request
    body = canonical_json(bodies.parse_reply(request.body or b"null")).decode()
    query = {"target": request.target, "body": body, "credential": tenant.credential_tag(caller)}
    return tenant.fingerprints.of_map(caller.labels | query)
