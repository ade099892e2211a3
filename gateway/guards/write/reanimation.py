"""A write that has brought back text which its owner had forgotten."""

from gateway.guards.evidence import owner_at
from gateway.guards.tenant import Tenant
from gateway.guards.write.decisions import about_reanimation, report
from gateway.guards.write.job import WriteJob
from gateway.index.transaction import Transaction
from gateway.rules.descriptions import condemned_texts
from gateway.rules.items import Item, Written
from gateway.rules.records import Entry, ForgottenText, Version, unique
from gateway.rules.verdicts import Judgement, Reason, Verdict
from gateway.rules.versions import has_an_older_stamp
from gateway.rules.writes import OWN_WORK
from gateway.vendors.reading.records import Record


def flag_reanimation(
    txn: Transaction,
    tenant: Tenant,
    job: WriteJob,
    written: Written,
    entry: Entry,
    version: Version,
    record: Record | None,
) -> None:
    if not version.applied or written.judgement.verdict is Verdict.VIOLATED:
        return
    item = job.items[written.item]
    owner = owner_at(tenant, record.id if record else entry.id, item.asked.placement)
    if not (forgotten := _forgotten_texts(txn, owner, item, written, version)):
        return
    if _is_rejected(tenant, job, written):
        written.judgement = Judgement(Verdict.VIOLATED, Reason.REANIMATION)
        # Its text does not show that this write has made the record.
        is_doubtful = not job.acknowledged or has_an_older_stamp(version)
        version.may_be_anothers |= is_doubtful and not tenant.policy.exclusive
        return
    if job.reaffirm:
        for text in forgotten:
            txn.put_forgotten_text(text, owner, None)
    same_address = _were_forgotten_here(forgotten, entry)
    report(txn, tenant, job, about_reanimation(job, written, written.judgement.verdict, same_address=same_address))


def _forgotten_texts(
    txn: Transaction, owner: str, item: Item, written: Written, version: Version
) -> dict[str, ForgottenText]:
    """Also the stored text, since extraction can bring forgotten text back out of an innocent request."""
    texts = unique(item.fingerprints, version.fingerprints if written.origin in OWN_WORK else ())
    return {text: forgotten for text in texts if (forgotten := txn.forgotten_text(text, owner)) is not None}


def _is_rejected(tenant: Tenant, job: WriteJob, written: Written) -> bool:
    return tenant.rejects_reanimation and written.origin in OWN_WORK and not job.reaffirm and not job.observed


def _were_forgotten_here(forgotten: dict[str, ForgottenText], entry: Entry) -> bool:
    here = condemned_texts(entry)
    return all(text in here or each.key == entry.id for text, each in forgotten.items())
