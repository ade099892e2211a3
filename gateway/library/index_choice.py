"""Which index a wrapped store gets, from where its records are and from the arguments of `guard`."""

import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import NamedTuple

from redis.asyncio import Redis

from gateway.audit.keys import Keyring
from gateway.audit.logs import log
from gateway.index.connection import IndexUnusable, durability_warnings
from gateway.index.embedded import NO_SERVER, find_server
from gateway.index.stores import Store
from gateway.library.homes import default_home, store_in
from gateway.library.locations import InFile, InMemory, Location, OnServer, Unseen
from gateway.library.setup import Setup
from gateway.policy.secrets import load_secrets, passing_secrets
from gateway.policy.settings import Settings
from gateway.runtime.startup import open_index, shared_index_url
from gateway.runtime.stores import earlier_wrapper

# The objects of unseen stores that guards in this process are using, by the index that each was given.
_IN_USE: dict[tuple[str, ...], list[object]] = {}
_LOCK = threading.Lock()


class OpenIndex(NamedTuple):
    settings: Settings
    """With the data directory that was chosen."""
    redis: Redis
    keyring: Keyring
    store: Store | None
    """None for a private index, which no other store can reach."""


@asynccontextmanager
async def index_for(location: Location, owner: object, setup: Setup) -> AsyncIterator[OpenIndex]:
    """`owner` is the wrapped object."""
    if isinstance(location, Unseen) and not setup.names_an_index:
        _warn_of_a_passing_index(location, setup)
        location = InMemory(location.holder)
    opening = _private(location, owner, setup) if isinstance(location, InMemory) else _lasting(location, setup)
    async with opening as index:
        yield index


def _warn_of_a_passing_index(location: Unseen, setup: Setup) -> None:
    here = setup.settings.data_dir
    if earlier_wrapper(here, setup.tenant) == setup.plan.profile.name:
        raise IndexUnusable(
            f"{here} holds an index, and a {location.kind} does not show whether that is its own: if it is, pass "
            f"data_dir={str(here)!r}; if not, pass another data_dir"
        )
    log.warning(
        "index_not_durable",
        warning=f"a {location.kind} does not show where it keeps its records, so its tombstones and deadlines end with "
        "this process, and it takes no legal hold: to change that, pass a data_dir that no other store uses",
    )


@asynccontextmanager
async def _private(location: InMemory, owner: object, setup: Setup) -> AsyncIterator[OpenIndex]:
    # It loads fakeredis, which other stores do not need.
    from gateway.library.private_index import private_index

    settings = setup.settings.model_copy(update={"redis": None, "ephemeral": True, "wait_for_replicas": 0})
    keys = load_secrets(settings.data_dir, with_admin_token=False) if setup.has_data_dir else passing_secrets()
    index = private_index(owner, location.holder, keys)
    async with open_index(index.server, settings, index.secrets) as (redis, keyring):
        yield OpenIndex(settings, redis, keyring, None)


@asynccontextmanager
async def _lasting(location: InFile | OnServer | Unseen, setup: Setup) -> AsyncIterator[OpenIndex]:
    settings = setup.settings
    if settings.redis is None and find_server() is None and not settings.ephemeral:
        raise IndexUnusable(f"this store lasts, so its index needs Redis, and there is {NO_SERVER}, or pass redis=URL")
    if not setup.has_data_dir:
        settings = settings.model_copy(update={"data_dir": default_home(location, settings, setup.tenant)})
    secrets = load_secrets(settings.data_dir, with_admin_token=False)
    store = store_in(location, settings, setup.plan.profile.name)
    with _alone(location, settings, setup.tenant) if isinstance(location, Unseen) else nullcontext():
        async with shared_index_url(settings) as url, open_index(url, settings, secrets) as (redis, keyring):
            for warning in await durability_warnings(redis) if settings.redis else ():
                log.warning("index_not_durable", warning=warning)
            yield OpenIndex(settings, redis, keyring, store)


@contextmanager
def _alone(location: Unseen, settings: Settings, tenant: str) -> Iterator[None]:
    """Only the application can say that two such objects are one store, and it says so by sharing one guard."""
    key = (settings.redis or str(settings.data_dir), tenant, location.kind)
    with _LOCK:
        holders = _IN_USE.setdefault(key, [])
        if holders and holders[0] is not location.holder:
            raise IndexUnusable(
                f"another {location.kind} has this index, and nothing shows whether the two are one store: if they "
                "are, use one guard for both; if not, give each its own data_dir or tenant"
            )
        holders.append(location.holder)
    try:
        yield
    finally:
        with _LOCK:
            holders.pop()
