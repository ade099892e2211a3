"""Reading a client's MCP message. Whatever a lenient server could take for another call is refused."""

from collections.abc import Collection, Iterable
from urllib.parse import quote

from multidict import CIMultiDict

from gateway.policy.settings import Limits
from gateway.vendors.reading import bodies
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.wire import Request

OURS = "memwarden/"
"""Begins the gateway's own keys in `_meta`."""
_MEMBERS = ("jsonrpc", "id", "method", "params", "result", "error")
_PARAMETERS = ("name", "uri", "arguments", "task", "_meta")


def read_message(data: bytes, limits: Limits) -> Message:
    message = bodies.parse_request(data, limits.nesting)
    if not isinstance(message, dict):
        raise malformed("Send one JSON-RPC message at a time: batches are not accepted.")
    _refuse_other_spellings(message, _MEMBERS)
    if message.get("jsonrpc") != "2.0" or not ("method" in message or "id" in message):
        raise malformed("It is not a JSON-RPC 2.0 message.")
    if "method" not in message:
        return message
    if not isinstance(message["method"], str) or not isinstance(message.get("params") or {}, dict):
        raise malformed("Its method must be text, and its params an object.")
    _refuse_other_spellings([message["method"]], rpc.CALLS)
    if ("id" in message or message["method"] in rpc.CALLS) and type(message.get("id")) not in (str, int):
        raise malformed("A request needs an id that is text or a whole number.")
    return message


def _refuse_other_spellings(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known and (meant := name.strip().casefold()) in known:
            raise malformed(f"Write {name[:64]!a} as {meant!r}.")


def take_directives(message: Message, headers: CIMultiDict[str]) -> Message:
    """Moves `memwarden/ttl` and the like from `_meta` to their headers, which stdio does not have."""
    meta = rpc.member(message, "params", "_meta")
    ours = {name: value for name, value in meta.items() if name.lower().startswith(OURS)}
    if not ours:
        return message
    for name, value in ours.items():
        headers.add(name.replace("/", "-"), bodies.text_of(value) or "")
    kept = {name: value for name, value in meta.items() if name not in ours}
    return {**message, "params": rpc.with_meta(message["params"], kept)}


def as_request(message: Message, headers: CIMultiDict[str]) -> Request:
    """A call of one of rpc.CALLS, in the form that profiles match."""
    (word, parameter), params = rpc.CALLS[message["method"]], rpc.member(message, "params")
    _refuse_other_spellings(params, _PARAMETERS)
    name, arguments = params.get(parameter), params.get("arguments")
    if not isinstance(name, str) or not name or not name.isprintable() or name != name.strip():
        raise malformed(f"Its {parameter} must be printable text with no space around it.")
    if not isinstance(arguments, dict | None):
        raise malformed("Its arguments must be an object.")
    return Request(word, "/" + quote(name, safe=":/"), headers, bodies.encode(arguments or {}))
