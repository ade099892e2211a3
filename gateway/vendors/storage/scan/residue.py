"""What the databases of known libraries hold and should not. Only ids and times are reported."""

import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.storage import chroma, mem0
from gateway.vendors.storage.expiries import is_expired
from gateway.vendors.storage.langgraph import THREAD_COLUMNS, owner_column, owner_keys
from gateway.vendors.storage.langgraph_vectors import is_orphaned
from gateway.vendors.storage.mem0_sources import Fact, Message, messages_of_its_add
from gateway.vendors.storage.scan.postgres import open_postgres
from gateway.vendors.storage.scan.reader import Reader, Table
from gateway.vendors.storage.scan.results import Finding, Kind, Progress, Scan, Unreadable, no_progress
from gateway.vendors.storage.scan.sqlite import MAGIC, open_sqlite
from gateway.vendors.storage.scan.targets import files_of, head_of, is_postgres, new_scan, noting_failure

_Rows = Iterable[tuple[Any, float | None]]
"""An id, and since when it should have been gone."""
_UUID_EPOCH = -12219292800
_MESSAGES_OF_A_SCOPE = 10
"""Mem0 keeps no more, so no more are left of one add."""
_SCRATCH_TABLES = """
    CREATE TABLE deletes (memory, deleted_at);
    CREATE TABLE facts (memory, row);
    CREATE INDEX by_memory ON facts (memory);
    CREATE TABLE messages (row, saved_at);
    CREATE INDEX by_time ON messages (saved_at);
    CREATE TABLE found (id, deleted_at)
"""


@dataclass(frozen=True)
class _Schema:
    """The tables of a SQLite file, or of one schema in Postgres."""

    reader: Reader
    tables: dict[str, Table]
    subject_key: str

    def has(self, table: str, columns: Sequence[str]) -> bool:
        return table in self.tables and set(columns) <= set(self.tables[table].columns)

    def select(self, table: str, id: str, time: str, condition: str) -> _Rows:
        rows = self.reader.select(self.tables[table], f"{id}, {time}", condition)
        return ((found, _seconds(since)) for found, since in rows)


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _seconds(time: Any) -> float | None:
    if isinstance(time, datetime):
        return time.timestamp()
    with suppress(ValueError):
        return moment(_text(time))
    return None


def _expired_items(schema: _Schema) -> _Rows:
    if not schema.has("store", ["expires_at"]):
        return ()
    expired = is_expired(is_postgres=schema.reader.is_postgres)
    return schema.select("store", "prefix || '/' || key", "expires_at", expired)


def _orphaned_embeddings(schema: _Schema) -> _Rows:
    return schema.select("store_vectors", "prefix || '/' || key", "updated_at", is_orphaned(schema.tables["store"].sql))


def _ownerless_threads(schema: _Schema) -> _Rows:
    """A run need not repeat the metadata of the runs before it, so any checkpoint may name the owner."""
    owner = owner_column(owner_keys(schema.subject_key), is_postgres=schema.reader.is_postgres)
    # One statement will do: SQLite's checkpointer uses a write-ahead log, where a reader stops no writer.
    threads = schema.reader.query(
        f"SELECT thread_id, max(checkpoint_id) FROM {schema.tables['checkpoints'].sql} "
        f"GROUP BY thread_id HAVING count({owner}) = 0"
    )
    return ((thread, _time_in(_text(latest))) for thread, latest in threads)


def _time_in(checkpoint_id: str) -> float | None:
    """A version 6 UUID starts with tenths of microseconds since 1582, with its version among them."""
    with suppress(ValueError):
        if (id := uuid.UUID(checkpoint_id)).version == 6:
            return (id.int >> 80 << 12 | id.int >> 64 & 0xFFF) / 1e7 + _UUID_EPOCH
    return None


def _deleted_memories(schema: _Schema) -> _Rows:
    return schema.select("history", "memory_id", "updated_at", mem0.IS_DELETE_WITH_TEXT)


def _messages_of_deleted_memories(schema: _Schema) -> _Rows:
    """The history does not say whose a memory was, so the next messages of any scope are the candidates."""
    history, select = schema.tables["history"], schema.reader.select
    deletes = schema.select("history", mem0.PLAIN_MEMORY_ID, "updated_at", "event = 'DELETE'")
    facts = select(history, f"{mem0.PLAIN_MEMORY_ID}, rowid", mem0.IS_EXTRACTION)
    # Mem0 has no index on these. A temporary database, with no text in it, keeps the joins out of memory.
    with closing(sqlite3.connect("")) as scratch:
        scratch.executescript(_SCRATCH_TABLES)
        scratch.executemany("INSERT INTO deletes VALUES (?, ?)", deletes)
        scratch.executemany("INSERT INTO facts VALUES (?, ?)", facts)
        scratch.executemany("INSERT INTO messages VALUES (?, ?)", schema.select("messages", "rowid", "created_at", "1"))
        for row, deleted_at in scratch.execute("SELECT row, deleted_at FROM deletes JOIN facts USING (memory)"):
            found = [(message.id, deleted_at) for message in _messages_saved_with(row, schema.reader, scratch)]
            scratch.executemany("INSERT INTO found VALUES (?, ?)", found)
        yield from scratch.execute("SELECT id, min(deleted_at) FROM found GROUP BY id")


def _messages_saved_with(row: int, reader: Reader, scratch: sqlite3.Connection) -> list[Message]:
    """For the fact in this row of the history."""

    def run(statement: str, *values: Any) -> list[Any]:
        return [tuple(map(_text, each)) for each in reader.query(statement, *values)]

    rows = run("SELECT new_memory, created_at FROM history WHERE rowid = ?", row)
    if not rows or (extraction := mem0.extraction_of(*rows[0])) is None:
        return []
    following = "SELECT row, saved_at FROM messages WHERE saved_at >= ? ORDER BY saved_at LIMIT ?"
    candidates = [
        Message(id, text, saved_at)
        for message, saved_at in scratch.execute(following, (extraction.at, _MESSAGES_OF_A_SCOPE))
        for id, text in run("SELECT id, coalesce(content, '') FROM messages WHERE rowid = ?", message)
    ]
    return messages_of_its_add(Fact([extraction.text], extraction, mem0.extractions_after(run, row)), candidates)


def _deleted_in_queue(schema: _Schema) -> _Rows:
    return schema.select("embeddings_queue", "t.id", "t.created_at", chroma.IS_OF_A_DELETED_RECORD)


def _replaced_in_queue(schema: _Schema) -> _Rows:
    """This includes a record that was deleted, and whose id has been used again."""
    same = "m.key = j.key AND string_value = j.value"
    kept = f"SELECT 1 FROM embedding_metadata AS m WHERE m.id = {chroma.RECORD} AND {same}"
    gone = f"SELECT 1 FROM json_each(t.metadata) AS j WHERE j.type = 'text' AND NOT EXISTS ({kept})"
    condition = f"{chroma.IS_WRITE} AND {chroma.RECORD} IS NOT NULL AND EXISTS ({gone})"
    return schema.select("embeddings_queue", "t.id", "t.created_at", condition)


@dataclass(frozen=True)
class _Check:
    name: str
    kind: Kind
    rows: Callable[[_Schema], _Rows]
    needs: Mapping[str, Sequence[str]]
    """The tables by which the schema is recognised. The rows are in the first."""


_STORE = {"store": ("prefix", "key", "value", "updated_at")}
_VECTORS = {"store_vectors": ("prefix", "key", "field_name", "updated_at")}
_CHECKPOINTS = {"checkpoints": (*THREAD_COLUMNS, "checkpoint_id", "metadata")}
_HISTORY = {"history": mem0.SCHEMA["history"]}
_MESSAGES = {"messages": mem0.SCHEMA["messages"]}
_CHECKS = (
    _Check("LangGraph's store", Kind.EXPIRED_ITEMS, _expired_items, _STORE),
    _Check("LangGraph's store", Kind.ORPHANED_EMBEDDINGS, _orphaned_embeddings, {**_VECTORS, **_STORE}),
    _Check("LangGraph's checkpoints", Kind.OWNERLESS_THREADS, _ownerless_threads, _CHECKPOINTS),
    _Check("Mem0's history", Kind.DELETED_MEMORIES, _deleted_memories, _HISTORY),
    _Check(
        "Mem0's history", Kind.MESSAGES_OF_DELETED_MEMORIES, _messages_of_deleted_memories, {**_MESSAGES, **_HISTORY}
    ),
    _Check("Chroma's database", Kind.DELETED_IN_QUEUE, _deleted_in_queue, chroma.SCHEMA),
    _Check("Chroma's database", Kind.REPLACED_IN_QUEUE, _replaced_in_queue, chroma.SCHEMA),
)


def find_residue(target: str, subject_key: str, progress: Progress = no_progress) -> Scan:
    """`subject_key` is the field of a thread's metadata that names its owner. What cannot be read is not raised."""
    scan = new_scan(target)
    with noting_failure(scan, scan.target):
        if is_postgres(target):
            with open_postgres(target) as reader:
                _check(reader, subject_key, scan, progress)
        else:
            _check_files(target, subject_key, scan, progress)
    if not scan.schemas and not scan.unsearched:
        scan.skip(scan.target, "", "it has no tables of LangGraph, Mem0 or Chroma; look for a --text or a --subject")
    return scan


def _check_files(target: str, subject_key: str, scan: Scan, progress: Progress) -> None:
    for path in files_of(target, scan):
        with noting_failure(scan, path):
            if (head := head_of(path)).startswith(MAGIC):
                with open_sqlite(path, head) as reader:
                    _check(reader, subject_key, scan, progress)
                scan.files += 1
            elif path == Path(target):
                raise Unreadable("it is not a SQLite database, or is encrypted; --text and --subject search any file")


def _check(reader: Reader, subject_key: str, scan: Scan, progress: Progress) -> None:
    checked = set()
    for schema in _schemas(reader, subject_key):
        for check in _CHECKS:
            if not all(schema.has(*needed) for needed in check.needs.items()):
                continue
            table = schema.tables[next(iter(check.needs))]
            progress(table.label, 0.0)
            finding = Finding(check.kind, reader.source, table.label)
            try:
                for id, since in check.rows(schema):
                    finding.add(_text(id), since)
                checked.add(table)
            except Unreadable as error:
                scan.skip(reader.source, table.label, str(error))
            if finding.count:
                scan.findings.append(finding)
            if check.name not in scan.schemas:
                scan.schemas.append(check.name)
    scan.tables += len(checked)


def _schemas(reader: Reader, subject_key: str) -> Iterator[_Schema]:
    for name in sorted({table.schema for table in reader.tables}):
        yield _Schema(reader, {table.name: table for table in reader.tables if table.schema == name}, subject_key)
