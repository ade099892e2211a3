"""The entry that a write leaves, from what it asked for and what the record was before."""

from msgspec.structs import replace

from gateway.guards.tenant import Tenant
from gateway.guards.write.job import Item, Update, WriteJob, Written
from gateway.rules.lifecycle import FORGOTTEN, Event, after
from gateway.rules.records import Edge, Entry, State, Stated, Tombstone, unique, with_versions
from gateway.rules.scope import keeps
from gateway.rules.verdicts import PENDING, Judgement, Verdict
from gateway.rules.writes import OWN_WORK, PROVED, Origin


def is_own(written: Written) -> bool:
    return written.origin in (*OWN_WORK, Origin.UPDATED)


def _references(item: Item) -> tuple[Edge, ...]:
    if not item.references:
        return ()
    targets = item.pins or [edge.target for edge in item.references]
    return tuple(Edge(edge.type, target) for edge, target in zip(item.references, targets, strict=True))


def new_entry(tenant: Tenant, job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry:
    item, before = job.items[written.item], written.before
    prints = unique([None if item.extracts and written.prints else item.fingerprint], written.prints)
    prints = tuple(fingerprint for fingerprint in prints if fingerprint not in item.buried)
    began = job.mark.at if job.mark and job.acknowledged else job.started
    asked = item.asked
    entry = Entry(
        state=after((before.state if before else None), Event.WRITE),
        id=written.id,
        generation=job.id,
        since=job.started,
        kind=job.kind,
        placement=asked.placement,
        type=item.type,
        sensitive=item.sensitive,
        spellings=tuple(name for name in unique([item.id], item.aliases) if name != written.id),
        prints=with_versions(before.prints if before and not before.gone else (), prints),
        references=_references(item),
        deadline=None if asked.ttl is None else round(began + asked.ttl, 3),
        vendor_deadline=None if asked.vendor_ttl is None else round(began + asked.vendor_ttl, 3),
        position=job.mark.position if job.mark else None,
        credential=tenant.credential_tag(job.caller)
        if tenant.profile.kind(job.kind).get.absence_may_be_denial
        else None,
    )
    if tenant.profile.kind(job.kind).sliding_ttl and asked.ttl == asked.vendor_ttl:
        entry.slides_by = asked.ttl
    if before is not None:
        keeps_text = item.update is not None and item.content is None and not (before.gone or before.is_due(now))
        _carry_over(tenant, entry, before, prints or (before.prints[-1:] if keeps_text else ()), now)
    if item.update is not None:
        entry.only_updated = _stated_so_far(item.update, took_effect=judgement.verdict is not Verdict.VIOLATED)
    if item.update is not None and item.update.before is not None:
        took_effect = judgement.verdict in PROVED
        refused = judgement.verdict is Verdict.VIOLATED or not (job.acknowledged or took_effect)
        # A process that lost its lease may have said `pending` for an update that is known here only by its new text.
        found = not job.acknowledged and item.fingerprint not in (None, *item.update.before.prints)
        promised = entry.deadline if job.answered_pending or found else None
        _keep_the_rest(entry, item, item.update.before, refused=refused)
        if refused:
            # A client that was told `pending` never hears of the refusal, and relies on the TTL that it gave.
            entry.deadline = min(filter(None, [entry.deadline, promised]), default=None)
    if entry.buried_names:
        own = {*map(tenant.profile.key_of, (entry.id, *entry.spellings))}
        entry.buried_names = tuple(name for name in entry.buried_names if name not in own)
    return _judged(entry, job, written, judgement, now)


def _stated_so_far(update: Update, *, took_effect: bool) -> Stated | None:
    earlier = update.before.only_updated if update.before else None
    if update.unindexed:
        earlier = Stated(found=update.before.prints if update.before else ())
    return earlier and replace(
        earlier,
        ttl=earlier.ttl or (update.states_ttl and took_effect),
        scope=earlier.scope or (update.states_scope and took_effect),
        edge_types=unique(earlier.edge_types, update.edge_types),
    )


def _carry_over(tenant: Tenant, entry: Entry, before: Entry, prints: tuple[str, ...], now: float) -> None:
    """A lagging replica or index can still show what the id held before it was forgotten."""
    until = before.buried_until
    buried = before.buried if until is not None and until > now else ()
    names = before.buried_names if until is not None and until > now else ()
    escapes = before.state is State.CONTAINED and not keeps(before.placement.scope, entry.placement.scope)
    if before.gone or before.is_due(now) or escapes:
        buried, until = with_versions(buried, before.prints), now + tenant.burial(before.kind)
        names = unique(map(tenant.profile.key_of, before.spellings), names)[: tenant.limits.references]
        entry.prints = prints
    elif until is not None and until > now:
        entry.buried_by = before.buried_by or before.since
    entry.buried_names = names
    entry.buried = tuple(fingerprint for fingerprint in buried if fingerprint not in prints)
    entry.buried_until = until if entry.buried or (until or 0) > now else None
    if before.doubt_until is not None and before.doubt_until > now:
        entry.doubt_until = before.doubt_until


def _keep_the_rest(entry: Entry, item: Item, before: Entry, *, refused: bool) -> None:
    update = item.update
    replaced = update.edge_types if update else ()
    entry.type, entry.born = entry.type or before.type, before.born or before.since
    entry.kept_text = item.content is None
    entry.spellings = tuple(name for name in unique([before.id], before.spellings, entry.spellings) if name != entry.id)
    entry.prints = with_versions(before.prints, entry.prints)
    kept = [edge for edge in before.references if edge.type not in replaced]
    entry.references = tuple(dict.fromkeys((*kept, *entry.references)))
    if refused:
        entry.placement = before.placement
    if refused or not (update and (update.states_ttl or update.states_scope or update.header_ttl)):
        entry.deadline, entry.slides_by, entry.vendor_deadline = (
            before.deadline,
            before.slides_by,
            before.vendor_deadline,
        )


def _judged(entry: Entry, job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry:
    verdict, reason = judgement
    if verdict is Verdict.VIOLATED and written.origin in OWN_WORK:
        entry.state = after(entry.state, Event.BLOCK)
        entry.tombstone = Tombstone(decision=job.id, at=now, actor="memwarden", reason=str(reason))
        before = written.before
        if before is not None and before.tombstone is not None and before.state in FORGOTTEN:
            # A refused write undoes no forget: the tombstone, its edges and its sealed copy stay.
            entry.state, entry.references, entry.placement = before.state, before.references, before.placement
            entry.tombstone = replace(before.tombstone, judgement=None, checked_at=now, shrunk=False)
    elif verdict in PROVED and written.resolved is not None:
        if written.widened_by_leave and written.resolved.placement is not None:
            entry.placement = written.resolved.placement
        if verdict is Verdict.VERIFIED or written.resolved.placement is not None:
            entry.state = after(entry.state, Event.PROVE)
    return entry


def merged_entry(job: WriteJob, written: Written, judgement: Judgement, now: float) -> Entry | None:
    """An older record is left as it is, but for gaining the references of an accepted write."""
    item, before, resolved = job.items[written.item], written.before, written.resolved
    if judgement.verdict is Verdict.VIOLATED or not item.references or (before is not None and before.gone):
        return before
    if before is None:
        placement = (resolved and resolved.placement) or item.asked.placement
        before = Entry(state=State.LIVE, id=written.id, generation="", since=now, kind=job.kind, placement=placement)
        before.prints = unique([item.fingerprint], written.prints)
    return replace(before, references=tuple(dict.fromkeys((*before.references, *_references(item)))))


def observed_entry(tenant: Tenant, job: WriteJob, written: Written, now: float) -> Entry | None:
    """The entry for a write that was only watched: it is never contained, and has no deadline of its own."""
    item, before = job.items[written.item], written.before
    if not is_own(written) or (before is not None and before.since > job.started):
        return None
    if item.update is not None and (before is None or before.gone):
        return None
    entry = new_entry(tenant, job, written, PENDING, now)
    kept = item.update is not None and before is not None and entry.deadline == before.deadline
    if not kept:
        entry.deadline = entry.slides_by = None
    if not (item.update and before and before.state is State.CONTAINED and not item.update.states_scope):
        entry.state = after(entry.state, Event.PROVE)
    entry.doubt_until = None
    return entry
