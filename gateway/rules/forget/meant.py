"""Whether the record that a read shows is one that the caller or the operator means."""

import math
from collections.abc import Collection

from gateway.rules.authority import Cause
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import FirstRead, Hit
from gateway.rules.forget.phases import Before
from gateway.rules.forget.request import Sender, Source, Target
from gateway.rules.match import UNKNOWN, Match, MatchKind, Observation, ReadOutcome, match
from gateway.rules.records import PIECE_OF, Edge, Entry, Mode, State
from gateway.rules.scope import Labels, Placement, is_owned, keeps, require_owned
from gateway.rules.selections import Facts, meets
from gateway.rules.verdicts import Reason


def placement_of(target: Target, first: FirstRead, context: Context) -> Placement | None:
    """The vendor's word on the record's scope, or else the index's. None if neither has one for this caller."""
    entry = first.entry
    if first.stated is not None and first.stated.resolved is not None:
        return first.stated.resolved
    if not entry.gone and not any(version.write for version in entry.versions):
        return None
    # A delete in the wrong scope must not go looking for the record in the right one.
    return entry.placement if first.seen or context.may_see(target, entry.placement) else None


def lies_within(target: Target, first: FirstRead, placement: Placement | None, context: Context) -> bool | None:
    """Whether the record lies in the scope that is being forgotten. None if no read says.

    A list that ignores its filter, or a tenant's neighbour in a shared account, must not cost anyone a record.
    """
    labels, is_absent = _labels_of(target, first, placement, context), first.read.outcome is ReadOutcome.ABSENT
    if context.terms.sender is Sender.CALLER and not is_absent:
        require_owned(labels, context.tenant.owns)
    if _is_younger_than_the_request(first, context):
        return False
    if (is_absent or is_owned(labels, context.tenant.owns)) and _is_in_scope(target, first.entry, labels, context):
        return True
    scope_is_unread = first.seen is not None and placement is None and context.kind(target).shows_scope
    return None if scope_is_unread else False


def _labels_of(target: Target, first: FirstRead, placement: Placement | None, context: Context) -> Labels:
    in_its_id = context.tenant.labels_in(target.kind, target.id)
    if placement is not None:
        return in_its_id | placement.labels
    # For a record that has gone since, the list that showed it is all the evidence there is.
    was_only_listed = first.seen is None and target.listed is not None
    return target.labels | in_its_id if was_only_listed or not context.kind(target).shows_scope else in_its_id


def _is_in_scope(target: Target, entry: Entry, labels: Labels, context: Context) -> bool:
    """By the caller's address, or by the one that the vendor resolves."""
    if keeps(context.terms.within, labels):
        return True
    resolved = context.tenant.labels_in(target.kind, entry.id)
    return entry.callers_address is not None and keeps(context.terms.within, labels | resolved)


def _is_younger_than_the_request(first: FirstRead, context: Context) -> bool:
    """For a record that was written around the gateway, only the vendor's own timestamp tells."""
    terms, stated = context.terms, first.stated
    if terms.cause is not Cause.REQUEST or terms.written_by is None or first.entry.versions:
        return False
    if stated is None or stated.age is None:
        return False
    return context.now - stated.age > terms.written_by + context.tenant.clock_skew


def has_a_later_part(entry: Entry, context: Context) -> bool:
    """A write since the caller's bulk request has continued a record of unknown age, which that request has spared."""
    terms, current = context.terms, entry.current
    if terms.cause is not Cause.REQUEST or terms.written_by is None or current is None or current.condemned:
        return False
    return current.continues_foreign and current.since > terms.written_by


def is_a_later_record(first: FirstRead, context: Context) -> bool:
    """It was written whole after the request. That it has been blocked or forgotten since does not make it meant."""
    moment = context.terms.written_by
    if moment is None or first.seen is None or first.seen.marker:
        return False
    shown = match(first.seen, first.entry, context.tenant.lag).versions
    return bool(shown) and all(each.write and not each.continues_foreign and each.since > moment for each in shown)


def was_changed_while_held(target: Target, entry: Entry, context: Context) -> bool:
    """It has been updated or restored since a legal hold put its forget off, which has not asked for that content."""
    moment, current = context.terms.written_by, entry.current
    if not target.put_off or moment is None or current is None or not current.write:
        return False
    if current.condemned:
        # A later write that has been forgotten since is no part of this forget either.
        return current.since > moment
    return current.acknowledgement is not None and current.acknowledgement.at > moment


def is_other_content(target: Target, first: FirstRead, context: Context) -> bool:
    """Whether the address now holds something else than what the record was selected for."""
    seen, stated, conditions = first.seen, first.stated, context.terms.only
    if seen is None or stated is None:
        return first.read.outcome is ReadOutcome.FOUND and target.source is not Source.NAMED
    if seen.marker:
        return False
    if conditions is not None and not meets(conditions, stated.facts or Facts(places=())):
        return True
    found = match(seen, first.entry, context.tenant.lag)
    if target.put_off:
        is_younger = (stated.written_after or 0.0) > (context.terms.written_by or math.inf)
        return (
            seen.fingerprint not in target.put_off
            or is_younger
            or _is_back_after_another_forget(first.entry)
            or _was_written_again(seen, found, first.entry, context)
        )
    return found.kind is MatchKind.FOREIGN and target.source is Source.INDEXED and not target.derived_from


def _is_back_after_another_forget(entry: Entry) -> bool:
    """Then it may be from a restored backup, and an operator has been asked already."""
    judgement = entry.standing.judgement if entry.standing else None
    return judgement is not None and judgement.reason is Reason.RESURRECTED


def _was_written_again(seen: Observation, found: Match, entry: Entry, context: Context) -> bool:
    """Around the gateway, since its forget was put off. A read may have made a version of it already."""
    if found.kind is MatchKind.FOREIGN:
        return entry.has_had(seen.fingerprint)
    moment = context.terms.written_by
    return found.only is not None and not found.only.write and moment is not None and found.only.since > moment


def is_dated_otherwise(target: Target, hit: Hit) -> bool:
    """For a blocked write. Without a stamp, only the vendor's time tells it from a later write of the same record."""
    return target.written_at is not None and hit.seen.by_id and hit.written_at != target.written_at


def is_meant_as_indexed(target: Target, context: Context) -> bool:
    """Then other content under its id is no part of it."""
    return context.terms.cause.is_late or target.source is Source.INDEXED


def is_a_copy_that_must_stay(target: Target, seen: Observation, context: Context) -> bool:
    """Under an alias, with an id of its own. No read-back has shown that row, so only its text ties it to the write."""
    if not context.terms.cause.is_late or context.terms.cause is Cause.RETRY or context.kind(target).store.exclusive:
        return False
    return seen.key != target.key and not seen.marker


def is_selected(target: Target, before: Before, context: Context) -> bool:
    """The index's word that a record lies in a caller's selection counts only once the vendor's list has shown it."""
    if target.source is not Source.UNLISTED:
        return True
    return context.kind(target).listing in before.controls


def is_derived(target: Target, first: FirstRead, context: Context) -> bool | None:
    """The index only nominates a record. It may have been written again since, through the gateway or around it.

    None if it now refers to a name that the index does not know, which may or may not stand for a source.
    """
    is_a_piece = bool(pieces_among(first.entry, target.derived_from))
    if context.terms.mode is not Mode.ERASE and not is_a_piece and _is_non_erasable(first, context):
        return False
    if context.terms.mode is not Mode.ERASE and first.entry.state is State.BLOCKED and first.seen is None:
        # Its entry mixes the blocked write's type with the references of what that replaced.
        return False
    return _refers_to_a_source(target, first, context)


def pieces_among(entry: Entry, names: Collection[str]) -> list[str]:
    """Those of the named records of whose text the vendor has made this record a piece."""
    return [edge.target for edge in entry.references if edge.type == PIECE_OF and edge.target in names]


def _refers_to_a_source(target: Target, first: FirstRead, context: Context) -> bool | None:
    shown, leads = _references_shown(target, first), first.stated.leads_to_a_source if first.stated else {}
    shows_a_source = any(name in target.derived_from or leads.get(name) for name in shown or ())
    found = UNKNOWN if first.seen is None else match(first.seen, first.entry, context.tenant.lag)
    if found.kind is MatchKind.FOREIGN:
        return shows_a_source
    if shown is not None and not any(version.write for version in first.entry.versions):
        # The index has its references just as a read showed them, so this read is the better word.
        return shows_a_source
    indexed = {edge.target for edge in first.entry.references}
    if indexed.isdisjoint(target.derived_from):
        return False
    if shown is None or shows_a_source:
        return True
    return False if shown <= {*indexed, *leads} else None


def new_references(target: Target, first: FirstRead) -> tuple[Edge, ...]:
    """Those that a read shows and the entry lacks. They may lead to a record that this forget is yet to take."""
    if first.stated is None or _references_shown(target, first) is None:
        return ()
    indexed = {edge.target for edge in first.entry.references}
    return tuple(edge for edge in first.stated.references if edge.target not in indexed)


def _is_non_erasable(first: FirstRead, context: Context) -> bool:
    types = {first.entry.type}
    if first.stated is not None and first.seen is not None and not first.seen.marker:
        types.add(first.stated.type)
    return not types.isdisjoint(context.tenant.non_erasable)


def _references_shown(target: Target, first: FirstRead) -> set[str] | None:
    """None unless the read is up to date, and the record has the fields in which the index found its references."""
    stated = first.stated
    if stated is None or first.seen is None or first.seen.marker or first.behind:
        return None
    found_in = {edge.type for edge in first.entry.references if edge.target in target.derived_from}
    return {edge.target for edge in stated.references} if found_in.issubset(stated.reference_types) else None


def speaks_for(target: Target, entry: Entry, context: Context) -> bool:
    """Whether a caller to whom no read showed the record may still have it hidden."""
    if context.terms.cause is Cause.OPERATOR:
        return True
    placements = [entry.placement]
    if entry.gone or entry.is_due(context.now):
        placements += [version.placement for version in entry.versions if not version.applied]
    if not any(context.may_see(target, placement) for placement in placements):
        return False
    return not context.kind(target).absence_may_be_denial or entry.credential == context.credential
