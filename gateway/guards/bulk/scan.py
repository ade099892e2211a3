"""An erasure's second witness: a scan of the store's databases for the erased texts. It only reads."""

from gateway.guards.bulk.found_copies import note_found_copies
from gateway.guards.bulk.receipt import outcomes_in
from gateway.guards.forget.erased_texts import kept_texts
from gateway.guards.forget.job import SweepJob
from gateway.guards.jobs import Run
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.coverage import Gap, with_gaps
from gateway.rules.erasure_scan import ErasedText, ScanReport, ScanState, judge_scan, texts_in
from gateway.rules.verdicts import needs_operator
from gateway.vendors.storage.scan.surfaces import search_surfaces
from gateway.vendors.storage.surface import Storage


def ruled_out(tenant: Tenant) -> ScanReport | None:
    """Why an erasure that begins now will have no scan. None if it will have one."""
    if not tenant.policy.erasure_scan:
        return ScanReport(state=ScanState.SWITCHED_OFF)
    return None if _databases(tenant) else ScanReport(state=ScanState.NO_DATABASE)


def _databases(tenant: Tenant) -> list[Storage]:
    return [each for each in tenant.storage if each.is_a_database]


async def scan_for_erased_texts(run: Run[SweepJob], tally: dict[str, int]) -> None:
    """The step that stores its result drops the texts."""
    report, gaps = await _scan(run.tenant, run.job, tally)

    def note(txn: Transaction, job: SweepJob) -> None:
        job.scan, job.gaps = report, with_gaps(job.gaps, gaps)
        note_found_copies(txn, job, gaps)
        SweepState(run.tenant.index, job.id).drop_texts(txn)

    await run.commit(note)


async def _scan(tenant: Tenant, job: SweepJob, tally: dict[str, int]) -> tuple[ScanReport, list[Gap]]:
    subject = [job.criteria.subject] if job.criteria and job.criteria.subject else []
    erased, too_short = set[ErasedText](), 0
    async for content, address, labels in kept_texts(tenant, job.id):
        texts, others = texts_in(content, [*subject, *address, *labels])
        erased.update(ErasedText(text, frozenset(address)) for text in texts)
        too_short += others
    if not erased:
        return ScanReport(state=ScanState.NO_TEXT, too_short=too_short), []
    if not (databases := await search_surfaces(_databases(tenant), sorted({each.text for each in erased}))):
        return ScanReport(state=ScanState.NO_DATABASE), []
    return judge_scan(erased, too_short, databases, all_are_gone=not any(map(needs_operator, outcomes_in(tally))))
