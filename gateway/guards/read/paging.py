"""Pages by offset. A client's offset is a place among the records that it is served, not among the vendor's."""

from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from gateway.guards.read.filter import Judged
from gateway.guards.tenant import Tenant
from gateway.index.shifted import is_shifted, note_shifted
from gateway.rules.canonical_json import canonical_json
from gateway.rules.costs import Window, next_window
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.client import Caller
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading import bodies
from gateway.vendors.reading.collections import Hit
from gateway.vendors.reading.requests import Call
from gateway.vendors.reading.tables import Table
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused

_MOST_READS = 100
_SHIFTED_FOR = 3600.0
Judge = Callable[[Reply], Awaitable[list[Judged]]]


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
    found = await _read_from_the_start(tenant, call, page, caller, judge)
    if _has_hidden(found):
        await note_shifted(tenant.index, query, _SHIFTED_FOR)
    served = _served(found)[page.offset :][: page.size]
    _put_in_place(judged[0].hit, served)
    return served


def _has_hidden(judged: Iterable[Judged]) -> bool:
    return any(each.hidden for each in judged)


def _served(judged: Iterable[Judged]) -> list[Judged]:
    return [each for each in judged if each.hidden is None]


def _put_in_place(first: Hit, served: list[Judged]) -> None:
    """`first` is a hit of the client's reply, and leads to the list that it is in."""
    items = first.parent[first.field]
    items[:] = [each.hit.item for each in served]
    if isinstance(items, Table):
        items.store()


async def _read_from_the_start(tenant: Tenant, call: Call, page: Page, caller: Caller, judge: Judge) -> list[Judged]:
    """Hidden records may be deleted at any moment, so only the start is a fixed point."""
    wanted, largest = page.offset + page.size, _largest_window(call, page)
    window, found = Window(0, min(wanted + page.size, largest)), dict[str, Judged]()
    for _ in range(_MOST_READS):
        if (hits := await _read_window(tenant, call, page, window, caller, judge)) is None:
            break
        if window.offset and found.keys().isdisjoint(hits):
            # Deletes have moved the list by more than the overlap.
            window = Window(max(window.offset - window.size // 2, 0), window.size)
            continue
        is_last = _is_the_last(window, hits, found)
        found = found | hits if window.offset else hits
        if is_last or len(_served(found.values())) >= wanted:
            return list(found.values())
        window = next_window(window, largest)
    raise VendorError(Reason.UNREADABLE_REPLY, "The page could not be filled, and would pass for the last.", sent=True)


def _largest_window(call: Call, page: Page) -> int:
    listing = call.kind.surfaces.get(call.kind.listing or "")
    return page.size if listing is None else max(page.size, listing.limit or 0)


async def _read_window(
    tenant: Tenant, call: Call, page: Page, window: Window, caller: Caller, judge: Judge
) -> dict[str, Judged] | None:
    """By key. None if the vendor will not give it."""
    asked = call.amended({page.offset_at: window.offset, page.size_at: window.size}).request
    reply = await tenant.vendor.send(asked, caller)
    if reply.is_outage or reply.status in (401, 403):
        # The client's own request could have met the same, and its SDK knows what to do.
        raise VendorRefused(reply)
    return {each.seen.key: each for each in await judge(reply)} if reply.ok else None


def _is_the_last(window: Window, hits: dict[str, Judged], earlier: dict[str, Judged]) -> bool:
    ignores_offset = window.offset > 0 and list(hits) == list(earlier)[: window.size]
    return len(hits) < window.size or ignores_offset


def _query_tag(tenant: Tenant, call: Call, page: Page, caller: Caller) -> str:
    """The same for every page of one reader's query."""
    request = call.amended({page.offset_at: 0, page.size_at: 0}).request
    body = canonical_json(bodies.parse_reply(request.body or b"null")).decode()
    query = {"target": request.target, "body": body, "credential": tenant.credential_tag(caller)}
    return tenant.fingerprints.of_map(caller.labels | query)
