"""The verdict of an erasure as it is now. A receipt is signed once, but records come back, and retries succeed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gateway.rules.lifecycle import FORGOTTEN
from gateway.rules.records import Tombstone
from gateway.rules.verdicts import PENDING, SUPERSEDED, Judgement, is_clean, worst


class VerdictChange(NamedTuple):
    """Of one record, after its forget had settled."""

    was: Judgement
    now: Judgement


def verdict_change(before: Tombstone | None, after: Tombstone | None) -> VerdictChange | None:
    """`before` and `after` are the tombstones that stand on a record. None if no receipt is outdated by the step."""
    if before is None or before.state not in FORGOTTEN or before.settled_at is None:
        return None
    was = before.judgement or PENDING
    if after is not None and after.decision == before.decision:
        now = after.judgement or PENDING
    else:
        # New content under the id neither undoes a forget nor proves one. The checks that were under way are over.
        now = before.judgement or SUPERSEDED
    return None if now == was else VerdictChange(was, now)


def judge_now(
    signed: Judgement, counted: Mapping[Judgement, int], changes: Iterable[VerdictChange], gap: Judgement | None
) -> tuple[Judgement, Counter[Judgement]]:
    """The verdict, and how many records have each. `counted` are those that the receipt was made from.

    `gap` is what the erasure lacked apart from its records, such as the end of a list. No retry makes that good.
    """
    outcomes = Counter(counted)
    for change in changes:
        outcomes[change.was] -= 1
        outcomes[change.now] += 1
    outcomes = +outcomes
    # Only a bad verdict that came from a record can go away.
    is_a_records = not is_clean(signed) and counted.get(signed, 0) > 0
    lasting = [gap] if is_a_records else [signed, gap]
    candidates = [*outcomes, *filter(None, lasting)]
    now = worst(candidates)
    # Of equally bad ones, the reason that was signed.
    return signed if signed in candidates and signed.verdict is now.verdict else now, outcomes
