"""Where a LangGraph store keeps its records. Each database is asked on the store's own connection."""

import asyncio
import sqlite3
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.store.memory import InMemoryStore

from gateway.library.locations import InFile, InMemory, Location, Locator, NotYet, Unseen, is_running_here
from gateway.library.outcomes import CannotStart
from gateway.vendors.storage.databases import sqlite_file
from gateway.vendors.storage.index_list import IndexList
from gateway.vendors.transports.libraries.connections import cursor_of

_FILES = "PRAGMA database_list"
_TABLE = "store"
_LONGEST_ANSWER = 60.0


def locator_of(store: Any) -> Locator:
    # By name, since each of these classes comes in a package that may not be installed.
    kinds = {kind.__name__ for kind in type(store).__mro__ if kind.__module__.startswith("langgraph.store.")}
    if "AsyncPostgresStore" in kinds:
        return Locator(store, partial(_in_async_postgres, store), store._loop)
    if "PostgresStore" in kinds:
        return Locator(store, partial(_in_postgres, store))
    if "SqliteStore" in kinds:
        return Locator(store, partial(_in_sqlite, store))
    if "AsyncSqliteStore" in kinds:
        return Locator(store, partial(_in_async_sqlite, store))
    return Locator(store, partial(_elsewhere, store), untested=None if "InMemoryStore" in kinds else type(store))


def _elsewhere(store: Any) -> Location:
    # The Agent Server's subclass puts a dict there that is saved to disk.
    if isinstance(store, InMemoryStore) and type(store._data) is defaultdict:
        return InMemory(store._data)
    return Unseen(store)


def _in_sqlite(store: Any) -> Location:
    return _file_in(store.conn.execute(_FILES).fetchall(), store.conn)


def _in_async_sqlite(store: Any) -> Location:
    connection = store.conn
    if connection._connection is None:
        # It opens at its first use.
        with closing(connection._connector()) as probe:
            return _file_in(probe.execute(_FILES).fetchall(), connection)

    async def files() -> Any:
        return await connection.execute_fetchall(_FILES)

    # aiosqlite answers on whichever loop asks, and this thread's may be running.
    with ThreadPoolExecutor(1) as thread:
        return _file_in(thread.submit(asyncio.run, files()).result(), connection)


def _file_in(databases: list[sqlite3.Row], connection: object) -> Location:
    file = databases[0][2]
    if not file:
        return InMemory(connection)
    path = Path(file).resolve()
    return InFile(path, index_list=IndexList(partial(sqlite_file, path), _TABLE))


def _in_postgres(store: Any) -> Location:
    import psycopg

    from gateway.library.postgres_locations import table_on

    try:
        with cursor_of(store) as cursor:
            return table_on(cursor.connection, _TABLE)
    except psycopg.Error as error:
        raise NotYet(error) from None


def _in_async_postgres(store: Any) -> Location:
    import psycopg

    from gateway.library.postgres_locations import table_on_async

    async def ask() -> Location:
        async with store._cursor() as cursor:
            return await table_on_async(cursor.connection, _TABLE)

    if is_running_here(store._loop) or not store._loop.is_running():
        cause = "A sync call on an async store needs its loop to run in another thread. Use the async form."
        raise NotYet(asyncio.InvalidStateError(cause))
    try:
        return asyncio.run_coroutine_threadsafe(ask(), store._loop).result(_LONGEST_ANSWER)
    except psycopg.Error as error:
        raise NotYet(error) from None
    except TimeoutError:
        raise CannotStart("the store did not say which database it uses; is its event loop blocked?") from None
