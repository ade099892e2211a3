"""The embeddings of LangGraph's SQLite store. It never enables foreign keys, so they outlive their items."""

from collections.abc import Iterable, Sequence

from gateway.rules.coverage import Gap
from gateway.rules.scope import Labels
from gateway.rules.selections import covers
from gateway.vendors.storage.databases import Database
from gateway.vendors.storage.langgraph import SQLITE_TABLES, StoreDatabase
from gateway.vendors.storage.sqlite_files import scrub
from gateway.vendors.storage.surface import Row, Trace


def is_orphaned(store_table: str = "store") -> str:
    """A condition on a row `t` of the table `store_vectors`."""
    return f"NOT EXISTS (SELECT 1 FROM {store_table} AS s WHERE s.prefix = t.prefix AND s.key = t.key)"


def labels_of(namespace: Iterable[str]) -> Labels:
    return {f"namespace.{depth}": label for depth, label in enumerate(namespace, 1)}


def _address(trace: Trace) -> tuple[str, str]:
    return ".".join(label for name, label in trace.labels.items() if name.startswith("namespace.")), trace.id


class LangGraphVectors(StoreDatabase):
    serves_clients = False

    def __init__(self, database: Database, *, is_indexed: bool) -> None:
        """The profile knows only the first name, so a store that makes no embeddings pays nothing at each delete."""
        super().__init__(database)
        self.name = "langgraph_vectors" if is_indexed else StoreDatabase.name

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        return {key for (key,) in self._on_each("SELECT key", traces, "1")}

    def remaining(self, traces: Sequence[Trace]) -> set[str]:
        return {key for (key,) in self._on_each("SELECT key", traces, is_orphaned())}

    def purge(self, traces: Sequence[Trace]) -> None:
        self._on_each("DELETE", traces, is_orphaned())

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        with self.database() as session:
            query = f"SELECT DISTINCT prefix, key FROM store_vectors AS t WHERE {is_orphaned()}"
            found = session.run(query) if session.columns("store_vectors") else []
        rows = ({"table": "store_vectors", "scope": labels_of(prefix.split(".")), "key": key} for prefix, key in found)
        return [row for row in rows if covers(scope, row["scope"])]

    def purge_rows(self, rows: Sequence[Row]) -> None:
        self.purge([Trace(row["key"], row["scope"], 0.0) for row in rows])

    def scrub(self) -> list[Gap]:
        return scrub(self.database, "the store's file", SQLITE_TABLES)

    def _on_each(self, statement: str, traces: Sequence[Trace], condition: str) -> list[tuple[str]]:
        query = f"{statement} FROM store_vectors AS t WHERE prefix = ? AND key = ? AND {condition}"
        with self.database() as session:
            if not session.columns("store_vectors"):
                return []
            return [row for trace in traces for row in session.run(query, *_address(trace))]
