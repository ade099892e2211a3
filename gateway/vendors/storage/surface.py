"""What the guards need of a storage surface."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gateway.rules.coverage import Doubt, Gap
from gateway.rules.scope import Labels
from gateway.vendors.storage.databases import Database

Row = dict[str, Any]


class Trace(NamedTuple):
    """What a record's rows are found by."""

    id: str
    labels: Labels
    until: float
    """Rows that belong to its scope, and not to its id, are its own up to this moment."""
    answered_at: float | None = None
    """When the vendor answered the write that made it, if the index still knows."""
    bystanders: tuple[str, ...] = ()
    """The ids of its owner's other records that have the same text."""


class SavedMessage(NamedTuple):
    text: str
    saved_at: float
    row: Row


class Storage:
    """Every method blocks, raises StorageError, and checks the schema before anything else."""

    name: str
    """As policies and profiles spell it."""
    own_tables: Mapping[str, str] = {}
    """The store's own tables in its database, each with the column of its key that tells one owner from another."""
    is_a_database = True
    """False for what is reached through the wrapped object alone. It has no `database`, and cannot be scanned."""
    keeps_other_texts = False
    """Whether `other_texts` can give any."""
    serves_clients = True
    """Whether a client's own bulk forget purges the rows of its scope, and not only an operator's erasure."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        """The ids that have rows of their own, and so prove that this is the right database."""
        return set()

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

    def other_texts(self, scope: Labels, ids: Sequence[str], until: float) -> list[tuple[str, Row]]:
        """What it keeps of a scope, and of its records with these ids, beside what the records say now."""
        return []

    def messages_in(self, scope: Labels, until: float) -> list[SavedMessage]:
        """Those of `rows_in` that are raw messages of this very scope, and of no narrower one."""
        return []

    def scrub(self) -> list[Gap]:
        """Clears its files of what has been deleted, and says where that failed."""
        return []

    def purge_rows(self, rows: Sequence[Row]) -> None:
        """Of those that `rows_in` gave."""
