"""One copy of the data, the primary's or the replica's, indexed so that no look-up scans other users' records."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import groupby
from typing import Literal, NamedTuple

from gateway.simulator.records import Caller, Record


class Change(NamedTuple):
    """Sets one entry of a table, or with no record removes it."""

    table: Literal["records", "leftovers"]
    key: str
    record: Record | None


class Node:
    def __init__(self) -> None:
        self.seq = 0
        self.records: dict[str, Record] = {}
        self.leftovers: dict[str, Record] = {}  # By alias: what `alias-left` keeps answering with.
        self._key_of_alias: dict[str, str] = {}
        self._at: dict[int, Record] = {}
        # Sorted positions.
        self._of_user: defaultdict[str | None, list[int]] = defaultdict(list)
        self._shared: list[int] = []
        self._of_text: defaultdict[tuple[str | None, str], list[int]] = defaultdict(list)

    def apply(self, seq: int, changes: list[Change]) -> None:
        self.seq = seq
        for table, key, record in changes:
            if table == "records":
                self._remove(key)
                if record:
                    self._add(record)
            elif record:
                self.leftovers[key] = record
            else:
                self.leftovers.pop(key, None)

    def named(self, name: str) -> Record | None:
        """The real record with this id or alias."""
        key = name.lower()
        return self.records.get(self._key_of_alias.get(key, key))

    def answer(self, name: str) -> Record | None:
        """What a request for this name gets, counting what faulty forgets left."""
        if leftover := self.leftovers.get(name.lower()):
            return leftover
        record = self.named(name)
        return record.masks.get(name, record) if record else None

    def oldest_with_text(self, user_id: str | None, text: str) -> Record | None:
        positions = self._of_text.get((user_id, _normalised(text)))
        return self._at[positions[0]] if positions else None

    def visible(self, caller: Caller, user_id: str | None = None, after: int = 0) -> Iterator[Record]:
        """The caller's view, oldest first; of one user's records if `user_id` is given."""
        shelves = [self._of_user.get(user_id or caller.user_id, [])] + ([] if user_id else [self._shared])
        for position, _ in groupby(merge(*(_tail(shelf, after) for shelf in shelves))):
            if (record := self._at[position]).visible_to(caller):
                yield record

    def _add(self, record: Record) -> None:
        self.records[record.key] = self._at[record.position] = record
        self._key_of_alias.update(dict.fromkeys(record.alias_keys, record.key))
        for shelf in self._shelves(record):
            insort(shelf, record.position)

    def _remove(self, key: str) -> None:
        record = self.records.pop(key, None)
        if record is None:
            return
        del self._at[record.position]
        for alias in record.alias_keys:
            self._key_of_alias.pop(alias, None)
        for shelf in self._shelves(record):
            del shelf[bisect_left(shelf, record.position)]
        if not self._of_text[text := (record.owner.user_id, _normalised(record.content))]:
            del self._of_text[text]

    def _shelves(self, record: Record) -> list[list[int]]:
        user_id = record.owner.user_id
        shelves = [self._of_user[user_id], self._of_text[user_id, _normalised(record.content)]]
        return [*shelves, self._shared] if record.shared else shelves


def _tail(shelf: list[int], after: int) -> Iterator[int]:
    return (shelf[index] for index in range(bisect_right(shelf, after), len(shelf)))


def _normalised(text: str) -> str:
    return " ".join(text.casefold().split())
