"""The hits in a read's reply, and taking some of them out."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from gateway.rules.scope import Labels
from gateway.rules.verdicts import Reason
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import Collection, Route
from gateway.vendors.profile.selectors import as_list, is_stated, select
from gateway.vendors.profile.templates import put
from gateway.vendors.reading.records import Record, RecordReader
from gateway.vendors.reading.tables import Table, tables_in
from gateway.vendors.transports.wire import Reply, VendorError, View


class Hit(Struct, eq=False, gc=False):
    record: Record
    collection: Collection
    parent: dict[str, Any]
    field: str
    item: Any

    @property
    def is_whole_reply(self) -> bool:
        return self.collection.at == "body" and self.parent[self.field] is self.item


def _holders(parent: Any, steps: Sequence[str]) -> Iterator[tuple[dict[str, Any], str]]:
    field = steps[0].removesuffix("[]")
    if not isinstance(parent, dict):
        return
    for name in parent if field == "*" else [field]:
        value = parent.get(name)
        if len(steps) > 1:
            for child in as_list(value):
                yield from _holders(child, steps[1:])
        elif isinstance(value, list) or (value is not None and field == steps[0]):
            yield parent, name


def _holds_text(value: Any, *, in_a_list: bool = False) -> bool:
    """With `in_a_list`, text that is outside every list does not count."""
    if isinstance(value, dict):
        return any(_holds_text(part, in_a_list=in_a_list) for part in value.values())
    if isinstance(value, list):
        return any(map(_holds_text, value))
    return not in_a_list and isinstance(value, str) and value != ""


def _refuse_another_shape(route: Route, view: View) -> None:
    """For a reply with no collection. Honest vendors leave an empty one out or null, and then say nothing else."""
    places = list(dict.fromkeys(collection.at for collection in route.collections))
    if _holds_text(view.get("body"), in_a_list=any(is_stated(place, view) for place in places)):
        raise VendorError(Reason.UNREADABLE_REPLY, f"It has nothing at {' or '.join(places)}.", sent=True)


def _without_an_id(collection: Collection, kind: Kind) -> VendorError:
    *_, selector = (collection.address or kind.record.address).values()
    detail = (
        f"A record at {collection.at} has no id at {selector}, so it cannot be told from a forgotten one."
        " If the request chooses the fields of its hits, ask for that one too."
    )
    return VendorError(Reason.UNREADABLE_REPLY, detail, sent=True)


def _lists(collection: Collection, view: View) -> Iterator[tuple[dict[str, Any], str]]:
    for parent, field in _holders(view, collection.at.split(".")):
        if collection.columns:
            yield from (({field: table}, field) for table in tables_in(parent[field], collection.columns))
        else:
            yield parent, field


def find_hits(
    profile: Profile, reader: RecordReader, route: Route, view: View, labels: Labels, asked: str | None
) -> list[Hit]:
    """`asked`, the id in the request, stands in where the reply has none. Any other hit without one fails closed."""
    hits, described = [], False
    unread: dict[int, Collection] = {}
    for collection in route.collections:
        kind = profile.kind(collection.kind or route.kind)
        for parent, field in _lists(collection, view):
            described = True
            items = documents = as_list(parent[field])
            if collection.when is not None:
                items = documents = [item for item in items if select(collection.when, item)]
            if collection.record is not None:
                documents = [select(collection.record, item) for item in items]
            records = reader.read(kind, documents, labels, collection.address, collection.content)
            for item, document, record in zip(items, documents, records, strict=True):
                if document is None:
                    if _holds_text(item):
                        unread[id(item)] = collection
                    continue
                if record is None:
                    if asked is None:
                        raise _without_an_id(collection, kind)
                    record = reader.read_as(kind, document, asked, collection.content)
                hits.append(Hit(record, collection, parent, field, item))
    if not described:
        _refuse_another_shape(route, view)
    if unread and (missed := unread.keys() - {id(hit.item) for hit in hits}):
        place = unread[missed.pop()].record
        raise VendorError(Reason.UNREADABLE_REPLY, f"A hit in it has nothing at {place}.", sent=True)
    return hits


def remove(view: View, hits: Sequence[Hit]) -> None:
    doomed = {id(hit.item) for hit in hits}
    for hit in {(id(hit.parent), hit.field): hit for hit in hits}.values():
        value = hit.parent[hit.field]
        if isinstance(value, list):
            value[:] = [item for item in value if id(item) not in doomed]
        elif hit.collection.at.endswith("*"):
            # Records by their ids: a client expects one under each.
            del hit.parent[hit.field]
        else:
            hit.parent[hit.field] = None
        if isinstance(value, Table):
            value.store()
    for hit in hits:
        for place in hit.collection.counts:
            if isinstance(count := select(place, view), int):
                put(view, place, max(count - 1, 0))


def without_parts(reply: Reply, paths: Sequence[str]) -> Reply:
    """With null at each of these paths."""
    for path in paths:
        for parent, field in _holders(reply.view, path.split(".")):
            parent[field] = None
    return reply.with_document(reply.view["body"])
