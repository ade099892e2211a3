"""One round of reads after a forget: what it adds to the record's entry, and the verdict."""

from collections.abc import Iterator

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import is_the_very_record
from gateway.rules.barriers import BarrierStatus, precedes
from gateway.rules.forget.actions import Look
from gateway.rules.forget.context import Context, surfaces_for
from gateway.rules.forget.controls import is_spelt_otherwise
from gateway.rules.forget.evidence import Round
from gateway.rules.forget.hits import Scene, Sort, all_hits, is_own, sorted_hits, status_of, with_what_was_seen
from gateway.rules.forget.meant import is_meant_as_indexed
from gateway.rules.forget.phases import Accepted, After, Before
from gateway.rules.forget.same_record import (
    has_left_nothing,
    is_named_by_an_alias,
)
from gateway.rules.forget.shown import shown_in
from gateway.rules.forget.survivors import may_be_reused, survivors_of
from gateway.rules.forget.verdicts import BY_ID, ForgetEvidence, Shown, judge_forget
from gateway.rules.match import ReadOutcome, match
from gateway.rules.records import Entry, unique
from gateway.rules.verdicts import SUPERSEDED, Judgement, Reason, Verdict, is_clean, pending, unverified

MOST_ATTEMPTS = 3
ALIAS_REMAINS = Judgement(Verdict.PARTIAL, Reason.ALIAS_REMAINS)


def look_after(record: Accepted, context: Context) -> Look:
    """The same reads as before the forget."""
    target, before, entry = record.target, record.before, record.before.entry
    addresses = unique([target.id], [] if entry.callers_address else [entry.id], entry.spellings)
    surfaces = () if before.missed else surfaces_for(context.kind(target), before.labels_for(target))
    return Look(target, before, addresses, surfaces)


def check(scene: Scene) -> Accepted:
    """The record with its new verdict, and with its entry as the round leaves it."""
    scene = scene._replace(entry=_with_what_has_landed(scene))
    before = _with_late_controls(scene)
    after = shown_in(scene, missed=before.missed)
    entry, has_landed = with_what_was_seen(scene)
    record = replace(
        scene.record,
        before=replace(before, entry=entry),
        after=after,
        # If a write has only now landed, no delete has been sent since.
        attempts=0 if has_landed else scene.record.attempts,
        survivors={},
    )
    if _shows_a_later_write(scene):
        return replace(record, judgement=SUPERSEDED)
    if _is_back(record, scene.context) or _has_gone_and_come_back(record, scene) or _has_only_now_come(record, scene):
        return replace(record, judgement=unverified(Reason.RESURRECTED))
    if before.texts != scene.record.before.texts and not scene.is_last:
        # The searches must show the new text before it is deleted, to be worth anything after.
        return replace(record, judgement=pending(Reason.STILL_CHECKING))
    evidence = _evidence(record, scene.context)
    may_try_again = evidence.survives and record.hidden and record.attempts < MOST_ATTEMPTS
    survivors = survivors_of(scene._replace(record=record, entry=entry)) if may_try_again else {}
    if may_try_again and not survivors and _is_only_on_a_surface(after) and may_be_reused(scene) and not scene.is_last:
        # It gets no delete, and as many rounds as if it had, in which an index may catch up.
        return replace(record, attempts=record.attempts + 1, judgement=pending(Reason.STILL_CHECKING))
    return replace(record, judgement=judge_forget(evidence), survivors=survivors)


def _is_only_on_a_surface(after: After) -> bool:
    return after.surfaces[BY_ID] is Shown.GONE and Shown.PRESENT not in after.spellings.values()


def _shows_a_later_write(scene: Scene) -> bool:
    return any(hit.seen.by_id and sort is Sort.LATER_WRITE for _, hit, sort in sorted_hits(scene))


def _is_back(record: Accepted, context: Context) -> bool:
    """This forget found the record gone, as an earlier one had left it. What shows now has been written since."""
    earlier, target, after = record.method.earlier, record.target, record.after
    if earlier is None or context.kind(target).store.exclusive or not record.before.texts or record.attempts != 1:
        return False
    if after.surfaces[BY_ID] is Shown.PRESENT:
        return is_clean(earlier.judgement)
    by_alias = is_named_by_an_alias(target, record.before.entry, context.tenant.key_of)
    return by_alias and has_left_nothing(earlier.judgement) and Shown.PRESENT in after.spellings.values()


def _has_gone_and_come_back(record: Accepted, scene: Scene) -> bool:
    """The round before showed that the delete had worked, or had no answer by id after an earlier one that may have.

    So unless this is the very record, it may be a new write.
    """
    store, earlier, now = scene.context.kind(record.target).store, scene.record.after, record.after
    if store.exclusive or earlier.surfaces.get(BY_ID) is Shown.PRESENT:
        return False
    # A write that lands late is meant if the forget names its id. It need not derive from what was named.
    may_have_landed = record.attempts == 0 or any(each.lands_until is not None for each in scene.entry.versions)
    if may_have_landed and not record.target.derived_from:
        return False
    was, shown = earlier.surfaces | earlier.spellings, now.surfaces | now.spellings
    returned = any(was.get(name) is Shown.GONE and each is Shown.PRESENT for name, each in shown.items())
    returned |= was.get(BY_ID) is Shown.FAILED and shown[BY_ID] is Shown.PRESENT
    by_address = (hit.seen for read in scene.reads.addresses.values() for hit in read.hits)
    return returned and not any(is_the_very_record(seen, scene.entry, store.identity) for seen in by_address)


def _has_only_now_come(record: Accepted, scene: Scene) -> bool:
    """It was selected for conditions, and its id gave nothing then. So no read has shown that this meets them."""
    kind, was_shown = scene.context.kind(record.target), BY_ID in scene.record.before.controls
    if scene.context.terms.only is None or was_shown or kind.store.exclusive:
        return False
    return record.after.surfaces[BY_ID] is Shown.PRESENT and not kind.may_lag


def _evidence(record: Accepted, context: Context) -> ForgetEvidence:
    kind, before, after = context.kind(record.target), record.before, record.after
    sent_at = record.acknowledgement.at
    return ForgetEvidence(
        surfaces=after.surfaces,
        controls=before.controls,
        spellings=after.spellings,
        missed=before.missed,
        awaiting_write=any(each.condemned and each.may_land(sent_at) for each in before.entry.versions),
        archives=kind.archives,
        sampled=kind.sampled,
        may_be_empty=kind.may_be_empty,
        residue=bool(kind.residue),
        soft=record.method.at_vendor == "soft" and after.surfaces[BY_ID] is not Shown.PRESENT,
    )


# What the round adds to what is known


def _with_what_has_landed(scene: Scene) -> Entry:
    """The writes that can no longer land, and the texts and chunks that the record is now known to have had."""
    entry, record, reads = scene.entry.copy(), scene.record, scene.reads
    by_id = reads.addresses[record.target.id]
    for version in entry.versions:
        written = version.acknowledgement
        is_passed = written is not None and status_of(written, by_id, scene.context) is BarrierStatus.PASSED
        if version.lands_until is not None and (is_passed or version.write in reads.landed):
            versions.note_landed(version, scene.context.now)
    for text, shown_at in _texts_from_before(scene):
        versions.note_earlier(entry, text, shown_at)
    for readings in reads.surfaces.values():
        for read in readings:
            versions.note_chunks(entry, read.chunks)
    return entry


def _texts_from_before(scene: Scene) -> Iterator[tuple[str, float]]:
    """What a replica shows before it has applied the forget was part of it, if somebody has asked for the record."""
    if not scene.record.hidden or is_meant_as_indexed(scene.record.target, scene.context):
        return
    for _, hit in all_hits(scene):
        seen = hit.seen
        is_a_text = not seen.marker and not hit.marked
        if seen.fingerprint and is_a_text and precedes(seen, scene.record.acknowledgement) and is_own(hit, scene):
            yield seen.fingerprint, seen.started


def _with_late_controls(scene: Scene) -> Before:
    """A hit is also a control: that read has now shown the record, before the one that will find it gone."""
    target, before, lag = scene.record.target, scene.record.before, scene.context.tenant.lag
    for surface, hit, sort in sorted_hits(scene):
        if sort is not Sort.CONDEMNED:
            continue
        is_itself = hit.seen.key == target.key and not is_spelt_otherwise(hit, target, before)
        shown_on = surface if is_itself else None
        before = replace(before, missed=False, controls=unique(before.controls, [shown_on]))
        if surface in (BY_ID, None) and match(hit.seen, scene.entry, lag).versions:
            before = replace(before, texts=unique(before.texts, [hit.seen.fingerprint]))
    if before.texts == scene.record.before.texts:
        return before
    # A narrow read asks for the old text, and would miss the new. What it has shown is no control for the wide one.
    return replace(before, narrowed=(), controls=tuple(name for name in before.controls if name not in before.narrowed))


# A record that is no longer this forget's


def judge_superseded(record: Accepted, entry: Entry | None, reads: Round, context: Context) -> Judgement:
    """A new write of the id does not replace what an old alias may still give."""
    key_of = context.tenant.key_of
    taken_over = {record.target.key, *map(key_of, entry.spellings if entry else ())}
    orphans = [name for name in record.before.entry.spellings if key_of(name) not in taken_over]
    all_are_gone = all(_is_gone(name, record, reads, context) for name in orphans)
    return SUPERSEDED if all_are_gone else ALIAS_REMAINS


def _is_gone(address: str, record: Accepted, reads: Round, context: Context) -> bool:
    if record.after.spellings.get(address) is Shown.GONE:
        return True
    read = reads.addresses.get(address)
    if read is None or read.outcome is not ReadOutcome.ABSENT:
        return False
    return status_of(record.acknowledgement, read, context) is BarrierStatus.PASSED
