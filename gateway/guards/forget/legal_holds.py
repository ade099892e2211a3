"""A tenant's legal holds, and what they keep or put off until their release."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.entries import record_job_id
from gateway.guards.facts import facts_of
from gateway.guards.forget.job import ForgetJob, HeldCopyJob, SweepJob
from gateway.guards.jobs import enqueue
from gateway.guards.subjects import subject_scopes
from gateway.guards.tenant import Tenant
from gateway.index import legal_holds as stored
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.forget.actions import KeepHeldCopy, PutOff
from gateway.rules.forget.request import Sender, Target, Terms
from gateway.rules.records import Copy, Entry
from gateway.rules.scope import Labels
from gateway.rules.selections import LegalHold, hold_on
from gateway.rules.stored import Stored
from gateway.rules.verdicts import Refusal
from gateway.rules.writes import Resolved
from gateway.vendors.reading.records import Record

PLACE = "legal holds"
# A release wakes the work at once. This is in case the index has lost the note of it.
_LOOK_AGAIN = 30 * 86400.0
_opened = WeakKeyDictionary[Tenant, tuple[str | None, list[LegalHold]]]()


class Waiting(Stored, kw_only=True):
    """What a hold keeps of one record, or has put off. With neither a copy nor a forget, it is late work."""

    key: str
    id: str
    kind: str
    copy: Copy | None = None
    forget: SweepJob | None = None


def open_holds(tenant: Tenant, sealed: str | None) -> list[LegalHold]:
    holds = msgspec.json.decode(tenant.unseal(sealed, PLACE), type=list[str]) if sealed else []
    return [_under_todays_policy(tenant, LegalHold.load(each)) for each in holds]


def _under_todays_policy(tenant: Tenant, hold: LegalHold) -> LegalHold:
    """A hold on a person covers where the policy now says that their records lie, beside where it did then."""
    criteria, added = hold.criteria, list[Labels]()
    if criteria.subject is not None:
        with suppress(Refusal):
            added = [scope for scope in subject_scopes(tenant, criteria.subject) if scope not in criteria.scopes]
    return replace(hold, criteria=replace(criteria, scopes=[*criteria.scopes, *added]))


def seal_holds(tenant: Tenant, holds: list[LegalHold]) -> str:
    return tenant.seal(msgspec.json.encode([hold.dump() for hold in holds]).decode(), PLACE)


def holds_in(txn: Transaction, tenant: Tenant) -> list[LegalHold]:
    """Every step of a forget asks, so they are opened only when they have changed."""
    sealed = stored.standing(txn)
    if tenant not in _opened or _opened[tenant][0] != sealed:
        _opened[tenant] = sealed, open_holds(tenant, sealed)
    return list(_opened[tenant][1])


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


def hold_on_record(
    tenant: Tenant,
    holds: list[LegalHold],
    target: Target,
    entry: Entry,
    record: Record | None,
    resolved: Resolved | None,
) -> LegalHold | None:
    """An id's tombstone may be an earlier owner's, so its latest writer counts too, and whoever it was read as."""
    facts = facts_of(tenant, entry, target.labels, record, resolved)
    unstated = [target.labels] if resolved is None else []
    latest = [entry.current.placement.labels] if entry.current else []
    return hold_on(holds, facts._replace(places=[*facts.places, *latest, *unstated]))


def keep_for_a_hold(txn: Transaction, tenant: Tenant, job: ForgetJob, change: KeepHeldCopy, copy: Copy) -> None:
    target = change.target
    forget = job.terms.decision if change.is_first else f"{job.terms.decision} {change.text}"
    keep(txn, tenant, copy_name(target.key, forget), Waiting(key=target.key, id=change.id, kind=target.kind, copy=copy))


def put_off(txn: Transaction, tenant: Tenant, job: ForgetJob, change: PutOff) -> None:
    target = change.target
    if change.legal_hold is None:
        # The record is gone. Its rows in storage are left, which an operator's forget purges.
        terms = replace(job.terms, cause=Cause.OPERATOR, only=None)
        return _forget_on_release(txn, tenant, job, change, terms, follow=False)
    if job.terms.cause.is_late:
        keep(txn, tenant, _late_name(target.key), Waiting(key=target.key, id=target.id, kind=target.kind))
        stored.postpone_job(txn, record_job_id(target.key), txn.now + _LOOK_AGAIN)
        if job.terms.cause is Cause.EXPIRY and tenant.store_facts(target.kind).renews_ttls:
            copying = HeldCopyJob(type="held_copy", id=new_id(), started=txn.now, caller=job.caller, target=target)
            enqueue(txn, tenant, copying, txn.now)
    else:
        _forget_on_release(txn, tenant, job, change, job.terms, follow=job.follow)
    details = {"legal_hold": change.legal_hold, "cause": str(job.terms.cause)}
    return tenant.audit.stage(txn, Decision("destruction_deferred", new_id(), None, target.id, job.route, details))


def _forget_on_release(
    txn: Transaction, tenant: Tenant, job: ForgetJob, change: PutOff, terms: Terms, *, follow: bool
) -> None:
    target, decision = change.target, new_id()
    root = replace(target, id=change.entry.addresses[0], put_off=change.texts, listed=None, after_job=None)
    # A second hold puts off the same forget, of the record as the first one found it.
    moment = terms.written_by if target.put_off else None
    terms = replace(terms, decision=decision, sender=Sender.GATEWAY, written_by=moment or txn.now)
    caller = replace(tenant.late(job.caller), urgent=False)
    forget = SweepJob(
        type="sweep",
        id=decision,
        started=txn.now,
        caller=caller,
        route=job.route,
        terms=terms,
        roots=[root],
        follow=follow,
    )
    keep(txn, tenant, f"forget {target.key}", Waiting(key=target.key, id=target.id, kind=target.kind, forget=forget))
