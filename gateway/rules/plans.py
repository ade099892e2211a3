"""What a forget does with each of its records, from what the reads before it showed."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from msgspec import Struct

from gateway.rules.authority import Cause, StoreFacts, may_delete, why_expiry_must_stay
from gateway.rules.barriers import BarrierStatus, Lag, Read, barrier_status, reflects
from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.match import UNANSWERED, MatchKind, Observation, ReadOutcome, is_condemned, match
from gateway.rules.records import Entry, Mode, State
from gateway.rules.verdicts import PENDING, Reason, Verdict, needs_operator
from gateway.rules.versions import expire, follow_the_store, written_after

DOUBTS = {
    ReadOutcome.CROWDED: Reason.SURFACE_CROWDED,
    ReadOutcome.DENIED: Reason.CHECK_DENIED,
    ReadOutcome.REJECTED: Reason.CHECK_DENIED,
    ReadOutcome.OUTAGE: Reason.CHECK_FAILED,
    ReadOutcome.UNCLEAR: Reason.UNCLEAR_EVIDENCE,
}


class Source(StrEnum):
    """Why a record is part of a forget."""

    NAMED = "named"
    """The caller gave its address, so whatever that gives is meant."""
    SELECTED = "selected"
    """It lies in the scope that is being forgotten."""
    UNLISTED = "unlisted"
    """Only the index says so, and that the caller of the bulk forget may see it."""
    INDEXED = "indexed"
    """It is meant only as the index knows it: derived from a forgotten record, or condemned."""


class Plan(StrEnum):
    FORGET = "forget"
    REPEAT = "repeat"
    """Forgotten already, and nothing shows otherwise: nothing is sent."""
    PASS_ON = "pass_on"
    """No read showed it: the caller's delete is sent, and the index hides nothing on that caller's word."""
    SKIP = "skip"
    """Not what this forget is about."""
    ADOPT = "adopt"
    """Late work found content that was written around the gateway."""
    RENEW = "renew"
    """The store shows that its TTL has been renewed."""
    UNREACHABLE = "unreachable"
    """Part of this forget, but it cannot be read or must not be deleted yet."""


class FirstRead(Struct):
    outcome: ReadOutcome
    seen: Observation | None
    """None unless it showed this very record."""
    behind: bool
    """It may predate the last mutation that the index knows of."""
    now: float
    in_bounds: bool | None = True
    """Whether the record lies in the scope that is being forgotten. None if no read says."""
    speaks_for: bool = True
    """Whether a caller to whom no read showed the record may still have it hidden."""
    may_lag: bool = False
    """It may predate a write that the index does not know of."""
    references: Collection[str] | None = None
    """What the record refers to, where the read tells."""
    non_erasable: bool = False
    """Its type is one that only an erasure takes for the sake of another record."""
    put_off: Collection[str] = ()
    """The texts that were meant, if a legal hold has delayed the forget."""


def has_moved_on(entry: Entry, now: float, after_job: str | None, written_by: float | None, *, expiry: bool) -> bool:
    """Whether the record is no longer what a forget was started for. Late work that must wait comes round again."""
    if after_job is None and not expiry:
        return written_by is not None and written_after(entry, written_by)
    if any(not each.applied and not each.condemned and each.may_land(now) for each in entry.versions):
        return True
    return not entry.is_due(now) if expiry else entry.standing is None or entry.standing.job != after_job


def awaits_a_later_write(entry: Entry, now: float, written_by: float | None) -> bool:
    """A forget spares what was written after it. Until that has landed, the vendor still has what was meant."""
    current = entry.current
    return written_by is not None and current is not None and current.may_land(now) and written_after(entry, written_by)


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


def is_behind(read: Read, seen: Observation | None, entry: Entry, lag: Lag) -> bool:
    acknowledgement = entry.last_acknowledgement
    if acknowledgement is None or reflects(read, acknowledgement, lag):
        return False
    if barrier_status(acknowledgement, read.started, read.position, lag.bound) is BarrierStatus.NOT_YET:
        return True
    # With no barrier, only an earlier text gives a lagging replica away.
    versions = match(seen, entry, lag).versions if seen else ()
    return bool(versions) and all(each.applied and each is not entry.current for each in versions)


def awaits_condemned(entry: Entry, now: float) -> bool:
    return any(version.condemned and version.may_land(now) for version in entry.versions)


def plan_asked(
    source: Source, mode: Mode | None, entry: Entry, read: FirstRead, lag: Lag, derived_from: Collection[str] = ()
) -> Plan:
    """`derived_from` has the keys of the forgotten records for whose sake this one is meant."""
    spared = read.non_erasable and mode is not Mode.ERASE
    if derived_from and (spared or not _still_derives(entry, read, derived_from, lag)):
        return Plan.SKIP
    if read.outcome in UNANSWERED:
        return Plan.SKIP if source is Source.UNLISTED and read.outcome is ReadOutcome.DENIED else Plan.UNREACHABLE
    if read.in_bounds is False or (
        source is not Source.NAMED and read.outcome is ReadOutcome.FOUND and read.seen is None
    ):
        return Plan.SKIP
    if read.seen is None:
        return _plan_for_a_miss(mode, entry, read)
    is_foreign = match(read.seen, entry, lag).kind is MatchKind.FOREIGN
    if read.in_bounds is None:
        return Plan.UNREACHABLE
    is_later = bool(read.put_off) and read.seen.fingerprint not in read.put_off
    if (source is Source.INDEXED or is_later) and is_foreign and not derived_from:
        return Plan.SKIP
    soft = entry.tombstone is not None and entry.tombstone.at_vendor == "soft" and not is_foreign
    as_it_was_left = read.seen.marker or read.behind or soft
    repeats = as_it_was_left and mode not in (Mode.DELETE, Mode.ERASE) and _is_settled(entry, read)
    return Plan.REPEAT if repeats else Plan.FORGET


def _still_derives(entry: Entry, read: FirstRead, sources: Collection[str], lag: Lag) -> bool:
    """The index only nominates a record. It may have been written again since, through the gateway or around it."""
    indexed = {edge.target for edge in entry.references}
    shown = None if read.references is None or read.behind else {*read.references}
    if read.seen is not None and match(read.seen, entry, lag).kind is MatchKind.FOREIGN:
        return not (shown or set()).isdisjoint(sources)
    # The index has resolved the aliases that the record shows, so one that it lacks may stand for a source.
    return not indexed.isdisjoint(sources) and (shown is None or not shown <= indexed - {*sources})


def _plan_for_a_miss(mode: Mode | None, entry: Entry, read: FirstRead) -> Plan:
    known = any(not each.condemned or each.may_land(read.now) for each in entry.versions)
    erases = entry.gone and mode is Mode.ERASE and entry.state is not State.MISSED
    if not read.speaks_for or not (known or erases or entry.state in FORGOTTEN):
        return Plan.PASS_ON
    upgrade = mode is Mode.ERASE and entry.state is not State.ERASED
    repeats = read.outcome is ReadOutcome.ABSENT and not upgrade and _is_settled(entry, read)
    return Plan.REPEAT if repeats else Plan.FORGET


def _is_settled(entry: Entry, read: FirstRead) -> bool:
    """Whether an earlier forget has condemned all that there is, and has not been seen to fail."""
    stone = entry.standing
    if stone is None or stone.state not in FORGOTTEN or (stone.judgement or PENDING).verdict is Verdict.VIOLATED:
        return False
    # Its verdict is given again only on a read that shows the present. Else it takes a new mutation and barrier.
    if stone.seen_again or (read.may_lag and stone.judgement is not None):
        return False
    return all(version.condemned and not version.may_land(read.now) for version in entry.versions)


def plan_late(cause: Cause, entry: Entry, read: FirstRead, store: StoreFacts) -> tuple[Plan, Reason | None]:
    """Nobody has just asked for this delete, so it takes only what `match` condemns. A due entry is made to expire."""
    seen, lag = read.seen, store.lag
    if seen is not None and match(seen, entry, lag).kind is MatchKind.FOREIGN:
        return Plan.ADOPT, Reason.OTHER_CONTENT
    if seen is not None and follow_the_store(entry, seen, match(seen, entry, lag)) and not entry.is_due(read.now):
        return Plan.RENEW, None
    if entry.is_due(read.now):
        expire(entry, read.now)
    if read.behind or read.outcome in DOUBTS:
        return Plan.UNREACHABLE, DOUBTS.get(read.outcome, Reason.BARRIER_NOT_PASSED)
    if seen is None or may_delete(cause, entry, seen, store, read.now):
        return Plan.FORGET, None
    if is_condemned(seen, entry, lag) and not any(each.may_land(read.now) for each in entry.versions):
        return Plan.UNREACHABLE, why_expiry_must_stay(entry, seen, store, read.now) or Reason.RESURRECTED
    return Plan.UNREACHABLE, Reason.OUTCOME_UNKNOWN if match(seen, entry, lag).versions else Reason.OTHER_CONTENT


def lingers(entry: Entry) -> bool:
    """Whether text is known to be left behind an id that gives nothing, so that it is worth a delete."""
    judgement = entry.standing.judgement if entry.standing else None
    return judgement is not None and judgement.reason in (Reason.RESURRECTED, Reason.SOFT_DELETED)


class Kinship(Enum):
    """What another hit or address is to the record that is being forgotten."""

    SAME = auto()
    NAMESAKE = auto()
    """Another record, whose id the profile wrongly folds to the same key."""
    UNRELATED = auto()


class Subject(NamedTuple):
    key: str
    entry: Entry
    text: str | None
    """The fingerprint of the text that its read by id showed."""
    aliases: Collection[str]
    """The keys of its aliases."""


def kinship(subject: Subject, hit_id: str, seen: Observation) -> Kinship:
    """Equal text is not identity, and neither is an equal name: an alias or another spelling must have both."""
    entry = subject.entry
    known = seen.marker or any(seen.fingerprint in version.fingerprints for version in entry.versions)
    if seen.key != subject.key:
        return Kinship.SAME if seen.key in subject.aliases and known else Kinship.UNRELATED
    if hit_id == entry.id or seen.fingerprint is None or seen.marker:
        return Kinship.SAME
    return Kinship.SAME if (known if subject.text is None else seen.fingerprint == subject.text) else Kinship.NAMESAKE


def own_pieces(pieces: Mapping[str, str], records: Sequence[str], *, deleted: bool) -> list[str]:
    """Of chunks by their keys, those that the other records' texts do not account for.

    Before the delete, a piece that another record has too may be either's. After it, only a surplus is left over.
    """
    counts = Counter(pieces.values())
    explained = {piece: sum(piece in text for text in records) for piece in counts}
    return [
        key for key, piece in pieces.items() if (counts[piece] > explained[piece] if deleted else not explained[piece])
    ]
