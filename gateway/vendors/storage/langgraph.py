"""The tables of LangGraph's SQLite and Postgres checkpointers."""

from collections.abc import Sequence

from gateway.vendors.storage.databases import Database, Session, slots_for
from gateway.vendors.storage.surface import Storage, Trace

THREAD_COLUMNS = ("thread_id", "checkpoint_ns")


def _tables(session: Session) -> tuple[str, ...]:
    tables = ("checkpoints", *(("checkpoint_blobs", "checkpoint_writes") if session.is_postgres else ("writes",)))
    session.require("LangGraph's checkpoints", dict.fromkeys(tables, THREAD_COLUMNS))
    return tables


class LangGraphCheckpoints(Storage):
    name = "langgraph_checkpoints"

    def __init__(self, database: Database, *, optional: bool = False) -> None:
        """`optional` is for a store's database, which a checkpointer may or may not share."""
        super().__init__(database)
        self._optional = optional

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        return self._on_each_table("SELECT DISTINCT thread_id", traces)

    def purge(self, traces: Sequence[Trace]) -> None:
        self._on_each_table("DELETE", traces)

    def _on_each_table(self, statement: str, traces: Sequence[Trace]) -> set[str]:
        ids = [trace.id for trace in traces]
        with self.database() as session:
            if self._optional and not session.columns("checkpoints"):
                return set()
            queries = [f"{statement} FROM {table} WHERE thread_id IN ({slots_for(ids)})" for table in _tables(session)]
            return {str(row[0]) for query in queries if ids for row in session.run(query, *ids)}
