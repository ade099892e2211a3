"""Short transactions on a vendor's own SQLite or Postgres database. They block, so they run on a thread."""

import sqlite3
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from gateway.rules.verdicts import Reason, Refusal

_TIMEOUT = 5


class StorageError(Refusal):
    """Its message names the cause, and never quotes a row or a connection string."""

    def __init__(self, cause: str, *, may_pass: bool = False) -> None:
        super().__init__(Reason.STORAGE_UNUSABLE, cause)
        self.may_pass = may_pass


@dataclass
class Session:
    connection: Any
    is_postgres: bool = False

    def run(self, query: str, *values: Any) -> list[Any]:
        cursor = self.connection.execute(query.replace("?", "%s") if self.is_postgres else query, values)
        return list(cursor.fetchall()) if cursor.description else []

    def columns(self, table: str) -> set[str]:
        query = "SELECT name FROM pragma_table_info(?)"
        if self.is_postgres:
            query = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?)"
        return {name for (name,) in self.run(query, table)}

    def require(self, what: str, schema: Mapping[str, Sequence[str]]) -> None:
        for table, needed in schema.items():
            found = self.columns(table)
            if missing := [name for name in needed if name not in found]:
                lack = f"its table {table} has no column {missing[0]}" if found else f"it has no table {table}"
                raise StorageError(
                    f"The database is not {what} as the gateway knows it: {lack}. Nothing in it is deleted."
                )


Database = Callable[[], AbstractContextManager[Session]]
"""Opens a transaction, which is committed if the block ends well."""


def slots_for(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


@contextmanager
def sqlite_session(connection: sqlite3.Connection) -> Iterator[Session]:
    try:
        # Otherwise a deleted row stays in the file until its page is used again.
        connection.execute("PRAGMA secure_delete = ON")
        with connection:
            yield Session(connection)
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", type(error).__name__)
        raise StorageError(f"SQLite reports {name}.", may_pass="BUSY" in name or "LOCKED" in name) from None


@contextmanager
def sqlite_file(path: Path) -> Iterator[Session]:
    try:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=_TIMEOUT, uri=True)
    except sqlite3.Error:
        raise StorageError(f"The file {path} cannot be opened.") from None
    with closing(connection), sqlite_session(connection) as session:
        yield session


@contextmanager
def _psycopg() -> Iterator[Any]:
    """The module, with its errors turned into StorageError."""
    try:
        import psycopg
    except ImportError:
        raise StorageError("Postgres needs memwarden[postgres].") from None
    try:
        yield psycopg
    except psycopg.Error as error:
        passing = isinstance(error, psycopg.OperationalError)
        raise StorageError(f"Postgres reports {type(error).__name__}.", may_pass=passing) from None


@contextmanager
def postgres(url: str) -> Iterator[Session]:
    with _psycopg() as psycopg, psycopg.connect(url, connect_timeout=_TIMEOUT) as connection:
        connection.execute("SELECT set_config('statement_timeout', '30s', true)")
        yield Session(connection, is_postgres=True)


class KeptPostgres:
    """For queries that come with every request, and so cannot each open a connection. It holds no transaction."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: SimpleQueue[Any] = SimpleQueue()
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def __call__(self) -> Iterator[Session]:
        with _psycopg() as psycopg:
            try:
                connection = self._idle.get_nowait()
            except Empty:
                connection = psycopg.connect(self._url, connect_timeout=_TIMEOUT, autocommit=True)
                connection.execute(f"SET statement_timeout = '{_TIMEOUT}s'")
            try:
                yield Session(connection, is_postgres=True)
            except psycopg.Error:
                # A server that has restarted has dropped them all.
                connection.close()
                _close_all(self._idle)
                raise
            self._idle.put(connection)


def _close_all(connections: SimpleQueue[Any]) -> None:
    with suppress(Empty):
        while True:
            connections.get_nowait().close()
