"""One inspection: every check, for every kind of record that the profile can write."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from gateway.index.connection import IndexUnusable
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Refusal
from gateway.tools.inspection import basics, differences, forgets, lifetimes, scopes
from gateway.tools.inspection.bench import Bench, now
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested
from gateway.tools.inspection.cleanup import Cleanup
from gateway.tools.inspection.guarded import Exchange, own_guards
from gateway.tools.inspection.misreadings import UNREADABLE, Misreading
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.routes import RouteChecks
from gateway.tools.inspection.samples import Sample
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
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
COMPARISONS: dict[tuple[str, ...], Callable[[differences.Stories], Awaitable[list[Finding]]]] = {
    ("replies",): differences.replies,
    ("bystanders",): differences.bystanders,
    ("equal_texts",): differences.equal_texts,
    ("after_delete",): differences.after_delete,
    ("after_replacement",): differences.after_replacement,
    ("pass_routes",): differences.pass_routes,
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
        self._transport, self._requests = transport, Requests(self._bench, examples)
        self.exchanges: list[tuple[Sample, Exchange]] = []
        self.cleanup = Cleanup(self._bench, self._requests)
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
        latency = await _attempt(("latency",), basics.latency(bench, model))
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_attempt(rows, check(bench, model))) for rows, check in CHECKS.items()]
            routes = group.create_task(self._through_the_guards(model))
        found = [finding for task in tasks for finding in task.result()]
        return [*first, *found, *latency, *routes.result(), *_beyond_reach(kind)]

    async def _through_the_guards(self, model: Sample) -> list[Finding]:
        bench, requests = self._bench, self._requests
        try:
            async with own_guards(bench.vendor.profile, self._transport, bench.wait) as guards:
                checks = RouteChecks(bench, guards.default, requests)
                routes, stories, ignored = await asyncio.gather(
                    checks.run(model),
                    differences.play(bench, requests, guards, model),
                    _attempt(("ignored_delete",), differences.ignored_delete(bench, requests, guards.default, model)),
                )
        except IndexUnusable as why:
            return [not_tested("routes", why)]
        self.exchanges += checks.exchanges
        compared = [await _attempt(rows, comparison(stories)) for rows, comparison in COMPARISONS.items()]
        return [*(finding for findings in compared for finding in findings), *ignored, *routes]


async def _attempt(rows: tuple[str, ...], check: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await check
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
