"""Once the vendor has accepted a forget: the condemned versions, the tombstone, the sealed copy and the bar."""

from msgspec.structs import replace

from gateway.audit.decisions import timestamp
from gateway.guards.entries import adopt, save_entry, store_entry
from gateway.guards.evidence import owner_at
from gateway.guards.forget.controls import MOST_BYSTANDERS
from gateway.guards.forget.job import ForgetJob, copy_place
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.lifecycle import state_after
from gateway.rules.match import Observation
from gateway.rules.plans import Plan, Source
from gateway.rules.records import Entry, ForgottenText, Mode, State, Tombstone, Version, unique
from gateway.rules.scope import keeps
from gateway.rules.targets import Target
from gateway.rules.text import is_marker
from gateway.rules.verdicts import Reason
from gateway.rules.visibility import joined_forgotten_text

STATES = {Mode.TOMBSTONE: State.TOMBSTONED, Mode.DELETE: State.DELETED, Mode.ERASE: State.ERASED}


def hide(txn: Transaction, tenant: Tenant, job: ForgetJob) -> None:
    """One step for all the records, which the job still holds."""
    for target in job.targets:
        target.hidden = _leaves_a_tombstone(tenant, job, target)
        if job.sweep is not None:
            _count(txn, tenant, job, target)
        if target.hidden:
            _condemn(txn, tenant, job, target)
        elif (entry := txn.entry(target.key)) is not None:
            _spare(txn, tenant, job, target, entry)
    if job.sweep is not None:
        SweepState(tenant.index, job.sweep).count(txn, "sending", -1)
    note_unanswered(txn, tenant, job)
    job.phase, txn.must_replicate = "checking", not job.is_late


def _leaves_a_tombstone(tenant: Tenant, job: ForgetJob, target: Target) -> bool:
    if job.is_late:
        return target.plan in (Plan.FORGET, Plan.UNREACHABLE)
    if target.acknowledgement is None or target.plan is Plan.FORGET:
        return target.acknowledgement is not None
    # A replica that is behind may yet show a record that the delete has removed.
    may_lag = target.acknowledgement.type in ("log_position", "poll") or tenant.lag.bound is not None
    unknown = not target.entry.versions and (target.entry.tombstone is None or target.entry.state is State.MISSED)
    return (may_lag or target.unanswered) and unknown and not tenant.profile.kind(target.kind).get.absence_may_be_denial


def _condemn(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> None:
    entry, terms = target.entry, job.terms
    continued = entry.tombstone if entry.tombstone and entry.tombstone.decision == target.tombstone else None
    placement = target.placement or (entry.placement if entry.versions else tenant.profile.scope.place(target.labels))
    if not job.is_late:
        if target.plan is Plan.FORGET and not entry.versions and not continued and not target.texts:
            entry.versions.append(Version(since=txn.now, text_unknown=True))
        # A write in doubt is another's, unless this caller could see what it would make.
        whole = terms.cause is Cause.OPERATOR
        versions.condemn(
            entry, lambda each: each.applied or whole or tenant.may_see(target.labels, each.placement.scope)
        )
    stone = continued or _new_tombstone(txn, tenant, job, target)
    if not job.is_late and continued:
        stone.state = state_after(stone.state, STATES[target.mode])
    if stone.state is not State.TOMBSTONED and stone.copy_until is not None:
        txn.drop_copy(target.key)
        stone.copy_until = None
    stone.placement = stone.placement if continued and not target.placement else placement
    stone.job, stone.judgement, stone.checked_at, stone.seen_again, stone.shrunk = job.id, None, txn.now, False, False
    if target.acknowledgement is not None:
        stone.acknowledgement, stone.at_vendor = target.acknowledgement, target.at_vendor
    stone.controls = unique(stone.controls, target.controls)
    entry.tombstone, target.copy = stone, None
    versions.tidy(entry, txn.now, tenant.keeps_condemned(target.kind))
    save_entry(txn, tenant, target.key, entry, job.caller_for(target))
    if not job.is_late:
        note_forgotten_text(
            txn, tenant, job, target, unique(entry.current.fingerprints if entry.current and not continued else ())
        )


def _new_tombstone(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> Tombstone:
    terms, copy = job.terms, target.copy
    state = State.EXPIRED if job.is_late else State.MISSED if target.plan is Plan.PASS_ON else STATES[target.mode]
    stone = Tombstone(state=state, decision=terms.decision, at=txn.now, actor=terms.actor, reason=terms.reason)
    if state in STATES.values():
        claims = {"record": target.entry.id, "decision": stone.decision, "actor": stone.actor, "reason": stone.reason}
        stone.signature = tenant.audit.sign("tombstone", txn.now, {**claims, "time": timestamp(txn.now)})
    if target.entry.tombstone is not None:
        txn.drop_copy(target.key)
    if copy is not None and state is State.TOMBSTONED:
        until = min(filter(None, [txn.now + tenant.policy.forgets.restore_window, copy.deadline, copy.vendor_deadline]))
        if until > txn.now:
            txn.put_copy(target.key, tenant.seal(copy.dump(), copy_place(target.key)), until)
            stone.copy_until = until
    return stone


def forgotten_text_of(tenant: Tenant, job: ForgetJob, target: Target) -> ForgottenText:
    """Text that this many records share is everyday data, and no sign of a copy."""
    entry, common = target.entry, len(target.bystanders) > MOST_BYSTANDERS
    return ForgottenText(
        key=entry.id,
        decision=target.tombstone or job.terms.decision,
        at=job.started,
        until=job.started + tenant.policy.forgets.retention,
        scopes=() if common else (tenant.scope_tag(target.placement or entry.placement),),
        bystanders=() if common else target.bystanders,
    )


def note_forgotten_text(
    txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target, known: tuple[str, ...] = ()
) -> None:
    shown = (tenant.fingerprints.of_text(text) for text in target.texts if not is_marker(text))
    owner, forgotten_text = (
        owner_at(tenant, target.entry.id, target.entry.placement),
        forgotten_text_of(tenant, job, target),
    )
    for fingerprint in unique(known, shown):
        if fingerprint != tenant.fingerprints.of_nothing:
            txn.put_forgotten_text(
                fingerprint, owner, joined_forgotten_text(txn.forgotten_text(fingerprint, owner), forgotten_text)
            )


def _spare(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target, entry: Entry) -> None:
    """The record stays, but not all that the index has of it."""
    terms, stone = job.terms, entry.tombstone
    if target.plan is Plan.RENEW:
        return save_entry(txn, tenant, target.key, target.entry, job.caller_for(target))
    if target.plan is Plan.ADOPT and (found := target.entry.current) is not None:
        position = found.acknowledgement.position if found.acknowledgement else None
        seen = Observation(target.key, found.fingerprints[0], found.since, position, found.stamp, whole=found.whole)
        adopt(txn, tenant, target.key, entry, seen, replace(entry.placement, shared=tuple(entry.placement.labels)))
        return save_entry(txn, tenant, target.key, entry, job.caller_for(target))
    if terms.written_by is not None and versions.written_after(entry, terms.written_by):
        # A lagging replica can still show the text that was meant. It is hidden, but no check can prove it gone.
        before = sum(each.condemned for each in entry.versions)
        versions.condemn(entry, lambda each: each.since <= (terms.written_by or 0) and each.applied)
        if target.listed is not None:
            versions.note_earlier(entry, target.listed, terms.written_by)
        if sum(each.condemned for each in entry.versions) > before:
            target.doubt = Reason.SUPERSEDED
        versions.tidy(entry, txn.now, tenant.keeps_condemned(target.kind))
    erasing = terms.cause is Cause.OPERATOR and terms.mode is Mode.ERASE
    if erasing and stone is not None and stone.copy_until is not None and keeps(terms.within, stone.placement.labels):
        # The id may be someone else's at the vendor by now, but what its tombstone keeps is still the subject's.
        txn.drop_copy(target.key)
        stone.copy_until = None
    store_entry(txn, tenant, target.key, entry)
    return None


def _count(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> None:
    state = SweepState(tenant.index, job.sweep or "")
    untouched = target.plan is Plan.UNREACHABLE or (target.active and target.acknowledgement is None)
    if untouched and target.source is not Source.INDEXED:
        state.count(txn, "unhidden")
        if target.doubt in (Reason.CHECK_FAILED, Reason.OUTCOME_UNKNOWN):
            state.count(txn, "unanswered")
    # A miss on a record that the caller may not see gives no right to what derives from it.
    entry = target.entry
    visible = entry.gone and tenant.may_see(target.labels, entry.placement.scope)
    theirs = target.plan is not Plan.PASS_ON or visible or (entry.current is None and not entry.gone)
    accepted = target.acknowledgement is not None or target.plan is Plan.REPEAT
    done = target.nomination if target.plan is Plan.SKIP else target.key
    state.mark_done(txn, done, follow=job.follow and accepted and theirs)


def note_unanswered(txn: Transaction, tenant: Tenant, job: ForgetJob) -> None:
    """The next write of an id is read again, once a delete that was never answered can no longer land."""
    for target in job.targets:
        if target.unanswered and (entry := txn.entry(target.key)) is not None:
            txn.wait_for_others(target.key, job.id)
            txn.put_entry(target.key, replace(entry, delete_lands_until=txn.now + tenant.policy.proof_deadline))
            target.unanswered = False
