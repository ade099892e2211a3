"""What a write asks for, and what is known of the records that it made."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from gateway.rules.barriers import Acknowledgement, BarrierType
from gateway.rules.records import Edge, Part
from gateway.rules.scope import Labels
from gateway.rules.stored import Stored
from gateway.rules.verdicts import PENDING, Judgement, Verdict
from gateway.rules.writes import Asked, IfExists, Origin, Probe, Resolved


class Update(Stored, kw_only=True):
    """What a partial update changes."""

    level: str | None = None
    states_scope: bool = False
    states_ttl: bool = False
    ttl: float | None = None
    ttl_only_hides: bool = False
    """Then the TTL that it states changes no deadline."""
    header_ttl: float | None = None
    edits_a_part: bool = False
    """Then a TTL is asked for that part, and not for the record."""
    edge_types: tuple[str, ...] = ()

    @property
    def sets_ttl(self) -> bool:
        return self.states_ttl and not self.ttl_only_hides

    @property
    def changes_terms(self) -> bool:
        return self.sets_ttl or self.states_scope or self.header_ttl is not None


class Item(Stored, kw_only=True):
    """One record, as the request asks for it."""

    asked: Asked
    id: str | None = None
    key: str | None = None
    content: str | None = None
    fingerprint: str | None = None
    type: str | None = None
    aliases: tuple[str, ...] = ()
    references: tuple[Edge, ...] = ()
    pins: tuple[str, ...] = ()
    """The records that its references lead to, aliases resolved."""
    sensitive: bool = False
    extracts: bool = False
    may_drop: tuple[str, ...] = ()
    over_marker: bool = False
    update: Update | None = None
    if_exists: IfExists | None = None
    update_if_exists: Update | None = None
    origin: Origin | None = None
    """Where a read before the write has told."""
    ignored: bool = False
    """A read before the write has shown that the vendor will store nothing of it."""
    joined: bool = False
    """The vendor adds its text to that of an earlier item, which stands for both."""
    intent: str | None = None
    """The fingerprint under which it is contained until its record is known."""

    @property
    def makes_a_record(self) -> bool:
        return not self.ignored and not self.joined

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return () if self.fingerprint is None else (self.fingerprint,)

    @property
    def depends_on_existing(self) -> bool:
        return self.id is not None and self.if_exists not in (None, "replace")

    @property
    def edges(self) -> tuple[Edge, ...]:
        targets = self.pins or [edge.target for edge in self.references]
        return tuple(Edge(edge.type, target) for edge, target in zip(self.references, targets, strict=True))

    @property
    def inherits(self) -> tuple[Part, ...] | None:
        if (update := self.update) is None:
            return None
        has_text = self.content is not None
        stated: dict[Part, bool] = {"scope": update.states_scope, "ttl": update.changes_terms, "text": has_text}
        return tuple(part for part, is_stated in stated.items() if not is_stated)


class Written(Stored, kw_only=True):
    """One record that an item made, or may have. Several with one key are the items that a result may belong to."""

    item: int
    id: str
    """The address by which the caller reaches it."""
    key: str
    origin: Origin
    fingerprints: tuple[str, ...] = ()
    text_unknown: bool = False
    version: str | None = None
    """Its name among the record's versions, once the index has it."""
    acknowledgement: Acknowledgement | None = None
    judgement: Judgement = PENDING
    resolved: Resolved | None = None
    probe: Probe = Probe.NOT_NEEDED
    piece_of: str | None = None
    """Where the vendor has split the item: the key of the record that its reply gave for the whole."""
    may_be_anothers: bool = False
    """Only its text and owner tie it to the write, and it was made after that had failed."""

    @property
    def is_open(self) -> bool:
        return self.judgement.verdict is Verdict.PENDING


class WriteProgress(Protocol):
    """What is known of a request as a whole."""

    id: str
    started: float
    acknowledgement: Acknowledgement | None
    acknowledged: bool
    stored_nothing: bool
    failed: bool
    split: bool
    ruled_out: tuple[str, ...]

    @property
    def items(self) -> Sequence[Item]: ...
    @property
    def written(self) -> Sequence[Written]: ...
    @property
    def is_queued(self) -> bool: ...


class Write(Struct, kw_only=True):
    """One item and one of its records, with what is known of the request as a whole."""

    item: Item
    written: Written
    name: str
    """For its version."""
    started: float
    restores: bool = False
    barrier: BarrierType = "synchronous"
    acknowledgement: Acknowledgement | None = None
    acknowledged: bool = True
    doubted_since: float | None = None
    """When the client was given an error or a timeout. None if its process died first."""
    failed: bool = False
    ambiguous: bool = False
    """The record may be another item's."""
    locked: bool = False
    """No other mutation of the record can have begun since the write was admitted."""
    observed: bool = False
    slides: bool = False
    """The vendor renews a TTL at each read."""

    @property
    def is_queued(self) -> bool:
        return self.acknowledgement is not None and self.acknowledgement.is_queued


def as_asked(item: Item, number: int, origin: Origin) -> Written:
    """For an item that names its record."""
    written = Written(item=number, id=item.id or "", key=item.key or "", origin=origin)
    written.fingerprints, written.text_unknown = item.fingerprints, item.extracts or item.content is None
    return written


def as_joined(items: Sequence[Item]) -> list[Item]:
    """For a vendor that makes one record of the items that share an id. Its text is then none of theirs.

    The vendor may leave some of them out, so the record is held only to the labels that they all ask for.
    """
    counts, common = Counter(item.key for item in items), dict[str | None, Labels]()
    for item in items:
        labels = item.asked.placement.labels
        common[item.key] = {
            name: value for name, value in common.get(item.key, labels).items() if labels.get(name) == value
        }
    met, joined = set(), []
    for item in items:
        asked = replace(item.asked, placement=replace(item.asked.placement, labels=common[item.key]))
        is_shared = item.key is not None and counts[item.key] > 1
        joined.append(replace(item, asked=asked, extracts=True, joined=item.key in met) if is_shared else item)
        met.add(item.key)
    return joined
