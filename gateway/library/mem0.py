"""A Mem0 `Memory` or `AsyncMemory` whose reads, writes and forgets go through the guards."""

from functools import wraps
from typing import Any

from mem0 import AsyncMemory, Memory

from gateway.library.mem0_locations import locator_of
from gateway.library.wrapper import Arguments, Served, Wrapper, refusing
from gateway.rules.order import Touched
from gateway.vendors.transports.libraries.mem0 import METHODS, Mem0Library, as_label, request_for
from gateway.vendors.transports.libraries.transport import Part

# The profile imitates the server, whose words are not the library's.
_FORGOTTEN = {"delete": "Memory deleted successfully!", "delete_all": "Memories deleted successfully!"}
_READS = ("get", "get_all", "search", "history")


class GuardedMemory(Wrapper):
    """Not a subclass: inherited methods would run on the wrapper, and pass over a subclass of the application's."""

    _library: Mem0Library

    def __init__(self, memory: Any, arguments: Arguments) -> None:
        if not isinstance(memory, Memory | AsyncMemory):
            raise TypeError(f"guard() takes Mem0's Memory or AsyncMemory, not {type(memory).__name__}.")
        vars(self)["_library"] = library = Mem0Library(memory)
        super().__init__(memory, library, locator_of(memory), arguments)

    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        return type(self.__wrapped__)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __getattr__(self, name: str) -> Any:
        attribute = super().__getattr__(name)
        if name not in METHODS:
            return attribute

        def call(*args: Any, **kwargs: Any) -> Any:
            part = self._part(name, args, kwargs)
            return _result(name, *self._guard.call(_touched_by(name, args, kwargs), [part]))

        async def acall(*args: Any, **kwargs: Any) -> Any:
            part = self._part(name, args, kwargs)
            with self._guard.turns.take(_touched_by(name, args, kwargs)) as turn:
                return _result(name, *await self._guard.acall(turn, [part]))

        return wraps(attribute)(acall) if self._library.is_async else wraps(attribute)(call)

    def _part(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Part:
        with refusing():
            request, invocation = request_for(name, args, kwargs), self._library.invocation_of(name, args, kwargs)
        return Part(request, invocation, only_reads=name in _READS)

    def close(self) -> None:
        """Stops the guard, and closes the wrapped object as Mem0's own `close` does."""
        self.__exit__()
        self.__wrapped__.close()


def _touched_by(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Touched:
    if name in _READS:
        return Touched()
    *_, positional = METHODS[name]
    given = dict(zip(positional, args, strict=False)) | kwargs
    scope = {label: as_label(given[label]).strip() for label in ("user_id", "agent_id", "run_id") if given.get(label)}
    if name == "add":
        return Touched(adds_to=scope)
    if name == "delete_all":
        return Touched(clears=scope)
    # An id does not say whose it is, and until it is gone, its fact makes any `add` of that a duplicate.
    return Touched(records=[str(given.get("memory_id"))], clears={} if name == "delete" else None)


def _result(name: str, served: Served) -> Any:
    if served.changed is None:
        return served.results[0]
    body = served.changed.view.get("body")
    if not served.changed.ok:
        raise ValueError(body.get("detail") if isinstance(body, dict) else body)
    return {"message": _FORGOTTEN[name]} if name in _FORGOTTEN else body
