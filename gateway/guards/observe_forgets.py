"""`observe` mode for forgets: the same reads and the same verdict, with no job, tombstone or mutation."""

import asyncio
import contextlib

from msgspec.structs import replace

from gateway.audit.decisions import Decision
from gateway.guards.answers import Answer, Directives
from gateway.guards.entries import locate, save_entry
from gateway.guards.forget.first_read import read_first
from gateway.guards.forget.job import ForgetJob, new_forget
from gateway.guards.forget.reads import Reader
from gateway.guards.forget.receipts import about_forget
from gateway.guards.forget.surfaces import Scans
from gateway.guards.forget_requests import named_targets, read_selector, refused, terms_of
from gateway.guards.observe import has_room, persist
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.index.steps import IndexUnavailable
from gateway.index.transaction import Transaction
from gateway.rules.forget import observed
from gateway.rules.forget.actions import Check, ReadById, ReadSurfaces
from gateway.rules.forget.context import Context
from gateway.rules.forget.events import Checked, FirstReadsMade, Started, SurfacesRead
from gateway.rules.forget.evidence import IndexView
from gateway.rules.forget.phases import Checking, Phase, Planned, ReadingSurfaces, Result, Settled
from gateway.rules.forget.request import Target
from gateway.rules.forget.steps import step
from gateway.rules.records import Entry
from gateway.rules.verdicts import Refusal, Verdict
from gateway.vendors.profile.routes import Action
from gateway.vendors.reading.requests import Call

# The most that a reply is delayed for a forget's positive control.
_CONTROL_TIMEOUT = 1.0


async def observe_forget(tenant: Tenant, call: Call, directives: Directives) -> Answer:
    caller = tenant.vendor.caller_of(call.request, call.caller_labels())
    terms, targets = terms_of(tenant, caller, directives), list[Target]()
    try:
        if call.route.action is Action.FORGET:
            targets = named_targets(tenant, call)
        else:
            details = {"scope": tenant.profile.scope.for_logs(read_selector(tenant, call))}
            tenant.audit.log(Decision("forget_observed", terms.decision, None, None, call.route.match, details))
    except Refusal as refusal:
        refused(tenant, call, terms, refusal)
    observer = _Observer(tenant, new_forget(tenant, "", terms, targets, caller, call.route.match))
    # In a task of its own, so that nothing which goes wrong in it can keep the request from the vendor.
    reading = tenant.tasks.spawn(observer.read_before())
    await asyncio.wait([reading], timeout=_CONTROL_TIMEOUT)
    reading.cancel()
    reply = await tenant.vendor.forward(call.request)
    if call.route.accepts(reply) and targets and has_room(tenant):
        acknowledgement = tenant.vendor.acknowledgement(call.kind.forget_barrier, reply)
        tenant.tasks.spawn(observer.judge(observed.as_accepted(observer.state, acknowledgement, terms)))
    return Answer(reply)


class _Observer:
    """It takes the steps of a forget that only read. The reads alone say what a record is, so it needs no index."""

    def __init__(self, tenant: Tenant, job: ForgetJob) -> None:
        self._tenant, self._job, self._reader = tenant, job, Reader(tenant, job, Scans(tenant), {})
        self.state: Phase = job.state

    def _context(self) -> Context:
        return self._job.context(self._tenant, self._tenant.now())

    async def read_before(self) -> None:
        call = step(self.state, Started(), self._context()).call
        with contextlib.suppress(IndexUnavailable):
            while isinstance(call, ReadById | ReadSurfaces):
                self.state, call, *_ = step(self.state, await self._read(call), self._context())
            await self._discount_lagging_reads()

    async def _read(self, call: ReadById | ReadSurfaces) -> FirstReadsMade | SurfacesRead:
        if isinstance(call, ReadById):
            blank = {target.key: (target, Entry(id=target.id, kind=target.kind)) for target in call.targets}
            return FirstReadsMade(await read_first(self._reader, list(blank.values())))
        if call.again:
            await asyncio.sleep(_CONTROL_TIMEOUT / 10)
        return SurfacesRead(await self._reader.controls(call.looks, self._tenant.now() if call.again else None))

    async def _discount_lagging_reads(self) -> None:
        if isinstance(state := self.state, ReadingSurfaces):
            known = await self._tenant.index.entries([record.target.key for record in state.planned])
            planned: list[Planned] = [
                observed.unless_behind(record, entry, self._tenant.lag)
                for record, entry in zip(state.planned, known, strict=True)
            ]
            self.state = replace(state, planned=tuple(planned))

    async def judge(self, checking: Checking) -> None:
        tenant, waits = self._tenant, pauses()
        state, call, *_ = step(checking, Started(), self._context())
        views = {record.target.key: IndexView() for record in checking.accepted}
        while isinstance(call, Check):
            await asyncio.sleep(next(waits) if call.after_a_pause else 0)
            began, rounds = tenant.now(), {}
            with contextlib.suppress(IndexUnavailable):
                rounds = await self._reader.rounds(call.records, began)
            state, call, *_ = step(state, Checked(rounds, views, began), self._context())
        assert isinstance(state, Settled)
        for result in state.results:
            decision = about_forget(tenant, self._job, result)
            decision.details["mode"] = None
            tenant.audit.log(replace(decision, warning=decision.escalate, escalate=False))
        results = state.results
        await persist(tenant, lambda txn: self._drop_entries(txn, results))

    def _drop_entries(self, txn: Transaction, results: tuple[Result, ...]) -> None:
        tenant, job = self._tenant, self._job
        for result in (each for each in results if each.judgement.verdict is Verdict.VERIFIED):
            entry = txn.entry(key := locate(txn, tenant, result.target.key, job.caller))
            if entry and not any(each.condemned or each.since > job.started for each in entry.versions):
                save_entry(txn, tenant, key, None, job.caller)
