"""One record of a forget, from its first read to its verdict."""

from collections.abc import Collection
from typing import Any

from msgspec import field

from gateway.rules.barriers import Acknowledgement
from gateway.rules.forgets import Shown
from gateway.rules.plans import Plan, Source
from gateway.rules.records import AtVendor, Entry, Mode
from gateway.rules.scope import Labels, Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import PENDING, Judgement, Reason, Verdict


class Copy(Stored, kw_only=True):
    """What `restore` needs. Only ever stored sealed."""

    document: str
    placement: Placement
    deadline: float | None = None
    vendor_deadline: float | None = None


class Target(Stored, kw_only=True):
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
    put_off: tuple[str, ...] = ()
    """The fingerprints of what it held when a legal hold put its forget off. Later content is not meant."""
    after_job: str | None = None
    """Late work acts only while this is still the record's latest forget."""

    # What the reads before the forget found.
    plan: Plan = Plan.FORGET
    doubt: Reason | None = field(default=None, name="trouble")
    entry: Entry = field(default_factory=lambda: Entry(id="", kind=""))
    """The index's entry with what they add. It is stored once the vendor has accepted the forget."""
    placement: Placement | None = None
    missed: bool = False
    controls: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    bystanders: tuple[str, ...] = ()
    copy: Copy | None = None
    legal_hold: str | None = None
    narrowed: tuple[str, ...] = ()
    """The surfaces that are asked for this record alone, before and after."""
    document: Any = None
    """What the first read gave, if a narrow read is made of it."""

    # How it is forgotten.
    mode: Mode = Mode.TOMBSTONE
    at_vendor: AtVendor = "deleted"
    tombstone: str | None = None
    """The decision that the record's tombstone bears."""
    earlier: Judgement | None = None
    """The verdict that this tombstone had before."""
    earlier_mode: Mode | None = None
    doomed: tuple[str, ...] = ()
    """The addresses that are to be sent a mutation."""
    acknowledgement: Acknowledgement | None = None
    sent: int = 0
    unanswered: bool = False
    """One of its deletes may still land."""
    hidden: bool = False

    # What the checks show.
    shown: dict[str, Shown] = {}
    shown_as: dict[str, Shown] = {}
    stored: dict[str, Shown] = {}
    """By storage surface."""
    archived: dict[str, Shown] = {}
    """By the surfaces that serve what a storage surface holds, once that is purged."""
    judgement: Judgement = PENDING

    @property
    def nomination(self) -> str:
        """A record that turns out not to derive from one source may yet derive from another."""
        return "\n".join([self.key, *self.derived_from])

    @property
    def active(self) -> bool:
        return self.plan in (Plan.FORGET, Plan.PASS_ON)

    @property
    def is_open(self) -> bool:
        return self.active and self.acknowledgement is not None and self.judgement.verdict is Verdict.PENDING

    def widen(self, surfaces: Collection[str]) -> None:
        """What a narrow read has shown is no control for the wide one."""
        self.controls = tuple(name for name in self.controls if name not in surfaces)
        self.narrowed = tuple(name for name in self.narrowed if name not in surfaces)
