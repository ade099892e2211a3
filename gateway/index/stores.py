"""Which store each of a tenant's indexes belongs to."""

from enum import StrEnum

import msgspec
from redis.asyncio import Redis

from gateway.index.keyring import swap
from gateway.index.keys import Keys, stores_key

FIRST_INDEX = ""
"""The keys of this one carry only the tenant's name. It is the only one that earlier releases knew."""


class Access(StrEnum):
    """How the gateway reaches a store."""

    URL = "url"
    COMMAND = "command"
    LIBRARY = "library"


class Store(msgspec.Struct, frozen=True, kw_only=True):
    """What tells one store from every other."""

    access: Access
    profile: str
    description: str
    """For people, who quote it to confirm a move. It holds no secret."""
    name: str
    """A digest. Equal names mean the same store."""
    is_certain: bool = True
    """Whether another name means another store. A URL or a command may be a new way to the same one."""
    place: str | None = None
    """A digest of where its file lies from the data directory, which is the same after both have moved together."""
    server: str | None = None
    """A digest of its running server, which is the same through every address that leads there."""


class Binding(msgspec.Struct, frozen=True, kw_only=True):
    index: str
    store: Store
    moved_from: str | None = None


class StoreRegister:
    """One tenant's bindings, as a whole."""

    def __init__(self, redis: Redis, tenant: str) -> None:
        self._redis, self._tenant, self._key = redis, tenant, stores_key(tenant)
        self._as_read: str | None = None

    async def read(self) -> list[Binding]:
        text = await self._redis.get(self._key)
        self._as_read = None if text is None else str(text)
        return msgspec.json.decode(self._as_read or "[]", type=list[Binding])

    async def indexes_in_use(self, bindings: list[Binding]) -> set[str]:
        """An index gets its `meta` with its first change."""
        return {each.index for each in bindings if await self._redis.exists(Keys(self._tenant, each.index).meta)}

    async def write(self, bindings: list[Binding]) -> bool:
        """False if another gateway has changed them since they were read. With no change, a full Redis will do."""
        text = msgspec.json.encode(bindings).decode()
        return text == self._as_read or await swap(self._redis, self._key, self._as_read, text)
