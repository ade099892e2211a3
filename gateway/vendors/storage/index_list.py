"""A table in the store's own database that lists each index which has guarded it. It outlasts a lost index."""

from collections.abc import Callable
from typing import NamedTuple

from gateway.vendors.storage.databases import Database, StorageError

TABLE = "memwarden_indexes"
_CREATE = f"""
CREATE TABLE IF NOT EXISTS {TABLE} (
    tenant text NOT NULL, store text NOT NULL, index_id text NOT NULL, since double precision NOT NULL,
    PRIMARY KEY (tenant, store, index_id)
)
"""


class Listed(NamedTuple):
    tenant: str
    index_id: str
    since: float


class IndexList:
    """Its methods block, and raise StorageError."""

    def __init__(
        self,
        database: Database,
        store: str,
        check_schema: Callable[[], object] = lambda: None,
        *,
        is_shared: bool = False,
    ) -> None:
        """`store` tells apart the stores of one database. `check_schema` raises if it is the wrong database.

        It `is_shared` behind a vendor's server, which may keep several tenants' accounts apart in it.
        """
        self.is_shared = is_shared
        self._database, self._store, self._check_schema = database, store, check_schema
        self._last_read: list[Listed] | None = None

    def read(self) -> list[Listed]:
        query = f"SELECT tenant, index_id, since FROM {TABLE} WHERE store = ?"
        try:
            with self._database() as session:
                rows = session.run(query, self._store) if session.columns(TABLE) else []
            self._last_read = [Listed(*row) for row in rows]
        except StorageError:
            # The password that a wrapped store's connection had at the start may have expired since.
            if self._last_read is None:
                raise
        return self._last_read

    def add(self, tenant: str, index_id: str, now: float) -> None:
        self._check_schema()
        with self._database() as session:
            if session.is_postgres:
                # Two processes that create the table at once would collide.
                session.run("SELECT pg_advisory_xact_lock(hashtext(?))", TABLE)
            # Postgres wants the right to create a table even if it exists.
            if not session.columns(TABLE):
                session.run(_CREATE)
            row = (tenant, self._store, index_id, now)
            session.run(f"INSERT INTO {TABLE} VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", *row)
