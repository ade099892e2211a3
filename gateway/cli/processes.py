"""Running the gateway as one process, or as a supervisor with several workers."""

import asyncio
import gc
import multiprocessing
import os
import resource
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import uvloop

from gateway.audit.logs import configure_logs, log
from gateway.audit.metrics import shared_between_workers
from gateway.cli.gateway import run_gateway
from gateway.index.connection import IndexUnusable, durability_warnings
from gateway.policy.problems import ConfigError
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.runtime.listeners import Listeners, url_of
from gateway.runtime.startup import index_url, open_index
from gateway.runtime.tenants import TenantPlan, plan_tenants

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_OPEN_FILES = (2**20, 2**16, 10_240)
_READY = "ready"


def _stop_event() -> asyncio.Event:
    stopping = asyncio.Event()
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    return stopping


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 files is less than one tenant's requests need."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, *_OPEN_FILES):
        with suppress(ValueError, OSError):
            if wanted >= soft > 0:
                return resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return None


async def serve(settings: Settings, plans: list[TenantPlan], secrets: Secrets, listeners: Listeners) -> None:
    stopping = _stop_event()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    _allow_many_connections()
    urls = {"listen": url_of(listeners.proxy, settings.tls), "admin": url_of(listeners.admin, settings.admin_tls)}

    def announce() -> None:
        tenants = {plan.loaded.policy.tenant: plan.loaded.revision for plan in plans}
        log.info("gateway_started", **urls, workers=settings.workers, tenants=tenants, pid=os.getpid())

    async with index_url(settings) as url:
        if settings.redis is not None or settings.workers > 1:
            async with open_index(url, settings, secrets) as (redis, _):
                for warning in await durability_warnings(redis):
                    log.warning("index_not_durable", warning=warning)
        if settings.workers == 1:
            await _work(settings, plans, secrets, listeners, url, stopping, announce)
        else:
            with shared_between_workers():
                await _Supervisor(settings, plans, secrets, listeners, url).run(stopping, announce)
    log.info("gateway_stopped")


async def _work(
    settings: Settings,
    plans: list[TenantPlan],
    secrets: Secrets,
    listeners: Listeners,
    url: str | None,
    stopping: asyncio.Event,
    on_ready: Callable[[], None],
) -> None:
    async with run_gateway(settings, plans, secrets, listeners, url) as gateway:
        reloads: list[asyncio.Task[None]] = []
        asyncio.get_running_loop().add_signal_handler(
            signal.SIGHUP, lambda: reloads.append(asyncio.create_task(gateway.reload()))
        )
        # Requests make many short-lived objects and few cycles, so the default collector mostly rescans start-up data.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        on_ready()
        await stopping.wait()


def _worker_main(
    settings: Settings,
    plans: list[TenantPlan],
    secrets: Secrets,
    listeners: Listeners,
    url: str | None,
    line: Connection,
) -> None:
    async def main() -> None:
        stopping = _stop_event()

        def orphaned() -> None:
            asyncio.get_running_loop().remove_reader(line.fileno())
            stopping.set()

        # The supervisor never writes, so the line becomes readable only when it has died.
        asyncio.get_running_loop().add_reader(line.fileno(), orphaned)
        await _work(settings, plans, secrets, listeners, url, stopping, lambda: _tell(line, _READY))

    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    configure_logs()
    try:
        uvloop.run(main())
    except (IndexUnusable, ConfigError) as error:
        log.error("worker_failed", cause=str(error))
        _tell(line, str(error))


def _tell(line: Connection, news: str) -> None:
    with suppress(OSError):  # The supervisor has died.
        line.send(news)


class _Supervisor:
    def __init__(
        self, settings: Settings, plans: list[TenantPlan], secrets: Secrets, listeners: Listeners, url: str | None
    ) -> None:
        self._settings, self._plans, self._rest = settings, plans, (secrets, listeners, url)
        self._listeners = listeners
        self._workers: dict[BaseProcess, Connection] = {}

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        worker = context.Process(target=_worker_main, args=(self._settings, self._plans, *self._rest, theirs))
        worker.start()
        theirs.close()
        self._workers[worker] = ours

    def _signal_all(self, number: int) -> None:
        for worker in self._workers:
            if worker.pid is not None and worker.is_alive():
                os.kill(worker.pid, number)

    async def run(self, stopping: asyncio.Event, on_ready: Callable[[], None]) -> None:
        try:
            for _ in range(self._settings.workers):
                self._spawn()
            await self._until_ready(stopping)
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._signal_all, signal.SIGHUP)
            if not stopping.is_set():
                on_ready()
            while not stopping.is_set():
                await asyncio.sleep(0.2)
                for dead in [worker for worker in self._workers if not worker.is_alive() and not stopping.is_set()]:
                    self._replace(dead)
        finally:
            await self._stop()

    async def _until_ready(self, stopping: asyncio.Event) -> None:
        for line in self._workers.values():
            while not line.poll() and not stopping.is_set():
                await asyncio.sleep(0.02)
            try:
                news = _READY if stopping.is_set() else line.recv()
            except EOFError:
                news = "a worker died as it started"
            if news != _READY:
                raise IndexUnusable(news)

    async def _stop(self) -> None:
        # While this copy is open, the kernel would go on queueing connections that no worker will take.
        self._listeners.proxy.close()
        self._signal_all(signal.SIGTERM)
        timeouts = self._settings.timeouts
        with suppress(TimeoutError):
            async with asyncio.timeout(1.5 * timeouts.drain + 3 * timeouts.index):
                while any(worker.is_alive() for worker in self._workers):
                    await asyncio.sleep(0.02)
        for worker in self._workers:
            if worker.is_alive():
                log.error("worker_killed", pid=worker.pid)
                worker.kill()
            worker.join()

    def _replace(self, dead: BaseProcess) -> None:
        log.error("worker_restarting", exit_code=dead.exitcode)
        self._workers.pop(dead).close()
        try:
            self._plans = plan_tenants(self._settings)
        except ConfigError:
            log.warning("worker_uses_earlier_policy")
        self._spawn()
