"""A LangGraph store whose every operation goes through the guards."""

import copy
from collections.abc import Iterable
from typing import Any

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, Op, PutOp, Result, SearchOp, validate_op_namespace
from langgraph.store.memory import InMemoryStore

from gateway.library.langgraph_locations import locator_of
from gateway.library.locations import InMemory
from gateway.library.wrapper import Arguments, Served, Wrapper, refusing
from gateway.vendors.transports.libraries.langgraph import LangGraphLibrary, request_for
from gateway.vendors.transports.libraries.library import Invocation
from gateway.vendors.transports.wire import Request


class GuardedStore(Wrapper, BaseStore):
    supports_ttl = True

    def __init__(self, store: BaseStore, arguments: Arguments, checkpointer: Any = None) -> None:
        if not isinstance(store, BaseStore):
            raise TypeError(f"guard() takes a LangGraph BaseStore, not {type(store).__name__}.")
        self._library = LangGraphLibrary(store, checkpointer)
        self._arguments, self._checkpointer = arguments, checkpointer
        self.ttl_config = store.ttl_config
        super().__init__(store, self._library, locator_of(store), arguments)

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
        served = {number: self._guard.call(*call) for number, call in self._calls(ops).items()}
        return [_result(op, served.get(number)) for number, op in enumerate(ops)]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        served = {number: await self._guard.acall(*call) for number, call in self._calls(ops).items()}
        return [_result(op, served.get(number)) for number, op in enumerate(ops)]

    def _calls(self, ops: list[Op]) -> dict[int, tuple[Request, Invocation]]:
        """In the order of LangGraph's own stores: a batch's reads come first, and only a key's last write counts."""
        for op in ops:
            if not isinstance(op, GetOp | PutOp | SearchOp | ListNamespacesOp):
                raise ValueError(f"Unknown operation type: {type(op)}")
            validate_op_namespace(op)
        reads = [number for number, op in enumerate(ops) if not isinstance(op, PutOp)]
        writes = {(tuple(op.namespace), op.key): number for number, op in enumerate(ops) if isinstance(op, PutOp)}
        with refusing():
            return {n: (request_for(ops[n]), self._library.invocation_of(ops[n])) for n in (*reads, *writes.values())}

    def close(self) -> None:
        """Stops the guard. The wrapped store stays open."""
        self.__exit__()


def _result(op: Op, served: Served | None) -> Any:
    if served is None or isinstance(op, PutOp):
        return None
    if served.changed is None:
        return served.results[0]
    if isinstance(op, GetOp):
        return None
    found = {(*item.namespace, item.key): item for page in served.results for item in page}
    return [found[*item["namespace"], item["key"]] for item in served.changed.view["body"]["items"]]
