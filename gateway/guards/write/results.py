"""Which records a write made: from the vendor's reply, or else by looking for them."""

from gateway.guards.tenant import Tenant
from gateway.guards.write.job import WriteJob
from gateway.index.store import Question
from gateway.rules.barriers import Acknowledgement
from gateway.rules.batches import Result, SentItem, attribute, distinct
from gateway.rules.items import Item, Written, as_asked
from gateway.rules.match import Observation
from gateway.rules.records import unique
from gateway.rules.visibility import Indexed
from gateway.rules.writes import Origin, refine_origin
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.kinds import Results
from gateway.vendors.profile.selectors import as_list, holds, select, select_each
from gateway.vendors.reading.bodies import text_of
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, View

# Another write of the same text that is this young is about to name its record.
_YOUNG_WRITE = 2.0


def note_acknowledgement(tenant: Tenant, job: WriteJob, call: Call, reply: Reply) -> None:
    route, written = call.route, None
    job.acknowledged, job.acknowledgement = True, tenant.vendor.acknowledgement(call.kind.write_barrier, reply)
    if route.results is not None:
        view = {**reply.view, "request": call.view}
        written = read_results(tenant, job, route.results, view)
    job.stored_nothing = written == [] and not job.acknowledgement.is_queued
    if not written and not job.stored_nothing and all(item.id for item in job.items):
        origins = (_origin(item, item.key, None) for item in job.items)
        written = [as_asked(job.items[number], number, origin) for number, origin in enumerate(origins)]
    take_results(job, written or [])


def take_results(job: WriteJob, written: list[Written]) -> None:
    admitted = {(each.item, each.key): each.version for each in job.written}
    for each in written:
        each.version, each.acknowledgement = admitted.get((each.item, each.key)), job.acknowledgement
    job.written = written


def read_results(tenant: Tenant, job: WriteJob, spec: Results, view: View) -> list[Written] | None:
    """None if the reply does not say. An empty list says that nothing was stored."""
    found, kind = select(spec.items, view), tenant.profile.kind(job.kind)
    if found is None or not job.items:
        return None
    views = [{**view, "item": result} for result in as_list(found)]
    failed = [holds(spec.failed, each) for each in views]
    ids = [_id_in(tenant, job, spec, each) for each in views]
    if not all(record_id or has_failed for record_id, has_failed in zip(ids, failed, strict=True)):
        return None
    texts = (
        select(spec.content, each) if spec.content else select(kind.record.content, each["item"]) for each in views
    )
    stored = [tenant.fingerprints.of_text(text_of(text)) for text in texts]
    results = [Result(_key_of(tenant, job, name or ""), text) for name, text in zip(ids, stored, strict=True)]
    items = [SentItem(item.key, item.fingerprint, terms_of(item)) for item in job.items]
    written: dict[tuple[str, int], Written] = {}
    for at, pool in enumerate(attribute(items, results, ordered=spec.ordered)):
        key, created = results[at].key, None if spec.created is None else spec.created.holds(views[at])
        for number in () if failed[at] else distinct(items, pool):
            item = job.items[number]
            each = as_asked(item, number, _origin(item, key, created))
            each.key, each.id = key, (item.id if item.key == key else None) or ids[at] or ""
            if len({items[other].fingerprint for other in pool}) > 1:
                each.fingerprints, each.text_unknown = (), True
            # Of an overwrite, the text in the reply is only an echo.
            if stored[at] and spec.content and (each.text_unknown or each.origin is Origin.CREATED):
                each.fingerprints = unique(() if item.extracts else each.fingerprints, [stored[at]])
                each.text_unknown = False
            # A duplicate within the batch names the record that an earlier item made.
            if each.origin is not Origin.MERGED or not any(name == key for name, _ in written) or len(pool) > 1:
                written.setdefault((key, number), each)
    return list(written.values())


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


def owners_of(job: WriteJob, key: str, seen: Observation | None) -> list[Written]:
    """A result that may belong to several items belongs to those whose text it has."""
    candidates, text = [each for each in job.written if each.key == key], seen and seen.fingerprint
    if len(candidates) < 2 or text is None:
        return candidates
    alike = [terms_of(item) for item in job.items if item.fingerprint == text]
    kept = [each for each in candidates if terms_of(job.items[each.item]) in alike]
    return [each for each in kept if text in each.fingerprints] or kept or candidates


def terms_of(item: Item) -> object:
    return item.asked, item.type, item.aliases, item.references, item.sensitive


def _origin(item: Item, key: str | None, created: bool | None) -> Origin:
    if item.update is not None:
        return Origin.UPDATED
    if item.origin is not None and key == item.key:
        return item.origin
    if created:
        return Origin.CREATED
    if item.if_exists == "replace" and key == item.key:
        return Origin.REPLACED
    return Origin.UNKNOWN if created is None else Origin.MERGED


def unaccounted_items(job: WriteJob) -> list[int]:
    return sorted(set(range(len(job.items))) - {written.item for written in job.written})


def items_to_look_for(job: WriteJob, *, first: bool) -> list[int]:
    """Where the vendor named other items' records, one without a result made none, but may be a duplicate's."""
    if not (job.acknowledged and job.written):
        return unaccounted_items(job)
    short = first and len({written.key for written in job.written}) < len(job.items)
    numbers = range(len(job.items)) if any(each.text_unknown for each in job.written) else unaccounted_items(job)
    return [number for number in numbers if short and not job.items[number].extracts]


async def look_for(tenant: Tenant, job: WriteJob, number: int, *, made_none: bool) -> None:
    """For an item whose record the vendor did not name: by its owner and text. A create is never sent again.

    `made_none` says that the vendor's results leave this item out.
    """
    item, taken = job.items[number], (*job.ruled_out, *(each.key for each in job.written))
    if item.content is None or (read := await _search(tenant, job, item)) is None:
        return
    hits = [hit for hit in read.records if tenant.fingerprints.of_text(hit.content) == item.fingerprint]
    if job.acknowledged and any(hit.key in taken for hit in hits):
        return
    hits = [hit for hit in hits if hit.key not in taken]
    known = zip(hits, await tenant.index.look_up([Question(hit.key, item.fingerprint) for hit in hits]), strict=True)
    for hit, indexed in sorted(known, key=lambda pair: _at_stake(item, pair[1])):
        if (origin := await _origin_of_hit(tenant, job, number, hit, indexed, made_none)) is not None:
            acknowledgement = Acknowledgement(
                type="log_position" if read.position else "synchronous", at=read.started, position=read.position
            )
            found = Written(
                item=number, id=item.id or hit.id, key=hit.key, origin=origin, acknowledgement=acknowledgement
            )
            found.fingerprints = unique([item.fingerprint])
            job.written.append(found)
            return


def _at_stake(item: Item, indexed: Indexed) -> tuple[bool, ...]:
    """Where a write may be a duplicate of several records, no tombstone or deadline is lifted on a guess."""
    if (entry := indexed.entry) is None:
        return ()
    return entry.gone, entry.deadline is not None, entry.placement.scope != item.asked.placement.scope


async def _search(tenant: Tenant, job: WriteJob, item: Item) -> ReadResult | None:
    kind, caller = tenant.profile.kind(job.kind), job.caller_for(item)
    if item.id is not None:
        return await tenant.vendor.get(kind, item.id, caller)
    surfaces = [surface for surface in kind.surfaces.values() if not surface.archive]
    variables = tenant.vendor.variables(kind, None, item.asked.placement.labels, content=item.content)
    surface = max(surfaces, key=lambda each: each.needs_content, default=None)
    return None if surface is None else await tenant.vendor.scan(kind, surface, variables, caller, None)


async def _origin_of_hit(
    tenant: Tenant, job: WriteJob, number: int, hit: Record, indexed: Indexed, made_none: bool
) -> Origin | None:
    """None if the hit is not known to be this write's. One that never can be is ruled out."""
    item, scope = job.items[number], tenant.profile.scope
    known = indexed.entry is not None and any(version.write for version in indexed.entry.versions)
    others = [intent for name, intent in indexed.intents.items() if not name.startswith(job.id)]
    if any(intent.since > max(job.started, tenant.now() - _YOUNG_WRITE) for intent in others):
        return None
    if job.acknowledged:
        if item.id is None and (await tenant.vendor.get(hit.kind, hit.id, job.caller_for(item))).record is None:
            # Only a stale index has it.
            return None
        return Origin.MERGED if made_none or known else Origin.UNKNOWN
    if known:
        return None
    # The vendor never named this record, so only its owner and its exact age can tie it to the write.
    resolved = (await tenant.vendor.resolve(hit.kind, hit.id, job.caller_for(item))).resolved
    if resolved is None:
        return None
    owner = scope.owner_of(item.asked.placement.labels)
    anothers = resolved.placement is not None and scope.contradicts(resolved.placement.labels, owner)
    ttls = (None if each.deadline is None else round(each.deadline - each.since, 2) for each in others)
    asked = (item.asked.placement, item.asked.ttl and round(item.asked.ttl, 2))
    contested = any(
        (each.placement, ttl) != asked and scope.owner_of(each.placement.labels) == owner
        for each, ttl in zip(others, ttls, strict=True)
    )
    origin = refine_origin(Origin.UNKNOWN, resolved.age, tenant.now() - job.started, skew=0)
    if origin is Origin.CREATED and not anothers and not contested:
        return origin
    job.ruled_out = (*job.ruled_out, hit.key)
    return None
