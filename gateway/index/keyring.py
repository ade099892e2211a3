"""Where the wrapped keyring is kept."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable

from redis.asyncio import Redis

from gateway.index.connection import REDIS_ERRORS
from gateway.index.keys import FORMAT_KEY, KEYRING_KEY, stores_key

_LOOK_EVERY = 1.0
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1
"""


async def swap(redis: Redis, key: str, old: str | None, new: str) -> bool:
    return bool(await redis.eval(_SWAP, 1, key, old or "", new))


class KeyringStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def read(self) -> str | None:
        wrapped = await self._redis.get(KEYRING_KEY)
        return None if wrapped is None else str(wrapped)

    async def swap(self, old: str | None, new: str) -> bool:
        return await swap(self._redis, KEYRING_KEY, old, new)


async def keep_shared_keys(redis: Redis, tenants: Callable[[], Iterable[str]]) -> None:
    """Put the format, the keyring and the lists of stores back if Redis loses them. No ledger can rebuild them."""
    last_seen: dict[str, bytes | str] = {}
    while True:
        with contextlib.suppress(*REDIS_ERRORS):
            for key in (KEYRING_KEY, FORMAT_KEY, *map(stores_key, tenants())):
                if (value := await redis.get(key)) is not None:
                    last_seen[key] = value
                elif key in last_seen:
                    await redis.set(key, last_seen[key], nx=True)
        await asyncio.sleep(_LOOK_EVERY)
