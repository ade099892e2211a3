"""A legal hold outranks every authority to delete."""

from gateway.rules.authority import Cause
from gateway.rules.forget.actions import Change, KeepHeldCopy
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import Hit
from gateway.rules.forget.phases import Before, CopyTerms
from gateway.rules.forget.request import Source, Target
from gateway.rules.records import unique


def may_go_ahead(target: Target, context: Context) -> bool:
    """A client's own forget goes ahead once a copy is safe. Whatever the gateway would do unasked is put off."""
    return context.terms.cause is Cause.REQUEST and target.source is not Source.INDEXED


def texts_put_off(target: Target, before: Before) -> tuple[str, ...]:
    """The forget is of the record as it is now: what is written under its id during the hold is not meant."""
    known = (version.fingerprints for version in before.entry.versions)
    return target.put_off or unique([target.listed], before.texts, *known)


def held_copy_terms(before: Before, restorable: CopyTerms | None = None) -> CopyTerms:
    """The copy is the owner's whom the vendor names, also where the index takes the text for another's write."""
    written = (each.placement for each in reversed(before.entry.versions) if each.placement.labels)
    placement = before.placement or next(written, before.entry.placement)
    if restorable is not None and restorable.placement.labels == placement.labels:
        return restorable
    return CopyTerms(placement)


def copy_before_deleting_again(target: Target, before: Before, hit: Hit) -> list[Change]:
    """For a record under a hold, since the first read may have come before its write had landed."""
    if hit.seen.key != target.key or hit.seen.marker:
        return []
    return [KeepHeldCopy(target, before.entry.id, held_copy_terms(before), hit.seen.fingerprint)]
