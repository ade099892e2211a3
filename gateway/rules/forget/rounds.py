"""Around one round of checks: whose record it still is, what is purged, and what is forgotten again."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from gateway.rules.forget.actions import Change, Fence, Mutation, PutOff, StoreEntry
from gateway.rules.forget.checks import MOST_ATTEMPTS, check, judge_superseded
from gateway.rules.forget.context import Context
from gateway.rules.forget.events import Checked, Views
from gateway.rules.forget.evidence import IndexView, Purge, Round
from gateway.rules.forget.hits import Scene
from gateway.rules.forget.legal_holds import copy_before_deleting_again
from gateway.rules.forget.meant import is_selected
from gateway.rules.forget.phases import Accepted, Checking
from gateway.rules.forget.request import ONLY_ITS_ROWS
from gateway.rules.forget.storage import is_due_for_a_purge, judge_storage
from gateway.rules.forget.verdicts import BY_ID, Shown
from gateway.rules.records import unique
from gateway.rules.verdicts import PENDING, Reason, pending


def judge(record: Accepted, event: Checked, context: Context, *, is_last: bool) -> tuple[Accepted, list[Change]]:
    """A record that was not read in this round keeps its verdict."""
    if (reads := event.rounds.get(record.target.key)) is None:
        return record, []
    view = event.views[record.target.key]
    before = replace(record.before, controls=unique(record.before.controls, reads.in_storage))
    record = replace(record, before=before, acknowledgement=reads.acknowledgement, survivors={})
    entry = view.entry if record.hidden else before.entry
    if entry is None or (record.hidden and not context.is_its_latest_forget(entry)):
        return replace(record, judgement=judge_superseded(record, entry, reads, context)), []
    if reads.acknowledgement.is_queued:
        return replace(record, judgement=pending(Reason.BARRIER_NOT_PASSED)), []
    record = check(Scene(record, entry, reads, view.rivals, context, is_last))
    if _may_be_behind_others(record, event, context):
        record = replace(record, judgement=pending(Reason.SURFACE_CROWDED))
    return _with_changes(record, reads, view)


def _may_be_behind_others(record: Accepted, event: Checked, context: Context) -> bool:
    """The other hits on a crowded or capped list may be about to go too, and that list then reaches this record."""
    shown = record.after.surfaces.values()
    is_unlisted = Shown.PRESENT in shown and not is_selected(record.target, record.before, context)
    if record.target.put_off:
        # The release of a legal hold starts a forget for each of its records, side by side.
        return is_unlisted
    return event.selection_is_open and (is_unlisted or Shown.CROWDED in shown)


def _with_changes(record: Accepted, reads: Round, view: IndexView) -> tuple[Accepted, list[Change]]:
    target, changes = record.target, list[Change]()
    if record.hidden and record.before.entry != view.entry:
        changes.append(StoreEntry(target, record.before.entry))
    hits = reads.addresses[target.id].hits
    if record.survivors and hits and view.legal_hold is not None:
        record = replace(record, method=replace(record.method, legal_hold=view.legal_hold))
        changes += copy_before_deleting_again(target, record.before, hits[0])
    return record, changes


def views_after(changes: Sequence[Change], views: Views) -> Views:
    stored = {each.target.key: each.entry for each in changes if isinstance(each, StoreEntry)}
    return {**views, **{key: replace(views[key], entry=entry) for key, entry in stored.items()}}


def due_for_a_purge(
    records: Sequence[Accepted], event: Checked, context: Context
) -> tuple[list[Accepted], list[Change]]:
    """A legal hold counts by scope alone, since some rows are shared by all the records of a scope."""
    due, put_off = [], list[Change]()
    for record in records:
        target, reads = record.target, event.rounds.get(record.target.key)
        if reads is None or not is_due_for_a_purge(record, reads, context.kind(target)):
            continue
        if event.views[target.key].scope_is_held:
            put_off.append(PutOff(target, record.before.entry, ONLY_ITS_ROWS))
        else:
            due.append(record)
    return due, put_off


def reopened(state: Checking, keys: Collection[str]) -> Checking:
    keys = set(keys)
    accepted = (replace(each, judgement=PENDING) if each.target.key in keys else each for each in state.accepted)
    return replace(state, accepted=tuple(accepted))


def with_purges(state: Checking, purges: Mapping[str, Purge]) -> Checking:
    accepted = []
    for record in state.accepted:
        if (purge := purges.get(record.target.key)) is not None:
            stored, archived = {**record.after.stored, **purge.stored}, {**record.after.archived, **purge.archived}
            record = replace(record, after=replace(record.after, stored=stored, archived=archived))
        accepted.append(record)
    return replace(state, accepted=tuple(accepted))


def conclude(record: Accepted, context: Context) -> tuple[Accepted, list[Change]]:
    """A record that is forgotten again stays open, and is fenced under each address that gets a mutation."""
    if not record.survivors:
        judgement = judge_storage(record.judgement, record, context.kind(record.target))
        return (record if judgement == record.judgement else replace(record, judgement=judgement)), []
    method, attempts = record.method, record.attempts + 1
    if attempts >= MOST_ATTEMPTS and record.after.surfaces[BY_ID] is Shown.PRESENT:
        # The overwrite does not work, and being forgotten matters more than the vendor's references.
        method = replace(method, at_vendor="deleted")
    keys = unique([record.target.key], map(context.tenant.key_of, record.survivors))
    return replace(record, method=method, attempts=attempts, judgement=PENDING), [
        Fence(key, method.mode) for key in keys
    ]


def further_forgets(records: Sequence[Accepted], *, as_deletes: bool = False) -> list[Mutation]:
    return [
        Mutation(each.target, address, "deleted" if as_deletes else each.method.at_vendor, each.method.tombstone, why)
        for each in records
        for address, why in each.survivors.items()
    ]
