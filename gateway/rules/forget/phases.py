"""The state of a forget. Each phase is one frozen type, and so is each stage that one of its records can be in.

What is stored between steps holds ids, fingerprints and evidence, and no record's text.
"""

from typing import NamedTuple, Self

from msgspec import Struct, field
from msgspec.structs import replace

from gateway.rules.authority import Authority
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.evidence import FirstRead
from gateway.rules.forget.request import Target
from gateway.rules.forget.verdicts import Shown
from gateway.rules.match import Observation
from gateway.rules.records import AtVendor, Edge, Entry, Mode, unique
from gateway.rules.scope import Labels, Placement
from gateway.rules.stored import Frozen
from gateway.rules.verdicts import PENDING, Judgement, Reason, Verdict

# The parts of a record's state


class Before(Frozen, frozen=True, kw_only=True):
    """What the reads before the forget showed. Once the vendor has deleted the record, they cannot be made again."""

    entry: Entry
    """The index's entry with what they add. It is stored once the vendor has accepted the forget."""
    placement: Placement | None = None
    missed: bool = False
    """The read by id gave the exact sign of absence, and nothing since has shown that the record existed."""
    controls: tuple[str, ...] = ()
    """The surfaces that showed the record. Only on these does its absence prove anything."""
    narrowed: tuple[str, ...] = ()
    """The surfaces that are asked for this record alone, before and after."""
    texts: tuple[str, ...] = ()
    """The fingerprints of the texts that reads have shown of it."""
    marker: str | None = None
    """The fingerprint of the marker, if a read showed that in place of a text."""
    bystanders: tuple[str, ...] = ()
    """The keys of other records that had the same text."""

    @property
    def queries(self) -> tuple[str, ...]:
        """What a search is asked for."""
        return self.texts or unique([self.marker])

    def labels_for(self, target: Target) -> Labels:
        """The scope whose lists have the record."""
        return target.labels if self.placement is None else self.placement.labels


class Earlier(Frozen, frozen=True, kw_only=True):
    """An earlier forget, where this one has found only the absence or the marker that it left."""

    judgement: Judgement
    mode: Mode | None = None


class Method(Frozen, frozen=True, kw_only=True):
    """How a record is forgotten."""

    tombstone: str
    """The decision that the record's tombstone bears."""
    mode: Mode = Mode.TOMBSTONE
    at_vendor: AtVendor = "deleted"
    earlier: Earlier | None = None
    legal_hold: str | None = None
    """The hold for which a copy of it has been kept."""


class After(Frozen, frozen=True, kw_only=True):
    """What the latest reads after the forget showed, each by its surface or address."""

    surfaces: dict[str, Shown] = {}
    spellings: dict[str, Shown] = {}
    stored: dict[str, Shown] = {}
    archived: dict[str, Shown] = {}
    """By the surfaces that serve what a storage surface holds, once that is purged."""
    equal_texts: tuple[str, ...] = ()
    """The keys of other records that have its text."""

    @property
    def everywhere(self) -> dict[str, Shown]:
        return self.surfaces | self.stored | self.archived


class CopyTerms(NamedTuple):
    """The scope and lifetime with which a copy would be restored."""

    placement: Placement
    deadline: float | None = None
    vendor_deadline: float | None = None


# The stages of a record that is being forgotten


class Planned(Struct, frozen=True, kw_only=True):
    """Its read by id has shown that it is meant."""

    target: Target
    first: FirstRead
    before: Before
    address: str | None
    """Where the forget is to be sent. None if late work has found nothing to delete."""
    seen: Observation | None = None
    """What a read has shown at that address."""
    passes_on: bool = False
    """No read showed it. The caller's delete is sent, and the index hides nothing on that caller's word."""
    doubt: Reason | None = None
    copy: CopyTerms | None = None
    """Given if what the read showed may be restored."""

    @property
    def must_stay(self) -> bool:
        """Late work has found a record that it may not delete, or could not read it."""
        return self.address is None and self.doubt is not None


class Fenced(Frozen, frozen=True, kw_only=True):
    """It is locked, and its forget may be on its way. Nothing is hidden yet."""

    target: Target
    before: Before
    method: Method
    address: str
    authority: Authority
    passes_on: bool = False
    doubt: Reason | None = None
    copy_until: float | None = None
    """Until when its tombstone is to keep the sealed copy."""
    unanswered: bool = False
    """One of its deletes may still land."""
    needs_a_fresh_read: bool = False
    """It gets no delete until then. Its last read by id is old or has failed, or a list has shown other text since."""
    is_still_there: bool = False
    """A read since the last try has shown it, so that try has not deleted it."""

    def to_be_deleted(self) -> Self:
        """In place of a rewrite."""
        return replace(self, method=replace(self.method, at_vendor="deleted"))


class Accepted(Frozen, frozen=True, kw_only=True):
    """The vendor has accepted its forget."""

    target: Target
    before: Before
    method: Method
    authority: Authority
    acknowledgement: Acknowledgement
    hidden: bool = True
    """It has a tombstone. One that no read showed to this caller may have none."""
    attempts: int = 1
    after: After = field(default_factory=After)
    judgement: Judgement = PENDING
    survivors: dict[str, Authority] = {}
    """The addresses that still give it, and are to be sent another forget."""

    @property
    def is_open(self) -> bool:
        return self.judgement.verdict is Verdict.PENDING


# The ends of a record for which the vendor has accepted no forget


class Skipped(Frozen, frozen=True, kw_only=True, tag="skipped"):
    """It is not what this forget is about."""

    target: Target
    judgement: Judgement | None = None
    """Given if something that was meant has been overtaken, so that no check can prove it gone."""
    was_denied: bool = False
    awaits_its_source: bool = False
    """It derives from another record of this forget, which has turned out not to be meant."""
    references: tuple[Edge, ...] = ()
    """It was given these around the gateway, and is nominated again if this forget takes one of their records."""


class Repeated(Frozen, frozen=True, kw_only=True, tag="repeated"):
    """It is forgotten already, and nothing shows otherwise."""

    target: Target
    method: Method
    judgement: Judgement


class Unsent(Frozen, frozen=True, kw_only=True, tag="unsent"):
    """It could not be read, must not be deleted, or the vendor did not take its forget."""

    target: Target
    judgement: Judgement
    tombstone: str | None = None
    """Given if it is hidden all the same, as the records of late work are."""


Left = Skipped | Repeated | Unsent
"""A record that this forget leaves as it is at the vendor."""


class Adopted(NamedTuple):
    """Late work has found content that was written around the gateway."""

    target: Target
    seen: Observation


class Renewed(NamedTuple):
    """The store shows that its TTL has been renewed."""

    target: Target
    entry: Entry


class Result(Struct, frozen=True, kw_only=True):
    """One record's outcome, as replies, logs and receipts give it."""

    target: Target
    judgement: Judgement
    method: Method | None = None
    tombstone: str | None = None
    """The decision that hides it."""
    repeated: bool = False
    accepted: Accepted | None = None


# The phases of a forget


class ReadingById(Frozen, frozen=True, kw_only=True, tag="reading"):
    targets: tuple[Target, ...]
    redirected: bool = False
    """The vendor has already led one of the addresses to another record."""


class ReadingSurfaces(Struct, frozen=True, kw_only=True):
    """It is never stored, since all that it knows can be read again."""

    targets: tuple[Target, ...]
    planned: tuple[Planned, ...]
    left: tuple[Left | Adopted | Renewed, ...]
    give_up_at: float


class Sending(Frozen, frozen=True, kw_only=True, tag="sending"):
    fenced: tuple[Fenced, ...]
    accepted: tuple[tuple[Fenced, Acknowledgement], ...] = ()
    refused: tuple[Fenced, ...] = ()
    left: tuple[Left, ...] = ()
    give_up_at: float
    is_retry: bool = False
    server_errors: int = 0
    has_crashed: bool = False
    """The vendor has crashed on the caller's forget, and the caller has been told so."""


class Checking(Frozen, frozen=True, kw_only=True, tag="checking"):
    accepted: tuple[Accepted, ...]
    left: tuple[Left, ...] = ()
    give_up_at: float | None = None
    """None until the first round of reads."""


class Purging(Frozen, frozen=True, kw_only=True, tag="purging"):
    """Between a round of reads and its verdicts, the storage surfaces are purged of the records that are gone."""

    checking: Checking
    keys: tuple[str, ...]
    is_last_round: bool = False


class Settled(Struct, frozen=True):
    results: tuple[Result, ...]


class CalledOff(Struct, frozen=True):
    """The vendor has taken none of the caller's request, so the forget leaves no state behind."""


StoredPhase = ReadingById | Sending | Checking | Purging
Phase = StoredPhase | ReadingSurfaces | Settled | CalledOff


def records_in(state: Phase) -> list[Fenced | Accepted]:
    """Those for which a mutation may have been sent."""
    match state:
        case Sending():
            return [*state.fenced, *(record for record, _ in state.accepted)]
        case Checking():
            return list(state.accepted)
        case Purging():
            return list(state.checking.accepted)
        case _:
            return []
