"""Reading from the vendor's reply which records a write made."""

from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.rules.items import Written
from gateway.rules.write_results import NamedRecord, as_acknowledged, records_made, records_named
from gateway.vendors.profile.kinds import Results
from gateway.vendors.profile.selectors import as_list, holds, select, select_each
from gateway.vendors.reading.bodies import text_of
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, View


def note_acknowledgement(tenant: Tenant, job: WriteJob, call: Call, reply: Reply) -> None:
    job.acknowledged, job.acknowledgement = True, tenant.vendor.acknowledgement(call.kind.write_barrier, reply)
    named = None
    if (spec := call.route.results) is not None:
        view = {**reply.view, "request": call.view}
        named, job.split = read_results(tenant, job, spec, view), holds(spec.split, view)
    if job.split:
        # No record has the id of the whole text.
        made: list[Written] | None = [each for each in named or () if each.key != job.items[each.item].key]
    else:
        made = records_made(job.items, named, is_queued=job.is_queued)
        job.stored_nothing = made == [] and not job.is_queued
    job.written = as_acknowledged(made or [], job.written, job.acknowledgement)


def read_results(tenant: Tenant, job: WriteJob, spec: Results, view: View) -> list[Written] | None:
    """None if the reply does not say. An empty list says that nothing was stored."""
    found = select(spec.items, view)
    if found is None or not job.items:
        return None
    results = [_read_result(tenant, job, spec, {**view, "item": result}) for result in as_list(found)]
    if not all(result.id or result.failed for result in results):
        return None
    return records_named(job.items, results, ordered=spec.ordered, shows_stored_text=spec.content is not None)


def _read_result(tenant: Tenant, job: WriteJob, spec: Results, view: View) -> NamedRecord:
    record_id, shape = _id_in(tenant, job, spec, view) or "", tenant.profile.kind(job.kind).record
    text = select(spec.content, view) if spec.content else select(shape.content, view["item"])
    return NamedRecord(
        id=record_id,
        key=_key_of(tenant, job, record_id),
        fingerprint=tenant.fingerprints.of_text(text_of(text)),
        created=None if spec.created is None else spec.created.holds(view),
        failed=holds(spec.failed, view),
    )


def _id_in(tenant: Tenant, job: WriteJob, spec: Results, view: View) -> str | None:
    try:
        parts = select_each(spec.address, view)
        return text_of(tenant.profile.id_from(tenant.profile.kind(job.kind), parts, job.caller.labels))
    except ValueError:
        return None


def _key_of(tenant: Tenant, job: WriteJob, record_id: str) -> str:
    """An address with the caller's identity in front is its item's. The read-back then moves the record there."""
    scope = tenant.profile.scope
    prefixed = (item for item in job.items if scope.path and record_id.endswith(f"{scope.separator}{item.id}"))
    return next((item.key or "" for item in prefixed), tenant.profile.kind(job.kind).key_of(record_id))
