"""Finding and opening the index, for every way of running the gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from redis.asyncio import Redis

from gateway.audit.keys import Keyring, open_keyring
from gateway.audit.logs import log
from gateway.index.cancelling import cancel_and_wait
from gateway.index.connection import (
    REDIS_ERRORS,
    IndexUnusable,
    check_format,
    connect,
    connect_in_memory,
    upgrade_format,
)
from gateway.index.embedded import INSTALL_HINT, EmbeddedRedis, find_server
from gateway.index.keyring import KeyringStore
from gateway.index.sharing import SharedRedis
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings, redact_url

if TYPE_CHECKING:
    from fakeredis import FakeServer


@asynccontextmanager
async def index_url(settings: Settings) -> AsyncIterator[str | None]:
    """The given Redis, the embedded one, or None for an index in memory."""
    program = find_server()
    if settings.redis is not None:
        yield settings.redis
    elif program is not None:
        embedded = EmbeddedRedis(program, settings.data_dir)
        await embedded.start()
        supervisor = asyncio.create_task(embedded.supervise())
        try:
            yield embedded.url
        finally:
            await cancel_and_wait(supervisor)
            await embedded.stop()
    elif settings.ephemeral and settings.workers == 1:
        log.warning("index_not_durable", warning="the index is in memory: tombstones and deadlines are lost at exit")
        yield None
    else:
        raise IndexUnusable("an index in memory allows only one worker" if settings.ephemeral else INSTALL_HINT)


@asynccontextmanager
async def open_index(
    where: "str | FakeServer | None", settings: Settings, secrets: Secrets
) -> AsyncIterator[tuple[Redis, Keyring]]:
    """`where` is a URL, an index in memory, or None for a new one in memory."""
    if isinstance(where, str):
        name, redis = redact_url(where), connect(where, settings.timeouts.index)
    else:
        name, redis = "memory", connect_in_memory(where)
    try:
        await check_format(redis, name)
        try:
            keyring = await open_keyring(KeyringStore(redis), secrets.master_key, secrets.previous_key)
            await upgrade_format(redis)
        except REDIS_ERRORS as error:
            raise IndexUnusable(f"cannot use Redis at {name}: {error}") from None
        yield redis, keyring
    finally:
        await redis.aclose()


@asynccontextmanager
async def shared_index_url(settings: Settings) -> AsyncIterator[str | None]:
    """The same, for a gateway whose data directory others may be using."""
    if settings.redis is not None or (program := find_server()) is None:
        async with index_url(settings) as url:
            yield url
    else:
        async with (server := SharedRedis(program, settings.data_dir)).using():
            yield server.url
