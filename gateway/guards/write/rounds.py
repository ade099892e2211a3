"""One step of a write in the index: enter what is known, match the read-backs, and commit the final verdicts."""

from collections import Counter

from gateway.guards.entries import about_other_content, save_entry, store_entry
from gateway.guards.tenant import Tenant
from gateway.guards.write.decisions import about_write, report
from gateway.guards.write.duplicates import note_expiring
from gateway.guards.write.entries import describe_record, enter, move, withdraw
from gateway.guards.write.job import WriteJob
from gateway.guards.write.readback import Findings, ReadBackWithRecord
from gateway.guards.write.reanimation import flag_reanimation
from gateway.index.transaction import Transaction
from gateway.rules import outcomes, versions, write_results
from gateway.rules.barriers import BarrierStatus
from gateway.rules.items import Write, Written
from gateway.rules.lost_writes import never_landed
from gateway.rules.readback import is_at_another_address, is_superseded, judge_readback, with_cut_text
from gateway.rules.readback_evidence import Timing
from gateway.rules.records import Entry, Version
from gateway.rules.verdicts import SUPERSEDED, Judgement, Reason, Verdict, give_up, unverified
from gateway.rules.writes import PROVED, refine_origin
from gateway.rules.written_versions import speaks_for_late_work, would_end_a_later_deadline


def record_round(txn: Transaction, tenant: Tenant, job: WriteJob, findings: Findings | None, *, last: bool) -> bool:
    """True once every item has its verdict. With no findings it only stores what the vendor has said."""
    read_backs = {} if findings is None else _take_in(job, findings)
    _withdraw_the_unmade(txn, tenant, job, read_backs)
    _judge_the_open(txn, tenant, job, read_backs, last=last)
    _keep_intents_while_unnamed(txn, tenant, job, has_looked=findings is not None)
    if not last and (findings is None or not write_results.is_settled(job)):
        return False
    if (rest := write_results.verdict_on_the_rest(job)) is not None:
        report(txn, tenant, job, about_write(job, next(iter(job.items), None), None, rest))
    return True


def _take_in(job: WriteJob, findings: Findings) -> dict[str, ReadBackWithRecord]:
    found = findings.job.load(findings.job.dump())
    job.acknowledgement, job.failed, job.ruled_out = found.acknowledgement, found.failed, found.ruled_out
    job.stored_nothing, job.split = found.stored_nothing, found.split
    job.written = write_results.with_records_found(job.written, found.written)
    return dict(findings.read_backs)


def _withdraw_the_unmade(
    txn: Transaction, tenant: Tenant, job: WriteJob, read_backs: dict[str, ReadBackWithRecord]
) -> None:
    """The versions of items that made no record, or whose record has turned out to be another item's."""
    for number, key in write_results.unmade_records(job):
        withdraw(txn, tenant, job, key, job.name_of(number))
    by_key = job.written_by_key()
    for key, read_back in read_backs.items():
        candidates = by_key.get(key, [])
        owners = {each.item for each in write_results.owners_of(job.items, candidates, read_back.seen)}
        for written in [each for each in candidates if each.item not in owners]:
            withdraw(txn, tenant, job, key, written.version or job.name_of(written.item))
            job.written.remove(written)


def _keep_intents_while_unnamed(txn: Transaction, tenant: Tenant, job: WriteJob, *, has_looked: bool) -> None:
    for written in job.written:
        job.drop_intent(txn, written.item)
    if job.acknowledged and job.written:
        job.drop_intents(txn)
    elif job.items and not has_looked and not job.stored_nothing and (job.acknowledged or job.queued):
        job.note_unnamed(txn, tenant)
    elif has_looked and job.refused_at is not None:
        # The vendor has answered with an error, and what it had stored has been looked for.
        job.stop_holding_up_others(txn)


def _judge_the_open(
    txn: Transaction, tenant: Tenant, job: WriteJob, read_backs: dict[str, ReadBackWithRecord], *, last: bool
) -> None:
    timing = Timing(txn.now, tenant.lag, tenant.policy.writes.clock_skew)
    locked, sharing = set(job.locked), Counter(written.key for written in job.written)
    for written in job.written:
        if not written.is_open:
            continue
        if (found := read_backs.get(written.key)) is not None:
            # The read may move it to another key.
            sharing[written.key] -= 1
            _take_what_was_read(txn, tenant, job, written, found, timing)
            sharing[written.key] += 1
        write = job.write_of(written, tenant, ambiguous=sharing[written.key] > 1, locked=written.key in locked)
        _judge(txn, tenant, job, write, found, timing, last=last)


def _judge(
    txn: Transaction,
    tenant: Tenant,
    job: WriteJob,
    write: Write,
    found: ReadBackWithRecord | None,
    timing: Timing,
    *,
    last: bool,
) -> None:
    written = write.written
    entry, version = enter(txn, tenant, job, write)
    judgement = SUPERSEDED if version is None else _judge_version(txn, tenant, write, entry, version, found, timing)
    written.judgement = give_up(judgement) if last else judgement
    if not written.is_open:
        entry = _settle(txn, tenant, job, write, entry, version, found, timing)
    if speaks_for_late_work(written, entry, version):
        save_entry(txn, tenant, written.key, entry, job.caller_for(write.item))
    else:
        store_entry(txn, tenant, written.key, entry)


def _judge_version(
    txn: Transaction,
    tenant: Tenant,
    write: Write,
    entry: Entry,
    version: Version,
    found: ReadBackWithRecord | None,
    timing: Timing,
) -> Judgement:
    was_lost = write.written.acknowledgement is None
    judgement = judge_readback(write, entry, version, found, timing)
    if was_lost and write.written.acknowledgement is not None and would_end_a_later_deadline(version, entry):
        tenant.audit.stage(txn, about_other_content(entry))
    return judgement


def _take_what_was_read(
    txn: Transaction, tenant: Tenant, job: WriteJob, written: Written, found: ReadBackWithRecord, timing: Timing
) -> None:
    """The record's age, stored text and address."""
    if timing.barrier_status(written.acknowledgement, found.text or found.scope) is BarrierStatus.NOT_YET:
        return
    if found.resolved is not None and job.acknowledged:
        written.origin = refine_origin(written.origin, found.resolved.age, txn.now - job.started, timing.skew)
    if (seen := found.seen) is None or found.record is None:
        return
    written.fingerprints = with_cut_text(written, job.items[written.item].content, found.record.content, seen)
    if is_at_another_address(written, seen):
        move(txn, tenant, job, written, seen.key)


def _settle(
    txn: Transaction,
    tenant: Tenant,
    job: WriteJob,
    write: Write,
    entry: Entry,
    version: Version | None,
    found: ReadBackWithRecord | None,
    timing: Timing,
) -> Entry:
    """For a record that has its verdict. Gives the entry to store."""
    written = write.written
    if version is not None and not is_superseded(version, entry):
        flag_reanimation(txn, tenant, job, written, entry, version, found.record if found else None)
        if found is not None and written.judgement == Judgement(Verdict.VIOLATED, Reason.REANIMATION):
            # Another client may have written that id and text just before the read-back.
            version.may_be_anothers |= found.may_be_contested
        if written.acknowledgement is None and found is not None and never_landed(write, entry, version, found, timing):
            versions.withdraw(entry, version.write)
        else:
            entry = _conclude(txn, tenant, job, write, entry, version, found)
    versions.tidy(entry, txn.now, tenant.keeps_condemned(job.kind))
    if job.may_be_rolled_back and written.judgement.verdict in PROVED:
        # The index holds its terms like those of any proved write, for the case that it is committed.
        written.judgement = unverified(Reason.NOT_COMMITTED)
    report(txn, tenant, job, about_write(job, write.item, written, written.judgement))
    if tenant.profile.kind(job.kind).drops_duplicates:
        note_expiring(txn, tenant, job, written, entry)
    return entry


def _conclude(
    txn: Transaction,
    tenant: Tenant,
    job: WriteJob,
    write: Write,
    entry: Entry,
    version: Version,
    found: ReadBackWithRecord | None,
) -> Entry:
    written = write.written
    if job.observed:
        version.text_unknown = False
    else:
        outcomes.conclude(write, entry, version, found.permitted if found else None)
    if version.condemned:
        outcomes.block(entry, version, job.id, str(written.judgement.reason), txn.now)
        if tenant.profile.key_of(written.id) != written.key:
            entry.callers_address = written.id
    elif version is entry.current:
        return describe_record(txn, tenant, job, written, entry, found.record if found else None)
    return entry
