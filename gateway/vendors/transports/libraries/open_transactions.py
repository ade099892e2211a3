"""Whether the application has a transaction open on the Postgres connection of a LangGraph store."""

from typing import Any


def _status(store: Any) -> str:
    """A pool has none, since each of the store's calls takes a connection of its own."""
    info = getattr(getattr(store, "conn", None), "info", None)
    return str(getattr(getattr(info, "transaction_status", None), "name", "IDLE"))


def _never_commits(store: Any) -> bool:
    """Without autocommit, the next statement begins a transaction that only the application ends."""
    connection = getattr(store, "conn", None)
    return hasattr(connection, "info") and getattr(connection, "autocommit", None) is False


def is_in_a_transaction(store: Any) -> bool:
    """The store's own transactions last only while it holds its lock."""
    if _never_commits(store):
        return True
    if _status(store) == "IDLE" or not hasattr(getattr(store, "lock", None), "__enter__"):
        return False
    with store.lock:
        return _status(store) == "INTRANS"


async def is_in_a_transaction_async(store: Any) -> bool:
    if _never_commits(store) or _status(store) == "IDLE" or not hasattr(getattr(store, "lock", None), "__aenter__"):
        return is_in_a_transaction(store)
    async with store.lock:
        return _status(store) == "INTRANS"


def may_be_in_a_transaction(store: Any) -> bool:
    """For any thread, which cannot take an async store's lock, and so may count one of the store's own."""
    if hasattr(getattr(store, "lock", None), "__enter__"):
        return is_in_a_transaction(store)
    return _never_commits(store) or _status(store) == "INTRANS"
