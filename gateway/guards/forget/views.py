"""What the index has about a forget's records, read in the transaction that stores a step."""

from collections.abc import Iterable, Mapping, Sequence

from gateway.guards.entries import rivals_for
from gateway.guards.facts import facts_of
from gateway.guards.forget.changes import Changes
from gateway.guards.forget.documents import Documents
from gateway.guards.forget.legal_holds import hold_on_record, holds_in
from gateway.rules.forget.actions import TakeLocks
from gateway.rules.forget.context import Context
from gateway.rules.forget.evidence import IndexView, Rivals, Round
from gateway.rules.forget.modes import depends_on_references
from gateway.rules.forget.phases import Accepted, Before, Fenced, Planned
from gateway.rules.forget.request import Target
from gateway.rules.records import unique
from gateway.rules.selections import Facts, hold_on
from gateway.rules.text import is_marker


class Viewer:
    def __init__(self, changes: Changes, documents: Documents, context: Context) -> None:
        """It sees the index as it is with `changes`."""
        self._txn, self._tenant, self._changes = changes.txn, changes.tenant, changes
        self._documents, self._context = documents, context
        self._holds = holds_in(self._txn, self._tenant)

    def for_the_fence(self, call: TakeLocks) -> dict[str, IndexView]:
        views = {record.target.key: self._of_a_planned(record) for record in call.planned}
        others = (target.key for target in call.targets if target.key not in views)
        return views | {key: IndexView(entry=self._changes.entry(key)) for key in others}

    def _of_a_planned(self, record: Planned) -> IndexView:
        target, terms = record.target, self._context.terms
        legal_hold = self._hold_on(target, record.before)
        if terms.cause.is_late:
            return IndexView(rivals=self._rivals(target, unique([record.address])), legal_hold=legal_hold)
        if not depends_on_references(terms.mode, self._context.kind(target).graph):
            return IndexView(legal_hold=legal_hold)
        names = {target.key, *map(self._tenant.profile.key_of, (target.id, *record.before.entry.addresses))}
        return IndexView(referenced=self._txn.is_referenced(sorted(names)), legal_hold=legal_hold)

    def for_sending_again(self, records: Sequence[Fenced]) -> dict[str, IndexView]:
        return {each.target.key: IndexView(legal_hold=self._hold_on(each.target, each.before)) for each in records}

    def for_a_round(self, records: Sequence[Accepted], rounds: Mapping[str, Round]) -> dict[str, IndexView]:
        return {record.target.key: self._of_an_accepted(record, rounds.get(record.target.key)) for record in records}

    def _of_an_accepted(self, record: Accepted, reads: Round | None) -> IndexView:
        target, entry = record.target, None
        if record.hidden:
            # What was read while another job was mutating the record may be that job's doing.
            self._txn.wait_for_others(target.key, self._context.job)
            entry = self._changes.entry(target.key)
        if reads is None:
            return IndexView(entry=entry)
        return IndexView(
            entry=entry,
            rivals=self._rivals(target, _names_met(reads)),
            legal_hold=self._hold_on(target, record.before),
            scope_is_held=self._is_scope_held(record),
        )

    def _rivals(self, target: Target, addresses: Iterable[str]) -> dict[str, Rivals]:
        return rivals_for(self._txn, self._tenant, target.key, addresses, self._changes.entry)

    def _hold_on(self, target: Target, before: Before) -> str | None:
        if not self._holds:
            return None
        record = self._documents.latest.get(target.key)
        if record is not None and is_marker(record.content):
            record = None
        resolved = self._documents.resolved.get(target.key)
        hold = hold_on_record(self._tenant, self._holds, target, before.entry, record, resolved)
        return None if hold is None else hold.id

    def _is_scope_held(self, record: Accepted) -> bool:
        if not self._holds:
            return False
        places = facts_of(self._tenant, record.before.entry, record.target.labels).places
        return hold_on(self._holds, Facts(places)) is not None


def _names_met(reads: Round) -> tuple[str, ...]:
    """The addresses that have been read or have shown up. Where nothing shows, whose they are makes no difference."""
    every_read = [*reads.addresses.values(), *(read for readings in reads.surfaces.values() for read in readings)]
    if not any(read.hits or read.chunks or read.copies for read in every_read):
        return ()
    return unique(reads.addresses, (hit.id for read in every_read for hit in read.hits))
