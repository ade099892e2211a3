"""Opening Redis, and checking that it is fit to hold the index."""

from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError, ResponseError

from gateway.index.keys import FORMAT, FORMAT_KEY

POOL_SIZE = 32
REDIS_ERRORS = (RedisError, OSError)


class IndexUnusable(Exception):
    """The gateway cannot start on this index. The message is one line for the operator."""


def connect(url: str, timeout: float) -> Redis:
    # No retries down here: a script whose reply was lost may have run, and only its caller can tell.
    try:
        pool = BlockingConnectionPool.from_url(
            url,
            decode_responses=True,
            protocol=2,
            max_connections=POOL_SIZE,
            timeout=timeout,
            socket_connect_timeout=timeout,
            socket_timeout=timeout,
            retry=Retry(NoBackoff(), 0),
        )
    except ValueError:
        raise IndexUnusable("the Redis URL must look like redis://HOST:PORT, rediss://… or unix://PATH") from None
    return Redis.from_pool(pool)


def connect_in_memory() -> Redis:
    import fakeredis

    return fakeredis.FakeAsyncRedis(decode_responses=True, protocol=2, server=fakeredis.FakeServer())


async def check_format(redis: Redis, name: str) -> None:
    try:
        await redis.set(FORMAT_KEY, FORMAT, nx=True)
        found = await redis.get(FORMAT_KEY)
    except REDIS_ERRORS as error:
        raise IndexUnusable(f"cannot use Redis at {name}: {error}") from None
    if found != str(FORMAT):
        raise IndexUnusable(f"the index at {name} has format {found!r}, and this release reads format {FORMAT}")


async def durability_warnings(redis: Redis) -> list[str]:
    try:
        config: dict[str, Any] = await redis.info("persistence") | await redis.info("memory")
    except ResponseError:
        return ["Redis refuses INFO, so check yourself that it persists and never evicts"]
    warnings = []
    if config.get("maxmemory_policy", "noeviction") != "noeviction":
        warnings.append(
            "Redis may evict keys, and a lost tombstone un-forgets its record: set maxmemory-policy noeviction"
        )
    if not config.get("aof_enabled"):
        warnings.append("Redis has no append-only file, so a restart loses tombstones and jobs: set appendonly yes")
    return warnings
