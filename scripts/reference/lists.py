"""Reasons, metrics, admin routes, faults and inspections, from the tables that the program itself uses."""

import asyncio
from collections.abc import Iterator, Mapping
from typing import cast

from aiohttp import web

from gateway.admin.app import admin_app
from gateway.admin.metrics import GAUGES, GUARDED_RATIO
from gateway.audit.advice import ADVICE
from gateway.audit.metrics import LABELS, collector
from gateway.proxy.replies import STATUSES
from gateway.rules.verdicts import Reason
from gateway.runtime.tenants import Tenants
from gateway.simulator import Simulator
from gateway.simulator.faults import FAULTS
from gateway.tools.inspection import basics, differences
from gateway.tools.inspection.inspection import CHECKS, COMPARISONS
from scripts.reference.markdown import code, summary, table

# Each group runs from its first reason to the next group's, in the order of the enum.
_REASON_GROUPS = {
    Reason.SCOPE_WIDENED: "A write blocked after the fact: 422",
    Reason.TTL_REQUIRED: "Refused before forwarding: 422, unless stated",
    Reason.INDEX_UNAVAILABLE: "Could not be served",
    Reason.TTL_HELD_BY_GATEWAY: "With `enforced`",
    Reason.STILL_CHECKING: "With `pending` and `unverified`",
    Reason.NOTHING_TO_FORGET: "With `absent`, `violated` and `partial`",
    Reason.LEGAL_HOLD: "Privacy requests",
}
_OF_A_TENANT = "/v1/tenants/{tenant}"


def _reason_row(reason: Reason) -> tuple[str, str, str]:
    status = f" ({STATUSES[reason]})" if reason in STATUSES else ""
    return code([reason]) + status, reason.meaning, ADVICE.get(reason, "")


def reasons() -> Iterator[str]:
    groups: list[list[Reason]] = []
    for reason in Reason:
        if reason in _REASON_GROUPS:
            groups.append([])
        groups[-1].append(reason)
    for group in groups:
        yield f"\n### {_REASON_GROUPS[group[0]]}"
        yield from table(("Reason", "Meaning", "If it is escalated"), map(_reason_row, group))


def metrics() -> Iterator[str]:
    rows = []
    for family in collector().collect():
        name = family.name + "_total" * (family.type == "counter")
        rows.append((code([name]), family.type, code(LABELS[name]), family.documentation))
    gauges = {"guarded_ratio": GUARDED_RATIO} | GAUGES
    rows += [(f"`memwarden_{name}`", "gauge", "`tenant`", meaning) for name, meaning in gauges.items()]
    return table(("Metric", "Type", "Labels", "Meaning"), rows)


def _routes(app: web.Application, under: str = "/") -> list[tuple[str, str, str]]:
    return sorted(
        (route.resource.canonical, route.method, summary(route.handler.__doc__, route))
        for route in app.router.routes()
        if route.resource is not None and route.resource.canonical.startswith(under) and route.method != "HEAD"
    )


def admin_routes() -> Iterator[str]:
    # Building the routes touches no tenant.
    routes = _routes(admin_app(cast(Tenants, None), [], asyncio.Event()))
    for title, of_a_tenant in (("The gateway", False), (f"Under `{_OF_A_TENANT}`", True)):
        rows = [
            (f"`{method} {path.removeprefix(_OF_A_TENANT)}`", meaning)
            for path, method, meaning in routes
            if path.startswith(_OF_A_TENANT) is of_a_tenant
        ]
        yield f"\n## {title}"
        yield from table(("Route", "Meaning"), rows)


def simulator_routes() -> Iterator[str]:
    rows = ((f"`{method} {path}`", meaning) for path, method, meaning in _routes(Simulator().app, "/v1/"))
    return table(("Route", "Meaning"), rows)


def faults() -> Iterator[str]:
    rows = (
        (code([name]), f"{fault.unit}: {fault.default:g}" if fault.unit else "", fault.effect)
        for name, fault in FAULTS.items()
    )
    return table(("Fault", "Default value", "Effect"), rows)


def inspections() -> Iterator[str]:
    return _checks(CHECKS | {("latency",): basics.latency})


def comparisons() -> Iterator[str]:
    return _checks(COMPARISONS | {("ignored_delete",): differences.ignored_delete})


def _checks(checks: Mapping[tuple[str, ...], object]) -> Iterator[str]:
    rows = ((code(names), summary(check.__doc__, check)) for names, check in checks.items())
    return table(("Check", "Method, and possible results"), rows)
