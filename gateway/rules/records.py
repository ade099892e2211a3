"""What the index knows of a record. Nothing here holds memory text."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import chain
from typing import Any, Literal, NamedTuple

from msgspec import field
from msgspec.structs import replace

from gateway.rules.scope import Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Judgement

VERSIONS_KEPT = 8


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


_PRESENT = (State.LIVE, State.CONTAINED)


class Mode(StrEnum):
    TOMBSTONE = "tombstone"
    DELETE = "delete"
    ERASE = "erase"


class Edge(NamedTuple):
    type: str
    target: str


class Tombstone(Stored, kw_only=True):
    decision: str
    at: float
    actor: str
    reason: str
    signature: str | None = None
    at_vendor: Literal["deleted", "marker", "soft"] = "deleted"
    blind: bool = False
    """No read showed the content, so nothing tells it from new content under the same id."""
    copy_until: float | None = None
    judgement: Judgement | None = None
    """None while the checks run."""
    settled_at: float | None = None
    checked_at: float | None = None
    sighted: bool = False
    """A client's read has shown the record again."""
    shrunk: bool = False


class Stated(Stored, kw_only=True):
    """The parts of a record that partial updates have set."""

    ttl: bool = False
    scope: bool = False
    edge_types: tuple[str, ...] = ()
    found: tuple[str, ...] = ()
    """The fingerprint of the text that the first of them found, if a read showed it."""


class Entry(Stored, kw_only=True):
    state: State
    id: str
    """As the vendor spells it."""
    generation: str
    """The id of the job that last wrote or forgot the record; empty if it is only known from a read."""
    since: float
    kind: str
    born: float | None = None
    """When it was last written whole, if a partial update has come since."""
    kept_text: bool = False
    """Its last mutation was an update that brought no text."""
    only_updated: Stated | None = None
    """Set while partial updates are all that the index has of it. The write that made it may yet be entered."""
    placement: Placement = field(default_factory=Placement)
    type: str | None = None
    sensitive: bool = False
    """Its partial updates are probed too."""
    spellings: tuple[str, ...] = ()
    """Aliases, and the other ways that its id has been written."""
    prints: tuple[str, ...] = ()
    """Fingerprints of its latest versions, newest last."""
    buried: tuple[str, ...] = ()
    """Fingerprints of forgotten content that this id held before."""
    buried_names: tuple[str, ...] = ()
    """The keys of the aliases that it had then, and has no more."""
    buried_until: float | None = None
    buried_by: float | None = None
    """When the mutation that replaced that content was admitted, unless it is the latest one."""
    references: tuple[Edge, ...] = ()
    deadline: float | None = None
    slides_by: float | None = None
    """The TTL, where reads renew it."""
    vendor_deadline: float | None = None
    """When the vendor was asked to let it expire."""
    position: int | None = None
    credential: str | None = None
    """A keyed hash of the credential that wrote it."""
    doubt_until: float | None = None
    """Until then a delete that was never answered may still land."""
    tombstone: Tombstone | None = None

    @property
    def gone(self) -> bool:
        return self.state not in _PRESENT

    def is_due(self, now: float) -> bool:
        return self.deadline is not None and self.deadline <= now

    def written_after(self, moment: float) -> bool:
        """Whole, and through the gateway."""
        return bool(self.generation) and not self.gone and (self.born or self.since) > moment

    def bury(self, prints: Iterable[str], until: float) -> None:
        buried = with_versions(self.buried, prints)
        if set(buried) != set(self.buried):
            self.buried_by = None
        self.buried, self.buried_until = buried, max(self.buried_until or 0, until)

    def accounts_for(self, fingerprint: str | None) -> bool:
        """Whether a write of this text can bring nothing new: it is the latest text, or one that a forget has taken."""
        taken = self.gone and self.state is not State.BLOCKED
        return fingerprint in (self.prints if taken else self.prints[-1:])


class Intent(Stored, kw_only=True):
    """A write that has been admitted, but whose record the index does not have yet."""

    since: float
    placement: Placement
    key: str | None = None
    deadline: float | None = None


class Landing(Stored, kw_only=True):
    """A write that the vendor may still apply."""

    job: str
    until: float
    placement: Placement
    fingerprint: str | None = None
    """None where the stored text cannot be known in advance."""
    acknowledged: bool = True
    replaces_since: float | None = None
    """Set for a write of the whole record: when it was admitted."""
    earlier: tuple["Landing", ...] = ()
    """Other writes of the id that may land too, newest first."""


def each_landing(landing: Landing | None, now: float = 0.0) -> list[Landing]:
    """The writes that it stands for, and that may still land at `now`."""
    if landing is None:
        return []
    return [each for each in (replace(landing, earlier=()), *landing.earlier) if each.until > now]


def as_one_landing(landings: Iterable[Landing]) -> Landing | None:
    kept = tuple(landings)[:VERSIONS_KEPT]
    return replace(kept[0], earlier=kept[1:]) if kept else None


class Hold(Stored, kw_only=True):
    """A job's exclusive right to mutate a record. With a mode it is a fence."""

    job: str
    fence: Mode | None = None


class Bar(Stored, kw_only=True):
    """One owner's forgotten text."""

    key: str
    decision: str
    until: float


def textless(key: str) -> str:
    """Stands in for a fingerprint where a read shows a record without its text, so that an intent still applies."""
    return f"id:{key}"


def unique(*groups: Iterable[str | None]) -> tuple[str, ...]:
    items: dict[Any, None] = dict.fromkeys(chain(*groups))
    items.pop(None, None)
    return tuple(items)


def with_versions(prints: Iterable[str], newer: Iterable[str | None]) -> tuple[str, ...]:
    latest = unique(newer)
    return (*(older for older in prints if older not in latest), *latest)[-VERSIONS_KEPT:]
