"""A LangGraph store's operations as the Agent Server's store routes, and back."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import compress
from typing import Any, cast

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, MatchCondition, Op, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from gateway.rules.verdicts import Reason
from gateway.vendors.profile.model import Profile
from gateway.vendors.storage.expiries import StoreTtls
from gateway.vendors.storage.langgraph import LangGraphCheckpoints, StoreDatabase
from gateway.vendors.storage.langgraph_vectors import LangGraphVectors
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.libraries.connections import database_behind, file_behind, overwrite_what_is_deleted
from gateway.vendors.transports.libraries.documents import parts_of, reply_of, request_of
from gateway.vendors.transports.libraries.gathered_calls import abatch
from gateway.vendors.transports.libraries.langgraph_profile import in_process
from gateway.vendors.transports.libraries.library import Host, Invocation, Invoke
from gateway.vendors.transports.libraries.namespaces import EmptyNamespaces
from gateway.vendors.transports.libraries.open_transactions import is_in_a_transaction_async, may_be_in_a_transaction
from gateway.vendors.transports.libraries.store_ttls import keeps_ttls, ttls_of
from gateway.vendors.transports.libraries.threads import Threads
from gateway.vendors.transports.wire import Reply, Request, VendorError

_ITEMS, _SEARCH, _NAMESPACES = "/store/items", "/store/items/search", "/store/namespaces"
# The last is for a sync call on the loop of an async store.
_MISUSE = (ValueError, TypeError, NotImplementedError, asyncio.InvalidStateError)


def request_for(op: Op) -> Request:
    if isinstance(op, GetOp):
        return request_of("GET", _ITEMS, _fields_of(op) | {"refresh_ttl": bool(op.refresh_ttl)})
    if isinstance(op, PutOp):
        return request_of("DELETE" if op.value is None else "PUT", _ITEMS, body=_fields_of(op))
    if isinstance(op, SearchOp):
        return request_of("POST", _SEARCH, body=op._asdict())
    paths = {condition.match_type: condition.path for condition in op.match_conditions or ()}
    return request_of("POST", _NAMESPACES, body=paths | _stated(op._asdict(), "max_depth", "limit", "offset"))


def request_for_all(ops: Sequence[Op], *, with_puts: bool) -> Request:
    """For puts, or deletes, or gets that agree on renewing. `with_puts` marks deletes whose batch also has puts."""
    first, items = ops[0], [*map(_fields_of, ops)]
    if isinstance(first, GetOp):
        return request_of("GET", _ITEMS, body={"items": items, "refresh_ttl": bool(first.refresh_ttl)})
    if isinstance(first, PutOp) and first.value is None:
        return request_of("DELETE", _ITEMS, body={"items": items, "with_puts": with_puts})
    return request_of("PUT", _ITEMS, body={"items": items})


def _fields_of(op: Any) -> dict[str, Any]:
    if isinstance(op, GetOp):
        return {"namespace": ".".join(op.namespace), "key": op.key}
    return {"namespace": op.namespace, "key": op.key} if op.value is None else dict(op._asdict())


def _stated(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}


def _ops_for(method: str, path: str, fields: dict[str, Any]) -> list[Op]:
    """Empty for another route."""
    ops = (_op_for((method, path), fields | item) for item in fields.get("items", [{}]))
    return [op for op in ops if op is not None]


def _namespace_in(fields: dict[str, Any]) -> tuple[str, ...]:
    namespace = fields.get("namespace") or ()
    return tuple(namespace.split(".") if isinstance(namespace, str) else namespace)


def _op_for(route: tuple[str, str], fields: dict[str, Any]) -> Op | None:
    if route == ("GET", _ITEMS):
        return GetOp(_namespace_in(fields), fields["key"], str(fields.get("refresh_ttl", True)).lower() == "true")
    if route == ("PUT", _ITEMS):
        return PutOp(_namespace_in(fields), fields["key"], fields["value"], **_stated(fields, "index", "ttl"))
    if route == ("DELETE", _ITEMS):
        return PutOp(_namespace_in(fields), fields["key"], None)
    if route == ("POST", _SEARCH):
        options = _stated(fields, "filter", "limit", "offset", "query", "refresh_ttl")
        return SearchOp(tuple(fields.get("namespace_prefix") or ()), **options)
    if route == ("POST", _NAMESPACES):
        conditions = tuple(MatchCondition(end, tuple(fields[end])) for end in ("prefix", "suffix") if fields.get(end))
        return ListNamespacesOp(conditions, **_stated(fields, "max_depth", "limit", "offset"))
    return None


def _reply_for(ops: Sequence[Op], results: list[Any]) -> Reply:
    op, result = ops[0], results[0]
    if isinstance(op, PutOp):
        return Reply(204)
    if isinstance(op, GetOp):
        found = [item.dict() for item in results if item is not None]
        if not found:
            return reply_of(None)
        return reply_of(found if len(ops) > 1 else found[0])
    return reply_of({"items": [item.dict() for item in result]} if isinstance(op, SearchOp) else {"namespaces": result})


class _Operations(Invocation):
    """Its result has one for each."""

    ops: Sequence[Op] = ()


# Their batch has failed, or its process has ended. To delete without its puts could lose an item that was being moved.
_DELETES_WITHOUT_THEIR_PUTS = Invocation(lambda: None, None, lambda _: Reply(409))


class LangGraphLibrary:
    profile = "langgraph"

    def __init__(self, store: BaseStore, checkpointer: Any = None) -> None:
        self.store, self._checkpointer = store, checkpointer
        self._database = database_behind(store if checkpointer is None else checkpointer)
        self._stores_database = database_behind(store)
        self._own_file = file_behind(store)
        self.drops_ttls = keeps_ttls(store) is False
        """The guard holds them instead."""
        # It has no lock, so one thread is also the safest place for it.
        self.never_blocks = type(store) is InMemoryStore and not store.index_config

    def adapted(self, profile: Profile) -> Profile:
        return in_process(profile, self.store)

    def storage(self, named: Sequence[Storage], host: Host) -> list[Storage]:
        """With no checkpointer given, threads are looked for in the policy's database, or else in the store's."""
        database = named[0].database if named and self._checkpointer is None else self._database
        self._threads = Threads(host, self._checkpointer, database)
        found: list[Storage] = [] if self._database is None else [LangGraphCheckpoints(self._database, optional=True)]
        if self._own_file is not None:
            found.append(LangGraphVectors(self._own_file, is_indexed=bool(getattr(self.store, "index_config", None))))
        elif self._stores_database is not None:
            found.append(StoreDatabase(self._stores_database))
        if isinstance(self.store, InMemoryStore):
            found.append(EmptyNamespaces(self.store, host))
        return found

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        for owner in (self.store, self._checkpointer):
            await overwrite_what_is_deleted(owner)
        yield

    def ttls(self, invoke: Invoke) -> StoreTtls:
        return ttls_of(self.store, invoke)

    def invocation_for(self, request: Request) -> Invocation | None:
        path, fields = parts_of(request)
        if fields.get("with_puts"):
            return _DELETES_WITHOUT_THEIR_PUTS
        ops = _ops_for(request.method, path, fields)
        if not ops:
            return self._threads.invocation_for(request)
        if type(self.store) is InMemoryStore and all(isinstance(op, GetOp) for op in ops):
            return Invocation(partial(self._get_without_a_trace, ops), None, partial(_reply_for, ops))
        if any(isinstance(op, PutOp) and op.value is None for op in ops):
            return self._own_deletes(ops)
        return self.invocation_of(ops)

    def _own_deletes(self, ops: Sequence[Op]) -> Invocation:
        """They wait for the application's transaction to end, since its rollback would undo what was proved."""

        def call() -> Any:
            if may_be_in_a_transaction(self.store):
                raise VendorError(Reason.NOT_COMMITTED, sent=False)
            return self.store.batch(ops)

        async def acall() -> Any:
            if await is_in_a_transaction_async(self.store):
                raise VendorError(Reason.NOT_COMMITTED, sent=False)
            return await self.store.abatch(ops)

        return Invocation(call, acall, partial(_reply_for, ops))

    def _get_without_a_trace(self, ops: Sequence[Any]) -> list[Any]:
        """The in-memory store lists each namespace that has been read, so a recheck would bring an erased name back."""
        exists = [op.namespace in self.store._data for op in ops]
        found = iter(self.store.batch(list(compress(ops, exists))))
        return [next(found) if is_there else None for is_there in exists]

    def invocation_of(self, ops: Sequence[Op]) -> Invocation:
        sent = [op._replace(ttl=None) if isinstance(op, PutOp) and self.drops_ttls else op for op in ops]

        def amended(request: Request) -> Invocation:
            pairs = zip(ops, _ops_for(request.method, *parts_of(request)), strict=True)
            return self.invocation_of([op._replace(**_stated(it._asdict(), "ttl", "refresh_ttl")) for op, it in pairs])

        call, acall = partial(self.store.batch, sent), partial(abatch, self.store, sent)
        return _Operations(call, acall, partial(_reply_for, ops), amended=amended, ops=sent)

    def join(self, invocations: Sequence[Invocation]) -> Invocation:
        parts = [cast(_Operations, each).ops for each in invocations]
        ops = [op for part in parts for op in part]

        def divided(results: list[Any]) -> list[list[Any]]:
            in_order = iter(results)
            return [[next(in_order) for _ in part] for part in parts]

        async def acall() -> Any:
            return divided(await self.store.abatch(ops))

        return Invocation(lambda: divided(self.store.batch(ops)), acall, reply_of)

    def status_for(self, error: Exception) -> int:
        # Every database driver has this name for a value that it has rejected, such as a NUL on Postgres.
        is_rejected = any(each.__name__ == "DataError" for each in type(error).__mro__)
        return 400 if is_rejected or isinstance(error, _MISUSE) else 500
