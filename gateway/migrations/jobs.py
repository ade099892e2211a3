"""Jobs that an earlier release left in flight. A worker takes one up and stores it again in today's format."""

import msgspec

from gateway.guards.jobs import Job, Run
from gateway.guards.worker import JobType
from gateway.index.transaction import Transaction
from gateway.migrations import format1_jobs, format2_jobs
from gateway.migrations.format1_entries import Json

# By type, the latest format in which such a job was stored in another shape than today's.
_CHANGED_AFTER = {"write": 1, "forget": 2, "sweep": 2}


class OldJob(Job, kw_only=True):
    """It keeps the fields that it does not know, so that it loses nothing if it must be stored again as it is."""

    format: int = 1


def migration_of(job_type: str, stored_format: int) -> JobType | None:
    return (OldJob, _migrate) if stored_format <= _CHANGED_AFTER.get(job_type, 0) else None


async def _migrate(run: Run[OldJob]) -> None:
    tenant = run.tenant
    if run.job.format == 1:
        await format1_jobs.take_over_landings(tenant)

    def convert(txn: Transaction, job: OldJob) -> Job:
        old: Json = msgspec.json.decode(job.dump())
        if job.type == "write":
            return format1_jobs.write_job(txn, old)
        if job.type == "sweep":
            return format2_jobs.sweep_job(format1_jobs.sweep_in_format_2(old) if job.format == 1 else old)
        if job.format == 1:
            return format2_jobs.forget_job(txn, tenant, format1_jobs.forget_in_format_2(txn, tenant, old))
        return format2_jobs.forget_job(txn, tenant, format2_jobs.Forget.load(job.dump()))

    await run.replace_with(convert)
