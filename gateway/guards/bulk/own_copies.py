"""The last step of an erasure: removing the sealed copies that the gateway itself has of its texts."""

import asyncio
import contextlib

import msgspec
from msgspec.structs import replace

from gateway.audit.keys import CannotUnseal
from gateway.guards.bulk.held_copies import held_copies
from gateway.guards.entries import record_job_id
from gateway.guards.forget.job import ForgetJob, SweepJob
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.files import embedded_directory, is_in_memory, rewrite_files
from gateway.index.job_ids import job_ids
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.coverage import with_gaps
from gateway.rules.own_copies import IN_THE_FILES, IN_UNFINISHED_JOBS, OwnCopies
from gateway.rules.verdicts import Reason

_REWRITES_TRIED = 3


async def remove_own_copies(run: Run[SweepJob]) -> None:
    """Notes the outcome in the job. Its batches have ended, and have dropped their own copies and the tombstones'."""
    tenant, job, redis = run.tenant, run.job, run.tenant.index.redis
    gaps = [] if await _others_let_go(tenant, job) else [IN_UNFINISHED_JOBS]
    await run.commit(_drop_the_selections_text)
    directory = embedded_directory(redis)
    if directory is not None:
        for _ in range(_REWRITES_TRIED):
            if await rewrite_files(redis, directory):
                break
            await asyncio.sleep(1)
        else:
            gaps.append(IN_THE_FILES)
    job.gaps = with_gaps(job.gaps, gaps)
    if gaps or job.doubt is Reason.LEGAL_HOLD:
        job.own_copies = OwnCopies.REMAIN
    else:
        job.own_copies = OwnCopies.REMOVED if directory or is_in_memory(redis) else OwnCopies.NOT_CHECKED


def _drop_the_selections_text(_txn: Transaction, job: SweepJob) -> None:
    """The receipt says only that one was given."""
    if job.criteria is not None and job.criteria.conditions.text is not None:
        job.criteria = replace(job.criteria, conditions=replace(job.criteria.conditions, text=""))
        job.terms = replace(job.terms, only=job.criteria.conditions)


async def _others_let_go(tenant: Tenant, erasure: SweepJob) -> bool:
    """An earlier write or forget of an erased record may still be running, and so may the release of a hold."""
    give_up_at, waits = tenant.now() + 2 * tenant.policy.proof_deadline, pauses(0.02, 0.5)
    jobs = {job async for job in job_ids(tenant.index) if not job.startswith(record_job_id(""))}
    while True:
        jobs = {job for job in sorted(jobs) if await _has_an_erased_text(tenant, erasure, job)}
        if not jobs and not await _awaits_a_release(tenant, erasure):
            return True
        if tenant.now() > give_up_at:
            return False
        await asyncio.sleep(next(waits))


async def _has_an_erased_text(tenant: Tenant, erasure: SweepJob, job_id: str) -> bool:
    if (sealed := await tenant.queue.sealed(job_id)) is None:
        return False
    with contextlib.suppress(CannotUnseal, ValueError):
        keys = _records_of(tenant.unseal(sealed, job_id), erasure.started)
        return len(await SweepState(tenant.index, erasure.id).not_done(keys)) < len(keys)
    # It is another release's, and nothing shows what it is about.
    return True


def _records_of(stored_job: bytes, begun_by: float) -> list[str]:
    """The keys of the records whose texts a job may hold. A later write is new content."""
    match msgspec.json.decode(stored_job)["type"]:
        case "forget":
            forget = ForgetJob.load(stored_job)
            return [*forget.copies, *forget.locked]
        case "write" if (write := WriteJob.load(stored_job)).started <= begun_by:
            return [*(item.key for item in write.items if item.key), *(each.key for each in write.written)]
        case _:
            return []


async def _awaits_a_release(tenant: Tenant, erasure: SweepJob) -> bool:
    """A copy that a standing hold keeps is in the erasure's verdict already."""
    if erasure.doubt is Reason.LEGAL_HOLD:
        return False
    return bool([each async for each in held_copies(tenant, erasure.criteria, [root.key for root in erasure.roots])])
