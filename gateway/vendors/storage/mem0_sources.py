"""Which of Mem0's raw messages a fact was made from. Mem0 keeps no link, but it saves them right after the fact."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gateway.rules.text import normalise

# Between the two, an add only links entities.
_LONGEST_GAP = 60.0
_ROUNDING = 0.002
# Once the clocks are set against each other, an add's own messages seem no later than this.
_MOST_SKEW = 2.0
# These would tie a fact to any message. Mem0's facts often begin with "User".
_COMMON_WORDS = "user the and but for from with that this what you your are was has have not"


class Message(NamedTuple):
    id: str
    text: str
    saved_at: float
    """The same for all the messages of one add."""


class Extraction(NamedTuple):
    text: str
    at: float


class Fact(NamedTuple):
    texts: Sequence[str]
    """Every version of it."""
    extraction: Extraction | None
    """None if it was stored as it was sent, which saves no message."""
    following: Sequence[Extraction]
    """The next few facts of any scope."""
    answered_at: float | None = None
    """When its add returned, if that went through the gateway. The add had saved its messages by then."""


def sources_of(fact: Fact, messages: Sequence[Message], equal: Sequence[Fact] = ()) -> list[Message]:
    """Of its scope's messages: those that quote it, and those of its own add, where none of these quotes it.

    A message that one of the `equal` facts came from stays as long as that fact does.
    """
    own = messages_of_its_add(fact, messages)
    others = {message for each in equal for message in messages_of_its_add(each, messages)}.difference(own)
    quoting = [each for each in messages if each not in others and any(_quotes(each.text, it) for it in fact.texts)]
    return quoting if any(message in quoting for message in own) else [*quoting, *own]


def _quotes(message: str, text: str) -> bool:
    words = _words(text)
    return bool(words) and f" {' '.join(words)} " in f" {' '.join(_words(message))} "


def messages_of_its_add(fact: Fact, messages: Sequence[Message]) -> list[Message]:
    if (extraction := fact.extraction) is None:
        return []
    times = sorted({each.saved_at for each in messages if 0 <= each.saved_at - extraction.at <= _LONGEST_GAP})
    batches = [[each for each in messages if each.saved_at == saved_at] for saved_at in times]
    in_time = [each for each in batches if fact.answered_at is not None and not _is_late(each, fact.answered_at)]
    if len(in_time) > 1:
        # Other adds of its scope ran beside this one.
        return _closest_to(extraction.text, in_time)
    if not batches or _is_a_later_adds(batch := batches[0], extraction, fact.answered_at):
        return []
    later = [each.text for each in fact.following if each.at <= times[0]]
    return [] if _is_a_later_facts(batch, extraction.text, later) else batch


def _is_late(batch: Sequence[Message], answered_at: float) -> bool:
    return batch[0].saved_at > answered_at + _ROUNDING


def _shared_stems(batch: Sequence[Message], text: str) -> int:
    return len(_stems(*(each.text for each in batch)) & _stems(text))


def _closest_to(text: str, batches: Sequence[list[Message]]) -> list[Message]:
    """Empty unless one of them has more of its words than any other."""
    best, second, *_ = sorted(batches, key=lambda batch: -_shared_stems(batch, text))
    return best if _shared_stems(best, text) > _shared_stems(second, text) else []


def _is_a_later_adds(batch: Sequence[Message], extraction: Extraction, answered_at: float | None) -> bool:
    """A short time alone does not decide, since the answer is dated by the gateway's clock."""
    if answered_at is None or not _is_late(batch, answered_at):
        return False
    return _is_late(batch, max(answered_at, extraction.at) + _MOST_SKEW) or not _shared_stems(batch, extraction.text)


def _is_a_later_facts(batch: Sequence[Message], text: str, later: Sequence[str]) -> bool:
    """The fact's own messages may be gone, and the next ones then speak of another fact and not of this one."""
    said, own, others = _stems(*(each.text for each in batch)), _stems(text), _stems(*later)
    return bool(said & (others - own)) and not said & (own - others)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", normalise(text))


def _stems(*texts: str) -> set[str]:
    return {word[:4] for text in texts for word in _words(text) if len(word) > 2}.difference(_COMMON_WORDS.split())
