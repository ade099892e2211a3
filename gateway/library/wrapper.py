"""The application's side of a guard: starting and closing it, and making a call through it."""

import asyncio
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, NamedTuple, Self, TypeVar

from gateway.guards.answers import Answer
from gateway.library.background import Background
from gateway.library.due_work import DueWork
from gateway.library.escalations import EscalationActions
from gateway.library.locations import Location, Locator, NotYet, Unseen, is_running_here
from gateway.library.methods import Work
from gateway.library.outcomes import BLOCK, Outcome, Refused
from gateway.library.output import direct_logs, warn_of_an_untested_store
from gateway.library.privacy import PrivacyRequests
from gateway.library.proofs import Proofs
from gateway.library.service import open_service, starting
from gateway.library.setup import read_setup
from gateway.library.turns import Turn, Turns
from gateway.rules.order import Touched
from gateway.rules.verdicts import Reason, Refusal, Verdict
from gateway.threads import begin_here
from gateway.vendors.transports.libraries.library import Join, Library
from gateway.vendors.transports.libraries.mailbox import Mailbox
from gateway.vendors.transports.libraries.open_transactions import is_in_a_transaction, is_in_a_transaction_async
from gateway.vendors.transports.libraries.transport import ClientCall, Part
from gateway.vendors.transports.wire import Reply, VendorError

T = TypeVar("T")
Arguments = Mapping[str, str | os.PathLike[str] | None]


class Served(NamedTuple):
    results: list[Any]
    """What the library itself returned, if it was called."""
    changed: Reply | None
    """The guard's reply, if that is not simply the library's first result."""


@contextmanager
def refusing() -> Iterator[None]:
    """For a call that cannot even be put as a request."""
    try:
        yield
    except Refusal as refusal:
        raise Refused(str(refusal), refusal.reason.value, Verdict.VIOLATED.value, None) from None


class Guard:
    def __init__(self, library: Library, locator: Locator, arguments: Arguments) -> None:
        self._library, self._locator, self.is_closed = library, locator, False
        self._location: Location | None = None
        self._by_process: dict[int, Future[Background]] = {}
        # Apart, since a sync call may be holding up the very loop that an async one needs.
        self.turns, self._sync_turns = Turns(keeps_order=True), Turns(keeps_order=False)
        with starting():
            self._setup = read_setup(library, arguments)
        self.limits = self._setup.settings.limits
        self.policy = self._setup.plan.loaded.policy
        direct_logs()
        if locator.untested is not None:
            warn_of_an_untested_store(locator.untested)
        if locator.loop is not None and is_running_here(locator.loop):
            # Deadlines must be kept even if no call ever comes. The first call meets any error again, and raises it.
            early = locator.loop.run_in_executor(None, self.start_if_the_store_answers)
            early.add_done_callback(lambda done: done.cancelled() or done.exception())
        else:
            self.start_if_the_store_answers()

    def start_if_the_store_answers(self) -> None:
        """A bare store that cannot be reached yet fails only at its first call, and so does a guarded one."""
        with suppress(NotYet):
            self._start_once()

    def start(self) -> None:
        """Raises the store's own error if it does not answer."""
        self._background()

    async def until_started(self) -> None:
        """On a thread, since the store may need this loop to say where its records are."""
        if self._locator.loop is not None and self._location is None:
            await asyncio.to_thread(self._background)

    def _background(self) -> Background:
        try:
            return self._start_once()
        except NotYet as error:
            raise error.from_store from None

    def _start_once(self) -> Background:
        """A forked process has no thread, and starts its own at its first call. So does one whose start failed."""
        self._require_open()
        if (running := self._by_process.get(pid := os.getpid())) is not None:
            return running.result()
        # This comes first, so that nobody who waits for the start is waiting for the store.
        location = self._location = self._location or self._locator.ask()
        ours: Future[Background] = Future()
        if (running := self._by_process.setdefault(pid, ours)) is ours:
            try:
                ours.set_result(self._start(location))
            except BaseException as error:
                self._by_process.pop(pid).set_exception(error)
                raise
        return running.result()

    def _start(self, location: Location) -> Background:
        self._require_open()
        background = Background(open_service(self._library, self._locator.owner, location, self._setup))
        weakref.finalize(self, background.stop)
        background.started.result()
        return background

    def require_an_index_that_lasts(self) -> None:
        """For a legal hold, which must not end with the process while its records stay."""
        if isinstance(self._location, Unseen) and not self._setup.names_an_index:
            with refusing():
                cause = "This guard's index ends with the process, and so would the hold: pass data_dir to guard()."
                raise Refusal(Reason.MALFORMED_REQUEST, cause)

    def _require_open(self) -> None:
        if self.is_closed:
            raise RuntimeError("This guard is closed.")

    def call(self, touched: Touched, parts: Sequence[Part], join: Join | None = None) -> list[Served]:
        client = ClientCall(parts, join, mailbox := Mailbox())
        background, context = self._background(), copy_context()
        service = background.started.result()
        work = service.answer(client, BLOCK.get().headers)
        if service.may_begin_in_its_thread(client) and (finished := context.run(begin_here, work)):
            return _all_served(finished.result, parts)
        with self._sync_turns.take(touched) as turn:
            try:
                turn.work = answering = context.run(background.submit, lambda _: turn.then(work))
                answering.add_done_callback(lambda _: mailbox.close())
                mailbox.serve()
            except BaseException:
                # A Ctrl-C must not leave accepted work with no thread for its calls.
                mailbox.serve_in_background()
                if self.is_closed:
                    mailbox.close()
                raise
        return _all_served(_answers_of(answering), parts)

    async def acall(self, turn: Turn, parts: Sequence[Part], join: Join | None = None) -> list[Served]:
        await self.until_started()
        client = ClientCall(parts, join, asyncio.get_running_loop())
        directives = BLOCK.get().headers
        turn.work = answering = self._background().submit(lambda it: turn.then(it.answer(client, directives)))
        try:
            # Cancelling the caller must not cancel work that was accepted.
            await asyncio.wait([asyncio.wrap_future(answering)])
        finally:
            client.waiting = False
        return _all_served(_answers_of(answering), parts)

    def operate(self, work: Work[T]) -> Future[T]:
        return self._background().submit(lambda service: work(service.tenant))

    def stop(self) -> Future[None] | None:
        """Gives what to wait for."""
        self.is_closed = True
        running = self._by_process.get(os.getpid())
        if running is None or running.exception() is not None:
            return None
        running.result().stop()
        return running.result().stopped


def _answers_of(answering: Future[dict[Part, Answer]]) -> dict[Part, Answer]:
    if answering.cancelled():
        raise RuntimeError("This guard was closed during the call.")
    return answering.result()


def _all_served(answers: dict[Part, Answer], parts: Sequence[Part]) -> list[Served]:
    for answer in answers.values():
        _collect_outcome(answer)
    served = {part: _served(part, answer) for part, answer in answers.items()}
    return [served[part] for part in parts]


def _collect_outcome(answer: Answer) -> None:
    if answer.judgement is None:
        return
    reason = answer.refusal.reason if answer.refusal else answer.judgement.reason
    mode = answer.mode and answer.mode.value
    outcome = Outcome(answer.judgement.verdict.value, reason and reason.value, answer.decision, mode, answer.receipt)
    for outcomes in BLOCK.get().collectors:
        outcomes.append(outcome)


def _served(part: Part, answer: Answer) -> Served:
    reply, refusal = answer.reply, answer.refusal
    if part.error is not None and (isinstance(refusal, VendorError) or (not refusal and reply and not reply.ok)):
        raise part.error
    if refusal is not None:
        verdict = answer.judgement.verdict.value if answer.judgement else None
        raise Refused(str(refusal), refusal.reason.value, verdict, answer.decision)
    return Served(part.results, None if reply is part.reply else reply)


class Wrapper(PrivacyRequests, EscalationActions, Proofs, DueWork):
    """What every guarded object has. Whatever else it lacks is the wrapped object's."""

    _guard: Guard
    __wrapped__: Any

    def __init__(self, wrapped: Any, library: Library, locator: Locator, arguments: Arguments) -> None:
        if isinstance(wrapped, Wrapper):
            raise TypeError("It is guarded already.")
        vars(self).update(__wrapped__=wrapped, _guard=Guard(library, locator, arguments))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def _operate(self, work: Work[T]) -> Future[T]:
        return self._guard.operate(work)

    async def _until_started(self) -> None:
        await self._guard.until_started()

    def _require_an_index_that_lasts(self) -> None:
        self._guard.require_an_index_that_lasts()

    def _is_in_a_transaction(self) -> bool:
        return is_in_a_transaction(self.__wrapped__)

    async def _is_in_a_transaction_async(self) -> bool:
        return await is_in_a_transaction_async(self.__wrapped__)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It stands for a database, of which copying an object makes no copy."""
        return self

    def __repr__(self) -> str:
        return f"guard({self.__wrapped__!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (stopped := self._guard.stop()) is not None:
            stopped.result()

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._guard.start_if_the_store_answers)
        return self

    async def __aexit__(self, *_: object) -> None:
        if (stopped := self._guard.stop()) is not None:
            await asyncio.shield(asyncio.wrap_future(stopped))
