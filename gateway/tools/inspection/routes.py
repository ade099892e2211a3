"""Sending each guarded route of the profile through the real guards."""

import contextlib

from gateway.guards.answers import is_failure
from gateway.rules.verdicts import PENDING, Reason, Refusal, Verdict
from gateway.tools.inspection.bench import Bench, VendorDeclined
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested
from gateway.tools.inspection.guarded import Direct, Exchange, Guards, write_by
from gateway.tools.inspection.misreadings import Misreading, ProfileFault, complaint, place_of
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.routes import GUARDED, Action, Route
from gateway.vendors.profile.selectors import select
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.collections import Hit, find_hits, remove
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply

_NEVER_SENT = (Action.BULK_FORGET, Action.CONTAINER_FORGET, Action.REFUSE)
_NO_REQUEST = "Neither a call of the profile nor an example about one record fits it. Add an example."
_REFUSED = "The vendor takes a write that the guards do not send."
_UNNAMED = "The vendor stored the record, and the guards did not find it. They could hold no TTL for it."
_PROVED = (Verdict.VERIFIED, Verdict.ENFORCED, Verdict.ABSENT)


class RouteChecks:
    def __init__(self, bench: Bench, guards: Guards, requests: Requests) -> None:
        self._bench, self._guards, self._requests = bench, guards, requests
        self.exchanges: list[tuple[Sample, Exchange]] = []
        """Those that the vendor accepted."""

    async def run(self, model: Sample) -> list[Finding]:
        """`model` is a record that can be read, and that nothing else changes."""
        profile, findings = self._bench.vendor.profile, []
        for route in profile.routes:
            if route.action in GUARDED and route.action not in _NEVER_SENT and profile.kind(route.kind) is model.kind:
                check = f"route {route.match}"
                try:
                    findings.append(Finding(check, *await self._try(route, model)))
                except ProfileFault as why:
                    findings.append(Finding(check, Grade.FAULT, why.result, why.detail, f"{route.match}: {why}"))
                except (Untestable, Refusal, Unaddressable) as why:
                    findings.append(not_tested(check, why))
        return findings

    async def _try(self, route: Route, model: Sample) -> tuple[Grade, str, str]:
        bench = self._bench
        if route.action is Action.WRITE:
            return await self._try_writes(route, model)
        if not self._requests.on(route, model):
            raise Untestable(_NO_REQUEST)
        sample = model if route.action is Action.READ else await bench.write(bench.sample(model.kind))
        if not (calls := self._requests.on(route, sample)):
            raise Untestable(_NO_REQUEST)
        exchange = self._keep(sample, await self._guards.send(calls[0]))
        return self._judge_read(sample, exchange) if route.action is Action.READ else _judge_mutation(exchange)

    def _keep(self, sample: Sample, exchange: Exchange) -> Exchange:
        if exchange.reply is not None and not exchange.call.route.accepts(exchange.reply):
            raise VendorDeclined("it", exchange.reply)
        self.exchanges.append((sample, exchange))
        return exchange

    async def _try_writes(self, route: Route, model: Sample) -> tuple[Grade, str, str]:
        """The first request that fits, and each further example that is harmless. The worst outcome counts."""
        calls = self._requests.on(route, self._bench.sample(model.kind))
        if not calls:
            raise Untestable(_NO_REQUEST)
        outcomes = [_judge_mutation(self._keep(*await self._write(route, model, 0)))]
        for number, call in enumerate(calls[1:], 1):
            if self._requests.is_plain(call) and self._bench.run in str(call.labels(call.items()[0])):
                # The vendor may decline an example for something that it refers to.
                with contextlib.suppress(VendorDeclined):
                    outcomes.append(_judge_mutation((await self._write(route, model, number))[1]))
        return max(outcomes, key=lambda outcome: list(Grade).index(outcome[0]))

    async def _write(self, route: Route, model: Sample, number: int) -> tuple[Sample, Exchange]:
        """Sends the request with this number through the guards. If they refuse it, the vendor is asked directly."""
        sample, call = self._new_write(route, model, number)
        try:
            exchange = await write_by(self._guards, self._bench, sample, call)
        except Refusal as refusal:
            if is_failure(refusal):
                raise
            await write_by(Direct(self._bench), self._bench, *self._new_write(route, model, number))
            raise ProfileFault("refused", _REFUSED, f"a good request is refused: {refusal}") from None
        if not sample.id and exchange.reply and sample.acknowledgement and not sample.acknowledgement.handle:
            await self._explain_unnamed(route, sample, exchange, exchange.reply)
        return sample, exchange

    def _new_write(self, route: Route, model: Sample, number: int) -> tuple[Sample, Call]:
        sample = self._bench.sample(model.kind)
        call = self._requests.on(route, sample)[number]
        sample.labels = call.labels(call.items()[0])
        return sample, call

    async def _explain_unnamed(self, route: Route, sample: Sample, exchange: Exchange, reply: Reply) -> None:
        """For a write whose record neither the request nor the reply has named, as the profile reads them."""
        await self._bench.identify(sample)
        if route.results is not None:
            selectors = {"items": route.results.items, **route.results.address}
            raise Misreading(complaint("results", selectors, reply, "the id", sample.last_part))
        if (exchange.answer.judgement or PENDING).verdict in (Verdict.PENDING, Verdict.UNVERIFIED):
            raise ProfileFault("unnamed", _UNNAMED, "a write names no record; give the route results, or supplies_id")

    def _judge_read(self, sample: Sample, exchange: Exchange) -> tuple[Grade, str, str]:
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

    def _hits(self, exchange: Exchange, reply: Reply) -> list[Hit]:
        vendor, call = self._bench.vendor, exchange.call
        labels, asked = call.labels(call.view), call.record_id(call.view)
        return find_hits(vendor.profile, vendor.records, call.route, reply.view, labels, asked) if reply.ok else []


def _misreading(sample: Sample, exchange: Exchange, reply: Reply) -> Misreading:
    first = exchange.call.route.collections[0]
    places = " and ".join(dict.fromkeys(collection.at for collection in exchange.call.route.collections))
    selectors = {"at": places, "record": first.record, **(first.address or sample.kind.record.address)}
    return Misreading(complaint("collections", selectors, reply, "the text", sample.token))


def _judge_mutation(exchange: Exchange) -> tuple[Grade, str, str]:
    answer = exchange.answer
    if answer.judgement is None or (exchange.reply is None and answer.refusal is not None):
        raise Untestable(f"The gateway did not send it: {answer.refusal}")
    verdict, reason = answer.judgement
    if verdict is Verdict.VIOLATED:
        return Grade.FAULT, verdict, f"The guards found that the vendor did not do as asked: {reason}."
    if verdict in _PROVED:
        return Grade.OK, verdict, "So the guards answer."
    return Grade.LIMIT, verdict, f"So the guards answer: {reason}."
