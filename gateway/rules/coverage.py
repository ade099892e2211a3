"""What a find or an erasure did not cover. Its verdict is about the person, so each such place makes it `partial`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gateway.rules.stored import Stored
from gateway.rules.verdicts import VERIFIED, Judgement, Reason, Verdict, unverified, worst

_IDS_SHOWN = 20


class Gap(Stored, kw_only=True):
    """A place that may hold some of a selection. It is stored and signed, so it never holds memory text."""

    place: str
    """In words that an operator can act on, such as "threads with no known owner"."""
    count: int | None = None
    """How many things lie there. None if that is not known."""
    advice: str
    """What to do about it, in full sentences."""
    reason: Reason = Reason.NOT_ALL_SEARCHED
    doubt: str | None = None
    """The name by which an operator can settle it, if one can."""

    @property
    def judgement(self) -> Judgement:
        return Judgement(Verdict.PARTIAL, self.reason)


RECORDS_NOT_OWNED = Gap(
    place="this subject's threads or records outside the tenant's part of the store",
    advice="The policy's owns leaves them out. If they are this person's, delete them yourself, or ask their tenant.",
)


class Doubt(NamedTuple):
    """Things that may be anybody's, and so stand against every erasure until an operator answers for them."""

    name: str
    place: str
    advice: str
    ids: Sequence[str]
    can_be_purged: bool = False
    """The ids are those of records that are gone, and that still have rows on a storage surface."""

    @property
    def gap(self) -> Gap:
        return Gap(place=self.place, count=len(self.ids), advice=self.advice, doubt=self.name)


def ownerless_records(kind: str, ids: Sequence[str]) -> Doubt:
    name = f"ownerless_{kind}s"
    advice = f"Delete those that are a person's, or give each its owner. If they are nobody's, settle {name}."
    return Doubt(name, f"{kind}s with no known owner", advice, ids)


def unlisted_records(kind: str) -> Doubt:
    name = f"unlisted_{kind}s"
    advice = (
        "Ask again if the vendor was down. In process, pass the checkpointer to guard, or name its database under "
        f"storage. If there are no {kind}s, settle {name}."
    )
    return Doubt(name, f"the list of all {kind}s, which could not be read", advice, ["all"])


def unnamed_container(dimension: str) -> Gap:
    advice = f"The vendor lists one {dimension} at a time, so name it in the scope, or in the rule under subjects."
    return Gap(place=f"records that the gateway has not seen, in any {dimension}", advice=advice)


def shared_records(kind: str, ids: Sequence[str]) -> Gap:
    advice = f"They are another person's now, so they stay until you delete them: {', '.join(ids[:_IDS_SHOWN])}."
    return Gap(place=f"{kind}s that this person has used, and another after them", count=len(ids), advice=advice)


def rows_with_the_text(storage: str, count: int) -> Gap:
    advice = (
        "They are earlier versions of records that stay, or raw messages. Run find with the same text to see them, "
        "and erase those records by id, or the whole subject."
    )
    return Gap(place=f"rows of {storage} that have the text", count=count, advice=advice)


def with_gaps(known: Iterable[Gap], found: Iterable[Gap]) -> list[Gap]:
    """One for each place, and the later one stands, so that a step may run twice."""
    return list({gap.place: gap for gap in (*known, *found)}.values())


def judge_search(doubt: Reason | None, gaps: Iterable[Gap], *, has_residue: bool) -> Judgement:
    """Whether an export is all that is held. `doubt` is why a list may be incomplete."""
    if doubt is not None:
        return unverified(doubt)
    kept = [Judgement(Verdict.PARTIAL, Reason.RESIDUE_KEPT)] if has_residue else []
    return worst([*(gap.judgement for gap in gaps), *kept], default=VERIFIED)


def as_claims(gaps: Iterable[Gap]) -> list[dict[str, Any]]:
    """As receipts, exports and previews give them, under `not_covered`."""
    return [
        {"place": gap.place, "count": gap.count, "advice": gap.advice, "reason": gap.reason.value, "doubt": gap.doubt}
        for gap in gaps
    ]


def in_a_sentence(claim: dict[str, Any]) -> str:
    count = "" if claim["count"] is None else f" ({claim['count']})"
    return f"{claim['place']}{count}. {claim['advice']}"
