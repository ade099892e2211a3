"""What the storage surfaces add to a record's verdict."""

from collections.abc import Iterable, Mapping, Sequence

from gateway.rules.forget.context import KindFacts
from gateway.rules.forget.evidence import Round
from gateway.rules.forget.phases import Accepted
from gateway.rules.forget.verdicts import Shown, with_storage
from gateway.rules.match import ReadOutcome
from gateway.rules.records import Entry, State
from gateway.rules.verdicts import Judgement, Reason


def is_due_for_a_purge(record: Accepted, reads: Round, kind: KindFacts) -> bool:
    """Only a record that a read by id has just shown to be gone, since its id may be used again."""
    if not kind.storage or not record.hidden or record.before.entry.state is State.MISSED:
        return False
    read = reads.addresses.get(record.target.id)
    return read is not None and read.outcome is ReadOutcome.ABSENT


def awaits_a_purge(entry: Entry, kind: KindFacts) -> bool:
    """It was forgotten when its storage surface was not configured, or was under a legal hold."""
    judgement = entry.standing.judgement if entry.standing else None
    return judgement is not None and judgement.reason is Reason.RESIDUE_KEPT and bool(kind.storage)


def left_after_storage(record: Accepted, storage: Mapping[str, Sequence[str]], entries: Iterable[str]) -> list[str]:
    """Of `residue` or `not_checked`, what no storage surface has been seen to hold and then to lose."""
    after = record.after
    if any(shown is not Shown.GONE for shown in after.archived.values()):
        return list(entries)
    cleared = [name for name in storage if after.stored.get(name) is Shown.GONE and name in record.before.controls]
    covered = {entry for name in cleared for entry in storage[name]}
    return [entry for entry in entries if entry not in covered]


def judge_storage(judgement: Judgement, record: Accepted, kind: KindFacts) -> Judgement:
    after = record.after
    if not after.stored:
        return judgement
    cleared = bool(kind.residue) and not left_after_storage(record, kind.storage, kind.residue)
    failed = [shown for shown in after.archived.values() if shown is Shown.FAILED]
    return with_storage(judgement, [*after.stored.values(), *failed], residue_cleared=cleared)
