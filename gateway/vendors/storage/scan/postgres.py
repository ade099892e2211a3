"""Reading a Postgres database, each statement in a read-only transaction of its own."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.opaque import SIGNATURES
from gateway.vendors.storage.scan.reader import SAMPLE_BYTES, SAMPLE_ROWS, Table, quoted
from gateway.vendors.storage.scan.results import Progress, Unreadable

_CONNECT_WAIT = 10
_LOCK_WAIT = "5s"
# With row_security off, a policy that would hide rows is an error. LOCAL, so that a pooler's next client inherits none.
_SETTINGS = "SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL lock_timeout = '{}'"
# The server tries each pattern in turn. With more than these, sending every row is less work.
_MOST_NEEDLES_SIEVED = 8
_WORDS_SIEVED = 8
_COLUMNS = r"""
    SELECT n.nspname::text, c.relname::text, c.relkind::text, a.attname::text, t.typsend = 'byteasend'::regproc,
           t.typelem = 'bytea'::regtype,
           EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND a.attnum = ANY(indkey))
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relkind IN ('r', 'm', 'f') AND c.relispopulated AND n.nspname !~ '^(pg_|information_schema$)'
      AND t.typname NOT IN ('vector', 'halfvec', 'sparsevec')
    ORDER BY 1, 2, a.attnum
"""
_LOGIN_CAUSES = {
    "password authentication failed": "the login was refused",
    "no password supplied": "the login needs a password",
    "pg_hba.conf": "the server does not accept this user from this host",
    "role .* does not exist": "the login was refused: there is no such user",
    "database .* does not exist": "there is no such database",
    "Connection refused|No such file": "no server answers there",
    "resolve|translate": "the host's name is unknown",
    "timeout": "the server did not answer in time",
    "SSL|certificate": "TLS could not be set up",
}
_CAUSES = {
    "42501": "this user may not read all of its rows",
    "55P03": "another session keeps it locked",
    "57014": "the statement was cancelled, or timed out",
}


def name_of(url: str) -> str:
    """Without the user and the options. In a malformed URL any part could be a piece of the password."""
    parts = re.fullmatch(r"(\w+://)(?:[^@/?]*@)?((?:[\w.%-]*|\[[\w:]*\])(?::\d+)?(?:/[^@?]*)?)(?:\?[^@]*)?", url)
    return parts[1] + parts[2] if parts else f"{url.partition(':')[0]}://..."


@contextmanager
def open_postgres(url: str) -> Iterator["PostgresReader"]:
    try:
        import psycopg
    except ImportError:
        raise Unreadable("Postgres needs the extra memwarden[postgres]") from None
    try:
        connection = psycopg.connect(
            url, connect_timeout=_CONNECT_WAIT, client_encoding="UTF8", fallback_application_name="memwarden scan"
        )
    except (psycopg.ProgrammingError, UnicodeError):
        raise Unreadable("the URL is malformed; percent-encode any @, / or % in its password") from None
    except psycopg.Error as error:
        # The driver's own message can quote the URL.
        causes = (cause for pattern, cause in _LOGIN_CAUSES.items() if re.search(pattern, str(error)))
        raise Unreadable(next(causes, "the connection failed")) from None
    with closing(connection):
        connection.read_only, connection.prepare_threshold = True, None
        yield PostgresReader(name_of(url), connection, psycopg.Error)


def _patterns_for(needles: Sequence[Needle]) -> set[str]:
    """No writer changes an ASCII letter or digit, so every spelling has these words, in this order."""
    words = (re.findall("[A-Za-z0-9]+", form)[:_WORDS_SIEVED] for needle in needles for form in needle.forms)
    return {f"%{'%'.join(each).lower()}%" for each in words}


def _pattern_for_signature(signature: bytes) -> str:
    """As `encode(..., 'escape')` and `lower` give it."""
    text = "".join(chr(byte) if 0 < byte < 128 else f"\\{byte:03o}" for byte in signature.lower())
    return re.sub(r"[\\%_]", r"\\\g<0>", text) + "%"


class PostgresReader:
    is_postgres = True

    def __init__(self, source: str, connection: Any, driver_error: type[Exception]) -> None:
        self.source, self._connection, self._driver_error = source, connection, driver_error
        self.out_of_reach: dict[str, str] = {}
        self._binary: dict[tuple[str, str, str], str] = {}
        """How to get the bytes of each column whose text would be hexadecimal."""
        tables: dict[tuple[str, str], dict[str, bool]] = {}
        for schema, table, kind, column, is_bytes, is_array_of_bytes, in_key in self.query(_COLUMNS):
            if kind == "f":
                self.out_of_reach[f"{schema}.{table}"] = "a foreign table, whose rows are in another database"
                continue
            tables.setdefault((schema, table), {})[column] = in_key
            if is_bytes or is_array_of_bytes:
                self._binary[schema, table, column] = quoted(column) if is_bytes else f"array_send({quoted(column)})"
        self.tables = [
            Table(table, tuple(columns), schema, tuple(column for column, in_key in columns.items() if in_key))
            for (schema, table), columns in tables.items()
        ]
        if list(self.query("SELECT 1 FROM pg_largeobject_metadata LIMIT 1")):
            self.out_of_reach["pg_largeobject"] = "large objects are not searched"

    def query(self, statement: str, *values: Any) -> Iterator[Any]:
        from psycopg import RawCursor

        try:
            with self._connection.transaction(), RawCursor(self._connection) as cursor:
                cursor.execute(_SETTINGS.format(_LOCK_WAIT))
                yield from cursor.stream(statement, values, binary=True)
        except self._driver_error as error:
            cause = _CAUSES.get(getattr(error, "sqlstate", ""), f"Postgres reports {type(error).__name__}")
            raise Unreadable(cause) from None

    def select(self, table: Table, columns: str, condition: str) -> Iterator[Any]:
        return self.query(f"SELECT {columns} FROM {table.sql} AS t WHERE {condition}")

    def cells(
        self, table: Table, needles: Sequence[Needle], progress: Progress
    ) -> Iterator[tuple[Any, Sequence[bytes]]]:
        """The server leaves out the rows that cannot match, so that few cross the network."""
        progress(table.label, 0.0)
        values = ", ".join(self._bytes_of(table, column) for column in table.columns)
        statement = f"SELECT ctid::text, {values} FROM ONLY {table.sql}"
        if len(needles) <= _MOST_NEEDLES_SIEVED:
            patterns = [*_patterns_for(needles), *map(_pattern_for_signature, SIGNATURES)]
            # The C collation folds only ASCII, which is all that the patterns have, and is several times as fast.
            tests = (f'lower({self._text_of(table, each)} COLLATE "C") LIKE ANY($1::text[])' for each in table.columns)
            rows = self.query(f"{statement} WHERE {' OR '.join(tests)}", patterns)
        else:
            rows = self.query(statement)
        return ((row[0], row[1:]) for row in rows)

    def sample(self, table: Table) -> list[Sequence[bytes]]:
        values = ", ".join(f"substr({self._bytes_of(table, column)}, 1, {SAMPLE_BYTES})" for column in table.columns)
        rows = f"SELECT {values} FROM ONLY {table.sql}"
        pages = "SELECT pg_relation_size($1::text::regclass) / current_setting('block_size')::int"
        ((count,),) = self.query(pages, table.sql)
        last = f"{rows} WHERE ctid >= '({max(count - 2, 0)},0)' ORDER BY ctid DESC"
        return [row for statement in (rows, last) for row in self.query(f"{statement} LIMIT {SAMPLE_ROWS}")]

    def _text_of(self, table: Table, column: str) -> str:
        binary = self._binary.get((table.schema, table.name, column))
        return f"encode({binary}, 'escape')" if binary else f"{quoted(column)}::text"

    def _bytes_of(self, table: Table, column: str) -> str:
        binary = self._binary.get((table.schema, table.name, column))
        value = binary or f"convert_to({quoted(column)}::text, 'UTF8')"
        return f"coalesce({value}, '')"
