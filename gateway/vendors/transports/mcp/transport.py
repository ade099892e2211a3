"""The guards' requests as MCP calls: `TOOL /name` with the arguments as its body, `RESOURCE /uri`, `FIND /name`."""

from typing import Any
from urllib.parse import parse_qsl, unquote

from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.bodies import parse_reply
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.link import ERRAND, Link
from gateway.vendors.transports.mcp.results import to_reply
from gateway.vendors.transports.mcp.spec import Lookup, Mcp
from gateway.vendors.transports.wire import Reply, Request

_METHODS = {word: (method, parameter) for method, (word, parameter) in rpc.CALLS.items()} | {
    "FIND": ("tools/call", "name")
}
_MOST_PAGES = 1000


class McpTransport:
    def __init__(self, link: Link, spec: Mcp) -> None:
        self.link, self.spec = link, spec

    async def send(self, request: Request, *, own: bool) -> Reply:
        errand = None if own else ERRAND.get()
        if errand is not None and not errand.sent:
            # Only once: an id may not be used again, and by the time of a retry the client has had its answer.
            errand.sent = True
            errand.outcome = await self.link.forward(errand)
            errand.reply = to_reply(errand.outcome, self.spec)
            return errand.reply
        arguments = parse_reply(request.body) if request.body else {}
        if request.method == "FIND":
            return await self._find(request, arguments)
        return await self._call(request, arguments, own=own)

    async def close(self) -> None:
        """The link is shared by the tenant's successive profiles, and closed by whoever opened it."""

    async def _call(self, request: Request, arguments: Any, *, own: bool = True) -> Reply:
        if request.method not in _METHODS:
            return Reply.of(400, f"An MCP profile cannot make a {request.method} call.")
        method, parameter = _METHODS[request.method]
        params = {parameter: _name_in(request), **({} if parameter == "uri" else {"arguments": arguments})}
        return to_reply(await self.link.ask(method, params, request.headers, own=own), self.spec)

    async def _find(self, request: Request, arguments: dict[str, Any]) -> Reply:
        """404 only after a whole list that held still while it was read."""
        lookup = self.spec.lookups.get(_name_in(request))
        if lookup is None:
            return Reply.of(400, "The tool is not among the profile's mcp.lookups.")
        wanted = _key(lookup, dict(parse_qsl(request.target.partition("?")[2], keep_blank_values=True)))
        paging, seen, totals = lookup.paging, set[tuple[str, ...]](), []
        for page in range(1, _MOST_PAGES + 1):
            reply = await self._call(request, arguments | ({paging.argument: page} if paging else {}))
            if not reply.ok:
                return reply
            records = select(lookup.records, reply.view)
            if not isinstance(records, list) or not all(_has_key(lookup, record) for record in records):
                break
            by_key = {_key(lookup, record): record for record in records}
            if wanted in by_key:
                return Reply.of(200, by_key[wanted])
            seen |= by_key.keys()
            totals += [select(paging.total, reply.view)] if paging else []
            if paging is None or not select(paging.more, reply.view):
                still = all(total == len(seen) for total in totals)
                return Reply.of(404, {"found": False}) if still else Reply.of(503, "The list moved while it was read.")
        return Reply.of(400, "The list could not be read to its end.")


def _name_in(request: Request) -> str:
    return unquote(request.target.partition("?")[0][1:])


def _has_key(lookup: Lookup, record: Any) -> bool:
    return isinstance(record, dict) and all(field in record for field in lookup.key)


def _key(lookup: Lookup, record: dict[str, Any]) -> tuple[str, ...]:
    return tuple(str(record.get(field)) for field in lookup.key)
