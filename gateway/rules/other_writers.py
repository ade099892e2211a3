"""Whether a record that breaks a write's terms may be another writer's, with the same id and text."""

from gateway.rules.barriers import Acknowledgement
from gateway.rules.items import Write
from gateway.rules.readback_evidence import ReadBack, Timing, exact_age, is_older_than, rounding_of, written_after
from gateway.rules.records import Version
from gateway.rules.scope import keeps, may_see
from gateway.rules.writes import OWN_WORK, Origin


def may_be_another_write(write: Write, found: ReadBack, acknowledgement: Acknowledgement, timing: Timing) -> bool:
    """It has this write's id and text. A label or a time that is not this write's makes it too doubtful to delete."""
    resolved = found.resolved
    if not found.may_be_contested or resolved is None or write.item.update or write.written.origin not in OWN_WORK:
        return False
    stated = resolved.placement.labels if resolved.placement else {}
    if not may_see(write.item.asked.placement.labels, stated, "conflict"):
        return True
    if (earliest := written_after(resolved, found.scope)) is None:
        return False
    return earliest > (acknowledgement.done_at or acknowledgement.at) or is_older_than(write, resolved, timing.now)


def may_be_anothers(write: Write, base: Version | None, found: ReadBack, now: float) -> bool:
    """The violation stands, and the record is hidden. But what was read may be another write of its id and text."""
    if found.others_have_written or _may_be_from_after_the_failure(write, found, now) or _was_read_late(write, found):
        return True
    if _has_a_scope_of_its_own(write, found):
        return True
    if base is None:
        return _may_be_what_it_replaced(write, found)
    return write.item.update is not None and _may_have_updated_another(base, found)


def _has_a_scope_of_its_own(write: Write, found: ReadBack) -> bool:
    """It is narrower than this overwrite asked, as it would be had the vendor kept another's write of the text."""
    resolved = found.resolved.placement if found.resolved else None
    if resolved is None or write.written.origin is not Origin.REPLACED or not found.may_be_contested:
        return False
    asked = write.item.asked.placement
    return resolved.level != asked.level and keeps(asked.scope, resolved.scope)


def _was_read_late(write: Write, found: ReadBack) -> bool:
    """A queued write is read long after it has landed. A stamp that is first seen then may be another write's too."""
    acknowledgement = write.written.acknowledgement
    was_queued = acknowledgement is not None and acknowledgement.type == "poll"
    return was_queued and found.may_be_contested


def _may_be_from_after_the_failure(write: Write, found: ReadBack, now: float) -> bool:
    """Its reply was lost. So the vendor's times must show that the record is from while its call was under way."""
    if write.acknowledged or not found.may_be_contested:
        return False
    if (age := exact_age(found.resolved)) is None or write.doubted_since is None:
        return True
    # The vendor may have stated that age at any moment until now, so only the latest date proves anything.
    return now - age + rounding_of(age) > write.doubted_since


def _may_be_what_it_replaced(write: Write, found: ReadBack) -> bool:
    """The vendor had a record of unknown text there. Where it gives exact times, they must show this one is newer."""
    if write.written.origin is not Origin.REPLACED or (age := exact_age(found.resolved)) is None:
        return False
    return found.may_be_contested and found.scope.started - age < write.started - rounding_of(age)


def _may_have_updated_another(base: Version, found: ReadBack) -> bool:
    """By the vendor's times the record is younger than the write whose scope and TTL the update was held to."""
    if base.acknowledgement is None or found.resolved is None or not found.may_be_contested:
        return False
    earliest = written_after(found.resolved, found.scope)
    return earliest is not None and earliest > (base.acknowledgement.done_at or base.acknowledgement.at)
