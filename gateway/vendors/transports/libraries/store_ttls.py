"""What a wrapped LangGraph store can tell of its TTLs."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langgraph.store.base import BaseStore
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.store.memory import InMemoryStore

from gateway.threads import has_a_loop
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.storage.expiries import Expiries, StoreTtls
from gateway.vendors.transports.libraries.connections import cursor_of
from gateway.vendors.transports.libraries.documents import reply_of
from gateway.vendors.transports.libraries.library import Invocation, Invoke

_POSTGRES, _SQLITE = "langgraph.store.postgres.base", "langgraph.store.sqlite.base"
_DRIVERS = ("psycopg", "sqlite3")


def _derives_from(store: BaseStore, *modules: str) -> bool:
    """By name, since the package need not be installed."""
    return any(each.__module__ in modules for each in type(store).__mro__)


def keeps_ttls(store: BaseStore) -> bool | None:
    """An async store takes a TTL whatever its `supports_ttl` says, and SQLite's keeps it although that is false."""
    if store.supports_ttl or _derives_from(store, _POSTGRES, _SQLITE):
        return True
    return None if isinstance(store, AsyncBatchedBaseStore) else False


def ttls_of(store: BaseStore, invoke: Invoke) -> StoreTtls:
    if not _derives_from(store, _POSTGRES, _SQLITE):
        return StoreTtls(kept=keeps_ttls(store), reads_move_stamps=False if type(store) is InMemoryStore else None)
    is_postgres = _derives_from(store, _POSTGRES)

    async def query(statement: str, *values: str) -> list[tuple[Any, ...]]:
        try:
            rows = await invoke(_select(store, statement.replace("?", "%s") if is_postgres else statement, values))
        except Exception as error:
            if not has_a_loop() and not type(error).__module__.startswith(_DRIVERS):
                # In the program's own thread it may come from a signal handler.
                raise
            raise StorageError(f"The store reports {type(error).__name__}.") from None
        return [tuple(row.values() if isinstance(row, Mapping) else row) for row in rows]

    return StoreTtls(kept=True, expiries=Expiries(query, is_postgres=is_postgres))


def _select(store: Any, statement: str, values: tuple[str, ...]) -> Invocation:
    """On the store's own connection, which alone is sure to reach its table."""

    def call() -> Any:
        with cursor_of(store) as cursor:
            return cursor.execute(statement, values).fetchall()

    async def acall() -> Any:
        async with store._cursor() as cursor:
            await cursor.execute(statement, values)
            return await cursor.fetchall()

    def call_on_its_loop() -> Any:
        with suppress(RuntimeError):
            if asyncio.get_running_loop() is store._loop:
                # Waiting here would block the loop for ever. The store is about to refuse the caller for that.
                return []
        return asyncio.run_coroutine_threadsafe(acall(), store._loop).result()

    if isinstance(store, AsyncBatchedBaseStore):
        return Invocation(call_on_its_loop, acall, reply_of)
    return Invocation(call, None, reply_of)
