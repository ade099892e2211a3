"""Templates for the gateway's own requests and for imitations of the vendor's replies."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from multidict import CIMultiDict
from pydantic import AfterValidator

from gateway.policy.values import Model, shaped_like
from gateway.vendors import bodies
from gateway.vendors.selectors import check_selector, select, steps_of
from gateway.vendors.wire import Reply, Request

_SLOT = re.compile(r"\{\{\s*(.+?)\s*\}\}")
_LEFT_OUT = object()


class Unaddressable(Exception):
    """The id cannot be put in a path without naming something else."""


def slots(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield from _SLOT.findall(template)
    elif isinstance(template, dict | list):
        for part in template.values() if isinstance(template, dict) else template:
            yield from slots(part)


def _check_template(template: Any) -> Any:
    for selector in slots(template):
        check_selector(selector)
    return template


Template = Annotated[Any, AfterValidator(_check_template)]


def _fill(template: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(template, dict):
        return {key: value for key, part in template.items() if (value := _fill(part, variables)) is not _LEFT_OUT}
    if isinstance(template, list):
        return [value for part in template if (value := _fill(part, variables)) is not _LEFT_OUT]
    if not isinstance(template, str) or "{{" not in template:
        return template
    if template.count("{{") == 1 and (whole := _SLOT.fullmatch(template)):
        value = select(whole[1], variables)
        return _LEFT_OUT if value is None else value
    return _SLOT.sub(lambda slot: bodies.text_of(select(slot[1], variables)) or "", template)


def render(template: Any, variables: Mapping[str, Any]) -> Any:
    """A slot that is the whole string keeps its JSON type, and is left out if it has no value."""
    value = _fill(template, variables)
    return None if value is _LEFT_OUT else value


def _segment(value: Any) -> str:
    if value in (None, "", ".", ".."):
        raise Unaddressable
    return quote(str(value), safe="")


def query_string(query: Mapping[str, Any]) -> str:
    flat = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()}
    return "?" + urlencode(flat, doseq=True, quote_via=quote) if flat else ""


def put(document: dict[str, Any], place: str, value: Any) -> None:
    *parents, last = steps_of(place) or [place]
    for step in parents:
        if not isinstance(document.get(step), dict):
            document[step] = {}
        document = document[step]
    document[last] = value


class RequestTemplate(Model):
    call: Annotated[
        str,
        shaped_like(r"[A-Z]+ /.*", "write a method and a path, like GET /v1/notes/{{ id }}"),
        AfterValidator(_check_template),
    ]
    query: dict[str, Template] = {}
    headers: dict[str, Template] = {}
    body: Template = None

    @cached_property
    def needs_content(self) -> bool:
        return any(re.search(r"\bcontent\b", slot) for slot in slots([self.call, self.query, self.body]))

    def build(
        self, variables: Mapping[str, Any], headers: Mapping[str, str], page: Mapping[str, Any] | None = None
    ) -> Request:
        """`page` maps places such as `query.cursor` to values."""
        method, path = self.call.split(" ", 1)
        path = _SLOT.sub(lambda slot: _segment(select(slot[1], variables)), path)
        parts = {"query": render(self.query, variables), "body": render(self.body, variables)}
        for place, value in (page or {}).items():
            put(parts, place, value)
        request = Request(method, path + query_string(parts["query"]), CIMultiDict(headers))
        request.headers.update({name: str(value) for name, value in render(self.headers, variables).items()})
        if parts["body"] is not None:
            request.body = bodies.encode(parts["body"])
            request.headers["Content-Type"] = "application/json"
        return request


class ReplyTemplate(Model):
    status: int = 200
    body: Template = None
    """Left out for an empty body; `null` is JSON's null."""

    def build(self, variables: Mapping[str, Any]) -> Reply:
        if "body" not in self.model_fields_set:
            return Reply(self.status)
        return Reply.of(self.status, render(self.body, variables))
