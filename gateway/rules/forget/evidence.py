"""What the vendor and the index show of one record. These values are never stored."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.verdicts import Shown
from gateway.rules.match import Observation, ReadOutcome
from gateway.rules.records import Edge, Entry
from gateway.rules.scope import Labels, Placement
from gateway.rules.selections import Facts


class Hit(NamedTuple):
    id: str
    seen: Observation
    labels: Labels | None = None
    """The scope that it states, if it states one."""
    marked: bool = False
    """It is as the tombstone call leaves it."""
    written_at: float | None = None
    """By the store's own clock. It is read only for a target that has such a time."""


class SurfaceRead(Struct, frozen=True):
    """One read by an address, or one reading of a list or a search."""

    outcome: ReadOutcome
    started: float
    position: int | None = None
    hits: Sequence[Hit] = ()
    """Of a list or a search, only those under one of the record's addresses."""
    chunks: Mapping[str, str | None] = {}
    """The fingerprints of pieces of its text, by their ids."""
    equal_texts: Sequence[str] = ()
    """The keys of other records that have its text."""
    copies: int = 0
    """How many of those the vendor seems to have made since the forget."""
    derived: int = 0
    """How many hits are derived from the record. After the forget, only those that have no other source count."""
    narrow: bool = False
    """The surface was asked for this record alone."""


class Stated(Struct, frozen=True, kw_only=True):
    """What a read by id says about a record, besides its text."""

    id: str
    placement: Placement
    """The scope that the record states. If it states none, that of a caller who can see it."""
    resolved: Placement | None = None
    """The scope that the vendor has resolved, where a read shows it."""
    aliases: tuple[str, ...] | None = None
    """None where records do not list their aliases."""
    references: tuple[Edge, ...] = ()
    reference_types: Collection[str] = ()
    """The types of reference that the record has a field for."""
    leads_to_a_source: Mapping[str, bool] = {}
    """For a derived record's references that its entry lacks, where the index knows what they name."""
    type: str | None = None
    age: float | None = None
    written_at: float | None = None
    """By the store's own clock."""
    written_after: float | None = None
    """A moment before its last write, where the vendor gives exact times."""
    expires_at: float | None = None
    never_expires: bool = False
    """The vendor shows expiries, and this record has none."""
    is_prefixed: bool = False
    """The vendor has put the caller's identity in front of the address."""
    facts: Facts | None = None
    """Given where the forget has conditions."""


class FirstRead(Struct, frozen=True, kw_only=True):
    """A record's entry in the index, and the read by id that followed."""

    address: str
    entry: Entry
    read: SurfaceRead
    """Its hit may be another record, which the vendor gives for this address."""
    seen: Observation | None = None
    """None unless the read showed this very record."""
    stated: Stated | None = None
    behind: bool = False
    """The read may predate the last mutation that the index knows of."""
    lacks_its_scope: bool = False
    """A second read was to show the resolved scope, and did not."""
    is_anothers: bool = False
    """For this address the vendor gives a record of another scope."""
    sealed_text: str | None = None
    """The fingerprint of the text in the tombstone's sealed copy, if the vendor shows only the marker."""


class Reads(Struct, frozen=True, kw_only=True):
    """One record's part in a round of reads."""

    addresses: Mapping[str, SurfaceRead] = {}
    surfaces: Mapping[str, Sequence[SurfaceRead]] = {}
    """A search is asked once for each text."""
    searched: Collection[str] = ()
    """The fingerprints of those texts."""
    in_storage: Collection[str] = ()
    """The storage surfaces that have rows of it."""


class Round(Reads, frozen=True, kw_only=True):
    """The reads after a forget. There are none while the vendor still has the forget in its queue."""

    acknowledgement: Acknowledgement
    landed: Collection[str] = ()
    """The queued writes of the record that had ended before these reads."""


class Purge(NamedTuple):
    """What the storage surfaces, and the vendor's surfaces that serve from them, show after a purge."""

    stored: Mapping[str, Shown]
    archived: Mapping[str, Shown] = {}


class Rivals(NamedTuple):
    """The other records that one of a record's addresses may lead to by now."""

    with_that_id: Entry | None = None
    with_that_alias: Entry | None = None


class IndexView(Struct, frozen=True, kw_only=True):
    """What the index has about a record, in the very transaction that stores the step."""

    entry: Entry | None = None
    """Not given for a record that is being fenced, whose entry the forget has read already."""
    rivals: Mapping[str, Rivals] = {}
    referenced: bool = False
    legal_hold: str | None = None
    """The hold that covers the record which the vendor has just shown."""
    scope_is_held: bool = False
    """A hold covers its scope, whatever the record says."""


class Took(Enum):
    """How the vendor took a mutation."""

    ACCEPTED = auto()
    NOT_FOUND = auto()
    REFUSED = auto()
    """Also where the profile cannot express the call."""
    RATE_LIMITED = auto()
    SERVER_ERROR = auto()
    CRASHED = auto()
    """A 500, or an exception in process: the vendor itself has ended the call, perhaps after a part of its work."""
    NO_REPLY = auto()
    CONNECTION_DROPPED = auto()
    """While a DELETE was on its way."""
    NOT_SENT = auto()


MAY_STILL_LAND = (Took.SERVER_ERROR, Took.CRASHED, Took.NO_REPLY, Took.CONNECTION_DROPPED)


class VendorAnswer(NamedTuple):
    took: Took
    acknowledgement: Acknowledgement | None = None
    """Given with `ACCEPTED` and `NOT_FOUND`."""
