"""Forgets, as they are stored between their steps."""

import base64
from collections.abc import Mapping, Sequence
from typing import Literal, Self

from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.audit.decisions import new_id
from gateway.guards.forget.facts import tenant_facts
from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.coverage import Gap
from gateway.rules.erasure_scan import ScanReport
from gateway.rules.forget.context import Context
from gateway.rules.forget.phases import ReadingById, Sending, StoredPhase
from gateway.rules.forget.request import Target, Terms, target_of
from gateway.rules.items import Written
from gateway.rules.own_copies import OwnCopies
from gateway.rules.records import Entry, Identity
from gateway.rules.scope import Labels
from gateway.rules.selections import Criteria
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.caller import Caller
from gateway.vendors.transports.wire import Request

LOST = "lost"
"""In a sweep's tally, the batches that were given up with no verdict."""


def copy_place(key: str) -> str:
    return f"copy {key}"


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


class ForgetJob(Job, kw_only=True):
    type: Literal["forget"]
    terms: Terms
    state: StoredPhase
    original: StoredRequest | None = None
    """The caller's own request, if that carries the delete."""
    sweep: str | None = None
    """The sweep that this is a batch of."""
    follow: bool = False
    keeps_texts: bool = False
    """For the scan with which its sweep ends."""
    is_acknowledged: bool = False
    """The vendor has answered for all its records, and those that will be hidden are."""
    is_reported: bool = False
    copies: tuple[str, ...] = ()
    """The keys of the records of which it has a sealed copy. Each lies under a key of its own, outside the job."""

    def draft(self) -> Self:
        # Every field is replaced, never changed.
        return replace(self)

    def context(self, tenant: Tenant, now: float) -> Context:
        return Context(self.id, self.started, self.terms, tenant.credential_tag(self.caller), tenant_facts(tenant), now)

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        for key in self.copies:
            txn.drop_job_copy(self.id, key)
        if self.sweep is not None:
            state = SweepState(tenant.index, self.sweep)
            state.count(txn, "open", -1)
            if not self.is_acknowledged:
                state.count(txn, "sending", -1)
            # A batch that has crashed while sending may have deleted records that nothing hides or has checked.
            may_have_deleted = self.is_acknowledged or (self.crashes > 0 and isinstance(self.state, Sending))
            if may_have_deleted and not self.is_reported:
                state.count(txn, LOST)


class SweepJob(Job, kw_only=True):
    type: Literal["sweep"]
    terms: Terms
    kind: str | None = None
    """The one kind that is listed, if not all are."""
    scope: Labels | None = None
    criteria: Criteria | None = None
    """An operator's selection, in place of the one scope."""
    can_be_listed: bool = True
    """The vendor's list can be asked for the caller's own, whole selector. Otherwise it is only forwarded."""
    roots: list[Target] = []
    follow: bool = False
    only_pieces: bool = False
    """Of what refers to its records, it follows only the pieces into which the vendor has split their texts."""
    escalated: bool = False
    doubt: Reason | None = None
    """Why the list of its records may be incomplete."""
    gaps: list[Gap] = []
    """The places that it did not cover."""
    is_erasure: bool = False
    """An operator has started it, so it also answers for the gateway's own copies."""
    own_copies: OwnCopies | None = None
    scan: ScanReport | None = None
    """Of an erasure: None while its scan is still to come."""
    stores: int = 1
    """How many have a part in this erasure, under the same id."""
    phase: Literal["fencing", "forwarding", "forgetting", "checking"] = "forgetting"
    acknowledgement: Acknowledgement | None = None
    """Of the caller's own request, once the vendor has accepted it."""

    @property
    def scopes(self) -> list[Labels]:
        return self.criteria.scopes if self.criteria else [] if self.scope is None else [self.scope]

    @property
    def awaits_a_scan(self) -> bool:
        return self.is_erasure and self.scan is None

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        if self.awaits_a_scan:
            SweepState(tenant.index, self.id).drop_texts(txn)


class HeldCopyJob(Job, kw_only=True):
    """A hold has put off this record's expiry, and the store's own sweeper may come for it."""

    type: Literal["held_copy"]
    target: Target


def new_forget(
    tenant: Tenant, job: str, terms: Terms, targets: Sequence[Target], caller: Caller, route: str | None
) -> ForgetJob:
    state = ReadingById(targets=tuple(targets))
    return ForgetJob(type="forget", id=job, started=tenant.now(), caller=caller, route=route, terms=terms, state=state)


def late_labels(tenant: Tenant, entry: Entry, caller: Caller) -> Labels:
    """The record says where to look, but who is asking stays as the vendor accepted it."""
    identity = {name: value for name, value in caller.labels.items() if name in tenant.profile.scope.caller}
    return caller.labels | entry.placement.labels | identity


def late_target(key: str, entry: Entry, labels: Labels) -> Target:
    return replace(target_of(key, entry, labels), after_job=entry.standing.job if entry.standing else None)


def late_forget(
    tenant: Tenant,
    cause: Cause,
    entries: Mapping[str, Entry],
    caller: Caller,
    route: str | None,
    decision: str | None = None,
    blocked: Mapping[str, Written] | None = None,
) -> ForgetJob:
    """By key, `blocked` has what a write knows of the records that it should not have made."""
    targets = []
    for key, entry in entries.items():
        target = late_target(key, entry, late_labels(tenant, entry, caller))
        targets.append(_as_written(tenant, target, entry, blocked[key]) if blocked else target)
    job = new_id()
    return new_forget(
        tenant, job, Terms(cause=cause, decision=decision or job, reason=cause.value), targets, caller, route
    )


def _as_written(tenant: Tenant, target: Target, entry: Entry, written: Written) -> Target:
    """Under the id as the write gave it, since a store may keep apart ids that its profile folds."""
    target = replace(target, id=written.id) if entry.callers_address is None else target
    store, resolved = tenant.store_facts(target.kind), written.resolved
    if store.exclusive or store.identity is not Identity.WHOLE_RECORD or resolved is None or not resolved.age_is_exact:
        return target
    return replace(target, written_at=resolved.written_at)
