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
from gateway.tools.inspection.samples import Sample
from gateway.vendors.lint.readings import ExchangeReader, Misread
from gateway.vendors.profile.examples import Example, ExpectedRecord
from gateway.vendors.profile.routes import Action, Route
from gateway.vendors.profile.templates import RequestTemplate, Unaddressable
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
        self._bench, self._examples, self._reader = bench, examples, ExchangeReader(bench.vendor.profile)

    def on(self, route: Route, sample: Sample) -> Call | None:
        """The first that fits the route, and that can change nothing but the sample."""
        for request in (*self._own(route, sample), *self._from_examples(route, sample)):
            with contextlib.suppress(Misread, Refusal):
                taken, reading = self._reader.read(request, None)
                if taken is route and (route.action is Action.READ or self._is_about(sample, reading.asks)):
                    return self._reader.call_of(request)
        return None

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
        for example in self._examples:
            with contextlib.suppress(Misread, Refusal):
                taken, reading = self._reader.read(example.as_request(), None)
                if taken is not route or not reading.asks:
                    continue
                asked = reading.asks[0]
                request = self._restated(example, replacer(self._swaps(asked, sample)))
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

    def _restated(self, example: Example, change: Callable[[str], str]) -> Request:
        request = example.as_request()
        request.target = target_with_texts(request.target, change)
        request.headers.update(with_texts(example.headers, change) | self._bench.caller.headers)
        if request.body:
            request.body = bodies.encode(with_texts(example.body, change))
            request.headers["Content-Type"] = "application/json"
        return request
