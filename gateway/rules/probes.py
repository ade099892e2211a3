"""What a negative probe proves: the reads by outsiders, beside the same read by the record's owner."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gateway.rules.barriers import BarrierStatus
from gateway.rules.items import Item, Written
from gateway.rules.match import Observation, ReadOutcome, shows_text_of
from gateway.rules.writes import Probe


class ProbeRead(NamedTuple):
    outcome: ReadOutcome
    status: BarrierStatus
    by_id: bool
    shows_the_write: bool


def wants_probe(when: Literal["sensitive", "always", "never"], item: Item, *, is_the_only_check: bool) -> bool:
    # A header may tighten policy, so a sensitive record is probed even under `never`.
    return when == "always" or item.sensitive or (when != "never" and is_the_only_check)


def shows_the_write(hits: Sequence[Observation], item: Item, written: Written, status: BarrierStatus) -> bool:
    """Whether hits under the record's id are this write's, and not what that id held before."""
    if status is BarrierStatus.NOT_YET or not hits:
        return False
    if item.content is None or item.extracts:
        return True
    return any(shows_text_of(seen, item) or shows_text_of(seen, written) for seen in hits)


def is_only_in_an_index(reads: Sequence[ProbeRead]) -> bool:
    """Whether outsiders saw the write, but only in a list or a search."""
    showing = [read for read in reads if read.shows_the_write]
    return bool(showing) and not any(read.by_id for read in showing)


def judge_probe(control: ProbeRead, reads: Sequence[ProbeRead], outsiders: int, *, may_be_stale: bool) -> Probe | None:
    """The first read of each outsider must prove isolation, and any can disprove it. None if it is too early."""
    if any(read.shows_the_write for read in reads):
        return Probe.INCONCLUSIVE if may_be_stale else Probe.VISIBLE
    if any(read.outcome is ReadOutcome.OUTAGE or read.status is BarrierStatus.NOT_YET for read in (control, *reads)):
        return None
    return _isolation(reads[:outsiders]) if control.shows_the_write else Probe.INCONCLUSIVE


def _isolation(proofs: Sequence[ProbeRead]) -> Probe:
    not_denied = [read for read in proofs if read.outcome is not ReadOutcome.DENIED]
    if not not_denied:
        return Probe.DENIED
    absent = all(read.outcome is ReadOutcome.ABSENT and read.status is BarrierStatus.PASSED for read in not_denied)
    return Probe.NOT_FOUND if absent else Probe.INCONCLUSIVE
