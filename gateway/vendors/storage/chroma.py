"""The queue in a single Chroma server's SQLite file. It keeps a record's text and vector after its delete."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, NamedTuple

from gateway.rules.coverage import Doubt
from gateway.rules.scope import Labels
from gateway.rules.selections import covers
from gateway.vendors.storage.databases import Session, slots_for
from gateway.vendors.storage.surface import Row, Storage, Trace

SCHEMA = {"embeddings_queue": ("seq_id", "operation", "topic", "metadata"), "embeddings": ("embedding_id",)}
# These speak of a row `t` of the queue. A topic ends in its collection's id.
_COLLECTION = "substr(t.topic, -36)"
_SEGMENT = f"(SELECT id FROM segments WHERE scope = 'METADATA' AND collection = {_COLLECTION})"
# Entries past max_seq_id have not been applied yet, so they prove nothing.
_APPLIED = f"({_SEGMENT} IS NULL OR t.seq_id <= (SELECT seq_id FROM max_seq_id WHERE segment_id = {_SEGMENT}))"
RECORD = f"(SELECT id FROM embeddings WHERE segment_id = {_SEGMENT} AND embedding_id = t.id)"
# The row of the delete itself has no text. It must stay, since the vector index replays it after a restart.
IS_WRITE = f"t.operation != 3 AND {_APPLIED}"
IS_OF_A_DELETED_RECORD = f"{IS_WRITE} AND {RECORD} IS NULL"
_OWNER = "CAST(json_extract(t.metadata, '$.user_id') AS TEXT)"
_TYPE_OF_OWNER = "json_type(t.metadata, '$.user_id')"
_PRESENT_OWNER = (
    "(SELECT coalesce(string_value, CAST(int_value AS TEXT)) FROM embedding_metadata "
    f"WHERE id = {RECORD} AND key = 'user_id')"
)
# The row names an owner, and its id now has the record of another, or of nobody.
_IS_OF_AN_EARLIER_OWNER = f"{IS_WRITE} AND {_TYPE_OF_OWNER} IN ('text', 'integer') AND {_OWNER} IS NOT {_PRESENT_OWNER}"
_SHARED = (
    "SELECT DISTINCT segments.collection, embedding_id FROM embedding_metadata_array AS list "
    "JOIN embeddings ON embeddings.id = list.id JOIN segments ON segments.id = segment_id WHERE list.key = 'user_id'"
)
_ADD, _UPDATE, _UPSERT, _DELETE = range(4)
_OWN_TABLES = {"embeddings_queue": "seq_id", "embedding_metadata": "id", "embedding_fulltext_search_content": "id"}
_IDS_AT_ONCE = 500
_TEXT = "chroma:document"


def _by_collection(traces: Iterable[Trace]) -> Iterator[tuple[str, list[str]]]:
    ids: dict[str, list[str]] = {}
    for trace in traces:
        ids.setdefault(trace.labels.get("collection", ""), []).append(trace.id)
    for collection, all_ids in ids.items():
        for at in range(0, len(all_ids), _IDS_AT_ONCE):
            yield collection, all_ids[at : at + _IDS_AT_ONCE]


def _row(record: str, collection: str, metadata: str | None) -> Row:
    fields = json.loads(metadata or "{}")
    owner = {"user_id": str(fields["user_id"])} if fields.get("user_id") is not None else {}
    return {"table": "embeddings_queue", "scope": {"collection": collection, **owner}, "id": record, "metadata": fields}


class _Write(NamedTuple):
    """A row of the queue."""

    number: int
    operation: int
    names_an_owner: bool
    """With a null, too."""
    owner: str | None
    has_vector: bool


def _writes_of(session: Session, records: set[tuple[str, str]]) -> dict[tuple[str, str], list[_Write]]:
    """By collection and id, the oldest first."""
    columns = f"t.seq_id, t.operation, {_TYPE_OF_OWNER} NOTNULL, {_OWNER}, t.vector NOTNULL"
    query = f"SELECT {_COLLECTION}, t.id, {columns} FROM embeddings_queue AS t WHERE {_APPLIED} ORDER BY t.seq_id"
    writes: dict[tuple[str, str], list[_Write]] = {}
    for collection, record, *write in session.run(query):
        if (collection, record) in records:
            writes.setdefault((collection, record), []).append(_Write(*write))
    return writes


def _clear_an_earlier_owner(session: Session, writes: Sequence[_Write], owner: str | None) -> None:
    """The id's record is another's now, and the vector index must still be able to replay it after a restart."""
    is_theirs = False
    for at, write in enumerate(writes):
        is_theirs = write.operation != _DELETE and (write.owner == owner if write.names_an_owner else is_theirs)
        if is_theirs and owner is not None:
            _clear(session, write, writes[at + 1 :])


def _clear(session: Session, write: _Write, later: Sequence[_Write]) -> None:
    is_replaced = any(each.operation in (_UPSERT, _DELETE) for each in later)
    # With no later change of owner, the id was another's already, so the server has ignored this add.
    is_ignored = write.operation == _ADD and not any(each.names_an_owner and each.operation != _ADD for each in later)
    if is_replaced or is_ignored:
        session.run("DELETE FROM embeddings_queue WHERE seq_id = ?", write.number)
        return
    # Only updates follow, which need this row. It gets the vector that they end with.
    updates = [each.number for each in later if each.operation == _UPDATE and each.has_vector]
    last = updates[-1] if updates and write.has_vector else write.number
    vector = "(SELECT vector FROM embeddings_queue WHERE seq_id = ?)"
    session.run(f"UPDATE embeddings_queue SET metadata = NULL, vector = {vector} WHERE seq_id = ?", last, write.number)


class ChromaQueue(Storage):
    name = "chroma_queue"
    own_tables = MappingProxyType(_OWN_TABLES)
    keeps_other_texts = True
    serves_clients = False

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self.database() as session:
            session.require("Chroma's", SCHEMA)
            yield session

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        """The server trims its queue now and then, so the record itself may be all that shows the right database."""
        live = (
            "SELECT embedding_id FROM embeddings WHERE embedding_id IN ({}) "
            "AND segment_id IN (SELECT id FROM segments WHERE collection = ?)"
        )
        return {record for (record,) in self._run(live, traces)} | self.remaining(traces)

    def remaining(self, traces: Sequence[Trace]) -> set[str]:
        return {record for (record,) in self._in_the_queue("SELECT t.id", traces)}

    def purge(self, traces: Sequence[Trace]) -> None:
        self._in_the_queue("DELETE", traces)

    def doubts(self) -> list[Doubt]:
        """No filter for one user finds such a record, and it may be others' too."""
        with self._session() as session:
            has_lists = bool(session.columns("embedding_metadata_array"))
            ids = sorted(f"{collection}/{record}" for collection, record in session.run(_SHARED)) if has_lists else []
        advice = "Delete those that are a person's, or give each one owner. Then settle shared_records for the rest."
        return [Doubt("shared_records", "records whose user_id is a list", advice, ids)]

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        """What was deleted around the gateway or before it, and what another owner's record has taken the place of.

        A row does not name its tenant or its database.
        """
        wanted = {name: value for name, value in scope.items() if name not in ("tenant", "database")}
        is_left_over = f"({IS_OF_A_DELETED_RECORD}) OR ({_IS_OF_AN_EARLIER_OWNER})"
        query = f"SELECT t.id, {_COLLECTION}, t.metadata FROM embeddings_queue AS t WHERE {is_left_over}"
        with self._session() as session:
            rows = [_row(*each) for each in session.run(query)]
        return [row for row in rows if wanted and covers(wanted, row["scope"])]

    def other_texts(self, scope: Labels, ids: Sequence[str], until: float) -> list[tuple[str, Row]]:
        """A row that names no owner is that of the owner whom its id had then."""
        records = sorted({*ids, *(row["id"] for row in self.rows_in(scope, until))})
        condition = f"t.id IN ({{}}) AND {_COLLECTION} = ? AND {_APPLIED}"
        query = f"SELECT t.id, {_COLLECTION}, t.metadata, t.operation FROM embeddings_queue AS t WHERE {condition}"
        traces, wanted = [Trace(each, scope, until) for each in records], scope.get("user_id")
        owners, found = dict[str, str | None](), []
        for record, collection, metadata, operation in self._run(f"{query} ORDER BY t.seq_id", traces):
            row = _row(record, collection, metadata)
            if operation == _DELETE or "user_id" in row["metadata"]:
                owners[record] = row["scope"].get("user_id")
            # The server may have trimmed the row that named the owner.
            if wanted in (None, owners.get(record, wanted)) and (text := row["metadata"].get(_TEXT)):
                found.append((text, row))
        return found

    def purge_rows(self, rows: Sequence[Row]) -> None:
        self.purge([Trace(row["id"], row["scope"], 0.0) for row in rows])
        owners = {(row["scope"]["collection"], row["id"], row["scope"].get("user_id")) for row in rows}
        with self._session() as session:
            writes = _writes_of(session, {(collection, record) for collection, record, _ in owners})
            for collection, record, owner in owners:
                _clear_an_earlier_owner(session, writes.get((collection, record), []), owner)

    def _in_the_queue(self, statement: str, traces: Sequence[Trace]) -> list[Any]:
        condition = f"t.id IN ({{}}) AND {_COLLECTION} = ? AND {IS_OF_A_DELETED_RECORD}"
        return self._run(f"{statement} FROM embeddings_queue AS t WHERE {condition}", traces)

    def _run(self, query: str, traces: Sequence[Trace]) -> list[Any]:
        """`query` has a place for some ids, and then a slot for their collection."""
        with self._session() as session:
            batches = _by_collection(traces)
            return [row for name, ids in batches for row in session.run(query.format(slots_for(ids)), *ids, name)]
