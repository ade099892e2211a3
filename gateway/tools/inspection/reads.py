"""Looking for a sample's text on every route that can show it."""

import asyncio
from dataclasses import dataclass, field, replace

from gateway.rules.verdicts import Reason, Refusal
from gateway.tools.inspection.bench import Bench
from gateway.tools.inspection.guarded import Exchange, Way
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.lint.outlines import places_of
from gateway.vendors.profile.routes import Action
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.bodies import encode
from gateway.vendors.reading.collections import Hit, find_hits
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply

_MOST_DERIVED = 3


@dataclass
class Shown:
    """The routes that gave one text."""

    as_itself: set[str] = field(default_factory=set)
    """In a hit with the record's id."""
    in_history: set[str] = field(default_factory=set)
    """In a hit that the profile takes for an earlier version of the record."""
    untied: set[str] = field(default_factory=set)
    """Where a profile could tie it to the record: in a hit with another id that names its source, or in no hit."""
    untraceable: set[str] = field(default_factory=set)
    """In a hit with another id that does not say where it is from."""
    in_prose: set[str] = field(default_factory=set)
    """In a reply of which the profile says that it cannot be filtered."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """The routes whose reply the guards did not serve, and why."""

    @property
    def outside_histories(self) -> set[str]:
        return self.as_itself | self.untied | self.untraceable

    @property
    def routes(self) -> set[str]:
        return self.outside_histories | self.in_history


class Reads:
    def __init__(self, bench: Bench, requests: Requests) -> None:
        self._bench, self._requests = bench, requests
        self._derived: dict[Sample, dict[str, Record]] = {}
        """The records with other ids that have shown a sample's text. They are read by id too."""

    async def of(self, sample: Sample, way: Way) -> Shown:
        """On every route whose action is `read`."""
        shown, asked = Shown(), sample.without_token()
        derived = self._derived.setdefault(sample, {})
        for call in self._requests.reads(asked):
            self._note(shown, sample, await way.send(call))
        for record in list(derived.values())[:_MOST_DERIVED]:
            for call in self._requests.reads(replace(asked, kind=record.kind, id=record.id)):
                if call.route.address:
                    self._note(shown, sample, await way.send(call))
        return shown

    def _note(self, shown: Shown, sample: Sample, exchange: Exchange) -> None:
        call, served, refusal = exchange.call, exchange.answer.reply, exchange.answer.refusal
        route = call.route.match
        if refusal is not None and refusal.reason is Reason.UNREADABLE_REPLY:
            shown.unreadable[route] = str(refusal)
        if served is None or not quotes(served, sample):
            return
        if select(call.route.with_prose, call.view):
            shown.in_prose.add(route)
        else:
            self._note_hits(shown, sample, call, served)

    def _note_hits(self, shown: Shown, sample: Sample, call: Call, served: Reply) -> None:
        route = call.route.match
        hits = [hit for hit in self._hits(call, served) if sample.token.encode() in encode(hit.item).lower()]
        others = [hit for hit in hits if _last_part(hit.record) != sample.last_part.lower()]
        self._derived[sample] |= {hit.record.key: hit.record for hit in others}
        if not hits:
            shown.untied.add(route)
        for hit in hits:
            if hit not in others:
                (shown.in_history if hit.collection.versions else shown.as_itself).add(route)
            elif self._names_its_source(sample, hit):
                shown.untied.add(route)
            else:
                shown.untraceable.add(route)

    def _hits(self, call: Call, served: Reply) -> list[Hit]:
        vendor = self._bench.vendor
        try:
            labels, asked = call.labels(call.view), call.record_id(call.view)
            return find_hits(vendor.profile, vendor.records, call.route, served.view, labels, asked)
        except Refusal:
            return []

    def _names_its_source(self, sample: Sample, hit: Hit) -> bool:
        sources = {sample.last_part.lower(), *map(_last_part, self._derived[sample].values())} - {
            _last_part(hit.record)
        }
        return any(any(places_of(source, hit.item)) for source in sources)


def _last_part(record: Record) -> str:
    return record.kind.last_part(record.id).lower()


def quotes(reply: Reply, sample: Sample) -> bool:
    text = encode(reply.view["body"]) if "body" in reply.view else reply.body
    return reply.ok and sample.token.encode() in text.lower()


async def unguarded_routes_with(bench: Bench, requests: Requests, sample: Sample, action: Action) -> list[str]:
    """The `prose` or `pass` routes that give its text. The gateway passes them on, so they are asked directly."""

    async def gives_it(call: Call) -> bool:
        try:
            # A route may be a stream with no end.
            async with asyncio.timeout(bench.wait):
                return quotes(await bench.send(call.request), sample)
        except (TimeoutError, Refusal):
            return False

    calls = requests.unguarded(action, sample.without_token())
    answers = await asyncio.gather(*map(gives_it, calls))
    return sorted({call.route.match for call, given in zip(calls, answers, strict=True) if given})
