"""A LangGraph store's operations as the Agent Server's store routes, and back."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, MatchCondition, Op, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from gateway.vendors.storage.expiries import StoreTtls
from gateway.vendors.storage.langgraph import LangGraphCheckpoints
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.libraries.connections import database_behind
from gateway.vendors.transports.libraries.documents import parts_of, reply_of, request_of
from gateway.vendors.transports.libraries.library import Invocation, Invoke
from gateway.vendors.transports.libraries.store_ttls import keeps_ttls, ttls_of
from gateway.vendors.transports.libraries.threads import Threads, saver_on
from gateway.vendors.transports.wire import Reply, Request

_ITEMS, _SEARCH, _NAMESPACES = "/store/items", "/store/items/search", "/store/namespaces"
# The last is for a sync call on the loop of an async store.
_MISUSE = (ValueError, TypeError, NotImplementedError, asyncio.InvalidStateError)


def request_for(op: Op) -> Request:
    if isinstance(op, GetOp):
        query = {"namespace": ".".join(op.namespace), "key": op.key, "refresh_ttl": bool(op.refresh_ttl)}
        return request_of("GET", _ITEMS, query)
    if isinstance(op, PutOp) and op.value is None:
        return request_of("DELETE", _ITEMS, body={"namespace": op.namespace, "key": op.key})
    if isinstance(op, PutOp):
        return request_of("PUT", _ITEMS, body=op._asdict())
    if isinstance(op, SearchOp):
        return request_of("POST", _SEARCH, body=op._asdict())
    paths = {condition.match_type: condition.path for condition in op.match_conditions or ()}
    return request_of("POST", _NAMESPACES, body=paths | _stated(op._asdict(), "max_depth", "limit", "offset"))


def _stated(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _op_for(request: Request) -> Op | None:
    path, fields = parts_of(request)
    route = (request.method, path)
    if route == ("GET", _ITEMS):
        labels = fields["namespace"].split(".") if fields.get("namespace") else ()
        return GetOp(tuple(labels), fields["key"], fields.get("refresh_ttl", "true").lower() == "true")
    if route == ("PUT", _ITEMS):
        return PutOp(tuple(fields["namespace"]), fields["key"], fields["value"], **_stated(fields, "index", "ttl"))
    if route == ("DELETE", _ITEMS):
        return PutOp(tuple(fields["namespace"]), fields["key"], None)
    if route == ("POST", _SEARCH):
        options = _stated(fields, "filter", "limit", "offset", "query", "refresh_ttl")
        return SearchOp(tuple(fields.get("namespace_prefix") or ()), **options)
    if route == ("POST", _NAMESPACES):
        conditions = tuple(MatchCondition(end, tuple(fields[end])) for end in ("prefix", "suffix") if fields.get(end))
        return ListNamespacesOp(conditions, **_stated(fields, "max_depth", "limit", "offset"))
    return None


def _reply_for(op: Op, result: Any) -> Reply:
    if isinstance(op, PutOp):
        return Reply(204)
    if isinstance(op, GetOp):
        return reply_of(None if result is None else result.dict())
    return reply_of({"items": [item.dict() for item in result]} if isinstance(op, SearchOp) else {"namespaces": result})


class LangGraphLibrary:
    profile = "langgraph"

    def __init__(self, store: BaseStore, checkpointer: Any = None) -> None:
        self.store, self._threads = store, Threads(checkpointer)
        self._database = database_behind(getattr(checkpointer or store, "conn", None))
        self._keeps_no_ttls = keeps_ttls(store) is False
        # It has no lock, so one thread is also the safest place for it.
        self.never_blocks = type(store) is InMemoryStore and not store.index_config

    def storage(self, named: Sequence[Storage]) -> list[Storage]:
        """With no checkpointer given, threads are looked for in the policy's database, or else in the store's."""
        database = named[0].database if named else self._database
        if database is not None and not self._threads.is_given:
            self._threads.savers = partial(saver_on, database)
        return [] if self._database is None else [LangGraphCheckpoints(self._database, optional=True)]

    def ttls(self, invoke: Invoke) -> StoreTtls:
        return ttls_of(self.store, invoke)

    def invocation_for(self, request: Request) -> Invocation | None:
        op = _op_for(request)
        return self._threads.invocation_for(request) if op is None else self.invocation_of(op)

    def invocation_of(self, op: Op) -> Invocation:
        ops = [op._replace(ttl=None) if isinstance(op, PutOp) and self._keeps_no_ttls else op]

        async def acall() -> Any:
            return (await self.store.abatch(ops))[0]

        def amended(request: Request) -> Invocation:
            stated = (_op_for(request) or op)._asdict()
            return self.invocation_of(op._replace(**_stated(stated, "ttl", "refresh_ttl")))

        return Invocation(lambda: self.store.batch(ops)[0], acall, partial(_reply_for, op), amended=amended)

    def status_for(self, error: Exception) -> int:
        return 400 if isinstance(error, _MISUSE) else 500
