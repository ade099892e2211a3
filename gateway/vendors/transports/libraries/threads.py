"""A LangGraph checkpointer as the Agent Server's thread routes, so that a subject's threads are erased in process."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any
from urllib.parse import unquote

from gateway.vendors.storage.databases import Database
from gateway.vendors.transports.libraries.documents import parts_of, reply_of
from gateway.vendors.transports.libraries.library import Invocation
from gateway.vendors.transports.wire import Reply, Request

Savers = Callable[[], AbstractContextManager[Any]]
"""Gives a checkpointer for the length of a block, or None if there is none."""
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


def _thread(saver: Any, thread_id: str) -> dict[str, Any] | None:
    """A run need not repeat the metadata of the runs before it, so the newest that states a field counts."""
    saved = list(saver.list({"configurable": {"thread_id": thread_id}}))
    if not saved:
        return None
    saved.sort(key=lambda each: each.checkpoint["id"])
    latest = [each for each in saved if not each.config["configurable"].get("checkpoint_ns")][-1:] or saved[-1:]
    return {
        "thread_id": thread_id,
        "updated_at": saved[-1].checkpoint["ts"],
        "metadata": {name: value for each in saved for name, value in each.metadata.items()},
        "values": latest[0].checkpoint["channel_values"],
    }


def _search(saver: Any, fields: dict[str, Any]) -> list[dict[str, Any]]:
    saved = saver.list(None, filter=fields.get("metadata") or None)
    ids = sorted({str(each.config["configurable"]["thread_id"]) for each in saved})
    page = ids[fields.get("offset", 0) :][: fields["limit"]]
    return [thread for thread_id in page if (thread := _thread(saver, thread_id)) is not None]


class Threads:
    def __init__(self, checkpointer: Any = None) -> None:
        self.is_given = checkpointer is not None
        self.savers: Savers = partial(nullcontext, checkpointer)

    def invocation_for(self, request: Request) -> Invocation | None:
        path, fields = parts_of(request)
        if (request.method, path) == ("POST", "/threads/search"):
            return self._invocation(lambda saver: _search(saver, fields), lambda found: reply_of(found or []))
        if (named := re.fullmatch("/threads/([^/]+)", path)) is None:
            return None
        thread_id = unquote(named[1])
        if request.method == "DELETE":
            return self._invocation(lambda saver: saver.delete_thread(thread_id), lambda _: Reply(204))
        return self._invocation(
            lambda saver: _thread(saver, thread_id),
            lambda found: reply_of(found) if found else Reply.of(404, _NO_THREAD),
        )

    def _invocation(self, use: Callable[[Any], Any], reply_for: Callable[[Any], Reply]) -> Invocation:
        def call() -> Any:
            with self.savers() as saver:
                return None if saver is None else use(saver)

        return Invocation(call, None, reply_for, may_block=True)
