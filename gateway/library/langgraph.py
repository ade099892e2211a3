"""A LangGraph store whose every operation goes through the guards."""

import asyncio
import copy
from collections.abc import Iterable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.store.memory import InMemoryStore

from gateway.library.langgraph_batches import requests_for, require_tuples
from gateway.library.langgraph_locations import locator_of
from gateway.library.langgraph_runs import Runs
from gateway.library.langgraph_sweeper import copy_before_each_sweep
from gateway.library.locations import InMemory
from gateway.library.wrapper import Arguments, Served, Wrapper, refusing
from gateway.rules.order import Touched
from gateway.vendors.transports.libraries.langgraph import LangGraphLibrary
from gateway.vendors.transports.libraries.transport import Part

Parts = dict[Part, list[int]]
"""Each with the positions of its operations in the batch."""


class GuardedStore(Wrapper, BaseStore):
    supports_ttl = True

    def __init__(self, store: BaseStore, arguments: Arguments, checkpointer: Any = None) -> None:
        if not isinstance(store, BaseStore):
            raise TypeError(f"guard() takes a LangGraph BaseStore, not {type(store).__name__}.")
        if not isinstance(checkpointer, BaseCheckpointSaver | None):
            raise TypeError(f"checkpointer must be a LangGraph BaseCheckpointSaver, not {type(checkpointer).__name__}.")
        self._library = LangGraphLibrary(store, checkpointer)
        self._arguments, self._checkpointer = arguments, checkpointer
        self.ttl_config = store.ttl_config
        super().__init__(store, self._library, locator_of(store), arguments)
        self._observes = self._guard.policy.mode == "observe"
        if self._observes:
            # An observer holds no TTL, so it takes one only if the store does. A batched store refuses none.
            self.supports_ttl = store.supports_ttl or isinstance(store, AsyncBatchedBaseStore)
            self._library.drops_ttls = False
        self._runs = Runs(self._guard.policy.subject_key)
        copy_before_each_sweep(store, self._guard)

    def __deepcopy__(self, memo: dict[int, Any]) -> "GuardedStore":
        """An InMemoryStore is copied as the bare one is, and its deadlines, tombstones and holds go with it."""
        store = self.__wrapped__
        if not isinstance(store, InMemoryStore) or not isinstance(locator_of(store).ask(), InMemory):
            return self
        # It loads fakeredis, which other stores do not need.
        from gateway.library.private_index import copy_private_index

        twin = copy.deepcopy(store, memo)
        copy_private_index(store._data, twin, twin._data)
        return GuardedStore(twin, {**self._arguments, "admin_listen": None}, copy.deepcopy(self._checkpointer, memo))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        parts = self._parts_of(ops, _has_a_mutation(ops) and self._is_in_a_transaction())
        if (note := self._runs.to_note(self, ops)) is not None:
            self._operate(note).result()
        return _in_order(ops, parts, self._guard.call(_touched_by(ops), [*parts], self._library.join))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        with self._guard.turns.take(_touched_by(ops)) as turn:
            parts = self._parts_of(ops, _has_a_mutation(ops) and await self._is_in_a_transaction_async())
            if (note := self._runs.to_note(self, ops)) is not None:
                await self._until_started()
                await asyncio.wrap_future(self._operate(note))
            return _in_order(ops, parts, await self._guard.acall(turn, [*parts], self._library.join))

    def _parts_of(self, ops: list[Op], may_be_rolled_back: bool) -> Parts:
        parts = {}
        if not self._observes:
            require_tuples(ops)
        with refusing():
            for numbers, request in requests_for(ops, self._guard.limits):
                invocation = self._library.invocation_of([ops[number] for number in numbers])
                only_reads = not isinstance(ops[numbers[0]], PutOp)
                parts[Part(request, invocation, only_reads=only_reads, may_be_rolled_back=may_be_rolled_back)] = numbers
        return parts

    def close(self) -> None:
        """Stops the guard. The wrapped store stays open."""
        self.__exit__()


def _has_a_mutation(ops: list[Op]) -> bool:
    return any(isinstance(op, PutOp) for op in ops)


def _touched_by(ops: list[Op]) -> Touched:
    """As text, since the store has yet to refuse a namespace or a key of the wrong type."""
    return Touched(records={(repr(op.namespace), str(op.key)) for op in ops if isinstance(op, PutOp)})


def _in_order(ops: list[Op], parts: Parts, served: list[Served]) -> list[Result]:
    results: list[Result] = [None] * len(ops)
    for (part, numbers), each in zip(parts.items(), served, strict=True):
        if part.only_reads:
            for number, result in zip(numbers, _without_the_hidden(ops[numbers[0]], each), strict=True):
                results[number] = result
    return results


def _without_the_hidden(first: Op, served: Served) -> list[Any]:
    """The store's own objects, for each operation of one request."""
    results: list[Any] = served.results[0]
    if served.changed is None:
        return results
    body = served.changed.view["body"]
    if isinstance(first, GetOp):
        shown = {(*item["namespace"], item["key"]) for item in body or ()}
        return [item if item is not None and (*item.namespace, item.key) in shown else None for item in results]
    found = {(*item.namespace, item.key): item for (page,) in served.results for item in page}
    return [[found[*item["namespace"], item["key"]] for item in body["items"]]]
