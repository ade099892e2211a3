"""LangGraph's async SQL stores join the calls that are made side by side, and embed their texts in one request."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from langgraph.store.base import BaseStore, InvalidNamespaceError, Op, PutOp, Result, SearchOp
from langgraph.store.base.batch import AsyncBatchedBaseStore


async def abatch(store: BaseStore, ops: Sequence[Op]) -> list[Result]:
    """A lone operation that may need an embedding waits in the store's own queue, as it would with no guard."""
    if len(ops) == 1 and _has_a_queue_here(store):
        # `abatch` takes some namespaces that `aput` does not.
        with suppress(InvalidNamespaceError):
            match ops[0]:
                case PutOp(namespace, key, value, index, ttl) if value is not None:
                    await store.aput(namespace, key, value, index, ttl=ttl)
                    return [None]
                case SearchOp(query=str()) as search:
                    options = search._asdict()
                    return [await store.asearch(options.pop("namespace_prefix"), **options)]
    results: list[Result] = await store.abatch(ops)
    return results


def _has_a_queue_here(store: BaseStore) -> bool:
    """A subclass's own `aput` or `asearch` may do more than the application has asked for."""
    if not isinstance(store, AsyncBatchedBaseStore) or store._loop is not asyncio.get_running_loop():
        return False
    return (type(store).aput, type(store).asearch) == (AsyncBatchedBaseStore.aput, AsyncBatchedBaseStore.asearch)
