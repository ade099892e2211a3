"""What the guards need of a storage surface."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gateway.rules.coverage import Doubt
from gateway.rules.scope import Labels
from gateway.vendors.storage.databases import Database

Row = dict[str, Any]


class Trace(NamedTuple):
    """What a record's rows are found by."""

    id: str
    labels: Labels
    until: float
    """Rows that belong to its scope, and not to its id, are its own up to this moment."""


class Storage:
    """Every method blocks, raises StorageError, and checks the schema before anything else."""

    name: str
    """As policies and profiles spell it."""
    own_tables: Mapping[str, str] = {}
    """The store's own tables in its database, each with the column of its key that tells one owner from another."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        """The ids that have rows of their own, and so prove that this is the right database."""
        raise NotImplementedError

    def purge(self, traces: Sequence[Trace]) -> None:
        raise NotImplementedError

    def remaining(self, traces: Sequence[Trace]) -> set[str]:
        """The ids of which anything is left."""
        return self.showing(traces)

    def doubts(self) -> list[Doubt]:
        """What it holds, or cannot reach, of which it cannot say whose it is."""
        return []

    def rows_of(self, ids: Sequence[str]) -> list[Row]:
        """For an export: the readable rows of some records."""
        return []

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        """The rows that belong to a scope, and to no one record. Each has its `scope`."""
        return []

    def purge_rows(self, rows: Sequence[Row]) -> None:
        """Of those that `rows_in` gave."""
