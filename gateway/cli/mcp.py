"""`memwarden mcp`: a stdio MCP server, guarded, for desktop clients."""

import asyncio
import os
import re
import signal
import sys
from typing import Annotated, BinaryIO

import typer
import uvloop

from gateway.audit.logs import configure_logs, log
from gateway.cli.gateway import Gateway, run_gateway
from gateway.cli.options import Config, MovedFrom
from gateway.cli.terminal import fail
from gateway.index.connection import IndexUnusable
from gateway.policy.loading import load_settings
from gateway.policy.problems import ConfigError
from gateway.policy.secrets import load_secrets, state_directory
from gateway.policy.settings import Settings
from gateway.proxy.mcp.stdio import StdioSession, claim_standard_output
from gateway.runtime.listeners import bind
from gateway.runtime.startup import shared_index_url
from gateway.runtime.stores import memories_of
from gateway.runtime.tenants import TenantPlan, plan_tenants
from gateway.vendors.transports.mcp.local import LocalLink
from gateway.vendors.transports.mcp.spec import Mcp
from gateway.vendors.transports.wire import VendorError

_ANY_PORT = "127.0.0.1:0"
# Clients wait about two seconds after closing the input. Unfinished jobs go on at the next start.
_DRAIN = 1.0


def mcp(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="Starts the MCP server.")],
    profile: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="What kind of server it is.")] = None,
    config: Config = None,
    policy: Annotated[str | None, typer.Option(metavar="FILE|PRESET", help="Default: the default preset.")] = None,
    data_dir: Annotated[
        str | None, typer.Option(metavar="DIR", help="Default: one for each store, in ~/.local/state/memwarden")
    ] = None,
    admin_listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Default: a free port.")] = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Default: an embedded server.")] = None,
    moved_from: MovedFrom = None,
    ephemeral: Annotated[bool, typer.Option("--ephemeral", help="With no Redis, keep the index in memory.")] = False,
) -> None:
    """Guard a stdio MCP memory server. The protocol is on standard input and output, logs on standard error."""
    flags = {
        "profile": profile, "policy": policy, "data_dir": data_dir, "admin_listen": admin_listen, "redis": redis,
        "ephemeral": ephemeral or None, "moved_from": moved_from,
    }  # fmt: skip
    try:
        settings = load_settings(config, flags).model_copy(update={"command": command, "upstream": None})
        plan, spec = _only_tenant(plan_tenants(settings))
        settings = _for_a_desktop(settings, plan.profile.name, memories_of(spec, command, os.environ))
        configure_logs(sys.stderr)
        uvloop.run(_serve(settings, plan, claim_standard_output()))
    except (ConfigError, IndexUnusable, VendorError) as error:
        fail(error)
    except OSError as error:
        fail(f"cannot use {error.filename}: {error.strerror}; choose another --data-dir")


def _only_tenant(plans: list[TenantPlan]) -> tuple[TenantPlan, Mcp]:
    upstream, spec = plans[0].loaded.policy.upstream, plans[0].profile.mcp
    if len(plans) > 1 or upstream.url or upstream.command or spec is None:
        fail("--policy must give one tenant, with no upstream.url or upstream.command: the server is the one after --")
    return plans[0], spec


def _for_a_desktop(settings: Settings, profile: str, store: str) -> Settings:
    """Defaults under which several can run side by side."""
    # Not the working directory, which a desktop client chooses and which may be `/`.
    data_dir = state_directory() / re.sub(r"[^\w-]", "_", f"{profile}-{store}")
    defaults = {"data_dir": data_dir, "admin_listen": _ANY_PORT}
    unset = {name: value for name, value in defaults.items() if name not in settings.model_fields_set}
    timeouts = settings.timeouts.model_copy(update={"drain": min(settings.timeouts.drain, _DRAIN)})
    return settings.model_copy(update={**unset, "listen": _ANY_PORT, "timeouts": timeouts, "workers": 1})


async def _serve(settings: Settings, plan: TenantPlan, output: BinaryIO) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    secrets, listeners = load_secrets(settings.data_dir), bind(settings)
    async with (
        shared_index_url(settings) as url,
        run_gateway(settings, [plan], secrets, listeners, url, proxying=False) as gateway,
    ):
        listeners.proxy.close()
        talking = asyncio.create_task(_talk(gateway, output))
        talking.add_done_callback(lambda _: stopping.set())
        await stopping.wait()
        if not talking.cancel():
            talking.result()
    log.info("gateway_stopped")


async def _talk(gateway: Gateway, output: BinaryIO) -> None:
    (first,) = gateway.tenants.active.values()
    link = first.mcp and first.mcp.link
    assert isinstance(link, LocalLink)
    await link.opening()
    where = {"listen": "stdio", "admin": gateway.admin_url, "data_dir": str(gateway.settings.data_dir)}
    log.info("gateway_started", **where, tenants={first.name: first.revision}, pid=os.getpid())
    await StdioSession(lambda: gateway.tenants.active.get(first.name, first), link, output).run()
