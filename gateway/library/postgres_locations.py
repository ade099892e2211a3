"""Which database and schema a psycopg connection leads to. A pool may set both anywhere, so the server is asked."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from psycopg.rows import dict_row

from gateway.library.locations import OnServer
from gateway.vendors.storage.databases import Database, Session
from gateway.vendors.storage.index_list import IndexList
from gateway.vendors.transports.libraries.connections import database_of

# Before its `setup`, a store has no table yet.
_SCHEMA = """
SELECT current_database()::text AS database,
       coalesce((SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass(quote_ident(%s))),
                quote_ident(current_schema()), current_setting('search_path')) AS schema,
       extract(epoch FROM pg_postmaster_start_time())::text AS started,
       has_function_privilege('pg_control_system()', 'EXECUTE') AS shows_cluster
"""
_CLUSTER = "SELECT system_identifier::text AS cluster FROM pg_control_system()"


def table_on(connection: Any, table: str) -> OnServer:
    with _leaving_no_transaction(connection), connection.cursor(row_factory=dict_row) as cursor:
        found = cursor.execute(_SCHEMA, [table]).fetchone()
        if found["shows_cluster"]:
            found |= cursor.execute(_CLUSTER).fetchone()
    return _location(connection, table, found)


async def table_on_async(connection: Any, table: str) -> OnServer:
    async with _leaving_no_transaction(connection), connection.cursor(row_factory=dict_row) as cursor:
        found = await (await cursor.execute(_SCHEMA, [table])).fetchone()
        if found["shows_cluster"]:
            found |= await (await cursor.execute(_CLUSTER)).fetchone()
    return _location(connection, table, found)


def _leaving_no_transaction(connection: Any) -> Any:
    """With autocommit none is begun, since a checkpointer may be running its own statements on the connection."""
    return nullcontext() if connection.autocommit else connection.transaction()


def _location(connection: Any, table: str, found: dict[str, Any]) -> OnServer:
    # The configured hosts, and not the one that answered: after a failover it is the same store.
    given = connection.info.get_parameters()
    server = f"{given.get('host', connection.info.host)}:{given.get('port', connection.info.port)}"
    within, cluster = f"{found['database']}/{found['schema']}.{table}", found.get("cluster", "")
    database = partial(_in_schema, database_of(connection), found["schema"])
    running = f"{cluster} {found['started']} {within}"
    return OnServer(f"postgresql://{server}/{within}", cluster, running, IndexList(database, table))


@contextmanager
def _in_schema(database: Database, schema: str) -> Iterator[Session]:
    with database() as session:
        session.run("SELECT set_config('search_path', ?, true)", schema)
        yield session
