"""Finding the database behind a connection that a wrapped object holds."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from gateway.vendors.storage.databases import Database, postgres, sqlite_file


def database_behind(connection: Any) -> Database | None:
    """The gateway opens connections of its own. None for a database in memory, or of another sort."""
    package = type(connection).__module__.partition(".")[0]
    if isinstance(connection, sqlite3.Connection):
        return _file_of(connection)
    if package == "aiosqlite":
        # Its own connection may be used only by its own thread.
        probe = connection._connector()
        try:
            return _file_of(probe)
        finally:
            probe.close()
    if package == "psycopg":
        return database_of(connection)
    if package == "psycopg_pool" and isinstance(connection.conninfo, str):
        return partial(postgres, connection.conninfo)
    return None


def database_of(connection: Any) -> Database:
    """Of a psycopg connection."""
    from psycopg.conninfo import make_conninfo

    return partial(postgres, make_conninfo(connection.info.dsn, password=connection.info.password or None))


def _file_of(connection: sqlite3.Connection) -> Database | None:
    file = connection.execute("PRAGMA database_list").fetchone()[2]
    return partial(sqlite_file, Path(file)) if file else None
