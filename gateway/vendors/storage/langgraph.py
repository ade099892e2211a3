"""The tables of LangGraph's SQLite and Postgres checkpointers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gateway.rules.coverage import Doubt, Gap
from gateway.vendors.storage.databases import Database, Session, slots_for
from gateway.vendors.storage.sqlite_files import scrub
from gateway.vendors.storage.surface import Storage, Trace

THREAD_COLUMNS = ("thread_id", "checkpoint_ns")
FIRST_STEP = -1
SQLITE_TABLES = ("checkpoints", "writes", "store", "store_vectors", "store_migrations", "vector_migrations")
# The last two are the Agent Server's.
_OWN_TABLES = {
    "store": "prefix",
    **dict.fromkeys(("checkpoints", "checkpoint_blobs", "checkpoint_writes", "writes", "thread"), "thread_id"),
    "run": "run_id",
}
_SCHEMAS_WITH_CHECKPOINTS = """
SELECT relnamespace::regnamespace::text FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relname = 'checkpoints' AND attname = 'checkpoint_ns' ORDER BY 1
"""


def owner_keys(subject_key: str | None) -> tuple[str, ...]:
    """The fields of a run that may name its person, the first before the others. The second is LangMem's."""
    return ("user_id", "langgraph_user_id") if subject_key in (None, "user_id") else (str(subject_key),)


def owner_in(metadata: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    """Only a value of a type that a checkpoint keeps."""
    values = (metadata.get(key) for key in keys)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), None)


def owner_column(keys: Sequence[str], *, is_postgres: bool) -> str:
    """`owner_in` for a row of the table `checkpoints`."""
    field = "metadata ->> '{}'" if is_postgres else """json_extract(CAST(metadata AS TEXT), '$."{}"')"""
    fields = (field.format(key.replace("'", "''")) for key in keys)
    return "coalesce({}, NULL)".format(", ".join(f"nullif({each}, '')" for each in fields))


class StatedOwner(NamedTuple):
    thread: str
    checkpoint: str
    name: str | None


def stated_owners(session: Session, keys: Sequence[str]) -> list[StatedOwner]:
    """Each thread with each owner that its checkpoints state, at the last that does."""
    owner = owner_column(keys, is_postgres=session.is_postgres)
    rows = session.run(f"SELECT thread_id, max(checkpoint_id), {owner} FROM checkpoints GROUP BY 1, 3")
    return [StatedOwner(str(thread), str(at), None if name is None else str(name)) for thread, at, name in rows]


def first_checkpoints(session: Session) -> dict[str, str]:
    """By thread, the id of the checkpoint with which it began, if it still has that one."""
    step = owner_column(["step"], is_postgres=session.is_postgres)
    condition = f"checkpoint_ns = '' AND CAST({step} AS TEXT) = '{FIRST_STEP}'"
    rows = session.run(f"SELECT thread_id, min(checkpoint_id) FROM checkpoints WHERE {condition} GROUP BY 1")
    return {str(thread): str(checkpoint) for thread, checkpoint in rows}


def _tables(session: Session) -> tuple[str, ...]:
    tables = ("checkpoints", *(("checkpoint_blobs", "checkpoint_writes") if session.is_postgres else ("writes",)))
    session.require("LangGraph's checkpoints", dict.fromkeys(tables, THREAD_COLUMNS))
    return tables


class LangGraphCheckpoints(Storage):
    name = "langgraph_checkpoints"
    own_tables = _OWN_TABLES

    def __init__(self, database: Database, *, optional: bool = False) -> None:
        """`optional` is for a store's database, which a checkpointer may or may not share."""
        super().__init__(database)
        self._optional = optional

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        return self._on_each_table("SELECT DISTINCT thread_id", traces)

    def purge(self, traces: Sequence[Trace]) -> None:
        self._on_each_table("DELETE", traces)

    def doubts(self) -> list[Doubt]:
        """A checkpointer may share the store's database, and keep its tables in a schema of its own."""
        if not self._optional:
            return []
        with self.database() as session:
            if not session.is_postgres or session.columns("checkpoints"):
                return []
            schemas = [schema for (schema,) in session.run(_SCHEMAS_WITH_CHECKPOINTS)]
        name = "other_schemas"
        advice = f"Pass their checkpointer to guard. If they are another application's, settle {name}."
        return [Doubt(name, "other schemas of the store's database that have checkpoints", advice, schemas)]

    def scrub(self) -> list[Gap]:
        return scrub(self.database, "the checkpoints' file", SQLITE_TABLES)

    def _on_each_table(self, statement: str, traces: Sequence[Trace]) -> set[str]:
        ids = [trace.id for trace in traces]
        with self.database() as session:
            if self._optional and not session.columns("checkpoints"):
                return set()
            queries = [f"{statement} FROM {table} WHERE thread_id IN ({slots_for(ids)})" for table in _tables(session)]
            return {str(row[0]) for query in queries if ids for row in session.run(query, *ids)}


class StoreDatabase(Storage):
    """A wrapped store's own, which its checkpointer need not share. It has nothing to purge, and is only scanned."""

    name = "langgraph_store"
    own_tables = _OWN_TABLES
