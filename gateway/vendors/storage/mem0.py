"""Mem0's SQLite database: every version of each memory, and the last raw messages of each scope."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from urllib.parse import unquote

from gateway.rules.scope import Labels
from gateway.rules.selections import covers
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.storage.databases import Session, StorageError, slots_for
from gateway.vendors.storage.surface import Row, Storage, Trace

SCHEMA = {
    "history": ("memory_id", "old_memory", "new_memory", "event", "created_at"),
    "messages": ("id", "session_scope", "role", "content", "created_at"),
}
# A delete files its row under whichever spelling of the UUID it was given.
_MEMORY = "lower(replace(memory_id, '-', ''))"
_IDS_AT_ONCE = 500


def _plain(memory_id: str) -> str:
    return memory_id.replace("-", "").lower()


def _labels(session_scope: str | None) -> Labels:
    pairs = (pair.partition("=") for pair in (session_scope or "").split("&"))
    return {name: unquote(value) for name, _, value in pairs if value}


def _in_history(session: Session, statement: str, ids: Sequence[str]) -> Iterator[tuple[str, ...]]:
    rest = map(_plain, ids)
    while some := list(islice(rest, _IDS_AT_ONCE)):
        yield from session.run(f"{statement} FROM history WHERE {_MEMORY} IN ({slots_for(some)})", *some)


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


def _sources(session: Session, traces: Sequence[Trace]) -> dict[str, list[Row]]:
    """A fact is a paraphrase, so any message of its very scope may be what it was made from."""
    scopes = {tuple(trace.labels.items()): trace.labels for trace in traces}
    latest = max((trace.until for trace in traces), default=0.0)
    rows = {name: _messages(session, labels, latest) for name, labels in scopes.items()}
    return {
        trace.id: [
            row
            for row in rows[tuple(trace.labels.items())]
            if row["scope"] == trace.labels and moment(row["created_at"]) <= trace.until
        ]
        for trace in traces
    }


class Mem0History(Storage):
    name = "mem0_history"

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self.database() as session:
            session.require("Mem0's history", SCHEMA)
            yield session

    def showing(self, traces: Sequence[Trace]) -> set[str]:
        with self._session() as session:
            found = {row[0] for row in _in_history(session, f"SELECT {_MEMORY}", [trace.id for trace in traces])}
        return {trace.id for trace in traces if _plain(trace.id) in found}

    def purge(self, traces: Sequence[Trace]) -> None:
        with self._session() as session:
            messages = {row["id"] for rows in _sources(session, traces).values() for row in rows}
            list(_in_history(session, "DELETE", [trace.id for trace in traces]))
            for message in messages:
                session.run("DELETE FROM messages WHERE id = ?", message)

    def remaining(self, traces: Sequence[Trace]) -> set[str]:
        with self._session() as session:
            with_messages = {memory for memory, rows in _sources(session, traces).items() if rows}
        return with_messages | self.showing(traces)

    def rows_of(self, ids: Sequence[str]) -> list[Row]:
        columns = SCHEMA["history"]
        with self._session() as session:
            rows = _in_history(session, f"SELECT {', '.join(columns)}", ids)
            return [{"table": "history", **dict(zip(columns, row, strict=True))} for row in rows]

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        with self._session() as session:
            return _messages(session, scope, until)

    def purge_rows(self, rows: Sequence[Row]) -> None:
        with self._session() as session:
            for row in rows:
                session.run("DELETE FROM messages WHERE id = ?", row["id"])
