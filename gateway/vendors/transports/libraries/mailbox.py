"""Calls that the gateway's loop hands to a thread, since they may block."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import VendorError


class Mailbox:
    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()

    def post(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._queue.put((call, future))
        return future

    def close(self) -> None:
        self._queue.put(None)

    def serve(self) -> None:
        """Makes the calls in this thread until the mailbox is closed. After a Ctrl-C, another thread goes on."""
        try:
            while (posted := self._queue.get()) is not None:
                _make(*posted)
        except BaseException:
            self.serve_in_background()
            raise

    def serve_in_background(self) -> None:
        # Not an executor, whose threads are waited for at exit.
        threading.Thread(target=self.serve, name="memwarden-calls", daemon=True).start()


def _make(call: Callable[[], Any], future: Future[Any]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(call())
    except Exception as error:
        future.set_exception(error)
    finally:
        if not future.done():
            future.set_exception(VendorError(Reason.VENDOR_UNREACHABLE, "The call was interrupted.", sent=True))
