"""The methods of Mem0's `Memory` as the routes of its self-hosted server, and back."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from mem0 import AsyncMemory
from mem0.exceptions import ValidationError

from gateway.vendors.calls.purposes import Purpose, purpose
from gateway.vendors.profile.model import Profile
from gateway.vendors.storage.databases import Session, StorageError, sqlite_session
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.libraries import mem0_absence
from gateway.vendors.transports.libraries.documents import parts_of, reply_of, request_of
from gateway.vendors.transports.libraries.library import Host, Invocation, Invoke
from gateway.vendors.transports.libraries.mem0_entities import Mem0Entities, open_entities
from gateway.vendors.transports.libraries.mem0_histories import (
    HISTORIES,
    AllHistories,
    HistoryFile,
    OtherHistories,
    mark_history,
)
from gateway.vendors.transports.wire import Reply, Request

_SCOPE = ("user_id", "agent_id", "run_id")
# These keep a memory's vector and text in one row, so a search cannot give a memory whose row is gone.
_WITH_ONE_TABLE = {"mem0.memory.main", "mem0.vector_stores.pgvector", "mem0.vector_stores.qdrant"}
_NOT_SEARCHED = "a search by the text, which reads the same rows as the read by id"
# Each method's route, and the arguments that it takes by position.
METHODS = {
    "add": ("POST", "/memories", ("messages",)),
    "update": ("PUT", "/memories/{memory_id}", ("memory_id", "text", "metadata", "expiration_date", "data")),
    "get": ("GET", "/memories/{memory_id}", ("memory_id",)),
    "get_all": ("GET", "/memories", ()),
    "search": ("POST", "/search", ("query",)),
    "history": ("GET", "/memories/{memory_id}/history", ("memory_id",)),
    "delete": ("DELETE", "/memories/{memory_id}", ("memory_id",)),
    "delete_all": ("DELETE", "/memories", _SCOPE),
    "reset": ("POST", "/reset", ()),
}
_LONGER_LISTS = 4
_ROUTES = {
    name: re.compile(f"{method} {path.format(memory_id='(?P<memory_id>[^/]+)')}")
    for name, (method, path, _) in METHODS.items()
}


def request_for(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Request:
    method, path, positional = METHODS[name]
    fields = _with_text_scope({**dict(zip(positional, args, strict=False)), **kwargs})
    # An empty id would make it another route. The library has no memory under either name.
    path = path.format(memory_id=quote(str(fields.pop("memory_id", None)) or "None", safe=""))
    if isinstance(fields.get("filters"), Mapping):
        fields["filters"] = filters = _with_text_scope(fields["filters"])
        if method == "GET":
            fields |= {name: filters[name] for name in _SCOPE if name in filters}
    if method in ("GET", "DELETE"):
        return request_of(method, path, {k: v for k, v in fields.items() if v is not None and k != "filters"})
    return request_of(method, path, body=_as_the_library_reads(fields))


def _with_text_scope(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: as_label(value) if name in _SCOPE and value is not None else value for name, value in fields.items()}


def as_label(value: object) -> str:
    """As Mem0 reads an id. A member of an enum that is a string stands for its value, whatever it prints."""
    return str.__str__(value) if isinstance(value, str) else str(value)


def _as_the_library_reads(fields: dict[str, Any]) -> dict[str, Any]:
    messages = fields.get("messages")
    if isinstance(fields.get("metadata"), Mapping):
        fields["metadata"] = _with_text_scope(fields["metadata"])
    if isinstance(messages, str | dict):
        fields["messages"] = [{"role": "user", "content": messages} if isinstance(messages, str) else messages]
    if isinstance(fields.get("expiration_date"), datetime):
        fields["expiration_date"] = fields["expiration_date"].date()
    if (older_name := fields.pop("data", None)) is not None and fields.get("text") is None:
        fields["text"] = older_name
    # Only an expiry is cleared by None.
    return {name: value for name, value in fields.items() if value is not None or name == "expiration_date"}


def _as_arguments(method: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The server's query and body, as the library's method takes them."""
    if method == "get_all":
        fields = fields | {"top_k": int(fields.get("top_k", 20)), "show_expired": fields.get("show_expired") == "true"}
    if method not in ("get_all", "search"):
        return fields
    scope = {name: fields[name] for name in _SCOPE if name in fields}
    others = {name: value for name, value in fields.items() if name not in scope}
    return others | {"filters": fields.get("filters", {}) | scope}


@contextmanager
def _missing_id_as_none() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        if not mem0_absence.is_missing_id(error):
            raise


class Mem0Library:
    profile = "mem0-oss"
    never_blocks = False

    def __init__(self, memory: Any) -> None:
        self.memory = memory
        self.is_async = isinstance(memory, AsyncMemory)
        self._file: HistoryFile | None = None

    def adapted(self, profile: Profile) -> Profile:
        """A search for a memory sends its text to the embedder, so a forget makes none that could show nothing new."""
        kind = profile.kind(None)
        if "search" not in kind.surfaces or not self._searches_the_rows_that_it_gets():
            return profile
        surfaces = {"search": kind.surfaces["search"].model_copy(update={"same_as_get": True, "sampled": False})}
        changes = {"surfaces": kind.surfaces | surfaces, "not_checked": [*kind.not_checked, _NOT_SEARCHED]}
        return profile.model_copy(update={"kinds": profile.kinds | {kind.name: kind.model_copy(update=changes)}})

    def _searches_the_rows_that_it_gets(self) -> bool:
        adapter = self.memory.vector_store
        reads = (getattr(adapter, "get", None), getattr(adapter, "search", None), self.memory.search)
        makers = {getattr(read, "__module__", None) for read in reads}
        return makers <= _WITH_ONE_TABLE

    def storage(self, named: Sequence[Storage], host: Host) -> list[Storage]:
        self._host = host
        found: list[Storage] = [Mem0Entities(self.memory, host)] if hasattr(type(self.memory), "entity_store") else []
        if hasattr(self.memory.db, "connection"):
            found.insert(0, OtherHistories(self._history, host) if named else AllHistories(self._history, host))
        return found

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Tells the other processes on this index of its history database."""
        if hasattr(self.memory.db, "connection"):
            with suppress(StorageError, OSError):
                self._file = await asyncio.to_thread(mark_history, self._history)
        if (file := self._file) is not None:
            await self._host.put_note_soon(HISTORIES, file.id, file.as_changed())
        yield
        if file is not None and not file.path:
            await self._host.put_note_soon(HISTORIES, file.id, None)

    def _reply_for_a_write(self, result: Any) -> Reply:
        if (file := self._file) is not None:
            self._host.put_note_soon(HISTORIES, file.id, file.as_changed())
        return reply_of(result)

    def ttls(self, invoke: Invoke) -> None:
        return None

    @contextmanager
    def _history(self) -> Iterator[Session]:
        """On Mem0's own connection, since the database may be in memory."""
        if (history := self.memory.db).connection is None:
            raise StorageError("Mem0 has closed its history database.")
        with history._lock, sqlite_session(history.connection) as session:
            yield session

    def invocation_for(self, request: Request) -> Invocation | None:
        path, fields = parts_of(request)
        for name, route in _ROUTES.items():
            if found := route.fullmatch(f"{request.method} {path}"):
                return self._invocation(name, fields | {k: unquote(v) for k, v in found.groupdict().items()})
        # A proxy on the same index may have begun this one.
        if found := re.fullmatch("DELETE /entities/(user|agent|run)/([^/]+)", f"{request.method} {path}"):
            return self._invocation("delete_all", {f"{found[1]}_id": unquote(found[2])})
        return None

    def _invocation(self, name: str, fields: dict[str, Any]) -> Invocation:
        fields = _as_arguments(name, fields)
        if name == "get_all" and not fields["filters"]:
            return self._witnessed(Invocation(partial(self._list_everyones, fields["top_k"]), None, reply_of))
        if name == "get_all" and purpose.get() is Purpose.OPERATOR and mem0_absence.lists_all(self.memory.vector_store):
            return self._whole_list(fields)
        invocation = self.invocation_of(name, (), fields)
        if name == "delete":
            return self._with_entities(invocation)
        return self._witnessed(invocation) if name in ("get", "get_all", "search") else invocation

    def _witnessed(self, read: Invocation) -> Invocation:
        """An empty result counts only if it comes both before and after another read that succeeds."""
        adapter = self.memory.vector_store

        def once() -> Any:
            with _missing_id_as_none():
                return read.call and read.call()

        async def aonce() -> Any:
            with _missing_id_as_none():
                return read.acall and await read.acall()

        def call() -> Any:
            if not mem0_absence.needs_a_witness(adapter, result := once()):
                return result
            return once() if mem0_absence.has_a_witness(adapter) else mem0_absence.UNPROVED

        async def acall() -> Any:
            if not mem0_absence.needs_a_witness(adapter, result := await aonce()):
                return result
            has_a_witness = await asyncio.to_thread(mem0_absence.has_a_witness, adapter)
            return await aonce() if has_a_witness else mem0_absence.UNPROVED

        return Invocation(read.call and call, read.acall and acall, mem0_absence.reply_for)

    def invocation_of(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Invocation:
        call = partial(getattr(self.memory, name), *args, **kwargs)
        reply_for = self._reply_for_a_write if name in ("add", "update") else reply_of
        return Invocation(None, call, reply_for) if self.is_async else Invocation(call, None, reply_for)

    def _whole_list(self, fields: dict[str, Any]) -> Invocation:
        """Mem0 has no pages, so a full list is asked for again, longer."""
        lengths = [fields["top_k"] * 4**step for step in range(_LONGER_LISTS + 1)]

        def call() -> Any:
            for length in lengths:
                if len((found := self.memory.get_all(**fields | {"top_k": length}))["results"]) < length:
                    return found | {"is_whole": True}
            return found

        async def acall() -> Any:
            for length in lengths:
                if len((found := await self.memory.get_all(**fields | {"top_k": length}))["results"]) < length:
                    return found | {"is_whole": True}
            return found

        return Invocation(None, acall, reply_of) if self.is_async else Invocation(call, None, reply_of)

    def _with_entities(self, delete: Invocation) -> Invocation:
        def call() -> Any:
            open_entities(self.memory)
            return delete.call and delete.call()

        async def acall() -> Any:
            await asyncio.to_thread(open_entities, self.memory)
            return delete.acall and await delete.acall()

        return Invocation(delete.call and call, delete.acall and acall, delete.reply_for)

    def _list_everyones(self, limit: int) -> dict[str, Any]:
        """The server has this list, and the library no method for it."""
        points = self.memory.vector_store.list(top_k=limit)[0]
        return {"results": [{**p.payload, "id": str(p.id), "memory": p.payload.get("data")} for p in points]}

    def status_for(self, error: Exception) -> int:
        if mem0_absence.is_missing_id(error) or (isinstance(error, ValueError) and "not found" in str(error)):
            return 404
        return 400 if isinstance(error, ValueError | TypeError | ValidationError) else 500
