"""One inspection: every check, for every kind of record that the profile can write."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from gateway.index.connection import IndexUnusable
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Refusal
from gateway.tools.inspection import basics, forgets, lifetimes, scopes
from gateway.tools.inspection.bench import Bench, now
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested
from gateway.tools.inspection.cleanup import Cleanup
from gateway.tools.inspection.guarded import GuardedExchange, own_guards
from gateway.tools.inspection.misreadings import UNREADABLE, Misreading
from gateway.tools.inspection.routes import RouteChecks
from gateway.tools.inspection.samples import Sample
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.client import Caller, Vendor
from gateway.vendors.profile.examples import Example
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.transports.wire import Transport

Check = Callable[[Bench, Sample], Awaitable[list[Finding]]]
# By the rows that each fills. They run side by side, each with owners of its own.
CHECKS: dict[tuple[str, ...], Check] = {
    ("scope", "isolation"): scopes.scope,
    ("ttl",): lifetimes.stored_ttl,
    ("expiry", "ttl_renewal"): lifetimes.expiry,
    ("absence",): basics.absence,
    ("denial",): basics.denial,
    ("delete.by_id", "forget_barrier", "resurrection"): forgets.delete,
    ("tombstone",): forgets.tombstone,
    ("id_case",): forgets.folding,
    ("id_slash",): basics.slashes,
    ("aliases",): forgets.aliases,
    ("deduplication",): basics.deduplication,
    ("unknown_fields",): basics.unknown_fields,
    ("clock",): basics.clock,
}
_LONGEST_RETRY_AFTER = 60.0


class Inspection:
    def __init__(
        self,
        profile: Profile,
        transport: Transport,
        credential: Mapping[str, str],
        wait: float,
        examples: Sequence[Example] = (),
        pinned: Labels | None = None,
    ) -> None:
        vendor = Vendor(profile, transport, RecordReader(profile, ()), Budget(None, _LONGEST_RETRY_AFTER), now)
        self._bench = Bench(vendor, vendor.with_credential(Caller(), credential), wait, pinned or {})
        self._transport, self._examples = transport, examples
        self.exchanges: list[tuple[Sample, GuardedExchange]] = []
        self.cleanup = Cleanup(self._bench)
        self.findings: list[Finding] = []
        self.owner_prefix = self._bench.run

    @property
    def tested_anything(self) -> bool:
        return any(finding.grade is not Grade.NOT_TESTED for finding in self.findings)

    async def run(self) -> None:
        """Whatever becomes of this, `cleanup` must run after it."""
        for kind in self._bench.vendor.profile.kinds.values():
            for finding in await self._inspect(kind):
                finding.kind = kind.name
                self.findings.append(finding)

    async def _inspect(self, kind: Kind) -> list[Finding]:
        bench, model = self._bench, self._bench.sample(kind)
        try:
            await bench.submit(model)
            arrival = await bench.await_arrival(model)
        except Misreading as why:
            return [Finding("all", Grade.FAULT, "unreadable", UNREADABLE, str(why))]
        except (Untestable, Refusal, Unaddressable) as why:
            return [not_tested("all", _cause(why))]
        first = [basics.judge_barrier("write", model.acknowledgement, arrival)] if model.acknowledgement else []
        # Alone, so that it does not measure the other checks.
        latency = await self._attempt(("latency",), basics.latency, model)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._attempt(rows, check, model)) for rows, check in CHECKS.items()]
            routes = group.create_task(self._routes(model))
        found = [finding for task in tasks for finding in task.result()]
        return [*first, *found, *latency, *routes.result(), *_beyond_reach(kind)]

    async def _routes(self, model: Sample) -> list[Finding]:
        try:
            async with own_guards(self._bench.vendor.profile, self._transport, self._bench.wait) as guards:
                checks = RouteChecks(self._bench, guards, self._examples)
                findings = await checks.run(model)
        except IndexUnusable as why:
            return [not_tested("routes", why)]
        self.exchanges += checks.exchanges
        return findings

    async def _attempt(self, rows: tuple[str, ...], check: Check, model: Sample) -> list[Finding]:
        try:
            return await check(self._bench, model)
        except (Untestable, Refusal, Unaddressable) as why:
            return [not_tested(row, _cause(why)) for row in rows]


def _cause(why: Exception) -> str:
    return str(why) or "A call of the profile needs a value that the record does not have."


def _beyond_reach(kind: Kind) -> list[Finding]:
    kept = [*kind.residue, *kind.not_checked]
    return [
        not_tested("bulk_delete", "Never sent, since it could take real records."),
        *([not_tested("residue", f"No call can show: {'; '.join(kept)}.")] if kept else []),
    ]
