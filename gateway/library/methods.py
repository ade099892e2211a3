"""Making an operator's function a method of a guarded object, in a sync and an async form."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from gateway.guards.tenant import Tenant
from gateway.library.outcomes import Refused
from gateway.rules.verdicts import Reason, Refusal

S = TypeVar("S")
T = TypeVar("T")
P = ParamSpec("P")
Work = Callable[[Tenant], Coroutine[Any, Any, T]]


class Operable(Generic[S]):
    """Its functions take a tenant, or the parts of a request to several."""

    def _operate(self, work: Callable[[S], Coroutine[Any, Any, T]]) -> Future[T]:
        raise NotImplementedError

    async def _until_started(self) -> None:
        raise NotImplementedError

    def _require_an_index_that_lasts(self) -> None:
        raise NotImplementedError

    def _is_in_a_transaction(self) -> bool:
        raise NotImplementedError

    async def _is_in_a_transaction_async(self) -> bool:
        raise NotImplementedError


def _not_committed() -> Refused:
    """A rollback would bring the records back, behind their tombstones and a signed receipt."""
    refusal = Refusal(Reason.NOT_COMMITTED, "Erase outside the transaction, on a connection with autocommit.")
    return Refused(str(refusal), refusal.reason.value, None, None)


def _result(done: Future[T]) -> T:
    try:
        return done.result()
    except Refusal as refusal:
        raise Refused(str(refusal), refusal.reason.value, None, None) from None


def method(
    work: Callable[Concatenate[S, P], Coroutine[Any, Any, T]], *, must_last: bool = False, erases: bool = False
) -> Callable[Concatenate[Operable[S], P], T]:
    @wraps(work, assigned=("__doc__",))
    def call(self: Operable[S], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if must_last:
            self._require_an_index_that_lasts()
        if erases and not kwargs.get("preview") and self._is_in_a_transaction():
            raise _not_committed()
        return _result(self._operate(lambda stores: work(stores, *args, **kwargs)))

    return call


def async_method(
    work: Callable[Concatenate[S, P], Coroutine[Any, Any, T]], *, must_last: bool = False, erases: bool = False
) -> Callable[Concatenate[Operable[S], P], Coroutine[Any, Any, T]]:
    @wraps(work, assigned=("__doc__",))
    async def call(self: Operable[S], /, *args: P.args, **kwargs: P.kwargs) -> T:
        await self._until_started()
        if must_last:
            self._require_an_index_that_lasts()
        if erases and not kwargs.get("preview") and await self._is_in_a_transaction_async():
            raise _not_committed()
        done = self._operate(lambda stores: work(stores, *args, **kwargs))
        await asyncio.gather(asyncio.wrap_future(done), return_exceptions=True)
        return _result(done)

    return call
