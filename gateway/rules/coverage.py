"""What a find or an erasure did not cover. Its verdict is about the person, so each such place makes it `partial`."""

from collections.abc import Iterable
from typing import Any

from gateway.rules.stored import Stored
from gateway.rules.verdicts import Judgement, Reason, Verdict


class Gap(Stored, kw_only=True):
    """A place that may hold some of a selection. It is stored and signed, so it never holds memory text."""

    place: str
    """In words that an operator can act on, such as "threads with no known owner"."""
    count: int | None = None
    """How many things lie there. None if that is not known."""
    advice: str
    """What to do about it, in full sentences."""
    reason: Reason = Reason.NOT_ALL_SEARCHED

    @property
    def judgement(self) -> Judgement:
        return Judgement(Verdict.PARTIAL, self.reason)


def with_gaps(known: Iterable[Gap], found: Iterable[Gap]) -> list[Gap]:
    """One for each place, and the later one stands, so that a step may run twice."""
    return list({gap.place: gap for gap in (*known, *found)}.values())


def as_claims(gaps: Iterable[Gap]) -> list[dict[str, Any]]:
    """As receipts, exports and previews give them, under `not_covered`."""
    return [{"place": gap.place, "count": gap.count, "advice": gap.advice, "reason": gap.reason.value} for gap in gaps]


def in_a_sentence(claim: dict[str, Any]) -> str:
    count = "" if claim["count"] is None else f" ({claim['count']})"
    return f"{claim['place']}{count}. {claim['advice']}"
