"""The queries whose offsets are, for now, not the vendor's, since hidden records lie among their hits."""

from typing import NamedTuple

from gateway.index.store import Index
from gateway.index.transaction import millis


class Bookmark(NamedTuple):
    """The last record that a page has served."""

    position: int
    """Its offset at the vendor."""
    tag: str
    """A keyed hash of its key."""


async def note_shifted(index: Index, query: str, seconds: float) -> None:
    await index.steps.submit([("SET", index.keys.shifted(query), "1", "PXAT", millis(index.now() + seconds))])


async def is_shifted(index: Index, query: str) -> bool:
    return bool((await index.steps.read(("EXISTS", index.keys.shifted(query))))[0])


async def leave_bookmark(index: Index, query: str, page: str, bookmark: Bookmark, seconds: float) -> None:
    """`page` names the page that follows."""
    key, text = index.keys.bookmarks(query, page), f"{bookmark.position} {bookmark.tag}"
    await index.steps.submit([("SADD", key, text), ("PEXPIREAT", key, millis(index.now() + seconds))])


async def take_bookmark(index: Index, query: str, page: str) -> Bookmark | None:
    """None also if two passes have left different ones, since nothing tells which of them is asking."""
    key = index.keys.bookmarks(query, page)
    texts, _ = (await index.steps.submit([("SRANDMEMBER", key, "2"), ("DEL", key)])).values
    if len(texts) != 1:
        return None
    position, tag = texts[0].split()
    return Bookmark(int(position), tag)
