"""What the steps of a forget know of the profile, the policy and the time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from gateway.rules.authority import StoreFacts
from gateway.rules.barriers import Lag
from gateway.rules.forget.modes import Graph
from gateway.rules.forget.request import Target, Terms
from gateway.rules.records import AtVendor, Entry
from gateway.rules.scope import Isolation, Labels, Placement, may_see


class KindFacts(NamedTuple):
    """What the profile and the policy say of one kind of record."""

    store: StoreFacts
    graph: Graph
    """As it is for a record that nothing refers to."""
    rewrite: AtVendor = "deleted"
    """What the profile's tombstone call leaves at the vendor, if policy wants it used."""
    can_restore: bool = False
    keeps_condemned: float = 0.0
    may_lag: bool = False
    """A read may miss a write that the vendor has applied."""
    absence_may_be_denial: bool = False
    notices_skipped_writes: bool = False
    """By a new id, the vendor's exact times, or a read before each write."""
    has_references_apart: bool = False
    """A call of its own adds references, so the vendor may have some for an id that has no record."""
    shows_scope: bool = False
    """A read tells which scope a record is in."""
    shows_scope_apart: bool = False
    """That read is a call of its own, so the scope is no part of the whole record that tells writes apart."""

    surfaces: Sequence[str] = ()
    """The lists and searches that a verdict rests on."""
    listing: str | None = None
    listed_only_in: Collection[str] = ()
    """A record with none of these labels is on no list that the gateway could name."""
    searches: Collection[str] = ()
    """The surfaces that are asked with the record's text."""
    archives: Sequence[str] = ()
    sampled: Sequence[str] = ()
    may_be_empty: Sequence[str] = ()
    """The surfaces that need not have shown anything before the forget."""
    folds: Collection[str] = ()
    residue: Sequence[str] = ()
    storage: Mapping[str, Sequence[str]] = {}
    """By configured storage surface, the residue that purging it does away with."""


class TenantFacts(NamedTuple):
    kinds: Mapping[str, KindFacts]
    lag: Lag
    key_of: Callable[[str], str]
    """The one name in the index of the record with this id."""
    labels_in: Callable[[str, str], Labels]
    """For a kind and an id, the labels that are part of the id."""
    place: Callable[[Labels], Placement]
    isolation: Isolation = "exact"
    owns: Labels = {}
    non_erasable: Collection[str] = ()
    restore_window: float = 0.0
    clock_skew: float = 0.0
    reply_deadline: float = 0.0
    proof_deadline: float = 0.0


class Context(NamedTuple):
    job: str
    started: float
    terms: Terms
    credential: str
    """A keyed hash of the credential with which the forget calls the vendor."""
    tenant: TenantFacts
    now: float

    def kind(self, target: Target) -> KindFacts:
        return self.tenant.kinds[target.kind]

    def may_see(self, target: Target, placement: Placement) -> bool:
        return may_see(target.labels, placement.scope, self.tenant.isolation)

    def is_its_latest_forget(self, entry: Entry | None) -> bool:
        """False once a later write or forget has taken the record over."""
        return entry is not None and entry.standing is not None and entry.standing.job == self.job


def unknown_listing(kind: KindFacts, labels: Labels) -> str | None:
    """The listing, if nothing says whose list has the record."""
    if kind.listed_only_in and labels.keys().isdisjoint(kind.listed_only_in):
        return kind.listing
    return None


def surfaces_for(kind: KindFacts, labels: Labels) -> tuple[str, ...]:
    unknown = unknown_listing(kind, labels)
    return tuple(name for name in kind.surfaces if name != unknown)
