"""Where the wrapped keyring is kept."""

from redis.asyncio import Redis

from gateway.index.keys import KEYRING_KEY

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
