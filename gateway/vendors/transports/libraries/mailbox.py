"""Calls that the gateway's loop hands to a thread, since they may block.

That may be the application's main thread, where a signal can raise between any two instructions. So it takes no lock
here, and a call stays in the mailbox until its outcome has been sent.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import VendorError


@dataclass
class _Posted:
    call: Callable[[], Any]
    future: asyncio.Future[Any]
    has_begun: bool = False
    has_returned: bool = False
    result: Any = None
    error: Exception | None = None

    def make(self) -> None:
        """Safe to repeat after an interruption: the call itself is made once at most."""
        if not self.has_begun and not self.future.cancelled():
            self.has_begun = True
            try:
                self.result = self.call()
                self.has_returned = True
            except Exception as error:
                self.error = error
        # The loop may have ended meanwhile.
        with suppress(RuntimeError):
            self.future.get_loop().call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        if self.future.done():
            return
        if self.has_returned:
            self.future.set_result(self.result)
        else:
            interrupted = VendorError(Reason.VENDOR_UNREACHABLE, "The call was interrupted.", sent=True)
            self.future.set_exception(self.error or interrupted)


class Mailbox:
    def __init__(self) -> None:
        self._posted: deque[_Posted] = deque()
        self._bell: SimpleQueue[None] = SimpleQueue()
        self._is_closed = False

    def post(self, call: Callable[[], Any]) -> asyncio.Future[Any]:
        posted = _Posted(call, asyncio.get_running_loop().create_future())
        self._posted.append(posted)
        self._bell.put(None)
        return posted.future

    def close(self) -> None:
        self._is_closed = True
        self._bell.put(None)

    def serve(self) -> None:
        """Makes the calls in this thread until the mailbox is closed."""
        while self._posted or not self._is_closed:
            if self._posted:
                self._posted[0].make()
                self._posted.popleft()
            else:
                self._bell.get()

    def serve_in_background(self) -> None:
        """Also after a Ctrl-C has ended `serve`."""
        # Not an executor, whose threads are waited for at exit.
        threading.Thread(target=self._serve_on, name="memwarden-calls", daemon=True).start()

    def _serve_on(self) -> None:
        try:
            self.serve()
        except BaseException:
            self.serve_in_background()
            raise
