"""Reading one record out of a vendor's JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from gateway.rules.records import Edge
from gateway.rules.scope import Labels
from gateway.vendors.profile.kinds import Kind, Reference
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.selectors import as_list, is_stated, select, select_each
from gateway.vendors.reading.bodies import text_of


class Record(Struct, gc=False):
    kind: Kind
    id: str
    key: str
    content: str | None
    document: Any
    expires_at: float | None = None
    """By the store's own table, on the gateway's clock: infinite for no expiry, and None if it was not read."""
    fingerprint: str | None = None
    whole: str | None = None
    """The fingerprints of its text and of all of it, once they have been taken."""


def _ids(value: Any) -> list[str]:
    return [text for item in as_list(value) if type(item) in (str, int) and (text := text_of(str(item)))]


def _place(reference: str | Reference) -> str:
    return reference if isinstance(reference, str) else reference.at


class RecordReader:
    def __init__(self, profile: Profile, reference_fields: Iterable[str]) -> None:
        self._profile = profile
        self._path = profile.scope.path
        named = {field: field for field in reference_fields}
        self._references = {name: named | kind.record.references for name, kind in profile.kinds.items()}
        self._scope_in_address = {
            name: kind.record.address.keys() & kind.record.scope.keys() for name, kind in profile.kinds.items()
        }
        self._leave_scope_to_address = {
            name
            for name, kind in profile.kinds.items()
            if (kind.record.address.keys() & profile.scope.dimensions) - kind.record.scope.keys()
        }

    def read(
        self,
        kind: Kind,
        documents: Iterable[Any],
        labels: Mapping[str, str],
        address: Mapping[str, str] | None = None,
        content: str | None = None,
    ) -> list[Record | None]:
        """None for one that has no id. `address` and `content` override the kind's selectors."""
        address, content, prefix = address or kind.record.address, content or kind.record.content, kind.prefix
        sole = None if kind.sole_part == self._path or kind.escaped else address.get(kind.sole_part or "")
        records: list[Record | None] = []
        for document in documents:
            # Nearly every id and text is plain, and needs none of the care that the rest get.
            name, text = select(sole, document), select(content, document)
            if type(name) is str and type(text) is str and name.isascii() and text.isascii():
                records.append(Record(kind, prefix + name, kind.key_of(prefix + name), text, document))
            elif (record_id := self._id_in(kind, document, labels, address)) is not None:
                records.append(self.read_as(kind, document, record_id, content))
            else:
                records.append(None)
        return records

    def _id_in(self, kind: Kind, document: Any, labels: Mapping[str, str], address: Mapping[str, str]) -> str | None:
        try:
            return text_of(self._profile.id_from(kind, select_each(address, document), labels))
        except ValueError:
            return None

    def read_as(self, kind: Kind, document: Any, record_id: str, content: str | None = None) -> Record:
        text = text_of(select(content or kind.record.content, document))
        if (parts := self._scope_in_address[kind.name]) and isinstance(document, dict) and parts - document.keys():
            # It was read under this address, so the parts that it leaves unsaid are the vendor's word too.
            document = {name: part for name, part in kind.address_of(record_id).items() if name in parts} | document
        return Record(kind, record_id, kind.key_of(record_id), text, document)

    def type_of(self, kind: Kind, document: Any) -> str | None:
        value = select(kind.record.type, document)
        return text_of(value[:128]) if isinstance(value, str) else None

    def aliases_of(self, kind: Kind, document: Any, record_id: str | None) -> list[str]:
        """An alias stands in for the last part of the address."""
        aliases = _ids(select(kind.record.aliases, document))
        leading = list(kind.address_of(record_id).values())[:-1] if record_id and aliases else []
        return [kind.id_of([*leading, alias]) for alias in aliases]

    def references_of(
        self, kind: Kind, document: Any, record_id: str | None = None, labels: Labels | None = None
    ) -> tuple[Edge, ...]:
        edges: dict[Edge, None] = {}
        for name, reference in self._references[kind.name].items():
            if (value := select(_place(reference), document)) in (None, []):
                continue
            targets = _ids(value)
            if isinstance(reference, Reference):
                known = {**(labels or {}), **(kind.address_of(record_id) if record_id else {})}
                targets = [*filter(None, (self._completed(reference, target, known) for target in targets))]
            edges |= {Edge(name, self._profile.key_of(target)): None for target in targets}
        return tuple(edges)

    def sources_of(self, record: Record) -> list[str]:
        """The ids of the records that the vendor derived it from."""
        address, sources = record.kind.address_of(record.id), []
        for reference in record.kind.record.derived_from:
            names = _ids(select(reference.at, record.document))
            sources += [source for name in names if (source := self._completed(reference, name, address))]
        return sources

    def _completed(self, reference: Reference, last: str, known: Mapping[str, str]) -> str | None:
        kind = self._profile.kind(reference.kind)
        return self._profile.id_from(kind, {list(kind.record.address)[-1]: last}, known)

    def reference_types_in(self, kind: Kind, document: Any) -> list[str]:
        """The types of edge that a partial update replaces."""
        return [name for name, each in self._references[kind.name].items() if is_stated(_place(each), document)]

    def labels_of(self, record: Record) -> Labels | None:
        """None if records of its kind do not state their scope."""
        if not record.kind.record.scope:
            return None
        try:
            stated = self._profile.scope.flatten(select_each(record.kind.record.scope, record.document))
        except ValueError:
            return None
        if record.kind.name not in self._leave_scope_to_address:
            return stated
        return self._profile.labels_in(record.kind, record.id) | stated
