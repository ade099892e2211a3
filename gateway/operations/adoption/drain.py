"""The drain: before the gateway is taken away, make true at the vendor what it has been showing.

Each delete is an ordinary late forget, so it finishes whatever becomes of the drain, and a drain can be repeated.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id, timestamp
from gateway.audit.keys import CannotUnseal
from gateway.guards.entries import record_job_id, save_entry, stored_caller
from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import late_target, new_forget
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.job_ids import job_ids
from gateway.index.transaction import Transaction
from gateway.operations.adoption.listing import batches
from gateway.operations.adoption.remains import OUT_OF_REACH, Remnant, Stray, is_hidden, remains_of, strays_in
from gateway.operations.operator import Operator
from gateway.operations.privacy.holds import is_surely_held
from gateway.rules.authority import Cause
from gateway.rules.forget.request import Terms
from gateway.rules.records import Entry, State, Tombstone
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.calls.batches import few_at_a_time
from gateway.vendors.calls.caller import Caller
from gateway.vendors.profile.kinds import Kind

Finding = dict[str, Any]
"""Its `list` says under which heading of the report it belongs."""
_MUTATING_JOBS = ("write", "forget", "sweep")
_BATCH = 50


@dataclass(slots=True)
class _ToDelete:
    key: str
    entry: Entry
    caller: Caller
    remnant: Remnant

    @property
    def cause(self) -> Cause:
        if not self.entry.gone:
            return Cause.EXPIRY
        # What has outlived its forget is deleted on the word of the operator who drains.
        return Cause.RETRY if self.remnant is Remnant.SURVIVOR else Cause.PURGE


class Drain:
    def __init__(self, tenant: Tenant, operator: Operator, *, preview: bool) -> None:
        if tenant.observing and not preview:
            raise Refusal(Reason.ROUTE_FORBIDDEN, "In observe mode the gateway sends no mutation of its own.")
        self._tenant, self._operator, self._preview = tenant, operator, preview
        self._seen: set[str] = set()
        self._contexts: dict[str, Caller] = {}
        self.decision = new_id()

    async def findings(self) -> AsyncIterator[Finding]:
        counts: Counter[str] = Counter()
        await self._record("drain_started", {})
        for step in (self._finish_jobs, self._walk_the_index, self._walk_the_listings):
            async for finding in step():
                counts[finding["list"]] += 1
                yield finding
        await self._record("drain_finished", {"counts": counts})

    async def _record(self, event: str, more: dict[str, Any]) -> None:
        details = {"operator": self._operator.name, "actor": self._operator.actor, **more}
        if not self._preview:
            await self._tenant.audit.record(Decision(event, self.decision, details=details, in_ledger=True))

    async def _finish_jobs(self) -> AsyncIterator[Finding]:
        """Waits for those that exist now: under live traffic there is always another."""
        tenant = self._tenant
        others = {job async for job in job_ids(tenant.index) if not job.startswith(record_job_id(""))}
        # A job may wait out the proof deadline once to send, and once more to check.
        give_up_at = tenant.now() + 2 * tenant.policy.proof_deadline + tenant.queue.lease
        for pause in pauses(0.05, 1.0):
            jobs = {
                job: kind
                for job in sorted(others)
                if (kind := await self._type_of(job)) in (*_MUTATING_JOBS, "unknown")
            }
            if not (others := set(jobs)) or self._preview or tenant.now() > give_up_at:
                break
            await asyncio.sleep(pause)
        for job, kind in jobs.items():
            yield {"list": "jobs", "id": job, "type": kind}

    async def _type_of(self, job: str) -> str | None:
        sealed = await self._tenant.queue.sealed(job)
        try:
            return sealed and str(msgspec.json.decode(self._tenant.unseal(sealed, job))["type"])
        except CannotUnseal:
            return "unknown"

    async def _walk_the_index(self) -> AsyncIterator[Finding]:
        async for page in self._tenant.index.scan():
            fresh = [(key, entry) for key, entry in page if key not in self._seen and self._matters(entry)]
            self._seen.update(key for key, _ in fresh)
            for batch in batches(fresh, _BATCH):
                examined = await few_at_a_time(lambda pair: self._examine(*pair), batch)
                found = [each for some in examined for each in some]
                for finding in await self._delete([each for each in found if isinstance(each, _ToDelete)]):
                    yield finding
                for finding in (each for each in found if not isinstance(each, _ToDelete)):
                    yield finding

    def _matters(self, entry: Entry) -> bool:
        return is_hidden(entry, self._tenant.now()) or entry.state is State.CONTAINED or entry.deadline is not None

    async def _examine(self, key: str, entry: Entry) -> list[Finding | _ToDelete]:
        tenant = self._tenant
        caller = self._operator.caller(tenant, await stored_caller(tenant, key))
        caller = caller.acting_as(caller.labels | entry.placement.labels)
        if not is_hidden(entry, tenant.now()):
            contained = [{"list": "contained", "id": entry.id, "scope": entry.placement.scope}]
            ttl = [] if entry.deadline is None else [await self._outstanding(entry, entry.deadline, caller)]
            return [*(contained if entry.state is State.CONTAINED else ()), *ttl]
        if entry.gone and entry.state not in (State.EXPIRED, State.BLOCKED):
            self._note_context(caller)
        remains = await remains_of(tenant, key, entry, caller)
        if remains is Remnant.BACK:
            return [{"list": "back", "id": entry.id}]
        if isinstance(remains, Remnant) and await is_surely_held(tenant, key, entry):
            return [_left(entry.id, Reason.LEGAL_HOLD)]
        if isinstance(remains, Remnant):
            return [_ToDelete(key, entry, caller, remains)]
        return [] if remains is None else [self._what_stays(entry, remains)]

    async def _outstanding(self, entry: Entry, deadline: float, caller: Caller) -> Finding:
        """What the vendor was asked proves nothing: only an expiry that it shows counts as its own."""
        tenant, kind = self._tenant, self._tenant.profile.kind(entry.kind)
        read = await tenant.vendor.resolve(kind, entry.id, caller) if kind.resolve.expiry else None
        remaining = read.resolved.remaining if read and read.resolved else None
        at_vendor = None if read is None or remaining is None else read.started + remaining
        return {
            "list": "ttls",
            "id": entry.id,
            "expires": timestamp(deadline),
            "vendor_expires": at_vendor and timestamp(at_vendor),
            "held_by_vendor": at_vendor is not None and at_vendor <= deadline + tenant.policy.writes.clock_skew,
        }

    def _note_context(self, caller: Caller) -> None:
        """Where someone has had text forgotten, a copy of it may be listed."""
        scope = self._tenant.profile.scope
        labels = caller.labels if scope.isolation == "exact" else scope.fixed | scope.owner_of(caller.labels)
        self._contexts.setdefault(self._tenant.fingerprints.of_map(labels), caller.acting_as(labels))

    async def _walk_the_listings(self) -> AsyncIterator[Finding]:
        kinds = [kind for kind in self._tenant.profile.kinds.values() if kind.copies or kind.tombstone]
        for kind in kinds if self._contexts else ():
            if kind.listing is None:
                yield {"list": "not_searched", "kind": kind.name, "scope": None, "reason": None}
                continue
            for caller in (each for each in self._contexts.values() if not kind.lies_outside(each.labels)):
                for finding in await self._clear_listing(kind, caller):
                    yield finding

    async def _clear_listing(self, kind: Kind, caller: Caller) -> list[Finding]:
        # Read to the end first, since a delete would shift the pages.
        found = [each async for each in strays_in(self._tenant, kind, caller)]
        findings: list[Finding] = [
            {"list": "not_searched", "kind": kind.name, "scope": caller.labels, "reason": reason}
            for reason in sorted({each for each in found if isinstance(each, Reason)})
        ]
        for stray in found:
            if isinstance(stray, Stray) and stray.record.key not in self._seen:
                self._seen.add(stray.record.key)
                findings += await self._clear_stray(stray, caller.acting_as(caller.labels | stray.placement.labels))
        return findings

    async def _clear_stray(self, stray: Stray, caller: Caller) -> list[Finding]:
        """It gets a tombstone first, which lets the delete take the marker and nothing else."""
        tenant, record, now = self._tenant, stray.record, self._tenant.now()
        actor, decision = self._operator.signature, new_id()
        stone = Tombstone(state=State.TOMBSTONED, decision=decision, job=decision, at=now, actor=actor, reason="drain")
        entry = Entry(id=record.id, kind=record.kind.name, tombstone=replace(stone, placement=stray.placement))

        def change(txn: Transaction) -> Remnant | Reason | None:
            verdict = stray.verdict(txn, tenant)
            if isinstance(verdict, Remnant) and not self._preview:
                save_entry(txn, tenant, record.key, entry, caller)
            return verdict

        verdict = await tenant.index.transact(change)
        if isinstance(verdict, Remnant):
            return await self._delete([_ToDelete(record.key, entry, caller, verdict)])
        return [] if verdict is None else [_left(record.id, verdict)]

    async def _delete(self, to_delete: Sequence[_ToDelete]) -> list[Finding]:
        if self._preview:
            return await few_at_a_time(self._deleted, to_delete)
        groups: dict[tuple[Cause, str], list[_ToDelete]] = {}
        for each in to_delete:
            groups.setdefault((each.cause, self._tenant.fingerprints.of_map(each.caller.headers)), []).append(each)
        await few_at_a_time(self._forget, [*groups.values()])
        return [finding for some in await few_at_a_time(self._read_again, to_delete) for finding in some]

    async def _forget(self, alike: Sequence[_ToDelete]) -> None:
        cause, caller = alike[0].cause, alike[0].caller.acting_as({})
        targets = [late_target(each.key, each.entry, each.caller.labels) for each in alike]
        terms = Terms(cause=cause, decision=new_id(), actor=self._operator.signature, reason=cause.value)
        job = new_forget(self._tenant, terms.decision, terms, targets, caller, "drain")
        await asyncio.shield(Run(self._tenant, job).start(run_forget).task)

    async def _read_again(self, to_delete: _ToDelete) -> list[Finding]:
        tenant = self._tenant
        entry = await tenant.index.entry(to_delete.key) or to_delete.entry
        if not is_hidden(entry, tenant.now()):
            # It has been written again meanwhile.
            return []
        remains = await remains_of(tenant, to_delete.key, entry, to_delete.caller)
        if isinstance(remains, Remnant) and await is_surely_held(tenant, to_delete.key, entry):
            return [_left(entry.id, Reason.LEGAL_HOLD)]
        deleted = [await self._deleted(to_delete)] if remains is None or remains in OUT_OF_REACH else []
        reason = Reason.STILL_PRESENT if isinstance(remains, Remnant) else remains
        return deleted if reason is None else [*deleted, self._what_stays(entry, reason)]

    def _what_stays(self, entry: Entry, reason: Reason) -> Finding:
        if reason is Reason.RESIDUE_KEPT and not self._tenant.profile.kind(entry.kind).serves_its_residue:
            return {"list": "residue", "id": entry.id}
        return _left(entry.id, reason)

    async def _deleted(self, to_delete: _ToDelete) -> Finding:
        names = {to_delete.key, *map(self._tenant.profile.key_of, to_delete.entry.spellings)}
        referenced = await self._tenant.index.transact(lambda txn: txn.is_referenced(names))
        return {"list": "deleted", "id": to_delete.entry.id, "what": to_delete.remnant, "referenced": referenced}


def _left(record_id: str, reason: Reason) -> Finding:
    return {"list": "left", "id": record_id, "reason": reason}
