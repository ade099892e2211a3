"""The application's side of a guard: starting and closing it, and making a call through it."""

import asyncio
import os
import weakref
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, TypeVar

from gateway.guards.answers import Answer
from gateway.index.connection import IndexUnusable
from gateway.library.background import Background
from gateway.library.outcomes import BLOCK, CannotStart, Outcome, Refused
from gateway.library.output import direct_logs
from gateway.library.privacy import PrivacyRequests, Work
from gateway.library.service import read_setup
from gateway.policy.problems import ConfigError
from gateway.rules.verdicts import Refusal, Verdict
from gateway.vendors.transports.libraries.library import Invocation, Library
from gateway.vendors.transports.libraries.mailbox import Mailbox
from gateway.vendors.transports.libraries.transport import ClientCall
from gateway.vendors.transports.wire import Reply, Request, VendorError

T = TypeVar("T")
Arguments = Mapping[str, str | os.PathLike[str] | None]


class Served(NamedTuple):
    results: list[Any]
    """What the library itself returned, if it was called."""
    changed: Reply | None
    """The guard's reply, if that is not simply the library's first result."""


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except (ConfigError, IndexUnusable) as error:
        raise CannotStart(str(error)) from None
    except OSError as error:
        raise CannotStart(f"cannot use {error.filename}: {error.strerror}") from None


@contextmanager
def refusing() -> Iterator[None]:
    """For a call that cannot even be put as a request."""
    try:
        yield
    except Refusal as refusal:
        raise Refused(str(refusal), refusal.reason.value, Verdict.VIOLATED.value, None) from None


class Guard:
    def __init__(self, library: Library, arguments: Arguments) -> None:
        self._library, self._closed = library, False
        self._by_process: dict[int, Future[Background]] = {}
        with _starting():
            self._setup = read_setup(library.profile, arguments)
        direct_logs()
        self._background()

    def _background(self) -> Background:
        """A forked process has no thread, and starts its own at its first call."""
        if self._closed:
            raise RuntimeError("This guard is closed.")
        if (pid := os.getpid()) not in self._by_process:
            first: Future[Background] = Future()
            if self._by_process.setdefault(pid, first) is first:
                try:
                    first.set_result(self._start())
                except BaseException as error:
                    self._by_process.pop(pid).set_exception(error)
                    raise
        return self._by_process[pid].result()

    def _start(self) -> Background:
        background = Background(self._library, self._setup)
        weakref.finalize(self, background.stop)
        with _starting():
            background.started.result()
        return background

    def call(self, request: Request, invocation: Invocation) -> Served:
        client = ClientCall(request, invocation, mailbox := Mailbox())
        answering = self._submit(client)
        answering.add_done_callback(lambda _: mailbox.close())
        mailbox.serve()
        return _served(client, answering)

    async def acall(self, request: Request, invocation: Invocation) -> Served:
        client = ClientCall(request, invocation, asyncio.get_running_loop())
        answering = self._submit(client)
        try:
            # Cancelling the caller must not cancel work that was accepted.
            await asyncio.wait([asyncio.wrap_future(answering)])
        finally:
            client.waiting = False
        return _served(client, answering)

    def _submit(self, client: ClientCall) -> Future[Answer]:
        directives = BLOCK.get().headers
        return self._background().submit(lambda service: service.answer(client, directives))

    def operate(self, work: Work[T]) -> Future[T]:
        return self._background().submit(lambda service: work(service.tenant))

    def stop(self) -> Future[None] | None:
        """Gives what to wait for."""
        self._closed = True
        if (running := self._by_process.get(os.getpid())) is None:
            return None
        running.result().stop()
        return running.result().stopped


def _served(client: ClientCall, answering: Future[Answer]) -> Served:
    if answering.cancelled():
        raise RuntimeError("This guard was closed during the call.")
    answer = answering.result()
    reply, refusal = answer.reply, answer.refusal
    verdict = answer.judgement.verdict.value if answer.judgement else None
    if answer.judgement is not None:
        reason = refusal.reason if refusal else answer.judgement.reason
        mode = answer.mode and answer.mode.value
        outcome = Outcome(
            answer.judgement.verdict.value, reason and reason.value, answer.decision, mode, answer.receipt
        )
        for outcomes in BLOCK.get().collectors:
            outcomes.append(outcome)
    if client.error is not None and (isinstance(refusal, VendorError) or (not refusal and reply and not reply.ok)):
        raise client.error
    if refusal is not None:
        raise Refused(str(refusal), refusal.reason.value, verdict, answer.decision)
    return Served(client.results, None if reply is client.reply else reply)


class Wrapper(PrivacyRequests):
    """What every guarded object has. Whatever else it lacks is the wrapped object's."""

    _guard: Guard
    __wrapped__: Any

    def __init__(self, wrapped: Any, library: Library, arguments: Arguments) -> None:
        if isinstance(wrapped, Wrapper):
            raise TypeError("It is guarded already.")
        vars(self).update(__wrapped__=wrapped, _guard=Guard(library, arguments))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def _operate(self, work: Work[T]) -> Future[T]:
        return self._guard.operate(work)

    def __repr__(self) -> str:
        return f"guard({self.__wrapped__!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (stopped := self._guard.stop()) is not None:
            stopped.result()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if (stopped := self._guard.stop()) is not None:
            await asyncio.shield(asyncio.wrap_future(stopped))
