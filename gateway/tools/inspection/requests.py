"""Requests about a sample, as a client would send them: from the profile's own calls, and from its examples."""

import contextlib
import re
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from gateway.rules.verdicts import Refusal
from gateway.tools.inspection.bench import Bench
from gateway.tools.inspection.card import Untestable
from gateway.tools.inspection.samples import Sample, as_call, private_levels
from gateway.vendors.lint.outlines import places_of
from gateway.vendors.lint.readings import ExchangeReader, Misread
from gateway.vendors.profile.examples import Example, ExpectedRecord
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.routes import FORGETS, PARAMETER, WRITES, Action, Route
from gateway.vendors.profile.selectors import select
from gateway.vendors.profile.templates import RequestTemplate, Unaddressable, slots
from gateway.vendors.reading import bodies
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Request


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: with_texts(part, change) for name, part in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def target_with_texts(target: str, change: Callable[[str], str]) -> str:
    path, _, query = target.partition("?")
    segments = [quote(change(unquote(segment)), safe=":") for segment in path.split("/")]
    pairs = [(name, change(value)) for name, value in parse_qsl(query, keep_blank_values=True)]
    return "/".join(segments) + (f"?{urlencode(pairs)}" if pairs else "")


def replacer(texts: Mapping[str, str]) -> Callable[[str], str]:
    """Replaces whole words only, the longest first."""
    if not (olds := sorted(filter(None, texts), key=len, reverse=True)):
        return str
    pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, olds))})(?![\w-])")
    return lambda text: pattern.sub(lambda found: texts[found[0]], text)


class Requests:
    def __init__(self, bench: Bench, examples: Sequence[Example]) -> None:
        self._bench, self._profile, self._reader = bench, bench.vendor.profile, ExchangeReader(bench.vendor.profile)
        self._examples: list[tuple[Example, Route, list[ExpectedRecord]]] = []
        for example in examples:
            with contextlib.suppress(Misread, Refusal):
                route, reading = self._reader.read(example.as_request(), None)
                self._examples.append((example, route, reading.asks))
        surfaces = [surface for kind in self._profile.kinds.values() for surface in kind.surfaces.values()]
        parts = [part for surface in surfaces for part in (surface.query, surface.body) if isinstance(part, dict)]
        # Where the profile's own searches put their text.
        self._query_fields = {name for part in parts for name, value in part.items() if "content" in slots(value)}

    def create(self, sample: Sample) -> Call:
        if (call := as_call(self._profile, self._bench.create_request(sample))) is None:
            raise Untestable("The profile's create call is not one of its write routes.")
        return call

    def on(self, route: Route, sample: Sample) -> list[Call]:
        """Those that fit the route, and that can change nothing but the sample. The profile's own calls come first."""
        calls: dict[tuple[str, bytes], Call] = {}
        for request in (*self._own(route, sample), *self._from_examples(route, sample)):
            with contextlib.suppress(Misread, Refusal):
                taken, reading = self._reader.read(request, None)
                call = self._reader.call_of(request) if taken is route else None
                if call and (route.action is Action.READ or self._is_about(sample, reading.asks)):
                    calls.setdefault((request.target, request.body), call)
        return list(calls.values())

    def first(self, action: Action, sample: Sample) -> Call | None:
        return next((call for route in self._routes(action, sample.kind) for call in self.on(route, sample)), None)

    def _routes(self, action: Action, kind: Kind) -> list[Route]:
        profile = self._profile
        return [route for route in profile.routes if route.action is action and profile.kind(route.kind) is kind]

    def replacement(self, sample: Sample) -> Call | None:
        """A request that gives the sample's text to the record with its id."""
        if sample.kind.content_addressed:
            return None
        request = self._bench.create_request(sample, address=sample.kind.address_of(sample.id))
        if (call := as_call(self._profile, request)) is not None:
            item = call.items()[0]
            if call.record_id(item) == sample.id and call.route.on_existing(item) in ("replace", "update"):
                return call
        routes = [*self._routes(Action.UPDATE, sample.kind), *self._routes(Action.WRITE, sample.kind)]
        for call in (call for route in routes for call in self.on(route, sample)):
            replaces = call.route.action is Action.UPDATE or call.route.on_existing(call.items()[0]) == "replace"
            if replaces and sample.token.encode() in call.request.body and self.is_plain(call):
                return call
        return None

    def is_plain(self, write: Call) -> bool:
        """Whether its record lasts, stays private, and has no name or reference that a real one may have."""
        (asked,), item = self._reader.read(write.request, None)[1].asks, write.items()[0]
        aliases = select(write.kind.record.aliases, select(write.route.record, item))
        if asked.level not in (None, *private_levels(self._profile, write.kind)) or select(write.route.promote, item):
            return False
        return asked.ttl is None and not asked.references and not aliases

    def reads(self, sample: Sample) -> list[Call]:
        """On every read route, whatever kind it is for. One that names a record of another kind cannot fit."""
        routes = [route for route in self._profile.routes if route.action is Action.READ]
        fitting = (route for route in routes if not route.address or self._profile.kind(route.kind) is sample.kind)
        return [call for route in fitting for call in self.on(route, sample)]

    def unguarded(self, action: Action, sample: Sample) -> list[Call]:
        """On the `prose` or `pass` routes, as far as they change nothing."""
        calls: dict[tuple[str, bytes], Call] = {}
        for route in (route for route in self._profile.routes if route.action is action):
            examples = [example for example, taken, _ in self._examples if taken is route]
            restated = [self._restated(example, self._known_swaps(sample), sample) for example in examples]
            own = [request for request in restated if self._bench.run in f"{request.target}{request.body!r}"]
            for request in own or filter(None, [self.by_path(route, "GET", sample)]):
                with contextlib.suppress(Refusal):
                    call = self._reader.call_of(request)
                    if call and call.route is route and (request.method == "GET" or route.safe):
                        calls[request.target, request.body] = call
        return list(calls.values())

    def by_path(self, route: Route, method: str, sample: Sample) -> Request | None:
        """None unless some route says what each parameter of this one's path stands for."""
        values = {**sample.labels, **sample.kind.address_of(sample.id)}
        known: dict[str, str] = {}
        for each in (*self._profile.routes, route):
            known |= {at: values[name] for name, at in (each.address | each.scope).items() if name in values}
        if not all(f"path.{name}" in known for name in route.parameters):
            return None
        target = PARAMETER.sub(lambda found: quote(known[f"path.{found[1]}"], safe=""), route.match.split(" ", 1)[1])
        return self._bench.vendor.build(
            RequestTemplate(call=f"{method} {target}"), {}, self._bench.caller.acting_as(sample.labels)
        )

    def _is_about(self, sample: Sample, asks: list[ExpectedRecord]) -> bool:
        if len(asks) != 1:
            return False
        if sample.id:
            return asks[0].id == sample.id
        is_own = [self._bench.run in value or value in sample.labels.values() for value in asks[0].scope.values()]
        return sample.token in (asks[0].content or "") and all(is_own)

    def _own(self, route: Route, sample: Sample) -> Iterator[Request]:
        bench, kind = self._bench, sample.kind
        if route.action is Action.WRITE:
            with contextlib.suppress(Untestable, Unaddressable):
                yield bench.create_request(sample)
            return
        templates: list[RequestTemplate | None] = [kind.get, kind.resolve.request, *kind.surfaces.values(), kind.delete]
        variables = bench.vendor.variables(kind, sample.id, sample.labels, content=sample.text)
        for template in filter(None, templates):
            with contextlib.suppress(Unaddressable):
                yield bench.vendor.build(template, variables, bench.caller.acting_as(sample.labels))

    def _from_examples(self, route: Route, sample: Sample) -> Iterator[Request]:
        for example, asks in ((example, asks) for example, taken, asks in self._examples if taken is route and asks):
            with contextlib.suppress(Misread, Refusal):
                asked = asks[0]
                known = self._known_swaps(sample) if route.action is Action.READ else {}
                request = self._restated(example, known | self._swaps(asked, sample), sample)
                # An id that could not be replaced may be that of a real record.
                if asked.id is None or self._last_parts(request, sample).isdisjoint([sample.kind.last_part(asked.id)]):
                    yield request

    def _last_parts(self, request: Request, sample: Sample) -> set[str]:
        return {sample.kind.last_part(each.id) for each in self._reader.read(request, None)[1].asks if each.id}

    def _swaps(self, asked: ExpectedRecord, sample: Sample) -> dict[str, str]:
        """The example's owner, id and text, each with the sample's in its place."""
        kind, fresh = sample.kind, f"{self._bench.run}-{uuid.uuid4().hex[:6]}"
        swaps = {value: sample.labels.get(name) or fresh for name, value in asked.scope.items()}
        if asked.id is not None:
            address = kind.address_of(sample.id) if sample.id else {}
            for part, value in kind.address_of(asked.id).items():
                swaps.setdefault(value, address.get(part) or str(uuid.uuid4()))
        if asked.content is not None:
            # Content that is JSON has its texts inside.
            inside = re.findall(r'"([^"]+)"(?!:)', asked.content)
            swaps |= dict.fromkeys([asked.content, *inside], sample.text)
        return swaps

    def _known_swaps(self, sample: Sample) -> dict[str, str]:
        """A route need not say where its owner or its id is. The examples of the others tell which words those are."""
        swaps: dict[str, str] = {}
        for _, route, asks in self._examples:
            for asked in asks:
                swaps |= {value: sample.labels[name] for name, value in asked.scope.items() if name in sample.labels}
                if asked.id is not None and self._profile.kind(route.kind) is sample.kind:
                    swaps.setdefault(sample.kind.last_part(asked.id), sample.last_part)
        return swaps

    def _queries_in(self, example: Example) -> Iterator[str]:
        """The texts by which a read searches: where the profile's own searches put theirs, or what the reply quotes."""
        fields = dict(parse_qsl(example.request.partition("?")[2]))
        fields |= example.body if isinstance(example.body, dict) else {}
        for name, value in fields.items():
            if not isinstance(value, str):
                continue
            is_quoted = " " in value and example.reply is not None and any(places_of(value, example.reply.body))
            if name in self._query_fields or is_quoted:
                yield value

    def _restated(self, example: Example, swaps: Mapping[str, str], sample: Sample) -> Request:
        request, body = example.as_request(), example.body
        if example.expect.action not in (*WRITES, *FORGETS):
            swaps = {**dict.fromkeys(self._queries_in(example), sample.text), **swaps}
        change = replacer(swaps)
        request.target = target_with_texts(request.target, change)
        request.headers.update(with_texts(example.headers, change) | self._bench.caller.headers)
        if request.body:
            request.body = bodies.encode(with_texts(body, change))
            request.headers["Content-Type"] = "application/json"
        return request
