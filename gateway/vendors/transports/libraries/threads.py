"""A LangGraph checkpointer as the Agent Server's thread routes, so that a subject's threads are erased in process."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from operator import attrgetter
from typing import Any
from urllib.parse import unquote

from gateway.rules.thread_owners import OwnerEvidence, owners_of, since
from gateway.vendors.storage.databases import Database
from gateway.vendors.storage.langgraph import (
    FIRST_STEP,
    StatedOwner,
    first_checkpoints,
    owner_in,
    owner_keys,
    stated_owners,
)
from gateway.vendors.transports.libraries.documents import parts_of, reply_of
from gateway.vendors.transports.libraries.library import Host, Invocation
from gateway.vendors.transports.libraries.thread_states import other_texts, state_of
from gateway.vendors.transports.wire import Reply, Request

Savers = Callable[[], AbstractContextManager[Any]]
"""Gives a checkpointer for the length of a block, or None if there is none."""
THREAD_OWNERS = "thread-owners"
"""The topic of the notes that hold each thread's `OwnerEvidence`."""
CHECKPOINTERS = "checkpointers"
"""This topic has a note once a run with a checkpointer has used the store."""
# A selection by text must not find these in every thread.
_BOOKKEEPING = ("source", "step", "parents", "counters_since_delta_snapshot", "ls_integration")
_NO_THREAD = {"detail": "Thread with ID not found"}


@contextmanager
def saver_on(database: Database) -> Iterator[Any]:
    with database() as session:
        if not session.columns("checkpoints"):
            yield None
        elif session.is_postgres:
            from langgraph.checkpoint.postgres import PostgresSaver

            yield PostgresSaver(session.connection)
        else:
            from langgraph.checkpoint.sqlite import SqliteSaver

            saver = SqliteSaver(session.connection)
            # Its set-up would migrate the application's tables.
            saver.is_setup = True
            yield saver


def _id_of(saved: Any) -> str:
    return str(saved.config["configurable"]["thread_id"])


def _evidence(note: str | None, first_checkpoint: str | None) -> OwnerEvidence:
    return OwnerEvidence() if note is None else since(first_checkpoint, OwnerEvidence.load(note))


def _stated_in(saved: Iterable[Any], keys: Sequence[str]) -> list[StatedOwner]:
    return [StatedOwner(_id_of(each), each.checkpoint["id"], owner_in(each.metadata, keys)) for each in saved]


def _by_thread(stated: Iterable[StatedOwner]) -> dict[str, dict[str, str]]:
    """Each thread's owners, with the last checkpoint that states them."""
    threads: dict[str, dict[str, str]] = {}
    for thread, checkpoint, name in sorted(stated, key=attrgetter("thread", "checkpoint")):
        threads.setdefault(thread, {}).update({name: checkpoint} if name else {})
    return threads


def _first_checkpoints(saved: Iterable[Any]) -> dict[str, str]:
    """By thread, as `first_checkpoints` gives them."""
    own = (each for each in saved if not each.config["configurable"].get("checkpoint_ns"))
    first = [(_id_of(each), each.checkpoint["id"]) for each in own if each.metadata.get("step") == FIRST_STEP]
    return dict(sorted(first, reverse=True))


class Threads:
    def __init__(self, host: Host, checkpointer: Any, database: Database | None) -> None:
        """`database` is the checkpointer's. With no checkpointer, it is where to look for threads."""
        self._host, self._database, self._keys = host, database, owner_keys(host.subject_key)
        self._savers: Savers = partial(nullcontext, checkpointer)
        if checkpointer is None and database is not None:
            self._savers = partial(saver_on, database)

    def invocation_for(self, request: Request) -> Invocation | None:
        path, fields = parts_of(request)
        if (request.method, path) == ("POST", "/threads/search"):
            if "select" in fields:
                return Invocation(partial(self._in_doubt, fields), None, _reply_for_a_list, may_block=True)
            return self._invocation(partial(self._search, fields), lambda found: reply_of(found or []))
        if (named := re.fullmatch("/threads/([^/]+)", path)) is None:
            return None
        thread_id = unquote(named[1])
        if request.method == "DELETE":
            return self._invocation(partial(self._delete, thread_id), lambda _: Reply(204))
        return self._invocation(
            lambda saver: self._thread(saver, thread_id, self._host.note(THREAD_OWNERS, thread_id)),
            lambda found: reply_of(found) if found else Reply.of(404, _NO_THREAD),
        )

    def _invocation(self, use: Callable[[Any], Any], reply_for: Callable[[Any], Reply]) -> Invocation:
        def call() -> Any:
            with self._savers() as saver:
                return None if saver is None else use(saver)

        return Invocation(call, None, reply_for, may_block=True)

    def _delete(self, thread_id: str, saver: Any) -> None:
        saver.delete_thread(thread_id)
        self._host.put_note(THREAD_OWNERS, thread_id, None)

    def _thread(self, saver: Any, thread_id: str, note: str | None) -> dict[str, Any] | None:
        """A run need not repeat the metadata of the runs before it, so the newest that states a field counts."""
        saved = sorted(saver.list({"configurable": {"thread_id": thread_id}}), key=lambda each: each.checkpoint["id"])
        if not saved:
            return None
        metadata = {name: value for each in saved for name, value in each.metadata.items() if name not in _BOOKKEEPING}
        seen = _evidence(note, _first_checkpoints(saved).get(thread_id))
        owners = owners_of(_by_thread(_stated_in(saved, self._keys))[thread_id], seen)
        if owners and owners[-1] != owner_in(metadata, self._keys[:1]):
            metadata[self._keys[0]] = owners[-1]
        thread = {"thread_id": thread_id, "updated_at": saved[-1].checkpoint["ts"], "metadata": metadata}
        values = state_of(saved)
        more = {"earlier_owners": owners[:-1], "other_texts": other_texts(saved, values)}
        return thread | {"values": values} | {name: found for name, found in more.items() if found}

    def _search(self, fields: dict[str, Any], saver: Any) -> list[dict[str, Any]]:
        owner, notes = (fields.get("metadata") or {}).get(self._keys[0]), self._host.notes_on(THREAD_OWNERS)
        page = sorted(self._ids_of(owner, notes, saver))[fields.get("offset", 0) :][: fields["limit"]]
        return [thread for each in page if (thread := self._thread(saver, each, notes.get(each))) is not None]

    def _ids_of(self, owner: Any, notes: Mapping[str, Any], saver: Any) -> set[str]:
        """The threads whose checkpoints or notes name the owner. With no owner, all."""
        filters = [None] if owner is None else [{key: owner} for key in self._keys]
        ids = {_id_of(each) for wanted in filters for each in saver.list(None, filter=wanted)}
        noted = (thread for thread, seen in self._evidence(notes).items() if owner in owners_of({}, seen))
        ids.update(thread for thread in noted if saver.get_tuple({"configurable": {"thread_id": thread}}))
        return ids

    def _in_doubt(self, fields: dict[str, Any]) -> list[dict[str, Any]] | None:
        """The threads that have no owner, or have had several. None if there are threads that cannot be reached."""
        if (stated := self._stated_owners()) is None:
            return None if self._host.notes_on(CHECKPOINTERS) else []
        notes = self._evidence(self._host.notes_on(THREAD_OWNERS))
        owners = {
            thread: owners_of(names, notes.get(thread, OwnerEvidence())) for thread, names in _by_thread(stated).items()
        }
        found = [
            {"thread_id": thread, "metadata": {self._keys[0]: names[-1]} if names else {}, "earlier_owners": names[:-1]}
            for thread, names in owners.items()
            if len(names) != 1
        ]
        return found[fields.get("offset", 0) :][: fields["limit"]]

    def _evidence(self, notes: Mapping[str, str]) -> dict[str, OwnerEvidence]:
        first = self._first_checkpoints() if notes else {}
        return {thread: _evidence(note, first.get(thread)) for thread, note in notes.items()}

    def _first_checkpoints(self) -> dict[str, str]:
        if self._database is not None:
            with self._database() as session:
                if "checkpoint_id" in session.columns("checkpoints"):
                    return first_checkpoints(session)
        with self._savers() as saver:
            return {} if saver is None else _first_checkpoints(saver.list(None, filter={"step": FIRST_STEP}))

    def _stated_owners(self) -> list[StatedOwner] | None:
        if self._database is not None:
            with self._database() as session:
                if "checkpoint_id" in session.columns("checkpoints"):
                    return stated_owners(session, self._keys)
        with self._savers() as saver:
            return None if saver is None else _stated_in(saver.list(None), self._keys)


def _reply_for_a_list(found: list[dict[str, Any]] | None) -> Reply:
    return Reply.of(404, {"detail": "The checkpointer is unknown."}) if found is None else reply_of(found)
