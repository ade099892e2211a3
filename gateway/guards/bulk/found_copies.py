"""The copies that an erasure's scan has found. Without their texts, only an operator can say that they are gone."""

from collections.abc import Iterable, Sequence

import msgspec

from gateway.guards.forget.job import SweepJob
from gateway.guards.tenant import Tenant
from gateway.index.notes import notes_on, put_note
from gateway.index.transaction import Transaction
from gateway.rules.coverage import Doubt, Gap
from gateway.rules.erasure_scan import copies_found_earlier
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Reason

_TOPIC = "found-copies"


def note_found_copies(txn: Transaction, job: SweepJob, gaps: Iterable[Gap]) -> None:
    scopes = msgspec.json.encode(job.scopes or [root.labels for root in job.roots]).decode()
    for gap in gaps:
        if gap.reason is Reason.COPY_IN_TABLE:
            put_note(txn, _TOPIC, f"{gap.place}, by the erasure {job.id}", scopes)


async def found_copies(tenant: Tenant, scopes: Sequence[Labels] | None = None) -> Doubt:
    """Those of these scopes, or else all."""
    noted = {place: msgspec.json.decode(of) for place, of in (await notes_on(tenant.index, _TOPIC)).items()}
    return copies_found_earlier(noted, scopes)
