"""Templates for the gateway's own requests and for imitations of the vendor's replies."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Annotated, Any
from urllib.parse import quote

from multidict import CIMultiDict
from pydantic import AfterValidator

from gateway.policy.values import Model, shaped_like
from gateway.vendors.profile.contexts import IsTemplate
from gateway.vendors.profile.selectors import check_selector, paths_in, select, steps_of
from gateway.vendors.reading import bodies
from gateway.vendors.transports.wire import Reply, Request

_SLOT = re.compile(r"\{\{\s*(.+?)\s*\}\}")
_UNRESERVED = re.compile(r"[A-Za-z0-9_.~-]*")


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


def _check_braces(call: str) -> str:
    if single := re.search(r"\{\s*([\w.]*)", _SLOT.sub("", call)):
        raise ValueError(f"a slot in a call has two braces on each side; write {{{{ {single[1]} }}}}")
    return call


Template = Annotated[Any, AfterValidator(_check_template), IsTemplate]


Filler = Callable[[Mapping[str, Any]], Any]


def _text_filler(template: str, as_text: Callable[[Any], str]) -> Filler:
    first, *rest = _SLOT.split(template)
    pairs = list(zip(rest[::2], rest[1::2], strict=True))

    def fill(variables: Mapping[str, Any]) -> str:
        text = first
        for selector, literal in pairs:
            text += as_text(select(selector, variables)) + literal
        return text

    return fill


def filler(template: Any) -> Filler:
    """A slot that is the whole string keeps its JSON type, and is left out if it has no value."""
    if isinstance(template, dict):
        fields = [(key, filler(part), part is None) for key, part in template.items()]
        return lambda given: {key: value for key, fill, null in fields if (value := fill(given)) is not None or null}
    if isinstance(template, list):
        items = [(filler(part), part is None) for part in template]
        return lambda given: [value for fill, null in items if (value := fill(given)) is not None or null]
    if not isinstance(template, str) or "{{" not in template:
        return lambda _given: template
    if template.count("{{") == 1 and (whole := _SLOT.fullmatch(template)):
        return partial(select, whole[1])
    return _text_filler(template, lambda value: bodies.text_of(value) or "")


def _escape(text: str) -> str:
    return text if _UNRESERVED.fullmatch(text) else quote(text, safe="")


def _segment(value: Any) -> str:
    if isinstance(value, list):
        return "/".join(map(_segment, value or [None]))
    if value in (None, "", ".", ".."):
        raise Unaddressable
    return _escape(str(value))


def query_string(query: Mapping[str, Any]) -> str:
    pairs = [
        f"{_escape(name)}={_escape(str(each).lower() if isinstance(value, bool) else str(each))}"
        for name, value in query.items()
        for each in (value if isinstance(value, (list, tuple, dict)) else (value,))
    ]
    return "?" + "&".join(pairs) if pairs else ""


def put(document: dict[str, Any], place: str, value: Any) -> None:
    *parents, last = steps_of(place) or [place]
    for step in parents:
        if not isinstance(document.get(step), dict):
            document[step] = {}
        document = document[step]
    document[last] = value


def _dimensions_in(template: Any) -> frozenset[str]:
    paths = (path for slot in slots(template) for path in paths_in(slot))
    return frozenset(path[1] for path in paths if path[0] == "scope" and len(path) > 1)


class RequestTemplate(Model):
    """One of the gateway's own calls. It carries the caller's other headers."""

    call: Annotated[
        str,
        shaped_like(r"[A-Z]+ /.*", "write a method and a path, like GET /v1/notes/{{ id }}"),
        AfterValidator(_check_template),
        AfterValidator(_check_braces),
        IsTemplate,
    ]
    """A method and a path, like `GET /notes/{{ id }}`. A list in a slot becomes several segments."""
    query: dict[str, Template] = {}
    """Its query parameters."""
    headers: dict[str, Template] = {}
    """Headers to add."""
    body: Template = None
    """Its JSON body."""

    @cached_property
    def needs_content(self) -> bool:
        return any(re.search(r"\bcontent\b", slot) for slot in slots([self.call, self.query, self.body]))

    @cached_property
    def dimensions_in_path(self) -> frozenset[str]:
        return _dimensions_in(self.call)

    def has_in_path(self, name: str) -> bool:
        """For a part of an address, which may also be a dimension."""
        variables = {path[0] for slot in slots(self.call) for path in paths_in(slot)}
        return name in variables | self.dimensions_in_path

    @cached_property
    def dimensions(self) -> frozenset[str]:
        return _dimensions_in([self.call, self.query, self.body])

    @cached_property
    def takes_whole_scope(self) -> bool:
        return any(re.search(r"\bscope\b(?!\.)", slot) for slot in slots([self.query, self.body]))

    @cached_property
    def _fillers(self) -> tuple[str, Filler, Filler, Filler, Filler]:
        method, path = self.call.split(" ", 1)
        return method, _text_filler(path, _segment), filler(self.query), filler(self.headers), filler(self.body)

    def build(
        self, variables: Mapping[str, Any], headers: Mapping[str, str], page: Mapping[str, Any] | None = None
    ) -> Request:
        """`page` maps places such as `query.cursor` to values."""
        method, path, query, own_headers, body = self._fillers
        request = Request(method, path(variables), CIMultiDict(headers))
        parts = {"query": query(variables) if self.query else {}, "body": body(variables)}
        if page:
            for place, value in page.items():
                put(parts, place, value)
        if parts["query"]:
            request.target += query_string(parts["query"])
        if self.headers:
            request.headers.update({name: str(value) for name, value in own_headers(variables).items()})
        if parts["body"] is not None:
            request.body = bodies.encode(parts["body"])
            request.headers["Content-Type"] = "application/json"
        return request


class ReplyTemplate(Model):
    """An imitation of the vendor's reply."""

    status: int = 200
    """Its status."""
    body: Template = None
    """Left out for an empty body; `null` is JSON's null."""

    @cached_property
    def _fill(self) -> Filler:
        return filler(self.body)

    def build(self, variables: Mapping[str, Any]) -> Reply:
        if "body" not in self.model_fields_set:
            return Reply(self.status)
        return Reply.of(self.status, self._fill(variables))
