"""An erasure keeps the texts of its records, sealed, from before their delete until its scan has looked for them."""

import json
from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

from gateway.guards.forget.documents import record_in
from gateway.guards.forget.job import ForgetJob, copy_place
from gateway.guards.tenant import Tenant
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.forget.request import Target
from gateway.rules.records import Copy
from gateway.vendors.reading.records import Record


class KeptText(NamedTuple):
    content: str
    address: list[str]
    labels: list[str]


def _place(erasure: str) -> str:
    return f"texts {erasure}"


def keep_texts(txn: Transaction, tenant: Tenant, job: ForgetJob, records: Iterable[Record]) -> None:
    # With no erasure left, nothing would ever drop them.
    if not job.keeps_texts or job.sweep is None or not txn.has_job(job.sweep):
        return
    for record in records:
        if record.content is not None:
            address = [*map(str, record.kind.address_of(record.id).values())]
            kept = KeptText(record.content, address, [*(tenant.vendor.records.labels_of(record) or {}).values()])
            name = f"{tenant.fingerprints.of_text(record.content)} {record.key}"
            SweepState(tenant.index, job.sweep).put_text(txn, name, tenant.seal(json.dumps(kept), _place(job.sweep)))


def keep_the_tombstones_text(txn: Transaction, tenant: Tenant, job: ForgetJob, target: Target) -> None:
    """Before its copy is dropped. The vendor no longer has the text of a record that was forgotten earlier."""
    if job.keeps_texts and (sealed := txn.get("GET", txn.keys.copy(target.key))) is not None:
        copy = Copy.load(tenant.unseal(sealed, copy_place(target.key)))
        keep_texts(txn, tenant, job, [record_in(tenant, target.kind, target.id, copy)])


async def kept_texts(tenant: Tenant, erasure: str) -> AsyncIterator[KeptText]:
    async for sealed in SweepState(tenant.index, erasure).texts():
        yield KeptText(*json.loads(tenant.unseal(sealed, _place(erasure))))
