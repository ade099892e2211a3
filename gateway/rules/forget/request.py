"""What a forget is asked to do, and to which records."""

from enum import StrEnum

from gateway.rules.authority import Cause
from gateway.rules.records import Entry, Mode
from gateway.rules.scope import Labels
from gateway.rules.selections import Conditions
from gateway.rules.stored import Frozen


class Sender(StrEnum):
    """Whose request carries the delete to the vendor."""

    GATEWAY = "gateway"
    """Its own call, made from the profile."""
    CALLER = "caller"
    """The caller's request, which names the records. The caller waits for the vendor's answer."""
    BULK_REQUEST = "bulk_request"
    """The caller's request for a whole selection. It is forwarded once, when all its records are fenced."""


class Terms(Frozen, frozen=True, kw_only=True):
    """What was asked, by whom and why."""

    cause: Cause
    decision: str
    sender: Sender = Sender.GATEWAY
    mode: Mode | None = None
    may_rewrite: bool = True
    """False if the caller's request is a soft delete already."""
    actor: str = "memwarden"
    reason: str = "requested"
    within: Labels = {}
    """Leave alone a record that turns out to lie outside this scope."""
    only: Conditions | None = None
    """Leave alone a record that turns out not to meet these."""
    written_by: float | None = None
    """What is written whole after this moment is not meant."""


class Source(StrEnum):
    """Why a record is part of a forget."""

    NAMED = "named"
    """The caller gave its address, so whatever that gives is meant."""
    SELECTED = "selected"
    """It lies in the scope that is being forgotten."""
    UNLISTED = "unlisted"
    """Only the index says so, and that whoever has asked for the bulk forget may see it."""
    INDEXED = "indexed"
    """It is meant only as the index knows it: derived from a forgotten record, or condemned."""


ONLY_ITS_ROWS = ("no text",)
"""In the place of a target's `put_off`: the record is gone, and a legal hold has kept only its rows in storage."""


class Target(Frozen, frozen=True, kw_only=True):
    """One record that a forget is about."""

    id: str
    """The address by which the caller reaches it."""
    key: str
    kind: str
    labels: Labels = {}
    """Whom the gateway's own calls speak for."""
    source: Source = Source.NAMED
    derived_from: tuple[str, ...] = ()
    """The keys of the forgotten records for whose sake it is meant."""
    listed: str | None = None
    """The fingerprint of the text that a list showed, which is meant even if a later write has replaced it."""
    listed_at: float = 0.0
    put_off: tuple[str, ...] = ()
    """The fingerprints of what it held when a legal hold put its forget off. Later content is not meant."""
    written_at: float | None = None
    """For a blocked write with no stamp: when its read-back said that it was written, by the store's own clock."""
    after_job: str | None = None
    """Late work acts only while this is still the record's latest forget."""

    @property
    def is_only_for_its_rows(self) -> bool:
        """Then whatever its id gives has been written since, or has come back, and is not meant."""
        return self.put_off == ONLY_ITS_ROWS

    @property
    def nomination(self) -> str:
        """A record that turns out not to derive from one source may yet derive from another."""
        return "\n".join([self.key, *self.derived_from])

    @property
    def approach(self) -> str:
        """A record that is denied to one reader may yet be reached as another."""
        return "\n".join([self.key, "as", *(f"{name}={value}" for name, value in sorted(self.labels.items()))])


def target_of(key: str, entry: Entry, labels: Labels, source: Source = Source.INDEXED) -> Target:
    return Target(id=entry.addresses[0], key=key, kind=entry.kind, labels=labels, source=source)
