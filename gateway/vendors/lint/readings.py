"""What the gateway reads from one exchange, with no vendor and no index."""

from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

from gateway.policy.settings import Limits
from gateway.rules.scope import Labels
from gateway.vendors.profile.examples import ExpectedReading, ExpectedRecord
from gateway.vendors.profile.kinds import Results
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import WRITES, Action, Route
from gateway.vendors.profile.selectors import as_list, holds, select, select_each
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.bodies import text_of
from gateway.vendors.reading.collections import find_hits
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.reading.requests import Call, read_call
from gateway.vendors.reading.resolved import read_resolved
from gateway.vendors.reading.routing import Router
from gateway.vendors.transports.wire import Reply, Request, View


class Misread(Exception):
    """The profile cannot make sense of an exchange."""


class ExchangeReader:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._router, self._records = profile, Router(profile.routes), RecordReader(profile, ())

    def call_of(self, request: Request) -> Call | None:
        """Raises the Refusal that the gateway would answer with."""
        matches = self._router.match(request.method, request.target, request.headers)
        return read_call(request, self._profile, matches, Limits())

    def read(self, request: Request, reply: Reply | None) -> tuple[Route, ExpectedReading]:
        """Raises Misread or a Refusal."""
        if (call := self.call_of(request)) is None:
            raise Misread("the request fits no route")
        route, now = call.route, _time_of(reply)
        asks = [self._asked(call, view, now) for view in call.items()] if route.action is not Action.REFUSE else []
        said = {} if reply is None else self._said(call, reply)
        return route, ExpectedReading(action=route.action, asks=asks, **said)

    def _facts(self, labels: Labels, **more: Any) -> ExpectedRecord:
        fixed = self._profile.scope.fixed
        return ExpectedRecord(
            scope={name: value for name, value in labels.items() if value and name not in fixed}, **more
        )

    def _asked(self, call: Call, view: View, now: float) -> ExpectedRecord:
        route, record_id = call.route, call.record_id(view)
        if route.action not in WRITES:
            return self._facts(call.labels(view), id=record_id)
        document, ttl = select(route.record, view), select(route.ttl.at if route.ttl else None, view)
        try:
            seconds = None if route.ttl is None or ttl is None else route.ttl.requested(ttl, now)
        except ValueError as expected:
            raise Misread(f"the TTL is not {expected}") from None
        return self._facts(
            call.labels(view),
            id=record_id,
            content=text_of(select(call.kind.record.content, document)),
            level=text_of(select(route.level, view)),
            ttl=seconds,
            references=[
                edge.target for edge in self._records.references_of(call.kind, document, record_id, call.labels(view))
            ],
        )

    def _said(self, call: Call, reply: Reply) -> dict[str, Any]:
        route = call.route
        absent = route.action is Action.READ and bool(route.address) and holds(call.kind.get.absent, reply.view)
        if absent or not route.accepts(reply):
            return {"absent": absent, "accepted": route.accepts(reply)}
        if route.action is Action.READ:
            return {"records": list(self._hits(call, reply)), "stored": self._stored(call, reply)}
        return {"records": list(self._results(call, route.results, reply))} if route.results else {}

    def _hits(self, call: Call, reply: Reply) -> Iterator[ExpectedRecord]:
        records, labels = self._records, call.labels(call.view)
        for hit in find_hits(self._profile, records, call.route, reply.view, labels, call.record_id(call.view)):
            record = hit.record
            references = [
                edge.target for edge in records.references_of(record.kind, record.document, record.id, labels)
            ]
            yield self._facts(
                records.labels_of(record) or {},
                id=record.id,
                content=record.content,
                references=references,
                derived_from=records.sources_of(record),
            )

    def _results(self, call: Call, spec: Results, reply: Reply) -> Iterator[ExpectedRecord]:
        view, labels = {**reply.view, "request": call.view}, call.labels([*call.items(), call.view][0])
        for item in as_list(select(spec.items, view)):
            if holds(spec.failed, shown := {**view, "item": item}):
                continue
            try:
                record_id = self._profile.id_from(call.kind, select_each(spec.address, shown), labels)
            except ValueError as error:
                raise Misread(f"in a result, {error}") from None
            created = spec.created and spec.created.holds(shown)
            yield ExpectedRecord(id=record_id, content=text_of(select(spec.content, shown)), created=created)

    def _stored(self, call: Call, reply: Reply) -> ExpectedRecord | None:
        spec, get = call.kind.resolve, call.kind.get
        if not (spec.scope or spec.expiry) or not self._is_read_back(call):
            return None
        item = None if spec.request else next(iter(as_list(select(get.record, reply.view))), None)
        view = {**reply.view, "item": self._records.read_as(call.kind, item, call.required_id(call.view)).document}
        try:
            resolved = read_resolved(
                spec, self._profile.scope, view, self._profile.found_under(call.kind, call.labels(call.view))
            )
        except ValueError as error:
            raise Misread(f"resolve cannot read the reply: {error}") from None
        labels, level = (resolved.placement.labels, resolved.placement.level) if resolved.placement else ({}, None)
        remaining = resolved.remaining and max(round(resolved.remaining), 0)
        return self._facts(labels, level=level if spec.level else None, ttl=remaining)

    def _is_read_back(self, call: Call) -> bool:
        kind, record_id = call.kind, call.record_id(call.view)
        if record_id is None:
            return False
        variables = {**kind.address_of(record_id), "scope": self._profile.scope.variables(call.labels(call.view))}
        try:
            own = self.call_of((kind.resolve.request or kind.get).build(variables, {}))
        except Unaddressable:
            return False
        return own is not None and own.route is call.route


def _time_of(reply: Reply | None) -> float:
    """With no Date header, the start of 1970, so that an example reads the same on any day."""
    date = reply and reply.headers.get("Date")
    try:
        return parsedate_to_datetime(date).timestamp() if date else 0.0
    except ValueError:
        raise Misread("the Date header is not like Thu, 01 Jan 2026 00:00:00 GMT") from None
