"""Finding the database behind the connection of a LangGraph store or checkpointer."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from gateway.vendors.storage.databases import Database, Session, StorageError, postgres, sqlite_file

_SETTINGS = "SELECT current_setting('role') AS role, current_setting('search_path') AS search_path"
_SECURE_DELETE = "PRAGMA secure_delete = ON"
_LONGEST_ANSWER = 10.0


def database_behind(owner: Any) -> Database | None:
    """The gateway opens connections of its own. None for a database in memory, or of another sort."""
    if _package_of(getattr(owner, "conn", None)) in ("psycopg", "psycopg_pool") and hasattr(owner, "_cursor"):
        return partial(_postgres_like, owner)
    return file_behind(owner)


def missing_lock(owner: Any) -> AbstractContextManager[Any]:
    """The lock that a sync PostgresStore takes only for a batch.

    Any other query that meets another thread's batch leaves their shared connection unusable.
    """
    is_a_store = hasattr(owner, "batch")
    return owner.lock if is_a_store and _package_of(getattr(owner, "conn", None)) == "psycopg" else nullcontext()


@contextmanager
def cursor_of(owner: Any) -> Iterator[Any]:
    """On the connection of a sync store or checkpointer."""
    with missing_lock(owner), owner._cursor() as cursor:
        yield cursor


def _package_of(connection: Any) -> str:
    return type(connection).__module__.partition(".")[0]


async def overwrite_what_is_deleted(owner: Any) -> None:
    """Most builds of SQLite leave a deleted or replaced row in the file until its page is used again."""
    connection: Any = getattr(owner, "conn", None)
    # A connection that is closed, or not yet open, is for the store to complain of.
    with suppress(sqlite3.Error, ValueError):
        if isinstance(connection, sqlite3.Connection):
            connection.execute(_SECURE_DELETE).fetchall()
        elif _package_of(connection) == "aiosqlite":
            await connection.execute_fetchall(_SECURE_DELETE)


def file_behind(owner: Any) -> Database | None:
    connection: Any = getattr(owner, "conn", None)
    if isinstance(connection, sqlite3.Connection):
        return _file_of(connection)
    if _package_of(connection) == "aiosqlite":
        # Its own connection may be used only by its own thread.
        probe = connection._connector()
        try:
            return _file_of(probe)
        finally:
            probe.close()
    return None


def _file_of(connection: sqlite3.Connection) -> Database | None:
    file = connection.execute("PRAGMA database_list").fetchone()[2]
    return partial(sqlite_file, Path(file)) if file else None


@contextmanager
def _postgres_like(owner: Any) -> Iterator[Session]:
    """A pool may set its address and its schema in `kwargs` or `configure`, so one of its connections is asked."""
    try:
        database, settings = _ask(owner)
    except Exception as error:
        cause = f"The application's Postgres connection reports {type(error).__name__}."
        raise StorageError(cause, may_pass=True) from None
    with database() as session:
        for name, value in settings.items():
            session.run("SELECT set_config(?, ?, true)", name, value)
        yield session


def _ask(owner: Any) -> tuple[Database, dict[str, str]]:
    async def ask() -> tuple[Database, dict[str, str]]:
        async with owner._cursor() as cursor:
            await cursor.execute(_SETTINGS)
            return database_of(cursor.connection), await cursor.fetchone()

    # An async store and an async checkpointer name their loop differently.
    if (loop := getattr(owner, "_loop", None) or getattr(owner, "loop", None)) is not None:
        return asyncio.run_coroutine_threadsafe(ask(), loop).result(_LONGEST_ANSWER)
    with cursor_of(owner) as cursor:
        return database_of(cursor.connection), cursor.execute(_SETTINGS).fetchone()


def database_of(connection: Any) -> Database:
    """Of a psycopg connection."""
    from psycopg.conninfo import make_conninfo

    return partial(postgres, make_conninfo(connection.info.dsn, password=connection.info.password or None))
