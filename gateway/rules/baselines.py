"""What a write is to the record that its id already names."""

from msgspec.structs import replace

from gateway.rules.barriers import BarrierType
from gateway.rules.items import Item
from gateway.rules.lifecycle import REFUSES_REFERENCES
from gateway.rules.match import Match, MatchKind, Observation
from gateway.rules.records import Entry, Version
from gateway.rules.verdicts import Reason, Refusal
from gateway.rules.versions import was_seen_to_expire
from gateway.rules.visibility import Hidden
from gateway.rules.writes import Origin, Resolved, is_wider_than_asked


def must_be_read_first(entry: Entry | None) -> bool:
    """For an update. Only a proved record with nothing to hide or hold is as the index says, for all that matters."""
    if entry is None or (current := entry.current) is None:
        return True
    is_plain = bool(current.write) and current.deadline is None and not current.contained
    return not is_plain or any(version.condemned for version in entry.versions)


def is_out_of_reach(why: Hidden | None, *, in_batch: bool) -> bool:
    """An update of a record that has ended ends with it, so it need not cost the rest of a batch their updates."""
    if in_batch and why in (Hidden.FORGOTTEN, Hidden.EXPIRED):
        return False
    return why is not None


def refusal_of_a_write_over(hidden: Entry, now: float, *, is_held: bool = False) -> Refusal:
    """Only a record that the gateway is about to delete is worth a retry."""
    if is_held:
        return Refusal(
            Reason.ID_OF_HIDDEN_RECORD, "A legal hold keeps that record until its release.", record=hidden.id
        )
    stone = hidden.standing
    if hidden.is_due(now) if stone is None else stone.judgement is None:
        return Refusal(Reason.RECORD_BUSY, "Its id is that of a hidden record, which it would revive.")
    advice = "Delete that record first, or have an operator keep it with memwarden escalations --keep."
    return Refusal(Reason.ID_OF_HIDDEN_RECORD, advice, record=hidden.id)


def is_news(entry: Entry, found: Match, resolved: Resolved) -> bool:
    """Whether the vendor shows something that no write through the gateway accounts for."""
    if (current := entry.current) is None or not current.write or found.kind is MatchKind.FOREIGN:
        return True
    return was_seen_to_expire(current) and resolved.shows_expiry and resolved.remaining is None


def as_repeat_in_batch(item: Item) -> Item:
    return replace(item, origin=Origin.MERGED if item.if_exists == "append" else Origin.UNKNOWN)


def as_write_over(item: Item, older: Version | None, now: float, skew: float) -> Item:
    """For a write whose id is taken, and which the vendor appends to that record or ignores."""
    if older is None or is_wider_than_asked(older, item.asked, item.if_exists or "append", now, skew):
        raise Refusal(Reason.MERGED_INTO_WIDER_RECORD, "It was not sent, and the older record stays as it is.")
    if item.if_exists == "append":
        return replace(item, origin=Origin.MERGED)
    return Item(asked=item.asked, id=item.id, key=item.key, ignored=True)


def may_have_been_missed(entry: Entry, barrier: BarrierType, now: float) -> bool:
    """For a record that a read has not found. Once its queued writes have run, it can only have been deleted."""
    if entry.current is None or entry.gone or barrier == "synchronous":
        return False
    return barrier != "poll" or any(version.may_land(now) for version in entry.versions)


def may_still_exist(entry: Entry, now: float) -> bool:
    """For a record that a read has not found: the vendor keeps something of it, or a write may yet make it."""
    is_kept = entry.standing is not None and entry.standing.at_vendor != "deleted"
    return is_kept or any(version.may_land(now) for version in entry.versions)


def is_restorable(entry: Entry | None, decision: str) -> bool:
    stone = entry.standing if entry else None
    return stone is not None and bool(stone.copy_until) and stone.decision == decision


def makes_way_for_a_restore(seen: Observation, key: str, copied_text: str | None) -> bool:
    """Any other text would be lost, also one that the id has had before. `copied_text` is a fingerprint."""
    return seen.key == key and (seen.marker or seen.fingerprint in (None, copied_text))


def references_kept(entry: Entry | None) -> list[str]:
    """A write may repeat what its record refers to already, even if that has been deleted since."""
    if entry is None or entry.state in REFUSES_REFERENCES:
        return []
    return [edge.target for edge in entry.references]
