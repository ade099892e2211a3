"""Holding the records of a forget, reading them, and fencing them in their mode. None of this hides anything."""

from gateway.guards.entries import is_taken, locate
from gateway.guards.evidence import without_prefix
from gateway.guards.facts import facts_of
from gateway.guards.forget.controls import read_the_rest, recall
from gateway.guards.forget.first_read import ById, make_plan, read_by_id
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.legal_holds import obey_holds
from gateway.guards.forget.storage import awaits_a_purge, read_storage
from gateway.guards.forget.surfaces import Scans
from gateway.guards.jobs import Run
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Busy, Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import reflects
from gateway.rules.forgets import Graph, choose_mode
from gateway.rules.plans import Plan, Source, awaits_a_later_write, has_moved_on
from gateway.rules.records import Entry, Mode, State
from gateway.rules.scope import keeps
from gateway.rules.selections import meets
from gateway.rules.targets import Target
from gateway.rules.text import is_marker
from gateway.rules.verdicts import PENDING, Reason, Refusal, unverified
from gateway.vendors.reading.records import Record

_MODES = {State.DELETED: Mode.DELETE, State.ERASED: Mode.ERASE}


async def prepare(run: Run[ForgetJob], scans: Scans) -> None:
    tenant, job = run.tenant, run.job
    reads = await _hold_and_read(run, scans)
    for target in (each for each in job.targets if each.active and job.original is not None):
        _refuse_anothers(tenant, target, reads[target.key].read.record)
    if _follow_the_vendor(tenant, job, reads):
        reads = await _hold_and_read(run, scans)
    until = tenant.now() + tenant.policy.reply_deadline
    await together(
        _plan(tenant, job, target, reads[target.key], scans, until) for target in job.targets if target.active
    )
    await read_storage(tenant, job)

    def fence(txn: Transaction, job: ForgetJob) -> None:
        obey_holds(txn, tenant, job, reads)
        _fence(txn, tenant, job)

    await run.commit(fence)


async def _hold_and_read(run: Run[ForgetJob], scans: Scans) -> dict[str, ById]:
    tenant, first = run.tenant, not run.stored

    def hold(txn: Transaction, job: ForgetJob) -> None:
        job.release_all(txn)
        for target in job.targets if first else ():
            target.key = locate(txn, tenant, target.key, job.caller) if target.source is Source.NAMED else target.key
        job.targets = list({target.key: target for target in job.targets}.values())
        for target in job.targets:
            job.lock(txn, target.key)
            target.entry = txn.entry(target.key) or Entry(id=target.id, kind=target.kind)
            expiry, written_by = job.terms.cause is Cause.EXPIRY, job.terms.written_by
            if awaits_a_later_write(target.entry, txn.now, written_by):
                raise Busy
            moved_on = has_moved_on(target.entry, txn.now, target.after_job, written_by, expiry=expiry)
            target.plan = Plan.SKIP if moved_on else Plan.FORGET
        for counter in ("open", "sending") if first and job.sweep is not None else ():
            SweepState(tenant.index, job.sweep or "").count(txn, counter)

    await run.commit(hold)
    job, policy = run.job, tenant.policy
    until = tenant.now() + (policy.reply_deadline if job.terms.cause is Cause.REQUEST else policy.proof_deadline)
    targets = [target for target in job.targets if target.active]
    reads = await together(read_by_id(tenant, job, target, until) for target in targets)
    return {target.key: read for target, read in zip(targets, reads, strict=True)}


def _refuse_anothers(tenant: Tenant, target: Target, record: Record | None) -> None:
    """The vendor's delete would select as its read does."""
    model = tenant.profile.scope
    if record is None or record.key == target.key or (own := tenant.vendor.records.labels_of(record)) is None:
        return
    asked = tenant.profile.labels_in(record.kind, target.id)
    labels = without_prefix(tenant, model.place(own), asked).labels
    if not keeps(asked, labels) or model.path_of(asked) != model.path_of(labels):
        raise Refusal(Reason.UNSAFE_SELECTOR, "For this address the vendor gives a record of another scope.")


def _follow_the_vendor(tenant: Tenant, job: ForgetJob, reads: dict[str, ById]) -> bool:
    """A forget by an address is that of the record which the vendor gives for it. True if that is another one."""
    moved = False
    for target in (each for each in job.targets if each.active and each.source is Source.NAMED):
        read, entry = reads[target.key].read, target.entry
        if read.record is not None and not reads[target.key].behind:
            key = read.record.key
        elif (
            read.record is None
            and entry.callers_address is None
            and not entry.gone
            and reflects(read, entry.last_acknowledgement, tenant.lag)
        ):
            # The record has lost that alias.
            key = tenant.profile.key_of(target.id) if entry.current and not read.unanswered else target.key
        else:
            continue
        target.key, moved = key, moved or key != target.key
    return moved


async def _plan(tenant: Tenant, job: ForgetJob, target: Target, first: ById, scans: Scans, until: float) -> None:
    if job.original is not None:
        first.read.relay_if_unanswered()
        if first.read.record is not None and first.seen is None and not first.behind:
            raise Refusal(Reason.RECORD_BUSY, "Its address keeps moving to other records.")
    make_plan(tenant, job, target, first)
    if job.terms.only is not None and first.seen is not None and not first.seen.marker:
        # It may have been changed since it was listed.
        facts = facts_of(tenant, target.entry, target.labels, first.read.record, first.resolved)
        target.plan = target.plan if meets(job.terms.only, facts) else Plan.SKIP
    if target.plan is Plan.REPEAT and job.terms.cause is Cause.OPERATOR:
        # An erasure's receipt is final, so it cannot repeat a verdict that is still to come.
        unjudged = target.entry.standing is not None and target.entry.standing.judgement is None
        target.plan = Plan.FORGET if unjudged or awaits_a_purge(tenant, target.entry) else Plan.REPEAT
    if target.active:
        await recall(tenant, job, target)
        await read_the_rest(tenant, job, target, first, scans, until)


def _fence(txn: Transaction, tenant: Tenant, job: ForgetJob) -> None:
    for target in job.targets:
        stone = target.entry.standing if target.entry.state is not State.MISSED else None
        if stone is not None and target.plan is Plan.REPEAT:
            target.tombstone, target.judgement = stone.decision, stone.judgement or PENDING
            target.mode = _MODES.get(stone.state, Mode.TOMBSTONE)
            continue
        # What is found as an earlier forget left it continues that forget, under the same tombstone.
        target.tombstone = stone.decision if stone is not None else job.terms.decision
        if stone is not None and (target.missed or all(map(is_marker, target.texts))):
            unjudged = None if target.missed and not stone.controls else unverified(Reason.NO_POSITIVE_CONTROL)
            target.earlier, target.earlier_mode = stone.judgement or unjudged, _MODES.get(stone.state)
        if target.active:
            target.mode = Mode.TOMBSTONE if job.is_late else _mode(txn, tenant, job, target)
            _choose_the_mutation(txn, tenant, job, target)
            job.lock(txn, target.key, target.mode)
    if job.original is not None and any(target.at_vendor == "deleted" for target in job.targets if target.active):
        # Only the caller's own request may delete, and it names them all.
        for target in job.targets:
            target.at_vendor = "deleted"
    job.phase = "sending"


def _mode(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> Mode:
    references, kind = tenant.policy.references, tenant.profile.kind(target.kind)
    content_addressed = kind.content_addressed if references.content_addressed is None else references.content_addressed
    graph = Graph(False, references.lazy, references.audit, content_addressed, references.index_complete)
    if job.terms.mode is Mode.DELETE or choose_mode(job.terms.mode, graph) is Mode.DELETE:
        names = sorted({target.key, *map(tenant.profile.key_of, (target.id, *target.entry.addresses))})
        graph = graph._replace(referenced=txn.is_referenced(names))
    return choose_mode(job.terms.mode, graph)


def _choose_the_mutation(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> None:
    kind, stone = tenant.profile.kind(target.kind), target.entry.standing
    if job.is_late:
        rewrite = job.terms.cause in (Cause.RECHECK, Cause.RETRY) and stone is not None and stone.at_vendor == "marker"
        doomed, ended = target.doomed, stone.at if stone else txn.now
        target.doomed = tuple(name for name in doomed if not is_taken(txn, tenant, name, target.key, ended))
        if doomed and not target.doomed and not target.missed:
            target.plan, target.doubt = Plan.UNREACHABLE, Reason.OUTCOME_UNKNOWN
    else:
        rewrite = tenant.policy.forgets.at_vendor == "rewrite" and not job.part_of_bulk_request
        target.doomed = (target.id,)
    # A replica may lack a record that the primary has, and that others refer to.
    may_exist = not target.missed or tenant.may_lag(target.kind)
    if rewrite and kind.tombstone is not None and target.mode is Mode.TOMBSTONE and may_exist:
        target.at_vendor = "soft" if kind.tombstone.keeps_text else "marker"
        for version in target.entry.versions if target.at_vendor == "soft" else ():
            # The call changes the record, and keeps its text.
            version.whole = None
