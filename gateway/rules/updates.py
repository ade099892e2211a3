"""A record whose partial updates reached the index before the write that made it."""

from collections.abc import Iterable

from gateway.rules.lifecycle import Event, after
from gateway.rules.records import Entry, unique, with_versions
from gateway.rules.scope import keeps


def began_with(entry: Entry, prints: Iterable[str | None]) -> bool:
    """Whether only updates have reached the entry, and they may have begun with one of these texts."""
    stated = entry.only_updated
    return stated is not None and (not stated.found or not set(stated.found).isdisjoint(prints))


def complete_updates(entry: Entry, whole: Entry) -> None:
    """Give `entry` what the write asked for, wherever no update has stated otherwise."""
    if (stated := entry.only_updated) is None or not began_with(entry, whole.prints):
        return
    entry.only_updated = None
    if not stated.ttl:
        entry.deadline = min(filter(None, [entry.deadline, whole.deadline]), default=None)
        entry.slides_by, entry.vendor_deadline = whole.slides_by, whole.vendor_deadline
    if not stated.scope:
        if not keeps(whole.placement.scope, entry.placement.scope):
            entry.state = after(entry.state, Event.DOUBT)
        entry.placement = whole.placement
    kept = [edge for edge in whole.references if edge.type not in stated.edge_types]
    entry.references = tuple(dict.fromkeys((*kept, *entry.references)))
    entry.prints = with_versions(whole.prints, entry.prints)
    # A bulk forget that spared the record has buried its replaced texts, and those stay buried.
    served = {*entry.prints} - {*whole.buried} | {*entry.prints[-1:]}
    entry.buried = tuple(each for each in entry.buried if each not in served)
    entry.spellings = tuple(name for name in unique(whole.spellings, entry.spellings) if name != entry.id)
    entry.type, entry.sensitive = entry.type or whole.type, entry.sensitive or whole.sensitive
