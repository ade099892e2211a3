"""Mem0's SQLite database: every version of each memory, and the last raw messages of each scope."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from types import MappingProxyType
from typing import Any
from urllib.parse import unquote

from gateway.rules.coverage import Doubt, Gap
from gateway.rules.scope import Labels
from gateway.rules.selections import covers
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.storage.databases import Session, StorageError, slots_for
from gateway.vendors.storage.mem0_sources import Extraction, Fact, Message, sources_of
from gateway.vendors.storage.sqlite_files import scrub
from gateway.vendors.storage.surface import Row, SavedMessage, Storage, Trace

SCHEMA = {
    "history": ("memory_id", "old_memory", "new_memory", "event", "created_at", "updated_at"),
    "messages": ("id", "session_scope", "role", "content", "created_at"),
}
# A delete files its row under whichever spelling of the UUID it was given.
PLAIN_MEMORY_ID = "lower(replace(memory_id, '-', ''))"
_IDS_AT_ONCE = 500
# Only the row of an extracted fact has no time of update.
IS_EXTRACTION = "event = 'ADD' AND updated_at IS NULL"
# The row that records a delete has the memory's last text itself.
IS_DELETE_WITH_TEXT = "event = 'DELETE' AND old_memory != ''"
_FOLLOWING_FACTS = 50


def _plain(memory_id: str) -> str:
    return memory_id.replace("-", "").lower()


def _labels(session_scope: str | None) -> Labels:
    pairs = (pair.partition("=") for pair in (session_scope or "").split("&"))
    return {name: unquote(value) for name, _, value in pairs if value}


def _in_history(session: Session, statement: str, ids: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    rest = map(_plain, ids)
    while some := list(islice(rest, _IDS_AT_ONCE)):
        yield from session.run(f"{statement} FROM history WHERE {PLAIN_MEMORY_ID} IN ({slots_for(some)})", *some)


def _messages(session: Session, scope: Labels, until: float) -> list[Row]:
    # Only a first sieve. Which of the scopes count is decided on their parsed labels.
    word = next((value for value in scope.values() if not {*value} & {*"*%&="}), "")
    columns = SCHEMA["messages"]
    found = session.run(f"SELECT {', '.join(columns)} FROM messages WHERE instr(session_scope, ?)", word)
    rows = [dict(zip(columns, row, strict=True)) for row in found]
    rows = [{"table": "messages", "scope": _labels(row.pop("session_scope")), **row} for row in rows]
    try:
        return [row for row in rows if scope and covers(scope, row["scope"]) and moment(row["created_at"]) <= until]
    except ValueError:
        raise StorageError("A row of its table messages has no time that can be read.") from None


def extraction_of(text: str | None, created_at: str | None) -> Extraction | None:
    try:
        return Extraction(text or "", moment(created_at))
    except ValueError:
        # A caller can put anything there.
        return None


def _facts(session: Session, ids: Sequence[str]) -> dict[str, Fact]:
    """By plain id."""
    texts, first_rows = defaultdict[str, list[str]](list), {}
    statement = f"SELECT {PLAIN_MEMORY_ID}, old_memory, new_memory, {IS_EXTRACTION}, rowid, created_at"
    for memory, old, new, is_extraction, row, created_at in _in_history(session, statement, ids):
        texts[memory] += filter(None, [old, new])
        if is_extraction:
            first_rows[memory] = extraction_of(new, created_at), extractions_after(session.run, row)
    return {memory: Fact(versions, *first_rows.get(memory, (None, []))) for memory, versions in texts.items()}


def extractions_after(run: Callable[..., list[Any]], row: int) -> list[Extraction]:
    query = f"SELECT new_memory, created_at FROM history WHERE rowid > ? AND rowid <= ? AND {IS_EXTRACTION}"
    return [*filter(None, (extraction_of(*each) for each in run(query, row, row + _FOLLOWING_FACTS)))]


def _sources(session: Session, traces: Sequence[Trace]) -> set[str]:
    """The ids of the messages that these records were made from."""
    going = {_plain(trace.id) for trace in traces}
    staying = {_plain(each) for trace in traces for each in trace.bystanders} - going
    facts, found = _facts(session, sorted(going | staying)), set[str]()
    latest, in_scope = max((trace.until for trace in traces), default=0.0), {}
    for trace in traces:
        scope = tuple(trace.labels.items())
        if scope not in in_scope:
            in_scope[scope] = _own_messages(session, trace.labels, latest)
        if (fact := facts.get(_plain(trace.id))) is not None:
            messages = [each for each in in_scope[scope] if each.saved_at <= trace.until]
            equal = [facts[each] for each in staying.intersection(map(_plain, trace.bystanders)) if each in facts]
            found.update(each.id for each in sources_of(fact._replace(answered_at=trace.answered_at), messages, equal))
    return found


def _own_messages(session: Session, scope: Labels, until: float) -> list[Message]:
    """Of this very scope, and of no narrower one."""
    rows = (row for row in _messages(session, scope, until) if row["scope"] == scope)
    return [Message(row["id"], row["content"] or "", moment(row["created_at"])) for row in rows]


def orphaned_history(ids: Iterable[str]) -> Doubt:
    advice = "Mem0 does not say whose they were. To delete their history, settle orphaned_history with purge."
    place = "deleted memories that are still in Mem0's history"
    return Doubt("orphaned_history", place, advice, sorted(ids), can_be_purged=True)


class Mem0History(Storage):
    name = "mem0_history"
    own_tables = MappingProxyType({"history": "id", "messages": "id"})
    keeps_other_texts = True

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self.database() as session:
            session.require("Mem0's history", SCHEMA)
            yield session

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        with self._session() as session:
            found = {
                row[0] for row in _in_history(session, f"SELECT {PLAIN_MEMORY_ID}", [trace.id for trace in traces])
            }
        return {trace.id for trace in traces if _plain(trace.id) in found}

    def purge(self, traces: Sequence[Trace]) -> None:
        with self._session() as session:
            messages = _sources(session, traces)
            list(_in_history(session, "DELETE", [trace.id for trace in traces]))
            for message in messages:
                session.run("DELETE FROM messages WHERE id = ?", message)

    def rows_of(self, ids: Sequence[str]) -> list[Row]:
        columns = SCHEMA["history"]
        with self._session() as session:
            rows = _in_history(session, f"SELECT {', '.join(columns)}", ids)
            return [{"table": "history", **dict(zip(columns, row, strict=True))} for row in rows]

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        with self._session() as session:
            return _messages(session, scope, until)

    def other_texts(self, scope: Labels, ids: Sequence[str], until: float) -> list[tuple[str, Row]]:
        earlier = [(row["old_memory"], row) for row in self.rows_of(ids) if row["old_memory"]]
        return earlier + [(row["content"], row) for row in self.rows_in(scope, until) if row["content"]]

    def messages_in(self, scope: Labels, until: float) -> list[SavedMessage]:
        rows = (row for row in self.rows_in(scope, until) if row["scope"] == scope)
        return [SavedMessage(row["content"] or "", moment(row["created_at"]), row) for row in rows]

    def deleted_memories(self) -> set[str]:
        with self._session() as session:
            return {memory for (memory,) in session.run(f"SELECT memory_id FROM history WHERE {IS_DELETE_WITH_TEXT}")}

    def doubts(self) -> list[Doubt]:
        return [orphaned_history(self.deleted_memories())]

    def scrub(self) -> list[Gap]:
        return scrub(self.database, "Mem0's history", SCHEMA)

    def purge_rows(self, rows: Sequence[Row]) -> None:
        with self._session() as session:
            for row in rows:
                session.run("DELETE FROM messages WHERE id = ?", row["id"])
