"""The gateway of one wrapped object: its settings, index, tenant and admin listener."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

from gateway.admin.app import admin_runner
from gateway.audit.logs import log
from gateway.guards.answers import Answer
from gateway.guards.tenant import Tenant
from gateway.index.connection import durability_warnings
from gateway.index.keyring import keep_shared_keys
from gateway.index.sharing import FileLock, claim
from gateway.library.exchange import Exchange
from gateway.policy.loading import load_settings
from gateway.policy.problems import ConfigError, Problem
from gateway.policy.secrets import load_secrets
from gateway.policy.settings import Settings
from gateway.policy.values import split_address
from gateway.runtime.listeners import listen_on, tls_context, url_of
from gateway.runtime.startup import open_index, shared_index_url
from gateway.runtime.tenants import TenantPlan, Tenants, plan_tenants
from gateway.vendors.storage.configured import storage_for
from gateway.vendors.transports.libraries.library import Library
from gateway.vendors.transports.libraries.mailbox import Mailbox
from gateway.vendors.transports.libraries.transport import ClientCall, LibraryTransport

# Every tenant has a vendor's URL. Nothing is ever sent to this one.
_NO_UPSTREAM = "http://library.invalid"
# The program is on its way out, and unfinished jobs go on at its next start.
_DRAIN = 1.0
_NOT_SHARED = "another guard may take up this store's expiries, and cannot reach it: give each its own data_dir"
# A program may gather thousands. The rest wait in order, where a proxy would shed them.
_ASYNC_CALLS_AT_ONCE = 64


class Setup(NamedTuple):
    settings: Settings
    plan: TenantPlan
    has_admin: bool


def read_setup(profile: str, given: Mapping[str, str | os.PathLike[str] | None]) -> Setup:
    """Arguments beat `MEMWARDEN_*` variables, as flags do. Raises ConfigError."""
    flags = {name: os.fspath(value) for name, value in given.items() if value is not None}
    settings = load_settings(None, {**flags, "profile": profile, "upstream": _NO_UPSTREAM, "listen": "127.0.0.1:0"})
    # The program may change its working directory.
    settings = settings.model_copy(update={"data_dir": settings.data_dir.resolve(), "workers": 1})
    plan, *others = plan_tenants(settings)
    if others:
        raise ConfigError([Problem(None, None, "policy", "has several tenants; give the file of this store's own")])
    if plan.profile.name != profile:
        message = f"is {plan.profile.name}, but this library needs {profile}"
        raise ConfigError([Problem(plan.loaded.source, None, "upstream.profile", message)])
    return Setup(settings, plan, "admin_listen" in flags)


@dataclass
class Service:
    tenant: Tenant
    """What the operator's functions take, too."""
    transport: LibraryTransport
    _room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_ASYNC_CALLS_AT_ONCE))

    async def answer(self, client: ClientCall, directives: dict[str, str]) -> Answer:
        # A sync call never queues: it may be holding up the very loop that those ahead of it need.
        async with nullcontext() if isinstance(client.place, Mailbox) else self._room:
            with self.transport.serving(client):
                return await Exchange(self.tenant, client.request, directives).answer()


@asynccontextmanager
async def open_service(library: Library, setup: Setup) -> AsyncIterator[Service]:
    settings, name = setup.settings, setup.plan.loaded.policy.tenant
    secrets = load_secrets(settings.data_dir)
    async with AsyncExitStack() as stack:
        taken = f"tenant {name} in {settings.data_dir} is in use for another library; give each its own data_dir"
        is_first = stack.enter_context(claim(settings.data_dir / f"{name}.library", library.profile, taken))
        if library.is_in_memory and not is_first:
            log.warning("store_not_shared", tenant=name, warning=_NOT_SHARED)
        url = await stack.enter_async_context(shared_index_url(settings))
        redis, keyring = await stack.enter_async_context(open_index(url, settings, secrets))
        for warning in await durability_warnings(redis) if settings.redis else ():
            log.warning("index_not_durable", warning=warning)
        transport = LibraryTransport(library, settings.timeouts.check)
        stack.push_async_callback(transport.close)
        storage = library.storage([*map(storage_for, setup.plan.loaded.policy.storage)])
        tenants = Tenants(settings, redis, keyring, {name: transport}, storage, library.ttls(transport.invoke))
        tenants.apply([setup.plan])
        stack.push_async_callback(tenants.close, min(settings.timeouts.drain, _DRAIN))
        stack.callback(asyncio.create_task(keep_shared_keys(redis)).cancel)
        tenant = tenants.active[name]
        await asyncio.gather(tenant.index.steps.read(), return_exceptions=True)
        admin = await stack.enter_async_context(_admin(tenants, secrets.admin_token)) if setup.has_admin else None
        where = {"listen": "in process", "admin": admin, "data_dir": str(settings.data_dir)}
        log.info("gateway_started", **where, tenants={name: tenant.revision}, pid=os.getpid())
        yield Service(tenant, transport)
    log.info("gateway_stopped")


@asynccontextmanager
async def _admin(tenants: Tenants, token: str) -> AsyncIterator[str | None]:
    """Processes that share a data directory and an address take it in turn. Gives the URL if this one is first."""
    settings = tenants.settings
    runner = admin_runner(tenants, token, asyncio.Event())

    async def listen() -> str:
        listener = listen_on("admin_listen", settings.admin_listen)
        await web.SockSite(runner, listener, ssl_context=tls_context(settings.admin_tls)).start()
        return url_of(listener, settings.admin_tls)

    async def listen_in_turn() -> None:
        await turn.take(poll=0.5)
        try:
            await listen()
        except ConfigError as error:
            log.error("admin_listener_failed", cause=str(error))

    async with AsyncExitStack() as stack:
        address = hashlib.sha256(settings.admin_listen.encode()).hexdigest()[:12]
        turn = stack.enter_context(FileLock(settings.data_dir / f"admin.{address}.lock"))
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        if split_address(settings.admin_listen)[1] == 0 or turn.try_take():
            yield await listen()
        else:
            stack.callback(asyncio.create_task(listen_in_turn()).cancel)
            yield None
