"""What the transport needs of a library."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from msgspec import Struct

from gateway.vendors.profile.model import Profile
from gateway.vendors.storage.expiries import StoreTtls
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.wire import Reply, Request


class Invocation(Struct):
    """One call on the wrapped object, in the forms that the object has."""

    call: Callable[[], Any] | None
    acall: Callable[[], Coroutine[Any, Any, Any]] | None
    reply_for: Callable[[Any], Reply]
    """What the vendor's server would make of the result."""
    may_block: bool = False
    """Even where the library's own calls never do."""
    amended: Callable[[Request], "Invocation"] | None = None
    """The same call with the application's own arguments, but for the fields that the gateway has set."""


Join = Callable[[Sequence[Invocation]], Invocation]
"""Makes one call of several. Its result is the list of theirs."""
Invoke = Callable[[Invocation], Awaitable[Any]]
"""Makes a call of the gateway's own, when and where the wrapped object can take it."""


class Host(Protocol):
    """The gateway, for an adapter that runs in a worker thread. Each method blocks."""

    subject_key: str | None

    def notes_on(self, topic: str) -> dict[str, str]:
        """Notes are kept in the index, so every process that guards the store has them."""

    def note(self, topic: str, name: str) -> str | None: ...

    def put_note(self, topic: str, name: str, text: str | None) -> None: ...

    def invoke(self, invocation: Invocation) -> Any: ...

    def put_note_soon(self, topic: str, name: str, text: str | None) -> Awaitable[None]:
        """This one is for the gateway's own loop. It need not be awaited, and never raises."""


class Library(Protocol):
    """All that is particular to one library. It holds the wrapped object, so whatever is found from that goes here."""

    profile: str
    never_blocks: bool
    """Its calls are so quick that they can run on the gateway's loop."""

    def adapted(self, profile: Profile) -> Profile:
        """With what the wrapped object can do and the vendor's server cannot."""

    def storage(self, named: Sequence[Storage], host: Host) -> list[Storage]:
        """Called once, before any request. The storage surfaces that are found from the wrapped object.

        `named` are the policy's.
        """

    def running(self) -> AbstractAsyncContextManager[None]:
        """Entered once the gateway has its index, and left before it stops. Not in `observe` mode."""

    def ttls(self, invoke: Invoke) -> StoreTtls | None:
        """None if the wrapped object tells no more than the profile."""

    def invocation_for(self, request: Request) -> Invocation | None:
        """None if the vendor's server has no such route."""

    def status_for(self, error: Exception) -> int:
        """Below 500 only if the call cannot have changed anything."""
