"""The forget of some records, as it is stored between its steps."""

import base64
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Literal, Self

from msgspec import field
from multidict import CIMultiDict

from gateway.audit.decisions import new_id
from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.barriers import Mark
from gateway.rules.forgets import Shown
from gateway.rules.records import Edge, Entry, Landing, Mode, as_one_landing, each_landing
from gateway.rules.scope import Labels, Placement
from gateway.rules.stored import Stored
from gateway.rules.verdicts import PENDING, Judgement, Reason
from gateway.vendors.client import Caller
from gateway.vendors.wire import Request


class Cause(StrEnum):
    REQUEST = "request"
    OPERATOR = "operator"
    EXPIRY = "expiry"
    BLOCKED = "blocked"
    RECHECK = "recheck"
    PURGE = "purge"
    """Remove what a tombstone left at the vendor."""


_ASKED_FOR = (Cause.REQUEST, Cause.OPERATOR)


class Plan(StrEnum):
    FORGET = "forget"
    REPEAT = "repeat"
    """Forgotten already, and nothing shows otherwise: nothing is sent."""
    PASS_ON = "pass_on"
    """No read showed it: the caller's delete is sent, and the index hides nothing on that caller's word."""
    SKIP = "skip"
    """Not what this forget is about."""
    UNREACHABLE = "unreachable"
    """Part of this forget, but the vendor will not let this caller touch it."""


class Control(Stored, kw_only=True):
    """What the reads before the forget showed: the positive control."""

    surfaces: tuple[str, ...] = ()
    missed: bool = False
    content: str | None = None
    document: str | None = None
    prints: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    """Fingerprints of later texts than `content`, which no read has shown yet."""
    later: tuple[str, ...] = ()
    """Those texts, once shown. A search for `content` would not find them."""
    placement: Placement | None = None
    type: str | None = None
    references: tuple[Edge, ...] | None = None
    expires: float | None = None
    trouble: Reason | None = None
    """Why the read by id gave neither the record nor the sentinel."""


class Target(Stored, kw_only=True):
    id: str
    """As the request spells it."""
    key: str
    kind: str
    labels: Labels = {}
    """Whom the gateway's own calls speak for."""
    generation: str | None = None
    """If set, act only while the record still has this generation."""
    written_by: float | None = None
    """If set, a record that was written whole after this moment is not meant."""
    canonical: bool = False
    """The id is the record's own. If it gives another record now, that one is not meant."""
    only_as_indexed: bool = False
    """Act only on content that the index knows."""
    unplaced: bool = False
    """No read has said whether it lies within the scope that is being forgotten."""
    plan: Plan = Plan.FORGET
    control: Control = field(default_factory=Control)
    indexed: tuple[str, ...] = ()
    """The fingerprints that the index had for the record."""
    spellings: tuple[str, ...] = ()
    awaited: Landing | None = None
    mode: Mode = Mode.TOMBSTONE
    at_vendor: Literal["deleted", "marker", "soft"] = "deleted"
    tombstone: str | None = None
    """The decision that the record's tombstone bears."""
    earlier: Judgement | None = None
    """The verdict that this tombstone had before."""
    mark: Mark | None = None
    sent: int = 0
    doubtful: bool = False
    """One of its deletes was never answered."""
    hidden: bool = False
    copy_until: float | None = None
    shown: dict[str, Shown] = {}
    shown_as: dict[str, Shown] = {}
    judgement: Judgement = PENDING

    @property
    def active(self) -> bool:
        return self.plan in (Plan.FORGET, Plan.PASS_ON)

    @property
    def awaited_prints(self) -> list[str | None]:
        return [each.fingerprint for each in each_landing(self.awaited)]

    def stop_awaiting(self, is_over: Callable[[Landing], bool]) -> bool:
        """True if there was such a write."""
        landings = each_landing(self.awaited)
        rest = [each for each in landings if not is_over(each)]
        self.awaited = as_one_landing(rest)
        return len(rest) < len(landings)

    def saw_land(self, fingerprint: str | None, *, may_be_new: bool) -> bool:
        """True if an awaited write has this text. One whose text is not known in advance is taken for any new one."""
        return self.awaited is not None and self.stop_awaiting(
            lambda each: each.fingerprint == fingerprint or (each.fingerprint is None and may_be_new)
        )


class StoredRequest(Stored, kw_only=True):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: str
    """In URL-safe base64."""

    @classmethod
    def of(cls, request: Request) -> Self:
        body = base64.urlsafe_b64encode(request.body).decode()
        headers = [(str(name), value) for name, value in request.headers.items()]
        return cls(method=request.method, target=request.target, headers=headers, body=body)

    def request(self) -> Request:
        return Request(self.method, self.target, CIMultiDict(self.headers), base64.urlsafe_b64decode(self.body))


class Terms(Stored, kw_only=True):
    """What was asked, by whom and why."""

    cause: Cause
    decision: str
    mode: Mode | None = None
    actor: str = "memwarden"
    reason: str = "requested"
    within: Labels = {}
    """Leave alone a record that turns out to lie outside this scope."""
    doubt: Reason | None = None
    """Why the list of records may be incomplete."""


class ForgetJob(Job, kw_only=True):
    type: Literal["forget"]
    terms: Terms
    targets: list[Target]
    original: StoredRequest | None = None
    container: bool = False
    sweep: str | None = None
    follow: bool = False
    phase: Literal["surveying", "sending", "checking"] = "surveying"

    @property
    def is_late(self) -> bool:
        """The gateway's own initiative, on a record that is hidden already."""
        return self.terms.cause not in _ASKED_FOR

    def caller_for(self, target: Target) -> Caller:
        return self.caller.acting_as(target.labels)

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        if self.sweep is not None:
            state = SweepState(tenant.index, self.sweep)
            state.count(txn, "open", -1)
            if self.phase != "checking":
                state.count(txn, "sending", -1)


def target_of(key: str, entry: Entry, labels: Labels) -> Target:
    return Target(id=entry.id, key=key, kind=entry.kind, labels=labels, canonical=True, only_as_indexed=True)


def late_forget(
    tenant: Tenant,
    cause: Cause,
    entries: Mapping[str, Entry],
    caller: Caller,
    route: str | None,
    decision: str | None = None,
) -> ForgetJob:
    # The record says where to look, but who is asking stays as the vendor accepted it.
    identity = {name: value for name, value in caller.labels.items() if name in tenant.profile.scope.caller}
    targets = [
        target_of(key, entry, caller.labels | entry.placement.labels | identity) for key, entry in entries.items()
    ]
    for target in targets:
        target.generation = entries[target.key].generation
    job = new_id()
    terms = Terms(cause=cause, decision=decision or job, reason=cause.value)
    return ForgetJob(
        type="forget",
        id=job,
        started=tenant.now(),
        caller=tenant.late(caller),
        route=route,
        terms=terms,
        targets=targets,
    )
