"""Which of the records that a selection meets are handed to a forget."""

from gateway.rules.records import Entry, Mode, State
from gateway.rules.verdicts import needs_operator


def is_new(entry: Entry | None, since: float) -> bool:
    """Whether the index knows the record only from reads after that moment, if at all."""
    if entry is None:
        return True
    return entry.tombstone is None and all(not each.write and each.since > since for each in entry.versions)


def is_finished(entry: Entry, mode: Mode | None) -> bool:
    """Whether a forget in this mode has nothing left to do."""
    stone = entry.standing
    if stone is None or (stone.judgement is not None and needs_operator(stone.judgement)):
        return False
    if any(not version.applied and not version.condemned for version in entry.versions):
        return False
    if mode is Mode.ERASE:
        return stone.state in (State.ERASED, State.MISSED)
    return mode is not Mode.DELETE or stone.at_vendor == "deleted"
