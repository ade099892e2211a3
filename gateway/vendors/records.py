"""Reading one record out of a vendor's JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gateway.rules.records import Edge
from gateway.rules.scope import Labels
from gateway.vendors.bodies import text_of
from gateway.vendors.kinds import Kind
from gateway.vendors.profile import Profile
from gateway.vendors.selectors import as_list, is_stated, select, select_each


@dataclass(slots=True)
class Record:
    kind: Kind
    id: str
    key: str
    content: str | None
    document: Any


def _ids(value: Any) -> list[str]:
    return [text for item in as_list(value) if type(item) in (str, int) and (text := text_of(str(item)))]


class RecordReader:
    def __init__(self, profile: Profile, reference_fields: Iterable[str]) -> None:
        self._profile = profile
        self._policy_references = {field: field for field in reference_fields}

    def read(
        self,
        kind: Kind,
        document: Any,
        labels: Mapping[str, str],
        address: Mapping[str, str] | None = None,
        content: str | None = None,
    ) -> Record | None:
        """None if it has no id. `address` and `content` override the kind's selectors."""
        try:
            record_id = text_of(
                self._profile.id_from(kind, select_each(address or kind.record.address, document), labels)
            )
        except ValueError:
            return None
        return None if record_id is None else self.read_as(kind, document, record_id, content)

    def read_as(self, kind: Kind, document: Any, record_id: str, content: str | None = None) -> Record:
        text = text_of(select(content or kind.record.content, document))
        return Record(kind, record_id, kind.key_of(record_id), text, document)

    def type_of(self, kind: Kind, document: Any) -> str | None:
        value = select(kind.record.type, document)
        return text_of(value[:128]) if isinstance(value, str) else None

    def aliases_of(self, kind: Kind, document: Any, record_id: str | None) -> list[str]:
        """An alias stands in for the last part of the address."""
        leading = list(kind.address_of(record_id).values())[:-1] if record_id else []
        return [kind.id_of([*leading, alias]) for alias in _ids(select(kind.record.aliases, document))]

    def _reference_selectors(self, kind: Kind) -> dict[str, str]:
        return {**self._policy_references, **kind.record.references}

    def references_of(self, kind: Kind, document: Any) -> tuple[Edge, ...]:
        found = select_each(self._reference_selectors(kind), document)
        edges = (Edge(name, self._profile.key_of(target)) for name, value in found.items() for target in _ids(value))
        return tuple(dict.fromkeys(edges))

    def reference_types_in(self, kind: Kind, document: Any) -> list[str]:
        """The types of edge that a partial update replaces."""
        return [name for name, selector in self._reference_selectors(kind).items() if is_stated(selector, document)]

    def labels_of(self, record: Record) -> Labels | None:
        """None if records of its kind do not state their scope."""
        if not record.kind.record.scope:
            return None
        try:
            return self._profile.scope.flatten(select_each(record.kind.record.scope, record.document))
        except ValueError:
            return None
