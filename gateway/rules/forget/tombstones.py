"""What a forget leaves in the index: condemned versions, a tombstone, and at the end its verdict."""

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.actions import Change, Hide, NoteForgottenText, NoteUnanswered
from gateway.rules.forget.context import Context
from gateway.rules.forget.phases import Accepted, Before, Fenced, Method, Unsent
from gateway.rules.forget.plans import out_of_reach
from gateway.rules.forget.request import Target
from gateway.rules.forget.verdicts import judge_repeat
from gateway.rules.lifecycle import STATE_OF, state_after
from gateway.rules.records import Entry, State, Tombstone, Version, unique
from gateway.rules.verdicts import ABSENT, Judgement, Reason, Verdict, needs_operator, unverified

STILL_PRESENT = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)


def hide(record: Fenced, acknowledgement: Acknowledgement, context: Context) -> tuple[Accepted, list[Change]]:
    """The vendor has accepted the forget."""
    target, before, method = record.target, record.before, record.method
    changes: list[Change] = []
    hidden = not record.passes_on or _may_show_later(record, acknowledgement, context)
    if hidden:
        change = _tombstone_of_a_forget(record, acknowledgement, context)
        changes, before = [change], replace(before, entry=change.entry)
        if not context.terms.cause.is_late:
            changes.append(NoteForgottenText(change.entry, before, method, _texts_forgotten(before, change)))
    else:
        # The index's entry may be of a record that this caller cannot see, so its names stay out of the checks.
        before = replace(before, entry=replace(before.entry, id=target.id, spellings=(), former_aliases=()))
    if record.unanswered:
        changes.append(NoteUnanswered(target.key))
    accepted = Accepted(
        target=target,
        before=before,
        method=method,
        authority=record.authority,
        acknowledgement=acknowledgement,
        hidden=hidden,
    )
    return accepted, changes


def _may_show_later(record: Fenced, acknowledgement: Acknowledgement, context: Context) -> bool:
    """No read showed the record, but a replica that is behind may yet show one that the delete has removed."""
    entry = record.before.entry
    if entry.versions or context.kind(record.target).absence_may_be_denial:
        return False
    if entry.tombstone is not None and entry.state is not State.MISSED:
        return False
    may_lag = acknowledgement.type in ("log_position", "poll") or context.tenant.lag.bound is not None
    return may_lag or record.unanswered


def _tombstone_of_a_forget(record: Fenced, acknowledgement: Acknowledgement, context: Context) -> Hide:
    if context.terms.cause.is_late:
        change = _with_a_tombstone(record.target, record.before, record.method, State.EXPIRED, context)
    else:
        before = replace(record.before, entry=_condemned(record, context))
        state = State.MISSED if record.passes_on else STATE_OF[record.method.mode]
        change = _with_a_tombstone(record.target, before, record.method, state, context)
    stone = change.entry.tombstone
    assert stone is not None
    stone.acknowledgement, stone.at_vendor = acknowledgement, record.method.at_vendor
    if change.is_new and stone.state is State.TOMBSTONED and (record.copy_until or 0) > context.now:
        stone.copy_until = record.copy_until
    return change


def _condemned(record: Fenced, context: Context) -> Entry:
    """A forget condemns every version so far, seen or not."""
    entry = record.before.entry.copy()
    is_unread = not record.passes_on and not record.before.queries
    if is_unread and not entry.versions and not _continues(entry, record.method):
        entry.versions.append(Version(since=context.now, text_unknown=True))

    def is_meant(version: Version) -> bool:
        """A write in doubt is another's, unless this caller could see what it would make."""
        if version.applied or context.terms.cause is Cause.OPERATOR:
            return True
        return context.may_see(record.target, version.placement)

    versions.condemn(entry, is_meant)
    return entry


def _continues(entry: Entry, method: Method) -> bool:
    return entry.tombstone is not None and entry.tombstone.decision == method.tombstone


def _with_a_tombstone(target: Target, before: Before, method: Method, state: State, context: Context) -> Hide:
    """The tombstone is this job's, and has no verdict yet."""
    entry, terms, old = before.entry.copy(), context.terms, before.entry.tombstone
    stone = entry.tombstone
    if stone is None or not _continues(entry, method):
        placement = entry.placement if entry.versions else context.tenant.place(target.labels)
        stone = Tombstone(state=state, decision=terms.decision, at=context.now, actor=terms.actor, reason=terms.reason)
        stone.placement = placement
    elif not terms.cause.is_late:
        stone.state = state_after(stone.state, STATE_OF[method.mode])
    if stone.state is not State.TOMBSTONED:
        stone.copy_until = None
    stone.placement, stone.controls = before.placement or stone.placement, unique(stone.controls, before.controls)
    stone.job, stone.judgement, stone.checked_at = context.job, None, context.now
    stone.seen_again = stone.shrunk = False
    is_new, entry.tombstone = stone is not entry.tombstone, stone
    versions.tidy(entry, context.now, context.kind(target).keeps_condemned)
    had_a_copy = old is not None and old.copy_until is not None
    return Hide(target, entry, is_new=is_new, drops_copy=had_a_copy and stone.copy_until is None)


def _texts_forgotten(before: Before, change: Hide) -> tuple[str, ...]:
    current = change.entry.current
    return unique(current.fingerprints if current is not None and change.is_new else (), before.texts)


def leave_unsent(
    target: Target, before: Before, method: Method, doubt: Reason | None, context: Context, *, refused: bool = False
) -> tuple[Unsent, list[Change]]:
    """The vendor has accepted no forget of the record. Only late work hides it then, as it is hidden already."""
    if not context.terms.cause.is_late:
        return out_of_reach(target, doubt), []
    judgement = STILL_PRESENT if refused else ABSENT
    if doubt is not None:
        judgement = unverified(doubt)
    change = _with_a_tombstone(target, before, method, State.EXPIRED, context)
    judgement = in_view_of_the_past(judgement, change.entry, method)
    change = change._replace(entry=with_verdict(change.entry, judgement, context))
    return Unsent(target=target, judgement=judgement, tombstone=method.tombstone), [change]


def in_view_of_the_past(judgement: Judgement, entry: Entry, method: Method) -> Judgement:
    if method.earlier is None or entry.tombstone is None:
        return judgement
    return judge_repeat(judgement, method.earlier.judgement, ever_shown=bool(entry.tombstone.controls))


def with_verdict(entry: Entry, judgement: Judgement, context: Context) -> Entry:
    stone = entry.tombstone
    assert stone is not None
    # A recheck that fails again does not start the rechecks over.
    fails_again = context.terms.cause in (Cause.RECHECK, Cause.RETRY) and needs_operator(judgement)
    settled_at = stone.settled_at if fails_again and stone.settled_at else context.now
    return replace(entry, tombstone=replace(stone, judgement=judgement, checked_at=context.now, settled_at=settled_at))


def with_decision(entry: Entry, decision: str) -> Entry:
    """That decision's receipt vouches for the record too."""
    stone = entry.tombstone
    if stone is None or decision in stone.decisions:
        return entry
    return replace(entry, tombstone=replace(stone, later_decisions=(*stone.later_decisions, decision)))
