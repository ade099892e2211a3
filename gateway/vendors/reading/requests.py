"""Reading a client's request by its route."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl

from gateway.policy.settings import Limits
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import Route
from gateway.vendors.profile.selectors import as_list, select, select_each, steps_of
from gateway.vendors.profile.templates import put, query_string
from gateway.vendors.reading import bodies
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.reading.routing import RouteMatch
from gateway.vendors.transports.wire import Request, View, without_byte_headers

LONGEST_NAME = 1024


def naming_the_cause(error: ValueError) -> Refusal:
    return malformed(f"In this request, {error}.")


class Call:
    """A client's request on a route of the profile."""

    def __init__(self, request: Request, profile: Profile, route: Route, view: View, limits: Limits) -> None:
        self.request, self.profile, self.route, self.view, self.limits = request, profile, route, view, limits
        self.kind = profile.kind(route.kind)
        self._caller_labels: Labels | None = None
        self.stated_names: dict[tuple[str, str], str] = {}
        """For a dimension and the value that the request gives it, the value that records state."""

    def items(self) -> list[View]:
        """A view for each record that the request names."""
        items = as_list(select(self.route.items, self.view)) if self.route.takes_batches else [self.view.get("body")]
        if len(items) > self.limits.batch:
            raise Refusal(Reason.TOO_LARGE, f"A batch may have at most {self.limits.batch} records.")
        return [{**self.view, "item": item} for item in items]

    def stated(self, view: View) -> Labels:
        """The scope that the route's own selectors and the address give."""
        scope, route = self.profile.scope, self.route
        if not route.scope and route.address.keys().isdisjoint(scope.dimensions):
            return dict(scope.fixed)
        selectors = {name: selector for name, selector in route.address.items() if name in scope.dimensions}
        labels = self._flatten(select_each(selectors | route.scope, view))
        return {name: self.stated_names.get((name, value), value) for name, value in labels.items()}

    def caller_labels(self) -> Labels:
        if self._caller_labels is None:
            scope = self.profile.scope
            for name in scope.caller_headers:
                if len(self.request.headers.getall(name, ())) > 1:
                    raise malformed(f"The header {name} is repeated.")
            self._caller_labels = scope.complete(self._flatten(select_each(scope.caller, self.view)))
        return self._caller_labels

    def labels(self, view: View) -> Labels:
        return self.caller_labels() | self.stated(view)

    def _flatten(self, values: dict[str, Any]) -> Labels:
        try:
            labels = self.profile.scope.flatten(values)
        except ValueError as error:
            raise naming_the_cause(error) from None
        # A filter is only handed on to the vendor's list, so it may be as long as the request.
        for name, value in self.profile.scope.without_filters(labels).items():
            check_name(name, value)
        return labels

    def record_id(self, view: View) -> str | None:
        if not self.route.address:
            return None
        try:
            record_id = self.profile.id_from(self.kind, select_each(self.route.address, view), self.stated(view))
        except ValueError as error:
            raise naming_the_cause(error) from None
        return record_id and check_name("the id", record_id)

    def required_id(self, view: View) -> str:
        record_id = self.record_id(view)
        if not record_id:
            raise malformed(f"It does not name a record by {' and '.join(self.kind.record.address)}.")
        return record_id

    def amended(self, values: Mapping[str, Any]) -> "Call":
        """The same call, with these values at places such as `query.limit` or `body.ttl`."""
        parts: dict[str, Any] = {"query": dict(self.view["query"]), "body": copy.deepcopy(self.view.get("body"))}
        for place, value in values.items():
            put(parts, place, value)
        own = self.request
        target = own.target.partition("?")[0] + query_string(dict(sorted(parts["query"].items())))
        body = b"" if parts["body"] is None else bodies.encode(parts["body"])
        request = Request(own.method, target, without_byte_headers(own.headers), body, amends=own.amends or own)
        request.only_reads = own.only_reads
        return Call(request, self.profile, self.route, self.view | parts, self.limits)

    def with_each_item_given(self, place: str, values: Mapping[int, Any]) -> "Call":
        """The values are by the numbers of their items. It stays as it is unless both have a plain path."""
        if not values or not (steps := steps_of(place)):
            return self
        if not self.route.takes_batches:
            return self.amended({place: values[0]})
        if steps[0] != "item" or not steps_of(self.route.items):
            return self
        views = [{"item": copy.deepcopy(view["item"])} for view in self.items()]
        for number, value in values.items():
            put(views[number], place, value)
        return self.amended({self.route.items: [view["item"] for view in views]})

    def field_names(self, view: View) -> list[str]:
        """Without those that are null, as an SDK sends the fields that were left out."""
        documents = (each for each in map(view.get, self.route.parts_with_fields) if isinstance(each, dict))
        return [name for document in documents for name, value in document.items() if value is not None]


def check_name(what: str, name: str) -> str:
    """Ids and scope values end up in keys and logs."""
    if len(name) > LONGEST_NAME:
        raise Refusal(Reason.TOO_LARGE, f"In this request, {what} is longer than {LONGEST_NAME} characters.")
    if "\0" in name or not (name.isascii() or bodies.text_of(name) == name):
        raise malformed(f"In this request, {what} holds a NUL or is not valid UTF-8.")
    return name


def _parse_query(target: str) -> dict[str, Any]:
    query: dict[str, Any] = {}
    try:
        for name, value in parse_qsl(target.partition("?")[2], keep_blank_values=True, errors="strict"):
            query[name] = [*as_list(query[name]), value] if name in query else value
    except ValueError:
        raise malformed("The query is not valid UTF-8.") from None
    return query


def read_call(request: Request, profile: Profile, matches: Sequence[RouteMatch], limits: Limits) -> Call | None:
    """None if every route that fits the path has a condition that fails."""
    view: View = {"query": _parse_query(request.target) if "?" in request.target else {}, "headers": request.headers}
    if request.body:
        encoding = ",".join(request.headers.getall("Content-Encoding", ()))
        view["body"] = bodies.parse_request(
            bodies.decompress(request.body, encoding, limits.request_bytes), limits.nesting
        )
    for match in matches:
        route, view["path"] = match.route, match.parameters
        if route.when is None or select(route.when, view):
            return Call(request, profile, route, view, limits)
    return None
