"""Results of MCP calls as the replies that guards read, and back."""

import json
from typing import Any

from gateway.rules.verdicts import Reason
from gateway.vendors.profile.selectors import as_list, holds
from gateway.vendors.reading.bodies import parse_reply
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.link import CallResult
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.mcp.spec import Mcp
from gateway.vendors.transports.wire import Reply, VendorError

_FAILED = 422
_NEEDS_INPUT = 428


def to_reply(outcome: CallResult, spec: Mcp) -> Reply:
    """The body is the result's JSON, or for prose and failures its text as one string."""
    if not outcome.http.ok:
        return outcome.http
    message = outcome.message or {}
    if failure := rpc.member(message, "error"):
        return Reply.of(500 if failure.get("code") == rpc.INTERNAL_ERROR else 400, str(failure.get("message")))
    result = message.get("result")
    if not isinstance(result, dict):
        raise VendorError(Reason.UNREADABLE_REPLY, "It is not a JSON-RPC response.", sent=True)
    if result.get("resultType", "complete") != "complete":
        return Reply.of(_NEEDS_INPUT, "The server needs more input.")
    if result.get("isError"):
        return Reply.of(_FAILED, "\n".join(_texts(result)))
    reply = Reply.of(200, _document(result))
    return Reply(_FAILED, reply.headers, reply.body) if holds(spec.failed, reply.view) else reply


def _texts(result: Message) -> list[str]:
    blocks = [block for block in as_list(result.get("content", result.get("contents"))) if isinstance(block, dict)]
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def _document(result: Message) -> Any:
    if result.get("structuredContent") is not None:
        return result["structuredContent"]
    texts = _texts(result)
    try:
        documents = [parse_reply(text.encode()) for text in texts]
    except ValueError:
        return "\n".join(texts)
    return documents[0] if len(documents) == 1 else documents or ""


def text_block(text: str) -> Message:
    return {"type": "text", "text": text}


def as_text(document: Any) -> str:
    return document if isinstance(document, str) else json.dumps(document, indent=2, ensure_ascii=False)


def with_document(result: Message, document: Any) -> Message:
    """Every copy is made anew from the filtered document. A block that is not understood could be one, and goes."""
    structured = result.get("structuredContent") is not None
    several = not structured and len(_texts(result)) > 1 and isinstance(document, list)
    texts = [as_text(part) for part in (document if several else [document])]
    if "contents" in result:
        first = rpc.member(next(iter(as_list(result["contents"])), None))
        about = {name: first[name] for name in ("uri", "mimeType") if name in first}
        return {**result, "contents": [{**about, "text": text} for text in texts]}
    copies = {
        "content": [text_block(text) for text in texts],
        **({"structuredContent": document} if structured else {}),
    }
    return {**result, **copies}


def imitation(reply: Reply) -> Message:
    """A tool result for a reply that the server never gave to this call. An object's `message` is its text."""
    document = reply.view.get("body", "")
    text = document.get("message", document) if isinstance(document, dict) else document
    result = {"content": [text_block(as_text(text))], "isError": not reply.ok}
    return {**result, "structuredContent": document} if reply.ok and isinstance(document, dict) else result
