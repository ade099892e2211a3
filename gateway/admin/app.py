"""The admin listener's application."""

import asyncio
from collections.abc import Iterable

from aiohttp import web
from pydantic import SecretStr

from gateway.admin import (
    adoption,
    console,
    coverage,
    decisions,
    escalations,
    health,
    metrics,
    privacy,
    proofs,
    records,
    recovery,
    together,
    vendor_calls,
)
from gateway.admin.access import TENANTS, TOKEN, gatekeeper, tell_errors, visible_tenants
from gateway.policy.settings import AdminToken
from gateway.runtime.tenants import Tenants


async def list_tenants(request: web.Request) -> web.Response:
    """Gives `tenants`, each with `name`, `customer`, `mode`, `profile`, `dimensions` and `policy_revision`, and
    whether the token is `read_only`.
    """
    tenants = [
        {
            "name": tenant.name,
            "customer": tenant.policy.customer,
            "mode": tenant.policy.mode,
            "profile": tenant.profile.name,
            "dimensions": [name for name in tenant.profile.scope.dimensions if name not in tenant.profile.scope.fixed],
            "policy_revision": tenant.revision,
        }
        for tenant in visible_tenants(request).values()
    ]
    return web.json_response({"tenants": tenants, "read_only": request[TOKEN].read_only})


def admin_app(tenants: Tenants, tokens: Iterable[AdminToken], draining: asyncio.Event) -> web.Application:
    app = web.Application(middlewares=[tell_errors, gatekeeper(tokens)])
    app[TENANTS], app[health.DRAINING] = tenants, draining
    app.router.add_get("/v1/tenants", list_tenants)
    for module in (adoption, console, coverage, decisions, escalations, health, metrics, proofs, records, recovery):
        app.add_routes(module.routes)
    app.add_routes([*privacy.routes, *together.routes, *vendor_calls.routes])
    return app


def admin_runner(tenants: Tenants, default_token: str, draining: asyncio.Event) -> web.AppRunner:
    settings = tenants.settings
    tokens = [AdminToken(name="default", token=SecretStr(default_token)), *settings.admin_tokens]
    app = admin_app(tenants, tokens, draining)
    return web.AppRunner(app, access_log=None, shutdown_timeout=1, keepalive_timeout=settings.timeouts.keep_alive)
