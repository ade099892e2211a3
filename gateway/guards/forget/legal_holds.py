"""The one place where a legal hold stops a destruction: the step that fences a forget's records."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.entries import record_job_id
from gateway.guards.facts import facts_of
from gateway.guards.forget.first_read import ById
from gateway.guards.forget.job import ForgetJob, SweepJob, Terms, target_of
from gateway.guards.tenant import Tenant
from gateway.index import legal_holds as stored
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.plans import Plan, Source
from gateway.rules.records import unique
from gateway.rules.selections import LegalHold, hold_on
from gateway.rules.stored import Stored
from gateway.rules.targets import Copy, Target
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.rules.writes import Resolved
from gateway.vendors.reading.bodies import encode
from gateway.vendors.reading.records import Record

PLACE = "legal holds"
# A release wakes the work at once. This is in case the index has lost the note of it.
_LOOK_AGAIN = 30 * 86400.0


class Waiting(Stored, kw_only=True):
    """What a hold keeps of one record, or has put off. With neither a copy nor a forget, it is late work."""

    key: str
    id: str
    kind: str
    copy: Copy | None = None
    forget: SweepJob | None = None


def open_holds(tenant: Tenant, sealed: str | None) -> list[LegalHold]:
    holds = msgspec.json.decode(tenant.unseal(sealed, PLACE), type=list[str]) if sealed else []
    return [LegalHold.load(each) for each in holds]


def seal_holds(tenant: Tenant, holds: list[LegalHold]) -> str:
    return tenant.seal(msgspec.json.encode([hold.dump() for hold in holds]).decode(), PLACE)


def holds_in(txn: Transaction, tenant: Tenant) -> list[LegalHold]:
    return open_holds(tenant, stored.standing(txn))


async def standing_holds(tenant: Tenant) -> list[LegalHold]:
    return await tenant.index.transact(lambda txn: holds_in(txn, tenant))


def copy_name(key: str, tombstone: str) -> str:
    """An id can be written and forgotten many times under one hold."""
    return f"copy {tombstone} {key}"


def _late_name(key: str) -> str:
    return f"late {key}"


def put_off_until(txn: Transaction, key: str) -> float | None:
    """None unless a hold has stopped this record's late work."""
    return txn.now + _LOOK_AGAIN if stored.one_waiting(txn, _late_name(key)) else None


def keep(txn: Transaction, tenant: Tenant, name: str, waiting: Waiting) -> None:
    stored.put_waiting(txn, name, tenant.seal(waiting.dump(), PLACE))


def open_waiting(tenant: Tenant, sealed: str) -> Waiting:
    return Waiting.load(tenant.unseal(sealed, PLACE))


def _hold_on(
    tenant: Tenant, holds: list[LegalHold], target: Target, record: Record | None, resolved: Resolved | None = None
) -> LegalHold | None:
    """An id's tombstone may be an earlier owner's, so its latest writer counts too, and whoever it was read as."""
    facts, current = facts_of(tenant, target.entry, target.labels, record, resolved), target.entry.current
    unstated = [target.labels] if resolved is None else []
    latest = [current.placement.labels] if current else []
    return hold_on(holds, facts._replace(places=[*facts.places, *latest, *unstated]))


def obey_holds(txn: Transaction, tenant: Tenant, job: ForgetJob, reads: Mapping[str, ById]) -> None:
    """A client's own forget goes ahead once a copy is safe. Whatever the gateway would do unasked is put off."""
    holds = holds_in(txn, tenant)
    for target in (each for each in job.targets if holds and each.active):
        first = reads[target.key]
        record = first.read.record if first.seen is not None and not first.seen.marker else None
        if (hold := _hold_on(tenant, holds, target, record, first.resolved)) is None:
            continue
        target.legal_hold = hold.id
        if job.terms.cause is Cause.REQUEST and target.source is not Source.INDEXED:
            if record is not None:
                _keep_a_copy(txn, tenant, job.terms.decision, target, _copy_of(target, record))
            continue
        target.plan, target.doubt, target.doomed = (
            Plan.SKIP if job.is_late else Plan.UNREACHABLE,
            Reason.LEGAL_HOLD,
            (),
        )
        if job.is_late:
            keep(txn, tenant, _late_name(target.key), Waiting(key=target.key, id=target.id, kind=target.kind))
            stored.postpone_job(txn, record_job_id(target.key), txn.now + _LOOK_AGAIN)
        else:
            forget_on_release(txn, tenant, job, target, job.terms, follow=job.follow)
        details = {"legal_hold": hold.id, "cause": str(job.terms.cause)}
        tenant.audit.stage(txn, Decision("destruction_deferred", new_id(), None, target.id, job.route, details))


def keep_a_late_copy(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target, record: Record | None) -> None:
    """Before a forget deletes again, since its first read may have come before the write had landed."""
    if record is None or record.key != target.key or is_marker(record.content):
        return
    if (hold := _hold_on(tenant, holds_in(txn, tenant), target, record)) is not None:
        target.legal_hold, text = hold.id, tenant.fingerprints.of_text(record.content)
        _keep_a_copy(txn, tenant, f"{job.terms.decision} {text}", target, _copy_of(target, record))


def _copy_of(target: Target, record: Record) -> Copy:
    """It is the owner's whom the vendor names, also where the index takes the text for another's write."""
    written = (each.placement for each in reversed(target.entry.versions) if each.placement.labels)
    placement = target.placement or next(written, target.entry.placement)
    copy = target.copy if target.copy and target.copy.placement.labels == placement.labels else None
    return replace(copy or Copy(document="", placement=placement), document=encode(record.document).decode())


def _keep_a_copy(txn: Transaction, tenant: Tenant, forget: str, target: Target, copy: Copy) -> None:
    """Before the vendor is called, since a delete that is never answered may still be applied."""
    waiting = Waiting(key=target.key, id=target.entry.id, kind=target.kind, copy=copy)
    keep(txn, tenant, copy_name(target.key, forget), waiting)


def forget_on_release(
    txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target, terms: Terms, *, follow: bool
) -> None:
    """Of the record as it is now: what is written under its id meanwhile is not meant."""
    decision, root = new_id(), target_of(target.key, target.entry, target.labels, target.source)
    root.derived_from = target.derived_from
    known = (version.fingerprints for version in target.entry.versions)
    root.put_off = target.put_off or unique([target.listed], map(tenant.fingerprints.of_text, target.texts), *known)
    forget = SweepJob(
        type="sweep", id=decision, started=txn.now, caller=replace(tenant.late(job.caller), urgent=False),
        route=job.route, terms=replace(terms, decision=decision, written_by=terms.written_by or txn.now),
        roots=[root], follow=follow,
    )  # fmt: skip
    keep(txn, tenant, f"forget {target.key}", Waiting(key=target.key, id=target.id, kind=target.kind, forget=forget))
