"""What the index knows of a record: its addresses, its versions and its tombstone."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import chain
from typing import Any, Literal, NamedTuple

from msgspec import field
from msgspec.structs import replace

from gateway.rules.barriers import Acknowledgement
from gateway.rules.scope import Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Judgement

AtVendor = Literal["deleted", "marker", "soft"]
Part = Literal["scope", "ttl", "text"]


class State(StrEnum):
    CONTAINED = "contained"
    LIVE = "live"
    TOMBSTONED = "tombstoned"
    DELETED = "deleted"
    ERASED = "erased"
    EXPIRED = "expired"
    BLOCKED = "blocked"
    MISSED = "missed"
    """Forgotten while no read showed it. Kept only until every replica must know."""


class Mode(StrEnum):
    TOMBSTONE = "tombstone"
    DELETE = "delete"
    ERASE = "erase"


class Identity(StrEnum):
    """What tells one write of a kind from another, strongest first."""

    VENDOR_ID = "id"
    """The vendor makes each id, and never uses one again."""
    STAMP = "stamp"
    WHOLE_RECORD = "record"


class Progress(StrEnum):
    IN_DOUBT = "in_doubt"
    ACKNOWLEDGED = "acknowledged"
    SEEN = "seen"
    """A read has shown it, so it has replaced the versions before it."""


PIECE_OF = "piece_of"
"""The type of edge from a piece of a text that the vendor has split, to the record that it gave for the whole."""


class Edge(NamedTuple):
    type: str
    target: str


class Version(Stored, kw_only=True):
    """One write that was, or may have been, applied to a record."""

    write: str = ""
    """Empty if it was written around the gateway."""
    since: float
    """When its content was first written. An update keeps that of what it continues."""
    progress: Progress = Progress.SEEN
    condemned: bool = False
    """Forgotten, expired or blocked."""
    fingerprints: tuple[str, ...] = ()
    """Of its text as sent, and as stored."""
    text_unknown: bool = False
    """No read has shown its stored text yet, and the request did not say it."""
    chunks: tuple[str, ...] = ()
    """Fingerprints of the pieces of it that the vendor showed under ids of their own."""
    stamp: float | None = None
    whole: str | None = None
    """A keyed hash of the whole record, as a read by id showed it."""
    acknowledgement: Acknowledgement | None = None
    placement: Placement = field(default_factory=Placement)
    contained: bool = False
    deadline: float | None = None
    slides_by: float | None = None
    """The TTL, where reads renew it."""
    vendor_deadline: float | None = None
    """When the vendor was asked to let it expire."""
    passed_on: float | None = None
    """The TTL that its read-back showed at the store, for a deadline that is the gateway's own."""
    inherits: tuple[Part, ...] | None = None
    """For an update or a merge: what it takes from the version that it lands on."""
    continues_foreign: bool = False
    """It updates, restores or was merged into content of unknown age, so `since` does not date all of it."""
    may_be_anothers: bool = False
    """What a read showed of it may have been another write with the same text, so nothing deletes it unasked."""
    lands_until: float | None = None
    """Until then the vendor may still apply it."""
    kept_until: float | None = None
    """When a condemned version is dropped, once another has replaced it."""

    @property
    def applied(self) -> bool:
        return self.progress is not Progress.IN_DOUBT

    def may_land(self, now: float) -> bool:
        return self.lands_until is not None and self.lands_until > now

    def is_due(self, now: float) -> bool:
        return self.deadline is not None and self.deadline <= now


class Tombstone(Stored, kw_only=True):
    state: State
    decision: str
    at: float
    actor: str
    reason: str
    placement: Placement = field(default_factory=Placement)
    signature: str | None = None
    at_vendor: AtVendor = "deleted"
    copy_until: float | None = None
    job: str = ""
    """The latest forget of the record, which alone may act on it."""
    acknowledgement: Acknowledgement | None = None
    controls: tuple[str, ...] = ()
    """The surfaces that showed the record before it was forgotten."""
    unlisted: bool = False
    """Only the index put it in a bulk forget. The vendor's list never did, so nobody asked for it by id."""
    sampled: dict[str, bool] = {}
    """The surfaces that were only sampled, and whether each was seen to be without this record."""
    later_decisions: tuple[str, ...] = ()
    """Those that found the record forgotten already, and whose receipts vouch for it too."""
    judgement: Judgement | None = None
    """None while the checks run."""
    settled_at: float | None = None
    checked_at: float | None = None
    seen_again: bool = False
    """A read has shown the record again, and it is owed another delete."""
    shrunk: bool = False

    @property
    def decisions(self) -> tuple[str, ...]:
        return self.decision, *self.later_decisions


class Entry(Stored, kw_only=True):
    id: str
    """The address that the vendor resolves."""
    kind: str
    callers_address: str | None = None
    """The address that its writer uses, where the vendor puts the caller's identity in front."""
    spellings: tuple[str, ...] = ()
    """Aliases, and the other ways that its id has been written."""
    former_aliases: tuple[str, ...] = ()
    """Chunks' ids, and aliases of forgotten versions. They lead reads here, and nothing is deleted by them."""
    credential: str | None = None
    """A keyed hash of the credential that wrote it."""
    type: str | None = None
    sensitive: bool = False
    """Its partial updates are probed too."""
    references: tuple[Edge, ...] = ()
    versions: list[Version] = []
    """The applied ones in the order of their application. One in doubt may come after any of them."""
    tombstone: Tombstone | None = None
    delete_lands_until: float | None = None
    """Until then a delete that was never answered may still land."""

    @property
    def current(self) -> Version | None:
        for version in reversed(self.versions):
            if version.progress is not Progress.IN_DOUBT:
                return version
        return None

    @property
    def standing(self) -> Tombstone | None:
        """Its tombstone, unless a later write has been applied."""
        if self.tombstone is None:
            return None
        current = self.current
        return self.tombstone if current is None or current.condemned else None

    @property
    def gone(self) -> bool:
        return self.standing is not None

    @property
    def has_a_condemned_version(self) -> bool:
        return any(version.condemned for version in self.versions)

    @property
    def state(self) -> State:
        if stone := self.standing:
            return stone.state
        current = self.current
        return State.CONTAINED if current is None or current.contained else State.LIVE

    @property
    def placement(self) -> Placement:
        holder = self.standing or self.current or next(reversed(self.versions), None)
        return holder.placement if holder else Placement()

    @property
    def deadline(self) -> float | None:
        current = self.current
        return None if current is None or current.condemned else current.deadline

    @property
    def last_acknowledgement(self) -> Acknowledgement | None:
        """The barrier of the latest mutation that is known to have been applied."""
        stone, current = self.standing, self.current
        return (stone and stone.acknowledgement) or (current.acknowledgement if current else None)

    @property
    def addresses(self) -> tuple[str, ...]:
        return unique([self.callers_address, self.id], self.spellings)

    @property
    def is_spelt_two_ways(self) -> bool:
        return any(name.lower() == self.id.lower() for name in self.spellings)

    def is_due(self, now: float) -> bool:
        return (deadline := self.deadline) is not None and deadline <= now

    def has_had(self, fingerprint: str | None) -> bool:
        return any(fingerprint in version.fingerprints for version in self.versions)

    def awaits_a_write_in_doubt(self, now: float) -> bool:
        return any(not each.applied and not each.condemned and each.may_land(now) for each in self.versions)

    def copy(self) -> "Entry":
        """One that can be changed without changing this."""
        tombstone = None if self.tombstone is None else replace(self.tombstone)
        return replace(self, versions=[replace(version) for version in self.versions], tombstone=tombstone)

    def version_of(self, write: str) -> Version | None:
        return next((version for version in self.versions if version.write == write), None)


class Copy(Stored, kw_only=True):
    """What `restore` needs. It has the record's text, so it is only ever stored sealed."""

    document: str
    placement: Placement
    deadline: float | None = None
    vendor_deadline: float | None = None
    text: str | None = None
    """Given where the profile cannot read it from the document, as for a hit that is not shaped like a record."""


class Intent(Stored, kw_only=True):
    """A write that has been admitted, and whose record the vendor has not named yet."""

    since: float
    placement: Placement
    deadline: float | None = None
    acknowledged: bool = True


class DerivedNote(Stored, kw_only=True):
    """For a record that the vendor has derived, and that may have ended with its parent."""

    parent: str
    since: float = 0.0
    """The parent's deadline, where that is the reason."""


class Lock(Stored, kw_only=True):
    """A job's exclusive right to mutate a record. With a mode it is a fence."""

    job: str
    fence: Mode | None = None


class ForgottenText(Stored, kw_only=True):
    """One owner's forgotten text."""

    key: str
    """The id of the record that had it."""
    decision: str
    until: float
    at: float = 0.0
    """When it was first forgotten."""
    scopes: tuple[str, ...] | None = None
    """Keyed hashes of the scopes in which a copy of it is hidden. None stands for all of the owner's."""
    bystanders: tuple[str, ...] = ()
    """The keys of the records that had the same text, and stood beside it before the forget."""


class ExpiringRecords(Stored, kw_only=True):
    """One owner's records with a deadline that have a certain text, or that a certain request made."""

    texts: dict[str, str]
    """The fingerprint of each, by its key."""
    until: float


def unique(*groups: Iterable[str | None]) -> tuple[str, ...]:
    items: dict[Any, None] = dict.fromkeys(chain(*groups))
    items.pop(None, None)
    return tuple(items)
