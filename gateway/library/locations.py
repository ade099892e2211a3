"""Where a wrapped object keeps its records, as far as the object itself shows."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gateway.vendors.storage.index_list import IndexList


@dataclass(frozen=True)
class InMemory:
    holder: object
    """The records end with this object."""


@dataclass(frozen=True)
class InFile:
    path: Path
    """Absolute. It may be a directory."""
    collection: str = ""
    index_list: IndexList | None = field(default=None, compare=False)


@dataclass(frozen=True)
class OnServer:
    address: str
    """With the database and the schema or collection, and with no secret."""
    cluster: str = ""
    """Tells apart the servers that one address may lead to at different times, or from different machines."""
    running: str | None = None
    """The same for every address that leads to this very run of the server, and different for a clone."""
    index_list: IndexList | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Unseen:
    """The object does not show it."""

    holder: object

    @property
    def kind(self) -> str:
        return f"{type(self.holder).__module__}.{type(self.holder).__qualname__}"


Location = InMemory | InFile | OnServer | Unseen


class NotYet(Exception):
    """The store cannot be asked now: its pool is not open, or its database is down."""

    def __init__(self, from_store: Exception) -> None:
        super().__init__()
        self.from_store = from_store


@dataclass(frozen=True)
class Locator:
    """How to ask an object where its records are."""

    owner: object
    """The wrapped object."""
    ask: Callable[[], Location]
    """May raise NotYet."""
    loop: asyncio.AbstractEventLoop | None = None
    """The application's event loop, if the store needs it to answer. Only another thread can ask then."""
    untested: type | None = None
    """The class of the store or adapter, unless the guard is tested with it."""


def is_running_here(loop: asyncio.AbstractEventLoop | None) -> bool:
    try:
        return loop is asyncio.get_running_loop()
    except RuntimeError:
        return False
