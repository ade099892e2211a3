"""Opening Redis, and checking that it is fit to hold the index."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from redis.asyncio import Redis
from redis.asyncio.cluster import PipelineCommand, RedisCluster
from redis.exceptions import (
    AskError,
    AuthenticationError,
    BusyLoadingError,
    MovedError,
    NoPermissionError,
    OutOfMemoryError,
    RedisClusterException,
    RedisError,
    ResponseError,
    TryAgainError,
)

from gateway.index.keys import FORMAT, FORMAT_KEY, KEYRING_KEY
from gateway.index.topologies import BadUrl, client_for

if TYPE_CHECKING:
    from fakeredis import FakeServer

REDIS_ERRORS = (RedisError, RedisClusterException, OSError)
_OLDEST_REDIS = (6, 2)


class IndexUnusable(Exception):
    """The gateway cannot start on this index. The message is one line for the operator."""


def connect(url: str, timeout: float) -> Redis:
    try:
        return client_for(url, timeout)
    except BadUrl as cause:
        raise IndexUnusable(f"the Redis URL {cause}") from None


def connect_in_memory(server: "FakeServer | None" = None) -> Redis:
    # It takes long to load, and most gateways do not need it.
    from fakeredis import FakeAsyncRedis, FakeServer

    return FakeAsyncRedis(decode_responses=True, protocol=2, server=server or FakeServer())


def cause_of(error: BaseException) -> str:
    """Fit for a client's eyes: Redis's own message may name hosts and keys."""
    text = str(error)
    if isinstance(error, OutOfMemoryError) or "OOM command" in text:
        return "Redis is out of memory."
    if isinstance(error, NoPermissionError | AuthenticationError) or "user executing the script" in text:
        return "Redis refuses the gateway's user, or one of its commands."
    if "MISCONF" in text:
        return "Redis cannot write to its disk, which may be full."
    if isinstance(error, TryAgainError | AskError) or "TTL exhausted" in text:
        return "The Cluster is moving this tenant's slot."
    if isinstance(error, BusyLoadingError):
        return "Redis is still loading its data."
    return f"Redis failed with {type(error).__name__}."


_EARLIER_FORMATS = [str(earlier) for earlier in range(1, FORMAT)]


async def check_format(redis: Redis, name: str) -> None:
    try:
        # Reading first lets a gateway start on a full Redis. The second key shows a node that has only some slots.
        found, _ = await redis.get(FORMAT_KEY), await redis.exists(KEYRING_KEY)
        if found is None:
            await redis.set(FORMAT_KEY, FORMAT, nx=True)
            found = await redis.get(FORMAT_KEY)
        reports = await _reports(redis, "server")
    except REDIS_ERRORS as error:
        hint = "; for a Cluster, use redis+cluster://" if isinstance(error, MovedError) else ""
        raise IndexUnusable(f"cannot use Redis at {name}: {' '.join(str(error).split())}{hint}") from None
    if found not in (*_EARLIER_FORMATS, str(FORMAT)):
        raise IndexUnusable(f"the index at {name} has format {found!r}, and this release reads format {FORMAT}")
    for report in reports:
        _check_version(report, name)


async def upgrade_format(redis: Redis) -> None:
    """Records and jobs are converted as they are read. From now on an older gateway refuses to start."""
    if await redis.get(FORMAT_KEY) in _EARLIER_FORMATS:
        await redis.set(FORMAT_KEY, FORMAT)


def _check_version(report: dict[str, Any], name: str) -> None:
    version = str(report.get("redis_version", ""))
    numbers = tuple(int(part) for part in version.split(".") if part.isdigit())
    if numbers and numbers < _OLDEST_REDIS:
        raise IndexUnusable(f"Redis at {name} is version {version}; 6.2 or newer is needed")


async def _reports(redis: Redis, section: str) -> list[dict[str, Any]]:
    """Each primary's INFO; none where the command is not allowed."""
    try:
        if isinstance(redis, RedisCluster):
            return [await redis.info(section, target_nodes=node) for node in redis.get_primaries()]
        return [await redis.info(section)]
    except ResponseError:
        return []
    except REDIS_ERRORS as error:
        raise IndexUnusable(f"cannot use Redis: {error}") from None


async def durability_warnings(redis: Redis) -> list[str]:
    memory, persistence = await _reports(redis, "memory"), await _reports(redis, "persistence")
    if not memory:
        return ["Redis refuses INFO, so check yourself that it persists and never evicts"]
    warnings = []
    if any(report.get("maxmemory_policy", "noeviction") != "noeviction" for report in memory):
        warnings.append(
            "Redis may evict keys, and a lost tombstone un-forgets its record: set maxmemory-policy noeviction"
        )
    if not all(report.get("aof_enabled") for report in persistence):
        warnings.append("Redis has no append-only file, so a restart loses tombstones and jobs: set appendonly yes")
    return warnings


async def write_and_wait(redis: Redis, key: str, write: Sequence[Any], replicas: int, timeout: float) -> list[Any]:
    """The reply to a write of `key`, and how many replicas have it. Both commands go down one connection."""
    commands = [write, ("WAIT", replicas, max(1, int(timeout * 1000)))]
    if isinstance(redis, RedisCluster):
        return await _on_one_node(redis, key, commands)
    async with redis.pipeline(transaction=False) as pipeline:
        for command in commands:
            pipeline.execute_command(*command)
        return await pipeline.execute()


async def _on_one_node(cluster: RedisCluster, key: str, commands: list[Sequence[Any]]) -> list[Any]:
    """The Cluster's own pipeline would follow a redirect of the write, and leave WAIT to count on the old node."""
    node = cluster.get_node_from_key(key)
    if node is None:
        raise RedisClusterException("no node has the slot")
    queued = [PipelineCommand(position, *command) for position, command in enumerate(commands)]
    await node.execute_pipeline(queued)
    for each in queued:
        if isinstance(each.result, Exception):
            raise each.result
    return [each.result for each in queued]
