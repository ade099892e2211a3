"""Turning what the vendor really answered into examples that are fit to publish."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from gateway.rules.verdicts import Refusal
from gateway.tools.inspection.guarded import Exchange
from gateway.tools.inspection.requests import replacer, target_with_texts, with_texts
from gateway.tools.inspection.samples import Sample
from gateway.vendors.lint.readings import ExchangeReader, Misread
from gateway.vendors.lint.slips import settings_in
from gateway.vendors.profile.examples import Example
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import Action
from gateway.vendors.profile.selectors import paths_in
from gateway.vendors.reading.collections import find_hits, remove
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.transports.wire import Reply, View

_TEXT = "Prefers green tea"
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?")
_WORD = re.compile(r"[^\W\d]\w*")
_HEAD = "# Recorded by memwarden inspect. `expect` is what the profile read then: see that it is right.\n"


def record(profile: Profile, exchanges: Iterable[tuple[Sample, Exchange]], run: str) -> str:
    """The text of an examples file. An exchange that the profile cannot read is left out."""
    recorder, reader, examples = _Recorder(profile, run), ExchangeReader(profile), []
    for sample, exchange in exchanges:
        try:
            given = recorder.redacted(sample, exchange)
            example = Example.model_validate({**given, "expect": {"action": exchange.call.route.action}})
            _, reading = reader.read(example.as_request(), example.as_reply())
        except (Misread, Refusal):
            continue
        examples.append({**given, "expect": reading.model_dump(mode="json", exclude_defaults=True)})
    return _HEAD + yaml.safe_dump({"examples": examples}, sort_keys=False, default_flow_style=None, width=120)


class _Recorder:
    def __init__(self, profile: Profile, run: str) -> None:
        self._profile, self._run = profile, run
        paths = [path for each in settings_in(profile) for selector in each.selectors for path in paths_in(selector)]
        read = {path[1].lower() for path in paths if path[0] == "headers" and len(path) > 1}
        self._headers = {*read, "date"} - {name.lower() for name in profile.credential_headers}
        self._own_words = set(_WORD.findall(profile.model_dump_json(exclude={"examples"})))

    def redacted(self, sample: Sample, exchange: Exchange) -> dict[str, Any]:
        request, names = exchange.call.request, self._names(sample, exchange)
        rename = replacer(names)
        given = {"request": f"{request.method} {target_with_texts(request.target, rename)}"}
        given |= self._message(exchange.call.view, rename, rename)
        if (reply := exchange.reply) is None:
            return given
        safe = self._own_words | set(_WORD.findall(" ".join([*names.values(), sample.id, str(given)])))

        def redact(text: str) -> str:
            """Only what is known to be harmless stays, since a reply may hold anything."""
            renamed = rename(text)
            is_known = _TIME.fullmatch(text) or text == sample.last_part or set(_WORD.findall(renamed) or "0") <= safe
            return renamed if is_known or not text else "redacted"

        view = self._without_others(sample, exchange, reply)
        return {**given, "reply": {"status": reply.status, **self._message(view, redact, rename)}}

    def _names(self, sample: Sample, exchange: Exchange) -> dict[str, str]:
        labels = [*sample.labels.items(), *exchange.call.labels(exchange.call.items()[0]).items()]
        owners = {value: f"some-{re.sub('[^a-z0-9]+', '-', name)}" for name, value in labels if self._run in value}
        return {**owners, sample.text: _TEXT, sample.token: "tea"}

    def _message(self, view: View, in_body: Callable[[str], str], rename: Callable[[str], str]) -> dict[str, Any]:
        headers = {str(name): rename(value) for name, value in view["headers"].items() if name.lower() in self._headers}
        body = {"body": with_texts(view["body"], in_body)} if "body" in view else {}
        return ({"headers": headers} if headers else {}) | body

    def _without_others(self, sample: Sample, exchange: Exchange, reply: Reply) -> View:
        call, view = exchange.call, Reply(reply.status, reply.headers, reply.body).view
        if call.route.action is Action.READ:
            reader, labels = RecordReader(self._profile, ()), call.labels(call.view)
            hits = find_hits(self._profile, reader, call.route, view, labels, call.record_id(call.view))
            own = {id(hit.item) for hit in hits if sample.is_in(hit.record)}
            remove(view, [hit for hit in hits if id(hit.item) not in own])
        return view
