"""`memwarden demo`: a simulated vendor and a real gateway, on loopback, for the length of one run."""

import io
import secrets
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import uvloop

from gateway.audit.logs import configure_logs
from gateway.cli.demo_history import History
from gateway.cli.demo_scenes import SCENES, Stage, Surprise
from gateway.cli.gateway import run_gateway
from gateway.cli.terminal import fail, out
from gateway.index.connection import IndexUnusable
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.runtime.listeners import bind
from gateway.runtime.startup import index_url
from gateway.runtime.tenants import plan_tenants
from gateway.simulator import Simulator


def demo() -> None:
    """Show each failure without the gateway, then with it."""
    try:
        with tempfile.TemporaryDirectory(prefix="memwarden-demo-") as directory:
            uvloop.run(_play(Path(directory)))
    except Surprise as surprise:
        fail(f"the demo did not go as it should: {surprise}")
    except IndexUnusable as error:
        fail(error)


async def _play(directory: Path) -> None:
    log = io.StringIO()
    configure_logs(log)
    keys = Secrets(secrets.token_bytes(32), None, secrets.token_urlsafe())
    async with AsyncExitStack() as stack:
        bare, guarded = [await stack.enter_async_context(Simulator()) for _ in range(2)]
        bare_history, history = History(directory / "bare.db"), History(directory / "history.db")
        profile, policy = history.write_profile_and_policy(directory)
        anywhere = "127.0.0.1:0"
        settings = Settings(
            upstream=guarded.url,
            profile=profile,
            policy=policy,
            listen=anywhere,
            admin_listen=anywhere,
            data_dir=directory,
            ephemeral=True,
        )
        url = await stack.enter_async_context(index_url(settings))
        gateway = await stack.enter_async_context(
            run_gateway(settings, plan_tenants(settings), keys, bind(settings), url)
        )
        http = await stack.enter_async_context(httpx.AsyncClient(trust_env=False, timeout=30))
        index = "an embedded Redis" if url else "fakeredis (no redis-server on PATH)"
        out.print(f"Real requests to a simulated memory vendor, on loopback. The index is {index}.", style="dim")
        stage = Stage(http, bare, guarded, gateway.url, gateway.admin_url, keys.admin_token, log, bare_history, history)
        for number, (title, scene) in enumerate(SCENES, 1):
            out.print(f"\n{number}. {title}", style="bold")
            await scene(stage)
    out.print("\nNext: memwarden scan DATABASE, or memwarden serve --upstream URL --profile NAME", style="bold")
