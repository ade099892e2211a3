"""The namespaces that LangGraph's in-memory store still lists once they are empty. Their labels name a person."""

from collections.abc import Callable, Sequence
from typing import Any

from gateway.rules.scope import Labels
from gateway.rules.selections import covers
from gateway.vendors.storage.langgraph_vectors import labels_of
from gateway.vendors.storage.surface import Row, Storage
from gateway.vendors.transports.libraries.documents import reply_of
from gateway.vendors.transports.libraries.library import Host, Invocation


class EmptyNamespaces(Storage):
    name = "langgraph_namespaces"
    is_a_database = False
    serves_clients = False

    def __init__(self, store: Any, host: Host) -> None:
        self._store, self._host = store, host

    def rows_in(self, scope: Labels, until: float) -> list[Row]:
        empty = self._in_turn(lambda: [namespace for namespace, items in [*self._store._data.items()] if not items])
        return [{"table": "namespaces", "scope": labels} for labels in map(labels_of, empty) if covers(scope, labels)]

    def purge_rows(self, rows: Sequence[Row]) -> None:
        def drop() -> None:
            for namespace in (tuple(row["scope"].values()) for row in rows):
                if not self._store._data.get(namespace):
                    self._store._data.pop(namespace, None)
                    self._store._vectors.pop(namespace, None)

        self._in_turn(drop)

    def _in_turn(self, call: Callable[[], Any]) -> Any:
        """The store has no lock."""
        return self._host.invoke(Invocation(call, None, reply_of))
