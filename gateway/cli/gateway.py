"""One process's gateway: the tenants and their workers, behind the two listeners."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web

from gateway.admin.app import admin_runner
from gateway.audit.logs import log
from gateway.audit.metrics import omit_created_series
from gateway.audit.tracing import exporting_spans
from gateway.index.connection import IndexUnusable
from gateway.index.keyring import keep_shared_keys
from gateway.policy.problems import ConfigError
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.proxy.handler import Proxy
from gateway.proxy.server import Server
from gateway.proxy.watching import watch
from gateway.runtime.listeners import Listeners, tls_context, url_of
from gateway.runtime.startup import open_index
from gateway.runtime.tenants import TenantPlan, Tenants, plan_tenants


class Gateway:
    def __init__(self, settings: Settings, tenants: Tenants, plans: list[TenantPlan], listeners: Listeners) -> None:
        self.settings = settings
        self.tenants = tenants
        self.url = url_of(listeners.proxy, settings.tls)
        self.admin_url = url_of(listeners.admin, settings.admin_tls)
        self.proxy = Proxy(tenants)
        self._plans = plans
        self._missing_files: tuple[Path, ...] = ()
        self._reloading = asyncio.Lock()

    def watched_files(self) -> list[Path]:
        sources = [
            self.settings.policy,
            self.settings.profile,
            *(plan.loaded.policy.upstream.profile for plan in self._plans),
        ]
        files = [file for plan in self._plans for file in (*plan.loaded.files, plan.ca_file) if file]
        return [*(Path(source) for source in sources if source and Path(source).exists()), *files, *self._missing_files]

    async def reload(self) -> None:
        """A bad reload keeps the policies that are in force."""
        async with self._reloading:
            try:
                plans = await asyncio.to_thread(plan_tenants, self.settings)
                await self.tenants.bind(plans)
            except ConfigError as error:
                self._missing_files = error.files
                log.error(
                    "reload_failed", problems=[str(problem) for problem in error.problems], kept=self._revisions()
                )
                return
            except IndexUnusable as error:
                log.error("reload_failed", problems=str(error).splitlines(), kept=self._revisions())
                return
            self._plans, self._missing_files = plans, ()
            self.tenants.apply(plans)
            await self.proxy.rematch()
            log.info("policy_reloaded", revisions=self._revisions())

    def _revisions(self) -> dict[str, str]:
        return {name: tenant.revision for name, tenant in self.tenants.active.items()}


@asynccontextmanager
async def run_gateway(
    settings: Settings,
    plans: list[TenantPlan],
    secrets: Secrets,
    listeners: Listeners,
    redis_url: str | None,
    *,
    proxying: bool = True,
) -> AsyncIterator[Gateway]:
    """On the way out it stops listening, lets requests and jobs finish, and hands back those that do not."""
    omit_created_series()
    async with open_index(redis_url, settings, secrets) as (redis, keyring), AsyncExitStack() as stack:
        await stack.enter_async_context(exporting_spans())
        tenants, draining = Tenants(settings, redis, keyring), asyncio.Event()
        await tenants.bind(plans)
        tenants.apply(plans)
        gateway = Gateway(settings, tenants, plans, listeners)
        admin = admin_runner(tenants, secrets.admin_token, draining)
        server = Server(gateway.proxy.handle, settings.timeouts.keep_alive)
        proxy = web.ServerRunner(server, shutdown_timeout=max(settings.timeouts.drain / 2, 0.01))
        await admin.setup()
        await proxy.setup()
        stack.push_async_callback(admin.cleanup)
        stack.push_async_callback(lambda: gateway.proxy.matcher.close())
        stack.push_async_callback(tenants.close, settings.timeouts.drain / 2)
        stack.push_async_callback(proxy.cleanup)
        stack.callback(draining.set)
        stack.callback(asyncio.create_task(watch(gateway.watched_files, gateway.reload)).cancel)
        stack.callback(asyncio.create_task(keep_shared_keys(redis, lambda: tenants.active)).cancel)
        await asyncio.gather(*(tenant.index.steps.read() for tenant in tenants.active.values()), return_exceptions=True)
        await web.SockSite(admin, listeners.admin, ssl_context=tls_context(settings.admin_tls)).start()
        if proxying:
            await web.SockSite(proxy, listeners.proxy, ssl_context=tls_context(settings.tls), backlog=1024).start()
        yield gateway
