"""The forget of some records, as it is stored between its steps."""

import base64
from collections.abc import Mapping
from typing import Literal, Self

from multidict import CIMultiDict

from gateway.audit.decisions import new_id
from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.plans import Source
from gateway.rules.records import Entry, Mode
from gateway.rules.scope import Labels
from gateway.rules.selections import Conditions, Criteria
from gateway.rules.stored import Stored
from gateway.rules.targets import Target
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.client import Caller
from gateway.vendors.transports.wire import Request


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


class Terms(Stored, kw_only=True):
    """What was asked, by whom and why."""

    cause: Cause
    decision: str
    mode: Mode | None = None
    actor: str = "memwarden"
    reason: str = "requested"
    within: Labels = {}
    """Leave alone a record that turns out to lie outside this scope."""
    only: Conditions | None = None
    """Leave alone a record that turns out not to meet these."""
    written_by: float | None = None
    """What is written whole after this moment is not meant."""
    doubt: Reason | None = None
    """Why the list of records may be incomplete."""


class ForgetJob(Job, kw_only=True):
    type: Literal["forget"]
    terms: Terms
    targets: list[Target]
    original: StoredRequest | None = None
    sweep: str | None = None
    part_of_bulk_request: bool = False
    """It sends nothing at first: its sweep forwards the caller's own request, once every batch is fenced."""
    follow: bool = False
    phase: Literal["reading", "resuming", "sending", "checking"] = "reading"

    @property
    def is_late(self) -> bool:
        """The gateway's own initiative, on a record that is hidden already."""
        return self.terms.cause.is_late

    def caller_for(self, target: Target) -> Caller:
        """While a client waits for the vendor to take its request, the calls stand in for the client's own."""
        waiting = self.phase != "checking" and (self.original is not None or self.part_of_bulk_request)
        caller = self.caller.acting_as(target.labels)
        return caller.for_a_client() if waiting else caller

    def clean_up(self, txn: Transaction, tenant: Tenant) -> None:
        super().clean_up(txn, tenant)
        if self.sweep is not None:
            state = SweepState(tenant.index, self.sweep)
            state.count(txn, "open", -1)
            if self.phase != "checking":
                state.count(txn, "sending", -1)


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
    escalated: bool = False
    phase: Literal["fencing", "forwarding", "forgetting", "checking"] = "forgetting"
    acknowledgement: Acknowledgement | None = None
    """Of the caller's own request, once the vendor has accepted it."""

    @property
    def scopes(self) -> list[Labels]:
        return self.criteria.scopes if self.criteria else [] if self.scope is None else [self.scope]


def target_of(key: str, entry: Entry, labels: Labels, source: Source = Source.INDEXED) -> Target:
    return Target(id=entry.addresses[0], key=key, kind=entry.kind, labels=labels, source=source)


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
    targets = []
    for key, entry in entries.items():
        targets.append(target_of(key, entry, caller.labels | entry.placement.labels | identity))
        targets[-1].after_job = entry.standing.job if entry.standing else None
    job = new_id()
    terms = Terms(cause=cause, decision=decision or job, reason=cause.value)
    return ForgetJob(
        type="forget", id=job, started=tenant.now(), caller=caller, route=route, terms=terms, targets=targets
    )
