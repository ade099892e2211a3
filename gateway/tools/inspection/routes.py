"""Sending each guarded route of the profile through the real guards."""

from collections.abc import Sequence

from gateway.rules.verdicts import Reason, Refusal, Verdict
from gateway.tools.inspection.bench import Bench, VendorDeclined
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested
from gateway.tools.inspection.guarded import GuardedExchange, Guards
from gateway.tools.inspection.misreadings import UNREADABLE, Misreading, complaint, place_of
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.examples import Example
from gateway.vendors.profile.routes import GUARDED, Action, Route
from gateway.vendors.profile.selectors import select
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.collections import Hit, find_hits, remove
from gateway.vendors.transports.wire import Reply, Request, VendorError

_NEVER_SENT = (Action.BULK_FORGET, Action.CONTAINER_FORGET, Action.REFUSE)
_NO_REQUEST = "Neither a call of the profile nor an example about one record fits it. Add an example."
_PROVED = (Verdict.VERIFIED, Verdict.ENFORCED, Verdict.ABSENT)


class RouteChecks:
    def __init__(self, bench: Bench, guards: Guards, examples: Sequence[Example]) -> None:
        self._bench, self._guards, self._requests = bench, guards, Requests(bench, examples)
        self.exchanges: list[tuple[Sample, GuardedExchange]] = []
        """Those that the vendor accepted."""

    async def run(self, model: Sample) -> list[Finding]:
        """`model` is a record that can be read, and that nothing else changes."""
        profile, findings = self._bench.vendor.profile, []
        for route in profile.routes:
            if route.action in GUARDED and route.action not in _NEVER_SENT and profile.kind(route.kind) is model.kind:
                check = f"route {route.match}"
                try:
                    findings.append(Finding(check, *await self._try(route, model)))
                except Misreading as why:
                    findings.append(Finding(check, Grade.FAULT, "unreadable", UNREADABLE, f"{route.match}: {why}"))
                except (Untestable, Refusal, Unaddressable) as why:
                    findings.append(not_tested(check, why))
        return findings

    async def _try(self, route: Route, model: Sample) -> tuple[Grade, str, str]:
        bench = self._bench
        if route.action is Action.WRITE:
            return _judge_mutation(await self._write(route, bench.sample(model.kind)))
        if self._requests.on(route, model) is None:
            raise Untestable(_NO_REQUEST)
        sample = model if route.action is Action.READ else await bench.write(bench.sample(model.kind))
        if (call := self._requests.on(route, sample)) is None:
            raise Untestable(_NO_REQUEST)
        exchange = self._keep(sample, await self._guards.send(call))
        return self._judge_read(sample, exchange) if route.action is Action.READ else _judge_mutation(exchange)

    def _keep(self, sample: Sample, exchange: GuardedExchange) -> GuardedExchange:
        if exchange.reply is not None and not exchange.call.route.accepts(exchange.reply):
            raise VendorDeclined("it", exchange.reply)
        self.exchanges.append((sample, exchange))
        return exchange

    async def _write(self, route: Route, sample: Sample) -> GuardedExchange:
        if (call := self._requests.on(route, sample)) is None:
            raise Untestable(_NO_REQUEST)
        sample.labels, sent = call.labels(call.items()[0]), []

        async def send(_request: Request) -> Reply:
            sent.append(exchange := await self._guards.send(call))
            if exchange.reply is None:
                refusal = exchange.answer.refusal or Refusal(Reason.VENDOR_UNREACHABLE)
                raise refusal if isinstance(refusal, VendorError) else VendorError(refusal.reason, sent=False)
            return exchange.reply

        await self._bench.store(sample, call.request, send)
        self._keep(sample, sent[0])
        if (
            not sample.id
            and route.results
            and sent[0].reply
            and sample.acknowledgement
            and sample.acknowledgement.type != "poll"
        ):
            await self._bench.identify(sample)
            selectors = {"items": route.results.items, **route.results.address}
            raise Misreading(complaint("results", selectors, sent[0].reply, "the id", sample.last_part))
        return sent[0]

    def _judge_read(self, sample: Sample, exchange: GuardedExchange) -> tuple[Grade, str, str]:
        call, reply, served, refusal = exchange.call, exchange.reply, exchange.answer.reply, exchange.answer.refusal
        if reply is None or (refusal is not None and refusal.reason is not Reason.UNREADABLE_REPLY):
            raise Untestable(f"It was not answered: {refusal}")
        if served is None:
            raise _misreading(sample, exchange, reply)
        unfiltered = Reply(reply.status, reply.headers, reply.body)
        hits = [hit for hit in self._hits(exchange, unfiltered) if hit.record.key == sample.kind.key_of(sample.id)]
        # A search may repeat its query.
        echoes = sample.token.encode() in call.request.body + call.request.target.encode()
        if not hits and place_of(sample.token, reply) and (not echoes or place_of(sample.last_part, reply)):
            raise _misreading(sample, exchange, reply)
        if not hits:
            raise Untestable("The reply did not hold the record, so it shows nothing of the selectors.")
        if served.body != reply.body and not any(
            map(sample.is_in, [hit.record for hit in self._hits(exchange, served)])
        ):
            scopes = {**call.route.scope, **{f"record.{name}": at for name, at in sample.kind.record.scope.items()}}
            raise Misreading(
                complaint("scope hides a record from its owner, so it", scopes, reply, "it", self._bench.run)
            )
        remove(unfiltered.view, hits)
        if not echoes and not select(call.route.with_prose, call.view) and place_of(sample.token, unfiltered):
            raise _misreading(sample, exchange, unfiltered)
        return Grade.OK, "filtered", "The record is served, and can be taken out of the reply."

    def _hits(self, exchange: GuardedExchange, reply: Reply) -> list[Hit]:
        vendor, call = self._bench.vendor, exchange.call
        labels, asked = call.labels(call.view), call.record_id(call.view)
        return find_hits(vendor.profile, vendor.records, call.route, reply.view, labels, asked) if reply.ok else []


def _misreading(sample: Sample, exchange: GuardedExchange, reply: Reply) -> Misreading:
    first = exchange.call.route.collections[0]
    places = " and ".join(dict.fromkeys(collection.at for collection in exchange.call.route.collections))
    selectors = {"at": places, "record": first.record, **(first.address or sample.kind.record.address)}
    return Misreading(complaint("collections", selectors, reply, "the text", sample.token))


def _judge_mutation(exchange: GuardedExchange) -> tuple[Grade, str, str]:
    answer = exchange.answer
    if answer.judgement is None or (exchange.reply is None and answer.refusal is not None):
        raise Untestable(f"The gateway did not send it: {answer.refusal}")
    verdict, reason = answer.judgement
    if verdict is Verdict.VIOLATED:
        return Grade.FAULT, verdict, f"The vendor misbehaved, unless the profile is wrong elsewhere: {reason}."
    if verdict in _PROVED:
        return Grade.OK, verdict, "So the guards answer."
    return Grade.LIMIT, verdict, f"So the guards answer: {reason}."
