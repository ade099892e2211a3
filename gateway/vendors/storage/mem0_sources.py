"""Which of Mem0's raw messages a fact was made from. Mem0 keeps no link, but it saves them right after the fact."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gateway.rules.text import normalise

# Between the two, an add only links entities.
_LONGEST_GAP = 60.0
_ROUNDING = 0.002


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
    times = [each.saved_at for each in messages if 0 <= each.saved_at - extraction.at <= _LONGEST_GAP]
    if not times:
        return []
    saved_at = min(times)
    batch = [each for each in messages if each.saved_at == saved_at]
    if _is_a_later_adds(batch, extraction.text, fact.answered_at):
        return []
    later = [each.text for each in fact.following if each.at <= saved_at]
    return [] if _is_a_later_facts(batch, extraction.text, later) else batch


def _is_a_later_adds(batch: Sequence[Message], text: str, answered_at: float | None) -> bool:
    """The time alone does not decide, since it is by the gateway's clock."""
    is_late = answered_at is not None and batch[0].saved_at > answered_at + _ROUNDING
    return is_late and _stems(*(each.text for each in batch)).isdisjoint(_stems(text))


def _is_a_later_facts(batch: Sequence[Message], text: str, later: Sequence[str]) -> bool:
    """The fact's own messages may be gone, and the next ones then speak of another fact and not of this one."""
    said, own, others = _stems(*(each.text for each in batch)), _stems(text), _stems(*later)
    return bool(said & (others - own)) and not said & (own - others)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", normalise(text))


def _stems(*texts: str) -> set[str]:
    return {word[:4] for text in texts for word in _words(text) if len(word) > 2}
