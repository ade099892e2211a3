"""MCP's JSON-RPC messages, in both generations: with a handshake (to 2025-11-25), and stateless (2026-07-28)."""

import base64
import json
from importlib.metadata import version
from typing import Any

Message = dict[str, Any]

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
RESERVED = "io.modelcontextprotocol/"

INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

CALLS = {"tools/call": ("TOOL", "name"), "resources/read": ("RESOURCE", "uri"), "prompts/get": ("PROMPT", "name")}
"""The methods that can reach memories: the word for each in a profile, and the parameter that names its target."""

_IDENTITY = {"name": "memwarden", "version": version("memwarden")}
OPENING = {"protocolVersion": HANDSHAKE_VERSIONS[-1], "capabilities": {}, "clientInfo": _IDENTITY}
STATELESS_META = {
    f"{RESERVED}protocolVersion": STATELESS_VERSION,
    f"{RESERVED}clientInfo": _IDENTITY,
    f"{RESERVED}clientCapabilities": {},
}


def request(number: object, method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def notification(method: str, params: Message | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method, **({} if params is None else {"params": params})}


def response(number: object, result: Message) -> Message:
    return {"jsonrpc": "2.0", "id": number, "result": result}


def error(number: object, code: int, text: str, data: Message | None = None) -> Message:
    return {
        "jsonrpc": "2.0",
        "id": number,
        "error": {"code": code, "message": text, **({"data": data} if data else {})},
    }


def member(holder: Any, *names: str) -> Message:
    """The object at this path. Empty if the other side sent anything else there."""
    for name in names:
        holder = holder.get(name) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def with_meta(holder: Message, meta: Message) -> Message:
    rest = {name: value for name, value in holder.items() if name != "_meta"}
    return {**rest, "_meta": meta} if meta else rest


def stateless_version(message: Message) -> object:
    """None for a request of the handshake generation."""
    return member(message, "params", "_meta").get(f"{RESERVED}protocolVersion")


def fitted(result: Message, asked: Message) -> Message:
    """With the members that the request's generation requires. Memories are never to be cached."""
    if stateless_version(asked) is None:
        return result
    cacheable = asked["method"].endswith(("/list", "/read", "/discover"))
    return {"resultType": "complete", **result, **({"ttlMs": 0, "cacheScope": "private"} if cacheable else {})}


def routing_headers(message: Message) -> dict[str, str]:
    """What a stateless request repeats of its body."""
    headers = {"mcp-protocol-version": str(stateless_version(message)), "mcp-method": message["method"]}
    if message["method"] in CALLS:
        name = str(member(message, "params").get(CALLS[message["method"]][1]))
        plain = name.isascii() and name.isprintable() and name == name.strip() and not name.startswith("=?base64?")
        headers["mcp-name"] = name if plain else f"=?base64?{base64.b64encode(name.encode()).decode()}?="
    return headers


def parse(data: bytes) -> Message | None:
    """What a server sent, unless it is no JSON-RPC message."""
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) and "jsonrpc" in message else None


def line(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
