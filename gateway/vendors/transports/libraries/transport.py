"""Requests as calls on a wrapped object.

The calls that serve the application run where it made its own: in its thread, or on its loop. Late work has a thread.
Some libraries cannot take two calls at once, so none gets two until the application itself has made two.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from gateway.rules.verdicts import Reason, Refusal
from gateway.threads import has_a_loop, on_the_loop
from gateway.vendors.calls.purposes import Purpose, purpose
from gateway.vendors.transports.libraries.library import Invocation, Join, Library
from gateway.vendors.transports.libraries.mailbox import Mailbox
from gateway.vendors.transports.wire import Reply, Request, VendorError

_POLL = 0.001


@dataclass(eq=False)
class Part:
    """One request that the guards see of a call by the application, and what the library made of it."""

    request: Request
    invocation: Invocation
    """With the application's own arguments, which JSON may not hold."""
    reply: Reply | None = None
    results: list[Any] = field(default_factory=list)
    """The library's results for the request, and for the further pages that filled it."""
    error: Exception | None = None
    """The latest that the library raised, also in a check."""
    only_reads: bool = False
    may_be_rolled_back: bool = False
    """The application has made the call within a transaction of its own."""
    instead: Callable[[Invocation], Awaitable[Any]] | None = None
    """Gets its invocation, if that is to be made together with those of other parts."""
    was_joined: bool = False
    """If it is sent again after that, it is no longer the application's call."""

    def made(self, request: Request) -> bool:
        own, sent = self.request, request.amends or request
        return not self.was_joined and (sent.method, sent.target, sent.body) == (own.method, own.target, own.body)

    def invocation_for(self, request: Request) -> Invocation:
        """For the request that it made."""
        amended = self.invocation.amended
        return self.invocation if request.amends is None or amended is None else amended(request)

    def note_result(self, request: Request, result: Any, *, own: bool) -> None:
        if not own or self.is_filled_by(request):
            self.results.append(result)

    def is_filled_by(self, request: Request) -> bool:
        """Whether it is the same read, for another page."""
        same_route = (request.method, request.target) == (self.request.method, self.request.target)
        return same_route and purpose.get() is Purpose.READ


@dataclass(eq=False)
class ClientCall:
    """One call by the application."""

    parts: Sequence[Part]
    join: Join | None
    """Needed if it has several parts."""
    place: Mailbox | asyncio.AbstractEventLoop
    waiting: bool = True
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


_CLIENT: ContextVar[ClientCall | None] = ContextVar("client", default=None)
PART: ContextVar[Part | None] = ContextVar("part", default=None)
"""The one that the running task is guarding."""


class LibraryTransport:
    def __init__(self, library: Library, check_timeout: float) -> None:
        self._library, self._check_timeout = library, check_timeout
        self.never_blocks = library.never_blocks
        self._late_calls = Mailbox()
        self._late_calls.serve_in_background()
        self._turn, self._late_turn = asyncio.Lock(), asyncio.Lock()
        self._in_a_call = threading.Lock()
        """The turn, as a caller's own thread can take it."""
        self._clients: set[ClientCall] = set()
        self._has_overlapped = False
        self._application_loop: asyncio.AbstractEventLoop | None = None

    @contextmanager
    def serving(self, client: ClientCall) -> Iterator[None]:
        """What is sent within the block, or by tasks that begin in it, is sent for this client."""
        _CLIENT.set(client)
        self._clients.add(client)
        if len(self._clients) > 1:
            self._has_overlapped = True
        if not isinstance(client.place, Mailbox):
            self._application_loop = client.place
        try:
            yield
        finally:
            self._clients.discard(client)
            client.waiting = False

    async def send(self, request: Request, *, own: bool) -> Reply:
        part = PART.get()
        maker = None if own else _maker_of(request)
        if (invocation := (maker or self._library).invocation_for(request)) is None:
            return Reply.of(404, {"detail": "Not Found"})
        try:
            result = await self._result_of(invocation, maker, self._check_timeout if own else None)
        except Refusal:
            raise
        except Exception as error:
            return self._failure(part, error)
        reply = _reply_for(invocation, result)
        if part is not None:
            part.note_result(request, result, own=own)
        if maker is not None:
            maker.reply = reply
        return reply

    def _failure(self, part: Part | None, error: Exception) -> Reply:
        if part is not None:
            part.error = error
        # The message may quote memory text.
        return Reply.of(self._library.status_for(error), {"detail": type(error).__name__})

    def _result_of(self, invocation: Invocation, maker: Part | None, timeout: float | None) -> Awaitable[Any]:
        if maker is None or maker.instead is None:
            return self._invoke(invocation, _CLIENT.get(), timeout)
        maker.was_joined = True
        return maker.instead(invocation)

    async def call_once(self, invocations: Sequence[Invocation]) -> list[Any]:
        """For the parts of the client's call. Gives a result for each."""
        client = _CLIENT.get()
        assert client is not None and client.join is not None
        return list(await self._invoke(client.join(invocations), client, None))

    async def invoke(self, invocation: Invocation) -> Any:
        """For a call of the gateway's own that no route stands for."""
        return await self._invoke(invocation, _CLIENT.get(), self._check_timeout)

    async def _invoke(self, invocation: Invocation, client: ClientCall | None, timeout: float | None) -> Any:
        if not has_a_loop() and invocation.call is not None:
            if self._has_overlapped:
                return invocation.call()
            if not self._turn.locked() and not self._in_a_call.locked():
                # Only `with` frees a lock wherever Ctrl-C arrives.
                with self._in_a_call:
                    return invocation.call()
        await on_the_loop()
        if self.never_blocks and invocation.call is not None and not invocation.may_block:
            return invocation.call()
        # All late work waits as one, so that a client is never behind more than one of its calls.
        queue = waiting.turn if (waiting := _if_waiting(client)) else self._late_turn
        async with queue, nullcontext() if self._has_overlapped else self._alone():
            try:
                async with asyncio.timeout(timeout) as limit:
                    # It may have left while this call waited for its turn.
                    waiting = _if_waiting(client)
                    return await self._run(invocation, waiting.place if waiting else None)
            except TimeoutError:
                if limit.expired():
                    raise VendorError(Reason.VENDOR_TIMEOUT, sent=True) from None
                raise

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._turn:
            while not self._in_a_call.acquire(blocking=False):
                await asyncio.sleep(_POLL)
            try:
                yield
            finally:
                self._in_a_call.release()

    async def _run(self, invocation: Invocation, place: Mailbox | asyncio.AbstractEventLoop | None) -> Any:
        call, acall = invocation.call, invocation.acall
        if acall is None or (call is not None and isinstance(place, Mailbox)):
            assert call is not None
            return await (place if isinstance(place, Mailbox) else self._late_calls).post(call)
        if isinstance(place, asyncio.AbstractEventLoop):
            return await _run_on(place, acall)
        if call is not None:
            try:
                return await self._late_calls.post(call)
            except NotImplementedError:
                pass
        # An object that is only async may be tied to the loop that has used it.
        loop = self._application_loop
        return await _run_on(loop if loop is not None and loop.is_running() else asyncio.get_running_loop(), acall)

    async def close(self) -> None:
        self._late_calls.close()


def _maker_of(request: Request) -> Part | None:
    part = PART.get()
    return part if part is not None and part.made(request) else None


def _reply_for(invocation: Invocation, result: Any) -> Reply:
    try:
        return invocation.reply_for(result)
    except (Refusal, AttributeError, LookupError, TypeError, ValueError):
        raise VendorError(Reason.UNREADABLE_REPLY, sent=True) from None


def _if_waiting(client: ClientCall | None) -> ClientCall | None:
    return client if client is not None and client.waiting else None


async def _run_on(loop: asyncio.AbstractEventLoop, acall: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
    """The call runs to its end even if nobody waits: one that is cut off can leave a transaction open for good."""
    ended = "The application's event loop has ended."
    if loop.is_closed():
        raise VendorError(Reason.VENDOR_UNREACHABLE, ended, sent=False)
    try:
        return await asyncio.shield(asyncio.wrap_future(asyncio.run_coroutine_threadsafe(acall(), loop)))
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) is not None and task.cancelling():
            raise
        raise VendorError(Reason.VENDOR_UNREACHABLE, ended, sent=True) from None
