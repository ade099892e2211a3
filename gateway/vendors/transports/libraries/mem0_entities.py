"""Mem0's entity store: the names and places found in memories. A delete cleans it only once it has been opened."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from gateway.rules.scope import Labels
from gateway.rules.selections import covers, exact_part
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.surface import Row, Storage
from gateway.vendors.transports.libraries.documents import reply_of
from gateway.vendors.transports.libraries.library import Host, Invocation

_SCOPE = ("user_id", "agent_id", "run_id")
# As many as Mem0 itself asks for.
_MOST_ROWS = 10_000


def open_entities(memory: Any) -> None:
    """So that Mem0's own delete cleans it. A failure shows when the store is searched."""
    with suppress(Exception):
        _ = memory.entity_store


class Mem0Entities(Storage):
    name = "mem0_entities"
    is_a_database = False
    serves_clients = False

    def __init__(self, memory: Any, host: Host) -> None:
        self._memory, self._host = memory, host

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        rows: list[Row] = self._in_turn(partial(self._list, scope, until))
        return rows

    def purge_rows(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._in_turn(partial(self._memory.entity_store.delete, vector_id=row["id"]))

    def _list(self, scope: Labels, until: float) -> list[Row]:
        @cache
        def is_later(memory_id: str) -> bool:
            """An entity has no time of its own. One that a later memory uses is that memory's."""
            with suppress(KeyError, ValueError):
                found = self._memory.vector_store.get(vector_id=memory_id)
                return found is not None and moment(found.payload["created_at"]) > until
            return False

        listed = self._memory.entity_store.list(filters=exact_part(scope), top_k=_MOST_ROWS)
        # Most adapters put their rows in a list of one, or beside a cursor.
        points = listed[0] if listed and isinstance(listed[0], list) else listed or ()
        rows = (_row(point) for point in points if not any(map(is_later, point.payload.get("linked_memory_ids", ()))))
        return [row for row in rows if covers(scope, row["scope"])]

    def _in_turn(self, call: Callable[[], Any]) -> Any:
        try:
            return self._host.invoke(Invocation(call, None, reply_of))
        except Exception as error:
            raise StorageError(f"Mem0's entity store reports {type(error).__name__}.") from None


def _row(point: Any) -> Row:
    scope = {name: str(point.payload[name]) for name in _SCOPE if point.payload.get(name)}
    return {"table": "entities", "scope": scope, "id": str(point.id), "content": point.payload.get("data")}
