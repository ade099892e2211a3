"""A second client of the same server, for reads from a thread that runs no event loop."""

import redis
from redis import asyncio as async_redis
from redis.backoff import NoBackoff
from redis.retry import Retry

# A read that gets no answer in this time is made again on the loop, which knows what to make of an outage.
_TIMEOUT = 0.25
_CONNECTIONS: dict[type, type[redis.connection.AbstractConnection]] = {
    async_redis.UnixDomainSocketConnection: redis.UnixDomainSocketConnection,
    async_redis.Connection: redis.Connection,
}
_ADDRESS = ("path", "host", "port", "db", "username", "password", "client_name", "decode_responses", "protocol")


def blocking_pool(client: async_redis.Redis) -> redis.ConnectionPool | None:
    """None with TLS, Sentinel or a Cluster, and for an index in memory. It opens no connection yet."""
    pool = getattr(client, "connection_pool", None)
    if pool is None or pool.connection_class not in _CONNECTIONS:
        return None
    return redis.ConnectionPool(
        connection_class=_CONNECTIONS[pool.connection_class],
        socket_timeout=_TIMEOUT,
        socket_connect_timeout=_TIMEOUT,
        retry=Retry(NoBackoff(), 0),
        **{name: value for name, value in pool.connection_kwargs.items() if name in _ADDRESS},
    )
