"""The text of a draft. It claims nothing that a file cannot show, so no verdict rests on a guess."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from gateway.tools.drafting.guesses import TEXT, TTL, Resource, is_plain, named
from gateway.tools.drafting.openapi import Api, Operation
from gateway.vendors.lint.doubts import UNDECIDED

_HARMLESS = r"/(health\w*|heartbeat|ping|ok|version|info|readyz|livez)/?$"
_SEARCH = r"search|query|recall|list|history"


def _key(name: str, value: Any) -> str:
    flow = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=10_000, allow_unicode=True)
    return f"{name}: {flow.strip()[1:-1]}"


def _comment(text: str) -> str:
    return "# " + "".join(char for char in " ".join(text.split()) if char.isprintable())[:200]


def _decide(question: str) -> str:
    return _comment(f"{UNDECIDED} {question}")


def _indented(lines: Iterable[str], first: str = "  ") -> Iterator[str]:
    return (f"{'  ' if number else first}{line}" for number, line in enumerate(lines))


def _field(name: str) -> str:
    return name if is_plain(name) else json.dumps(name)


def _selectors(operation: Operation, names: Iterable[str]) -> dict[str, str]:
    return {name: f"{operation.inputs[name]}.{_field(name)}" for name in names if name in operation.inputs}


def draft(api: Api, resource: Resource) -> str:
    lines = [
        _comment(f"Drafted from the OpenAPI file of {api.title}. memwarden check lists what is left to decide."),
        _key("name", re.sub(r"[^a-z0-9]+", "-", api.title.lower()).strip("-") or "vendor"),
        "",
        "scope:",
        *_indented([_decide("Do these say whose a record is? Widest first."), _key("dimensions", resource.dimensions)]),
        "",
        "kinds:",
        "  record:",
        *_indented(_indented(_kind(resource))),
        "",
        "routes:",
    ]
    # The first route that fits is taken, so a fixed segment goes before a parameter.
    for operation in sorted(api.operations, key=lambda each: each.path.replace("{", "~")):
        match = _key("match", f"{operation.method} {operation.path}")
        summary = [_comment(operation.summary)] if operation.summary else []
        lines += [*_indented([*summary, *_indented([match, *_route(resource, operation)], "- ")]), ""]
    return "\n".join(lines)


def _call(resource: Resource, operation: Operation, slots: dict[str, str]) -> dict[str, Any]:
    """`slots` gives the template variable for each input that has one."""
    slots = {name: f"scope.{_field(name)}" for name in resource.dimensions} | slots
    if resource.is_at_record(operation):
        slots |= dict(zip(operation.parameters, resource.get.parameters, strict=True))
    filled = {name: f"{{{{ {slots[name]} }}}}" for name in operation.inputs if name in slots}
    path = re.sub(r"\{(\w+)\}", lambda found: filled.get(found[1], found[1].upper()), operation.path)
    call: dict[str, Any] = {"call": f"{operation.method} {path}"}
    for name, slot in filled.items():
        if (part := operation.inputs[name]) != "path":
            call.setdefault(part, {})[name] = slot
    return call


def _kind(resource: Resource) -> Iterator[str]:
    *leading, last = resource.address
    own, create = {name: name for name in resource.address}, resource.create
    address = {**{name: name for name in leading}, last: _field(resource.id_in(resource.fields) or "id")}
    stated = {name: _field(name) for name in resource.dimensions if name in resource.get.reply.fields}
    yield _decide(f"Are memories the records at {resource.get.path}, with this id and text? If not, use --records.")
    yield _key("record", {"address": address, "content": _field(resource.text or "text"), "scope": stated})
    yield _decide("Does the vendor promise that a change is visible once it is answered? Then write synchronous.")
    yield from (_key(name, {"type": "none"}) for name in ("write_barrier", "forget_barrier"))
    yield _decide("Read an id that does not exist. Put that status and body in get.absent, and in absent_reply.")
    yield _key("get", _call(resource, resource.get, own))
    yield _key("absent_reply", {"status": 404})
    if stated:
        yield _decide("Is this the scope as it is stored, and no echo? Then take the # away.")
        yield _comment(_key("resolve", {"scope": {name: f"item.{field}" for name, field in stated.items()}}))
    if surfaces := dict(_surfaces(resource)):
        yield _decide("Give each its page size as limit, and a pager. Is one a search that stores its queries?")
        yield "surfaces:"
        yield from _indented(_key(name, surface) for name, surface in surfaces.items())
        yield from [_key("listing", "list")] * ("list" in surfaces)
    if create and (text := named(TEXT, create.body.fields)):
        yield _key("create", _call(resource, create, own | {text: "content"}))
    if resource.delete:
        yield _key("delete", _call(resource, resource.delete, own))
    yield _decide("What does the vendor keep after a delete (a history, a soft-deleted row)? List it under residue.")


def _surfaces(resource: Resource) -> Iterator[tuple[str, dict[str, Any]]]:
    wanted = {"list", "search"}
    for operation in sorted(resource.operations, key=lambda each: len(each.path)):
        query = named("query|q|text", operation.inputs) if "search" in operation.path else None
        name = "search" if query else "list" if operation.method == "GET" and resource.is_at_base(operation) else ""
        if name in wanted and (hits := resource.hits_in(operation.reply)):
            wanted.remove(name)
            records = hits[0] if hits[1] is None else f"{hits[0]}[].{_field(hits[1])}"
            yield name, {**_call(resource, operation, {query: "content"} if query else {}), "records": records}


def _route(resource: Resource, operation: Operation) -> Iterator[str]:
    scope, address = _selectors(operation, resource.dimensions), _selectors(operation, resource.address)
    at_record, reads = resource.is_at_record(operation), operation.method in ("GET", "POST")
    reads &= resource.is_below(operation) or bool(re.search(_SEARCH, operation.path))
    if at_record and resource.get.parameters:
        address = {part: f"path.{name}" for part, name in zip(resource.address, operation.parameters, strict=True)}
    named_by = [_key(key, value) for key, value in (("address", address), ("scope", scope)) if value]
    scoped = [_key("scope", scope)] if scope else []
    if operation is resource.create:
        yield from ["action: write", *named_by, *_stores(resource, operation)]
    elif at_record and address and operation.method in ("PUT", "PATCH"):
        yield _decide("Does it change only the fields given? If it replaces the record, it is a write with replaces.")
        yield from ["action: update", *named_by, *_stores(resource, operation)]
    elif at_record and address and operation.method == "DELETE":
        yield from ["action: forget", *named_by, _decide("Copy the body of the vendor's reply to a delete.")]
        yield _key("success", {"status": operation.status})
    elif operation is resource.get:
        yield from ["action: read", *named_by, _key("collections", [{"at": "body"}])]
    elif reads and (hits := resource.hits_in(operation.reply)):
        collection = {"at": hits[0], **({"record": _field(hits[1])} if hits[1] else {})}
        yield from ["action: read", *scoped, _key("collections", [collection])]
    elif operation.method == "GET" and re.search(_HARMLESS, operation.path):
        yield "action: pass"
    else:
        yield from [_decide(_question(resource, operation)), "action: prose"]


def _stores(resource: Resource, operation: Operation) -> Iterator[str]:
    yield _key("fields", [name for name, part in operation.inputs.items() if part != "path"])
    if ttl := named(TTL, operation.inputs):
        yield _decide("Which codec: seconds, minutes, days, moment or last_day?")
        yield _key("ttl", {"at": _selectors(operation, [ttl])[ttl], "codec": "moment" if "exp" in ttl else "seconds"})
    if resource.text not in operation.body.fields:
        yield _decide("Where is the text? Shape the request like a record under record, or name a batch under items.")
    if operation is resource.create and (made := resource.id_in(operation.reply.fields)):
        yield _decide("How does the reply tell a new record from an older one? Say so under results.created.")
        yield _key("results", {"address": {resource.address[-1]: f"item.{_field(made)}"}})


def _question(resource: Resource, operation: Operation) -> str:
    if operation.method == "DELETE" and resource.is_below(operation):
        return "Does it delete records? Then it is a forget, a bulk_forget or a container_forget."
    if re.search(_SEARCH, operation.path) or resource.is_at_base(operation):
        return "The file shows no records in its reply. If there are any, make it a read with collections."
    return "If it neither shows nor changes memories, make it a pass."
