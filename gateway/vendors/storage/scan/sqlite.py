"""Reading a SQLite database's rows, beside an application that is writing to it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.reader import SAMPLE_BYTES, SAMPLE_ROWS, Table, quoted
from gateway.vendors.storage.scan.results import Progress, Unreadable

MAGIC = b"SQLite format 3\0"
_LOCK_WAIT = 5
# Without a write-ahead log, writers wait for as long as a statement reads.
_ROWS_AT_ONCE = 250
_CAUSES = {
    "SQLITE_BUSY": "another process keeps it locked",
    "SQLITE_CORRUPT": "it is damaged or cut short",
    "SQLITE_NOTADB": "it is damaged or encrypted",
    "SQLITE_CANTOPEN": "it or its -wal or -shm file cannot be opened",
    "SQLITE_READONLY_ROLLBACK": "a writer crashed, and the application must open it first to roll that back",
}


class Locked(Unreadable):
    """No other table can be read either, so there is no use in waiting for each."""


def beside(path: Path, suffix: str) -> Path:
    """SQLite keeps a database's other files beside the real one, and not beside a link to it."""
    real = path.resolve() if path.is_symlink() else path
    return real.with_name(real.name + suffix)


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        # SQLite's message has quoted a damaged schema.
        raise Unreadable(_CAUSES["SQLITE_CORRUPT"]) from None
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", type(error).__name__)
        cause = next((cause for code, cause in _CAUSES.items() if name.startswith(code)), f"SQLite reports {name}")
        raise (Locked if "BUSY" in name else Unreadable)(cause) from None


@contextmanager
def open_sqlite(path: Path, header: bytes) -> Iterator["SqliteReader"]:
    # Even a read-only connection would make a -wal and a -shm file and leave them, perhaps under the wrong owner.
    # With no log there is no other connection, and all the data is in the one file.
    is_at_rest = header[18:19] == b"\x02" and not beside(path, "-wal").exists()
    modified = path.stat().st_mtime_ns
    address = f"{path.absolute().as_uri()}?mode=ro{'&immutable=1' if is_at_rest else ''}"
    with _as_unreadable(), closing(sqlite3.connect(address, timeout=_LOCK_WAIT, uri=True)) as connection:
        version = connection.execute("PRAGMA schema_version").fetchall()
        yield SqliteReader(str(path), connection)
        # Rows are read in many short transactions, and either change can move one behind the scan.
        if connection.execute("PRAGMA schema_version").fetchall() != version:
            raise Unreadable("it was vacuumed or its tables were changed during the scan, so scan it again")
    if is_at_rest and path.stat().st_mtime_ns != modified:
        raise Unreadable("it was opened and changed during the scan, so scan it again")


class SqliteReader:
    is_postgres = False

    def __init__(self, source: str, connection: sqlite3.Connection) -> None:
        self.source, self._connection = source, connection
        self.out_of_reach: dict[str, str] = {}
        connection.execute("PRAGMA trusted_schema = OFF")
        # A virtual table has no pages. Its data is in ordinary tables, which need no extension to be read.
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall()
        self.tables = [self._table(name) for (name,) in [*names, ("sqlite_master",)]]
        # Stored text need not be valid UTF-8.
        connection.text_factory = bytes

    def _table(self, name: str) -> Table:
        stored = dict(self.query("SELECT name, pk FROM pragma_table_xinfo(?) WHERE hidden != 2", name))
        return Table(name, tuple(stored), key=tuple(column for column, in_key in stored.items() if in_key))

    def query(self, statement: str, *values: Any) -> Iterator[Any]:
        with _as_unreadable():
            yield from self._connection.execute(statement, values)

    def _rowid(self, table: Table) -> str | None:
        """A column may have taken any of its names, and a table may have none."""
        taken = {column.lower() for column in table.columns}
        # Only a table WITHOUT ROWID is an index too.
        if list(self.query("SELECT 1 FROM pragma_index_info(?)", table.name)):
            return None
        return next((name for name in ("rowid", "_rowid_", "oid") if name not in taken), None)

    def _batches(self, table: Table, rowid: str | None) -> Iterator[tuple[str, float]]:
        """Conditions that together select every row, each with the fraction of the table that comes before it."""
        if rowid is None:
            yield "1", 0.0
            return
        # Two subqueries are two look-ups, where min and max in one would read the table.
        edges = f"SELECT (SELECT min({rowid}) FROM {table.sql}), (SELECT max({rowid}) FROM {table.sql})"
        following = f"SELECT {rowid} FROM {table.sql} WHERE {rowid} >= ? ORDER BY 1 LIMIT 1 OFFSET {_ROWS_AT_ONCE}"
        ((first, last),) = self.query(edges)
        if first is None:
            return
        start, span = first, max(last - first, 1)
        while ends := list(self.query(following, start)):
            end = ends[0][0]
            yield f"t.{rowid} >= {start} AND t.{rowid} < {end}", min((start - first) / span, 1.0)
            start = end
        # A row that is replaced during the scan moves to the end, so the last batch has no upper limit.
        yield f"t.{rowid} >= {start}", min((start - first) / span, 1.0)

    def select(self, table: Table, columns: str, condition: str) -> Iterator[Any]:
        for batch, _ in self._batches(table, self._rowid(table)):
            yield from self.query(f"SELECT {columns} FROM {table.sql} AS t WHERE {batch} AND ({condition})")

    def cells(
        self, table: Table, needles: Sequence[Needle], progress: Progress
    ) -> Iterator[tuple[Any, Sequence[bytes]]]:
        # Every row is handed over: SQLite's own LIKE stops at a blob's first zero, and instr is slower than the sieve.
        rowid = self._rowid(table)
        values = ", ".join(map(_bytes_of, table.columns))
        for batch, done in self._batches(table, rowid):
            progress(table.label, done)
            with _as_unreadable():
                for row in self._connection.execute(
                    f"SELECT {rowid or 'NULL'}, {values} FROM {table.sql} AS t WHERE {batch}"
                ):
                    yield row[0], row[1:]

    def sample(self, table: Table) -> list[Sequence[bytes]]:
        values = ", ".join(f"coalesce(substr({_bytes_of(name)}, 1, {SAMPLE_BYTES}), '')" for name in table.columns)
        orders = [f"ORDER BY {rowid} {way}" for way in ("ASC", "DESC")] if (rowid := self._rowid(table)) else [""]
        statements = [f"SELECT {values} FROM {table.sql} {order} LIMIT {SAMPLE_ROWS}" for order in orders]
        return [row for statement in statements for row in self.query(statement)]


def _bytes_of(column: str) -> str:
    """A cast to a blob would give UTF-16 in a database of that encoding."""
    name = quoted(column)
    return f"CASE typeof({name}) WHEN 'blob' THEN {name} WHEN 'null' THEN '' ELSE CAST({name} AS TEXT) END"
