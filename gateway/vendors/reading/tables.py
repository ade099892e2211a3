"""Replies that hold their hits as parallel lists, seen as lists of rows."""

from collections.abc import Iterator, Mapping
from typing import Any

from gateway.rules.verdicts import Reason
from gateway.vendors.profile.selectors import rows_of
from gateway.vendors.transports.wire import VendorError


class Table(list[dict[str, Any]]):
    def __init__(self, columns: dict[str, list[Any]]) -> None:
        super().__init__(rows_of(columns) or ())
        self._columns = columns

    def store(self) -> None:
        """Makes the reply's own lists hold these rows."""
        for name, column in self._columns.items():
            column[:] = [row.get(name) for row in self]


def tables_in(holder: Any, names: Mapping[str, str]) -> Iterator[Table]:
    """`names` gives the list that holds each field of a row."""
    if isinstance(holder, dict) and holder.get(next(iter(names.values()))) is not None:
        yield from _tables({field: holder.get(name) for field, name in names.items()})


def _tables(given: dict[str, Any]) -> Iterator[Table]:
    columns = {field: column for field, column in given.items() if column is not None}
    ids = next(iter(given.values()))
    if not (
        isinstance(ids, list) and all(isinstance(each, list) and len(each) == len(ids) for each in columns.values())
    ):
        raise VendorError(Reason.UNREADABLE_REPLY, "Its columns are not lists of one length.", sent=True)
    if ids and all(isinstance(entry, list) for entry in ids):
        for at in range(len(ids)):
            yield from _tables({field: column[at] for field, column in columns.items()})
    else:
        yield Table(columns)
