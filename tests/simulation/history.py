"""What a run is asked to do, and what then happened. Times are the loop's, in seconds."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

WRITES = ("write", "update")
BULK_FORGETS = ("forget_all", "erase_all")
FORGETS = ("forget", "erase", *BULK_FORGETS)
READS = ("get", "list", "search", "history")
COMMANDS = ("erase", "erase_all", "restore", "backfill", "drain", "hold", "release", "find")

# The policy of every run: the default's, with shorter times.
REPLY_DEADLINE, PROOF_DEADLINE, LEASE, RECHECKS, CLOCK_SKEW = 2.0, 10.0, 2.0, (5.0, 40.0), 2.0


def preset_of(options):
    return next((name for name in ("strict", "observe") if name in options), "default")


@dataclass(frozen=True)
class Item:
    text: str
    name: str | None = None
    level: str = "user"
    ttl: float | None = None
    aliases: tuple[str, ...] = ()
    refers: tuple[str, ...] = ()
    type: str = "episodic"


@dataclass(eq=False)
class Op:
    n: int
    kind: str
    who: dict[str, str] = field(default_factory=dict)
    name: str | None = None
    """An id or alias; for a search, the query."""
    items: tuple[Item, ...] = ()
    around: bool = False
    """Sent straight to the vendor."""
    mode: str | None = None
    """Of a forget, as the client asks."""
    renews: bool = False
    """A read that renews a sliding TTL."""
    gateway: int = 0
    overlap: float | None = None
    """The next operation starts this long after this one does. None waits for its end."""
    seconds: float = 0.0
    """Of a pause or an outage, or between the pages of a list."""
    fuse: int = 0
    """A crash or outage comes at that gateway's so-manieth send or receive."""

    start: float = inf
    end: float = inf
    status: int | None = None
    """None if the gateway died first."""
    verdict: str | None = None
    reason: str | None = None
    decision: str | None = None
    mode_used: str | None = None
    refused: bool = False
    """By the gateway, not the vendor."""
    outcome: Any = None
    """What a privacy request gave."""
    served: list["Version"] = field(default_factory=list)
    calls: list["Call"] = field(default_factory=list)
    asked: list[tuple[str, bytes]] = field(default_factory=list)
    """The target and body of each request; `replies` has each status and body."""
    replies: list[tuple[int, bytes]] = field(default_factory=list)

    @property
    def succeeded(self):
        return self.status is not None and self.status < 300

    @property
    def in_doubt(self):
        return self.status is None or self.status >= 500


@dataclass(frozen=True)
class Plan:
    seed: int
    shape: str
    faults: frozenset[str]
    habits: frozenset[str]
    """What the vendor does and documents, so that it is honest all the same."""
    options: frozenset[str]
    """Departures from the default policy."""
    ops: tuple[Op, ...]


@dataclass(eq=False)
class Call:
    """One request that was sent to the vendor."""

    op: Op
    """Whose headers it carries. Late work carries those of the request that it follows from."""
    own: bool
    request: Any
    sent: float
    trouble: str | None = None
    applied: float = inf
    answered: float = inf
    status: int | None = None
    reply: tuple[int, bytes] | None = None
    """The status and body, if they came back."""
    shown: list["Version"] = field(default_factory=list)
    mutates: bool = False
    lists: bool = False
    """It asks for the records of a scope, and not for one id or for the hits of a query."""


@dataclass(eq=False)
class Version:
    """What one applied write left at the vendor."""

    n: int
    id: str
    text: str
    who: dict[str, str]
    level: str
    scope: dict[str, str]
    asked_scope: dict[str, str]
    call: Call
    applied: float
    how: str = "created"
    """Or replaced, updated, merged; marker; copy or chunk, which have a `source`."""
    previous: "Version | None" = None
    source: "Version | None" = None
    aliases: tuple[str, ...] = ()
    refers: tuple[str, ...] = ()
    type: str = "episodic"
    metadata: Any = None
    ttl: float | None = None
    """As the client asked, in the body or by header."""
    expires: float | None = None
    """When the vendor itself drops it."""
    ttl_dropped: bool = False
    ended: float = inf
    resurrected: float = inf

    def __repr__(self):
        return f"v{self.n}({self.id} {self.text!r})"

    @property
    def op(self):
        return self.call.op

    def takes(self, alias):
        return alias in self.aliases and self.how in ("created", "replaced")

    @property
    def widened(self):
        return self.scope != self.asked_scope

    @property
    def lineage(self):
        """It, and the versions that it has overwritten since the id was last free."""
        return [self, *(self.previous.lineage if self.previous else ())]


@dataclass(frozen=True)
class Removal:
    at: float
    version: Version
    call: Call


@dataclass(frozen=True)
class Line:
    """A line of the gateway's log, or the verdict on a reply."""

    at: float
    fields: dict[str, Any]
    retrievable: frozenset[Version] = frozenset()
    """With `verified`: what the vendor could show at that moment."""


@dataclass
class History:
    plan: Plan
    shape: Any
    lag: float = 0.0
    ops: list[Op] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)
    removals: list[Removal] = field(default_factory=list)
    dropped: list[tuple[Call, Version, str]] = field(default_factory=list)
    """Overwrites that the vendor acknowledged and ignored: what it kept, and the text that it lost."""
    duplicates: list[tuple[Call, Version, float | None]] = field(default_factory=list)
    """Writes that the vendor took for a record that it had: that record, and the TTL of the write."""
    lines: list[Line] = field(default_factory=list)
    notes: list[tuple[float, str]] = field(default_factory=list)
    """What befell the vendor, the gateways and Redis, for the transcript."""
    crashes: list[float] = field(default_factory=list)
    escalations: list[dict[str, Any]] = field(default_factory=list)
    left: list[Version] = field(default_factory=list)
    """The vendor's records at the end."""
    settled: bool = True
    end: float = inf
    in_the_clear: str = ""
    """The log, the gateway's refusals and all that was sent to Redis."""
