"""A second client of the same server, for reads from a thread that runs no event loop."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import redis
from redis import asyncio as async_redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from gateway.index.connection import REDIS_ERRORS

# A read that gets no answer in this time is made again on the loop, which knows what to make of an outage.
_TIMEOUT = 0.25
_CONNECTIONS: dict[type, Callable[..., Any]] = {
    async_redis.UnixDomainSocketConnection: redis.UnixDomainSocketConnection,
    async_redis.Connection: redis.Connection,
}
_ADDRESS = ("path", "host", "port", "db", "username", "password", "client_name", "decode_responses", "protocol")


class BlockingClient:
    """A signal handler may raise at any line here, which redis-py's own pool does not survive."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect
        self._idle: deque[Any] = deque()

    def ask(self, *command: Any) -> Any:
        """None if Redis gives no answer."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            connection.send_command(*command)
            reply = connection.read_response()
        except REDIS_ERRORS as error:
            connection.disconnect()
            if (interruption := _raised_by_the_program(error)) is not None:
                raise interruption from None
            return None
        # Only now, or the next read could get this one's reply.
        self._idle.append(connection)
        return reply

    def close(self) -> None:
        while self._idle:
            self._idle.pop().disconnect()


def _raised_by_the_program(error: BaseException) -> TimeoutError | None:
    """A signal handler's TimeoutError, which redis-py takes for the socket's."""
    raised = error if isinstance(error, TimeoutError) else error.__context__
    if not isinstance(raised, TimeoutError) or raised.errno is not None or raised.args == ("timed out",):
        return None
    return raised


def blocking_client(client: async_redis.Redis) -> BlockingClient | None:
    """None with TLS, Sentinel or a Cluster, and for an index in memory. It opens no connection yet."""
    pool = getattr(client, "connection_pool", None)
    if pool is None or pool.connection_class not in _CONNECTIONS:
        return None
    address = {name: value for name, value in pool.connection_kwargs.items() if name in _ADDRESS}
    patience = {"socket_timeout": _TIMEOUT, "socket_connect_timeout": _TIMEOUT, "retry": Retry(NoBackoff(), 0)}
    return BlockingClient(partial(_CONNECTIONS[pool.connection_class], **address, **patience))
