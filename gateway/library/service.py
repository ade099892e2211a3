"""The gateway of one wrapped object: its settings, index, tenant and admin listener."""

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field

from aiohttp import web

from gateway.admin.app import admin_runner
from gateway.audit import tracing
from gateway.audit.logs import log
from gateway.guards.answers import Answer
from gateway.guards.tenant import Tenant
from gateway.index.blocking import blocking_client
from gateway.index.connection import IndexUnusable
from gateway.index.keyring import keep_shared_keys
from gateway.index.sharing import FileLock
from gateway.library.exchange import Exchange
from gateway.library.host import GatewayHost
from gateway.library.index_choice import index_for
from gateway.library.joint_call import answer_jointly
from gateway.library.locations import InFile, Location, OnServer
from gateway.library.outcomes import CannotStart
from gateway.library.setup import Setup
from gateway.policy.problems import ConfigError
from gateway.policy.secrets import load_admin_token
from gateway.policy.settings import Settings
from gateway.policy.values import split_address
from gateway.runtime.listeners import listen_on, tls_context, url_of
from gateway.runtime.tenants import Tenants
from gateway.threads import has_a_loop
from gateway.vendors.storage.configured import storage_for
from gateway.vendors.transports.libraries.library import Library
from gateway.vendors.transports.libraries.mailbox import Mailbox
from gateway.vendors.transports.libraries.transport import PART, ClientCall, LibraryTransport, Part

# The program is on its way out, and unfinished jobs go on at its next start.
_DRAIN = 1.0
# A program may gather thousands. The rest wait in order, where a proxy would shed them.
_ASYNC_CALLS_AT_ONCE = 64


@dataclass
class Service:
    tenant: Tenant
    """What the operator's functions take, too."""
    transport: LibraryTransport
    _room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_ASYNC_CALLS_AT_ONCE))
    _locking: asyncio.Lock = field(default_factory=asyncio.Lock)

    def may_begin_in_its_thread(self, client: ClientCall) -> bool:
        """Only a sync read may. Observing waits for the index with a timeout, and a span is tied to its context."""
        if len(client.parts) != 1 or not client.parts[0].only_reads or has_a_loop():
            return False
        return not self.transport.never_blocks and not self.tenant.observing and tracing.spans is None

    async def answer(self, client: ClientCall, directives: dict[str, str]) -> dict[Part, Answer]:
        async def guard(part: Part) -> Answer:
            PART.set(part)
            return await Exchange(self.tenant, part, directives).answer()

        # A sync call never queues: it may be holding up the very loop that those ahead of it need.
        async with nullcontext() if isinstance(client.place, Mailbox) else self._room:
            with self.transport.serving(client):
                if len(client.parts) == 1:
                    return {client.parts[0]: await guard(client.parts[0])}
                return await answer_jointly(client.parts, guard, self.transport.call_once, self._locking)


@contextmanager
def starting() -> Iterator[None]:
    try:
        yield
    except (ConfigError, IndexUnusable) as error:
        raise CannotStart(str(error)) from None
    except OSError as error:
        raise CannotStart(f"cannot use {error.filename}: {error.strerror}") from None


@asynccontextmanager
async def open_service(library: Library, owner: object, location: Location, setup: Setup) -> AsyncIterator[Service]:
    """`owner` is the wrapped object."""
    async with AsyncExitStack() as stack:
        with starting():
            settings, redis, keyring, store = await stack.enter_async_context(index_for(location, owner, setup))
            transport = LibraryTransport(library, settings.timeouts.check)
            stack.push_async_callback(transport.close)
            policy = setup.plan.loaded.policy
            host = GatewayHost(policy, transport, lambda: tenants.active[setup.tenant].index)
            storage = library.storage([*map(storage_for, policy.storage)], host)
            ttls = library.ttls(transport.invoke)
            index_list = location.index_list if isinstance(location, InFile | OnServer) else None
            tenants: Tenants = Tenants(settings, redis, keyring, {setup.tenant: transport}, storage, ttls, index_list)
            stack.push_async_callback(tenants.close, min(settings.timeouts.drain, _DRAIN))
            if store is not None:
                await tenants.bind([setup.plan], store)
                stack.callback(asyncio.create_task(keep_shared_keys(redis, lambda: tenants.active)).cancel)
            tenants.apply([setup.plan])
            tenant = tenants.active[setup.tenant]
            if (blocking := blocking_client(redis)) is not None:
                tenant.index.steps.blocking = blocking
                stack.callback(blocking.close)
            await asyncio.gather(tenant.index.steps.read(), *tenants.looking, return_exceptions=True)
            if not tenant.observing:
                await stack.enter_async_context(library.running())
            admin = await stack.enter_async_context(_admin(tenants, setup.settings)) if setup.has_admin else None
        where = {"store": store and store.description, "data_dir": store and str(settings.data_dir)}
        revisions = {tenant.name: tenant.revision}
        log.info("gateway_started", listen="in process", admin=admin, **where, tenants=revisions, pid=os.getpid())
        yield Service(tenant, transport)
    log.info("gateway_stopped")


@asynccontextmanager
async def _admin(tenants: Tenants, settings: Settings) -> AsyncIterator[str | None]:
    """Processes that share a data directory and an address take it in turn. Gives the URL if this one is first.

    With no `data_dir`, the token is in the working directory's `.memwarden`, where the commands look for it.
    """
    runner = admin_runner(tenants, load_admin_token(settings.data_dir), asyncio.Event())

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
