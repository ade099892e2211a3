"""A LangGraph store whose every operation goes through the guards."""

from collections.abc import Iterable
from typing import Any

from langgraph.store import base
from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, Op, PutOp, Result, SearchOp

from gateway.library.langgraph_locations import locator_of
from gateway.library.wrapper import Arguments, Served, Wrapper, refusing
from gateway.vendors.transports.libraries.langgraph import LangGraphLibrary, request_for
from gateway.vendors.transports.libraries.library import Invocation
from gateway.vendors.transports.wire import Request

# Older releases leave the namespaces of a batch unchecked.
_validate_namespace = getattr(base, "validate_op_namespace", lambda _op: None)


class GuardedStore(Wrapper, BaseStore):
    supports_ttl = True

    def __init__(self, store: BaseStore, arguments: Arguments, checkpointer: Any = None) -> None:
        if not isinstance(store, BaseStore):
            raise TypeError(f"guard() takes a LangGraph BaseStore, not {type(store).__name__}.")
        self._library = LangGraphLibrary(store, checkpointer)
        self.ttl_config = store.ttl_config
        super().__init__(store, self._library, locator_of(store), arguments)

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
            _validate_namespace(op)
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
