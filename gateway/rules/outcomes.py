"""What a write's verdict makes of its version, and of its record."""

from msgspec.structs import replace

from gateway.rules.items import Write
from gateway.rules.lifecycle import FORGOTTEN, state_after
from gateway.rules.match import share_a_text
from gateway.rules.records import Entry, State, Tombstone, Version
from gateway.rules.scope import Placement
from gateway.rules.verdicts import Reason, Verdict
from gateway.rules.versions import base_of, doubt_again, inherit
from gateway.rules.writes import OWN_WORK, PROVED, Origin


def conclude(write: Write, entry: Entry, version: Version, shown: Placement | None) -> None:
    """`shown` is the placement that the read-back gave, where it counts in place of the one that was asked."""
    written, (verdict, reason) = write.written, write.written.judgement
    if write.failed and version.applied:
        doubt_again(version, entry)
    base = base_of(version, entry)
    version.text_unknown &= version.condemned
    version.may_be_anothers |= reason is Reason.OTHER_CONTENT and written.origin in OWN_WORK and version.applied
    version.may_be_anothers |= _is_a_duplicate(write) and _may_be_wanted_by_others(write, entry, version)
    if verdict is Verdict.VIOLATED and written.origin in OWN_WORK:
        version.condemned = True
        version.may_be_anothers |= _is_a_duplicate(write) or _looks_unchanged(write, version, base)
    elif verdict is Verdict.VIOLATED and base is not None:
        # The record is older than this write, so it stays, with the scope and lifetime that it had.
        version.inherits = ("scope", "ttl")
    if written.origin is Origin.MERGED:
        version.contained = base.contained if base else version.contained
        if base is None and written.resolved is not None:
            version.placement = written.resolved.placement or version.placement
    elif verdict in PROVED:
        version.placement, version.contained = shown or version.placement, reason is Reason.SCOPE_HELD_BY_GATEWAY
    inherit(entry)


def _is_a_duplicate(write: Write) -> bool:
    """The vendor has answered it with the id of a hidden record, which this write did not make."""
    return write.written.origin is Origin.REPLACED and write.written.id != write.item.id


def _may_be_wanted_by_others(write: Write, entry: Entry, version: Version) -> bool:
    """The hidden record is back after a forget, or has more than this write's text."""
    is_back = entry.tombstone is not None and entry.tombstone.state in (*FORGOTTEN, State.BLOCKED)
    return is_back or not set(version.fingerprints) <= set(write.item.fingerprints)


def _looks_unchanged(write: Write, version: Version, base: Version | None) -> bool:
    """It has the text and the scope that it had before, so the vendor may have dropped this overwrite."""
    if base is not None and base.may_be_anothers and base.stamp == version.stamp and share_a_text(base, version):
        # The write before it looked so too, and was blocked for a scope that may be the older record's.
        return True
    resolved = write.written.resolved and write.written.resolved.placement
    if base is None or base.condemned or not resolved or base.stamp != version.stamp:
        return False
    return resolved.scope == base.placement.scope and share_a_text(base, version)


def block(entry: Entry, version: Version, job: str, reason: str, now: float) -> None:
    """A refused write undoes no forget: that tombstone and its sealed copy stay."""
    stone = entry.tombstone
    if stone is None or state_after(stone.state, State.BLOCKED) is State.BLOCKED:
        stone = Tombstone(
            state=State.BLOCKED, decision=job, at=now, actor="memwarden", reason=reason, placement=version.placement
        )
    entry.tombstone = replace(stone, job=job, acknowledgement=None, judgement=None, checked_at=now, shrunk=False)


def hold_deadline(version: Version, deadline: float) -> None:
    """For a refused update whose client never heard of the refusal, and relies on the TTL that it gave."""
    version.inherits = version.inherits and tuple(part for part in version.inherits if part != "ttl")
    version.deadline = min(deadline, version.deadline or deadline)
