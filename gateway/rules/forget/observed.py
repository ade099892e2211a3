"""A forget that the gateway only watches. It is checked like any other, and nothing is hidden or deleted again."""

from msgspec.structs import replace

from gateway.rules import versions
from gateway.rules.authority import Authority
from gateway.rules.barriers import Acknowledgement, Lag
from gateway.rules.forget.phases import Accepted, Before, Checking, Method, Phase, Planned, ReadingById, ReadingSurfaces
from gateway.rules.forget.request import Terms
from gateway.rules.match import is_behind
from gateway.rules.records import Entry


def unless_behind(record: Planned, known: Entry | None, lag: Lag) -> Planned:
    """What a lagging replica showed is no control for the text that is being deleted."""
    if known is None or not is_behind(record.first.read, record.first.seen, known, lag):
        return record
    return replace(record, before=replace(record.before, controls=(), texts=(), narrowed=()))


def as_accepted(state: Phase, acknowledgement: Acknowledgement, terms: Terms) -> Checking:
    """`state` is as far as the reads before the forget have come. A record that they have not shown has no control."""
    assert isinstance(state, ReadingById | ReadingSurfaces)
    shown = {each.target.key: each.before for each in state.planned} if isinstance(state, ReadingSurfaces) else {}
    accepted = []
    for target in state.targets:
        before = shown.get(target.key) or Before(entry=Entry(id=target.id, kind=target.kind))
        entry = before.entry.copy()
        versions.condemn(entry)
        record = Accepted(
            target=target,
            before=replace(before, entry=entry),
            method=Method(tombstone=terms.decision),
            authority=Authority.REQUEST,
            acknowledgement=acknowledgement,
            hidden=False,
        )
        accepted.append(record)
    return Checking(accepted=tuple(accepted))
