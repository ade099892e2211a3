"""The backfill: a job that reads listings page by page, and stores its place after each."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec import field

from gateway.audit.decisions import Decision, new_id
from gateway.guards.jobs import Job, Run, enqueue
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.operations.adoption.learning import REFERENCES, Learnt, learn
from gateway.operations.adoption.listing import listing_of
from gateway.operations.operator import Operator
from gateway.rules.admission import refuse_unsafe_selector
from gateway.rules.match import DOUBTS
from gateway.rules.scope import Labels
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.reading.requests import naming_the_cause

_MOST_PASSES = 4
_COUNTED_IN_EVERY_PASS = (Learnt.INDEXED, Learnt.BUSY, Learnt.UNREADABLE, REFERENCES)
_NOTE = "note:"
_FAILURE = "failure:"
_STATUS_KEPT = 7 * 86400


class ListingProgress(Stored, kw_only=True):
    """How far one listing has been read."""

    listing: int = 0
    passes: int = 1
    page: Any = None
    learnt: bool = False
    """Whether this pass has found something new."""


class BackfillJob(Job, kw_only=True):
    type: Literal["backfill"]
    decision: str
    operator: str
    kinds: list[str]
    scopes: list[Labels]
    place: ListingProgress = field(default_factory=ListingProgress)

    @property
    def listings(self) -> int:
        return len(self.kinds) * len(self.scopes)


def _state(tenant: Tenant, decision: str) -> SweepState:
    return SweepState(tenant.index, f"backfill-{decision}")


def _labels(tenant: Tenant, scope: Mapping[str, str]) -> Labels:
    model = tenant.profile.scope
    refuse_unsafe_selector(scope, scope, [name for name in model.dimensions if name not in model.fixed])
    try:
        labels = model.flatten(scope)
    except ValueError as error:
        raise naming_the_cause(error) from None
    tenant.require_owned(labels)
    return labels


def _widest_scope(tenant: Tenant) -> Labels:
    return tenant.profile.scope.fixed | {name: value for name, value in tenant.owns.items() if "*" not in value}


def blind_spots(tenant: Tenant, *, scoped: bool) -> list[str]:
    """What the listings cannot have shown, however well they are read."""
    profile = tenant.profile
    unlisted = [name for name, kind in profile.kinds.items() if kind.listing is None]
    apart = [name for name, kind in profile.kinds.items() if kind.lies_in]
    dimensions = ", ".join(name for name in profile.scope.dimensions if name not in profile.scope.fixed)
    spots = {
        "records outside the scopes that were given": scoped,
        f"records private to any combination of {dimensions} that was not listed": profile.scope.isolation == "exact",
        f"records of the kinds that have no listing: {', '.join(unlisted)}": bool(unlisted),
        f"records of the kinds {', '.join(apart)}, unless a scope named where they lie": bool(apart),
        "records that the vendor leaves off its lists, or that this credential may not list": True,
        "references in fields that neither the profile nor references.fields names": True,
        "whatever is written around the gateway from now on": True,
    }
    return [spot for spot, applies in spots.items() if applies]


async def start_backfill(tenant: Tenant, operator: Operator, scopes: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """Asking again for the same scopes joins the backfill that is under way."""
    kinds = [name for name, kind in tenant.profile.kinds.items() if kind.listing is not None and not kind.subject_key]
    if not kinds:
        raise Refusal(Reason.ROUTE_FORBIDDEN, f"No kind of the profile {tenant.profile.name} has a listing.")
    labels = [_labels(tenant, scope) for scope in scopes] or [_widest_scope(tenant)]
    name = tenant.fingerprints.of_map({msgspec.json.encode(each, order="sorted").decode(): "" for each in labels})
    job = BackfillJob(
        type="backfill", id=f"backfill:{name}", started=tenant.now(), caller=operator.caller(tenant), route="backfill",
        decision=new_id(), operator=operator.name, kinds=kinds, scopes=labels,
    )  # fmt: skip
    details = {"operator": operator.name, "actor": operator.actor, "scopes": labels}

    def change(txn: Transaction) -> str:
        if (sealed := txn.job_field(job.id, "data")) is not None:
            return BackfillJob.load(tenant.unseal(sealed, job.id)).decision
        enqueue(txn, tenant, job, txn.now)
        state = _state(tenant, job.decision)
        state.count(txn, "listings", job.listings)
        for spot in blind_spots(tenant, scoped=bool(scopes)):
            state.count(txn, _NOTE + spot)
        tenant.audit.stage(txn, Decision("backfill_started", job.decision, details=details, in_ledger=True))
        return job.decision

    decision = await tenant.index.transact(change)
    return {"decision": decision, "resumed": decision != job.decision}


def _status(decision: str, tally: Mapping[str, int]) -> dict[str, Any]:
    failures = [msgspec.json.decode(name.removeprefix(_FAILURE)) for name in tally if name.startswith(_FAILURE)]
    counts = {name: tally.get(name, 0) for name in ("listed", *map(str, Learnt), REFERENCES)}
    missed = failures or counts[Learnt.BUSY] or counts[Learnt.UNREADABLE]
    return {
        "decision": decision,
        "finished": "finished" in tally,
        "listings": tally["listings"],
        "listings_read": tally.get("listings_read", 0),
        "counts": counts,
        "indexed_all_listed": tally.get("listings_read") == tally["listings"] and not missed,
        "failures": failures,
        "not_seen": sorted(name.removeprefix(_NOTE) for name in tally if name.startswith(_NOTE)),
    }


async def backfill_status(tenant: Tenant, decision: str) -> dict[str, Any] | None:
    tally = await _state(tenant, decision).tally()
    return _status(decision, tally) if tally else None


class Backfill:
    def __init__(self, run: Run[BackfillJob]) -> None:
        self._run, self._tenant, self._job = run, run.tenant, run.job
        self._state = _state(run.tenant, run.job.decision)

    async def advance(self) -> None:
        tenant, job = self._tenant, self._job
        while job.place.listing < job.listings:
            scope, kind = divmod(job.place.listing, len(job.kinds))
            failure = await self._read(tenant.profile.kind(job.kinds[kind]), job.scopes[scope])
            named = {"kind": job.kinds[kind], "scope": job.scopes[scope]}
            job.place = ListingProgress(listing=job.place.listing + 1)
            failed = [_FAILURE + msgspec.json.encode(named | failure).decode()] if failure else []
            await self._count(Counter(["listings_read", *failed]))
        status = _status(job.decision, await self._state.tally())
        details = {name: status[name] for name in ("counts", "indexed_all_listed", "failures", "not_seen")}
        decision = Decision("backfill_finished", job.decision, details={"operator": job.operator, **details})
        decision.in_ledger, decision.warning = True, not status["indexed_all_listed"]

        def change(txn: Transaction, _job: BackfillJob) -> None:
            tenant.audit.stage(txn, decision)
            self._state.close(txn, txn.now + _STATUS_KEPT)

        await self._run.finish(change)

    async def _read(self, kind: Kind, scope: Labels) -> dict[str, Any] | None:
        """One listing, to its end. Returns why not, if it could not be."""
        if kind.lies_outside(scope):
            return None
        place, pager = self._job.place, kind.surfaces[kind.listing or ""].pager
        while True:
            last = await self._pass(kind, scope)
            if last.outcome is not ReadOutcome.ABSENT and not _has_shifted(last):
                return {"reason": DOUBTS[last.outcome], "status": last.reply and last.reply.status}
            # Counted pages move when a record is deleted, so only a pass that finds nothing new has missed nothing.
            may_skip = pager is not None and pager.type != "cursor" and place.page is not None
            if last.outcome is ReadOutcome.ABSENT and not (may_skip and place.learnt):
                return None
            if place.passes >= _MOST_PASSES:
                return {"reason": Reason.RECORD_BUSY, "status": None}
            place.passes, place.page, place.learnt = place.passes + 1, None, False

    async def _pass(self, kind: Kind, scope: Labels) -> ReadResult:
        """From the stored page on, waiting out an outage. Returns the last read."""
        tenant, place = self._tenant, self._job.place
        caller = self._job.caller.acting_as(tenant.profile.scope.complete(scope))
        give_up_at, waits, previous = tenant.now() + tenant.policy.proof_deadline, pauses(0.1, 5.0), set[str]()
        while True:
            async for read in listing_of(tenant, kind, caller, place.page):
                if read.outcome not in (ReadOutcome.CROWDED, ReadOutcome.ABSENT):
                    break
                fresh = [record for record in read.records if record.key not in previous]
                counts, previous = await learn(tenant, fresh, caller), {record.key for record in read.records}
                place.page, place.learnt = read.following or place.page, place.learnt or counts[Learnt.INDEXED] > 0
                if place.passes > 1:
                    counts = Counter({name: counts[name] for name in _COUNTED_IN_EVERY_PASS})
                await self._count(counts + Counter(listed=len(fresh) if place.passes == 1 else 0))
                give_up_at = tenant.now() + tenant.policy.proof_deadline
            if read.outcome is not ReadOutcome.OUTAGE or _has_shifted(read) or tenant.now() > give_up_at:
                return read
            await asyncio.sleep(next(waits))

    async def _count(self, counts: Counter[str]) -> None:
        """Also stores the job, and so its place."""

        def change(txn: Transaction, _job: BackfillJob) -> None:
            for name, count in counts.items():
                self._state.count(txn, name, count)

        await self._run.commit(change)


def _has_shifted(read: ReadResult) -> bool:
    """The vendor answered, but deletes have moved its list by more than two pages overlap."""
    return read.outcome is ReadOutcome.OUTAGE and read.reply is not None and read.reply.ok
