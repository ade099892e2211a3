"""How much of a tenant's traffic is guarded, and the escalation of a mutation that is not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

from prometheus_client import Metric

from gateway.audit import metrics
from gateway.audit.decisions import Decision, new_id
from gateway.guards.tenant import Tenant
from gateway.index.steps import IndexUnavailable
from gateway.rules.verdicts import Reason, unverified
from gateway.vendors.profile.routes import GUARDED, Action, Route

MOST_ROUTES = 50
OTHER_ROUTES = "other unknown routes"
_READS = ("GET", "HEAD", "OPTIONS", "RESOURCE", "PROMPT")
_WORD = re.compile(r"[A-Za-z][A-Za-z_.-]{0,39}\d?")
_VERSION = re.compile(r"(v\d{1,2})?")
_RETRY_SECONDS = 60


class RouteNames:
    """Names a route that the profile lacks, so that its requests share one name and no id or text is part of it."""

    def __init__(self, routes: Iterable[Route]) -> None:
        paths = [route.match.partition(" ")[2].split("/") for route in routes]
        self._words = {segment for path in paths for segment in path}
        self._before_an_id = {word for path in paths for word, after in pairwise(path) if word and "{" in after}

    def of(self, method: str, path: str) -> str:
        """Keeps the profile's own words, and the first other word that is not where the profile has an id."""
        kept, has_new_word = [], False
        for before, segment in pairwise(path.split("/")[:9]):
            is_known = segment in self._words or _VERSION.fullmatch(segment)
            is_new_word = not (is_known or has_new_word or before in self._before_an_id) and _WORD.fullmatch(segment)
            kept.append(segment if is_known or is_new_word else "*")
            has_new_word |= bool(is_new_word)
        return f"{method} /{'/'.join(kept)}"


class _UnknownRoutes:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._names = RouteNames(routes)
        self.quiet_until: dict[str, float] = {}

    def to_escalate(self, method: str, path: str, now: float) -> str | None:
        """The route's name, the first time that it is met."""
        name = self._names.of(method, path)
        if name not in self.quiet_until and len(self.quiet_until) >= MOST_ROUTES:
            name = OTHER_ROUTES
        if now < self.quiet_until.get(name, 0):
            return None
        self.quiet_until[name] = float("inf")
        return name


_UNKNOWN: WeakKeyDictionary[Tenant, _UnknownRoutes] = WeakKeyDictionary()


def count_route(tenant: Tenant, route: Route) -> None:
    """For a request that was let in. A route that touches no memory text counts neither way."""
    if route.action is not Action.PASS:
        metrics.traffic(tenant.name, "guarded" if route.action in GUARDED else "prose").inc()


def report_unknown_route(tenant: Tenant, method: str, path: str) -> None:
    """For a request that passes. It never waits for the index, and only a route's first mutation goes there."""
    metrics.traffic(tenant.name, "unknown").inc()
    decision = Decision("route_unmatched", new_id(), details={"method": method, "path": path})
    if tenant not in _UNKNOWN:
        _UNKNOWN[tenant] = _UnknownRoutes(tenant.profile.routes)
    if method in _READS or (route := _UNKNOWN[tenant].to_escalate(method, path, tenant.now())) is None:
        tenant.audit.log(decision)
        return
    decision.route, decision.judgement, decision.escalate = route, unverified(Reason.UNKNOWN_ROUTE), True
    decision.details["message"] = Reason.UNKNOWN_ROUTE.meaning
    tenant.tasks.spawn(_escalate(tenant, route, decision))


async def _escalate(tenant: Tenant, route: str, decision: Decision) -> None:
    try:
        await tenant.audit.record(decision)
    except IndexUnavailable:
        _UNKNOWN[tenant].quiet_until[route] = tenant.now() + _RETRY_SECONDS
        tenant.audit.log(decision)


@dataclass
class Coverage:
    """Counts since the gateway began, over all its workers."""

    guarded: int = 0
    prose: int = 0
    unknown: int = 0
    foreign_records: int = 0

    @property
    def guarded_share(self) -> float | None:
        total = self.guarded + self.prose + self.unknown
        return self.guarded / total if total else None


def coverage_by_tenant(families: Iterable[Metric]) -> defaultdict[str, Coverage]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for family in families:
        for sample in family.samples if family.name in ("memwarden_traffic", "memwarden_foreign_records") else ():
            # In an application's own process, each counter also has a sample with the time of its creation.
            if sample.name.endswith("_total"):
                counts[sample.labels["tenant"]][sample.labels.get("coverage", "foreign_records")] += int(sample.value)
    return defaultdict(Coverage, {tenant: Coverage(**each) for tenant, each in counts.items()})
