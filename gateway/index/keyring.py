"""Where the wrapped keyring is kept."""

import asyncio
import contextlib

from redis.asyncio import Redis

from gateway.index.connection import REDIS_ERRORS
from gateway.index.keys import FORMAT_KEY, KEYRING_KEY

_LOOK_EVERY = 1.0
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1
"""


class KeyringStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def read(self) -> str | None:
        wrapped = await self._redis.get(KEYRING_KEY)
        return None if wrapped is None else str(wrapped)

    async def swap(self, old: str | None, new: str) -> bool:
        return bool(await self._redis.eval(_SWAP, 1, KEYRING_KEY, old or "", new))


async def keep_shared_keys(redis: Redis) -> None:
    """Put the format and the keyring back if Redis loses them: retired keys cannot be derived again."""
    last_seen: dict[str, bytes | str] = {}
    while True:
        with contextlib.suppress(*REDIS_ERRORS):
            for key in (KEYRING_KEY, FORMAT_KEY):
                if (value := await redis.get(key)) is not None:
                    last_seen[key] = value
                elif key in last_seen:
                    await redis.set(key, last_seen[key], nx=True)
        await asyncio.sleep(_LOOK_EVERY)
