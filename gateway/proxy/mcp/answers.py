"""Every answer and every refusal becomes an MCP response here."""

from msgspec.structs import replace

from gateway.guards.answers import Answer
from gateway.proxy.mcp import wording
from gateway.proxy.mcp.messages import OURS
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.selectors import as_list
from gateway.vendors.transports.mcp import results, rpc
from gateway.vendors.transports.mcp.link import CallResult, Errand
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.wire import Reply

# A client must see these as HTTP, to sign in again or to back off.
_SAID_IN_HTTP = (401, 403, 407, 429)


def to_outcome(errand: Errand, answer: Answer, *, is_read: bool = False, unchecked: bool = False) -> CallResult:
    if answer.refusal is not None or answer.reply is None:
        text = wording.refusal_text(answer, answer.refusal or Refusal(Reason.INTERNAL_ERROR))
        return _annotated(errand, _imitated(errand, Reply.of(422, text)), answer, None)
    outcome = _outcome_for(errand, answer.reply, is_read)
    return _annotated(errand, outcome, answer, wording.UNCHECKED if unchecked else wording.caveat(answer))


def _outcome_for(errand: Errand, reply: Reply, is_read: bool) -> CallResult:
    forwarded = errand.outcome
    if forwarded is not None and reply is errand.reply:
        return forwarded
    if forwarded is not None and is_read and reply.ok:
        result = results.with_document(rpc.member(forwarded.message, "result"), reply.view.get("body"))
        return replace(forwarded, message=rpc.response(errand.message["id"], result))
    return CallResult(None, reply) if reply.status in _SAID_IN_HTTP else _imitated(errand, reply)


def _imitated(errand: Errand, reply: Reply) -> CallResult:
    """Only a tool's result can be an error; other methods have JSON-RPC's."""
    number, result = errand.message["id"], results.imitation(reply)
    if errand.message["method"] != "tools/call":
        return CallResult(rpc.error(number, rpc.INTERNAL_ERROR, result["content"][0]["text"]))
    return CallResult(rpc.response(number, result))


def _annotated(errand: Errand, outcome: CallResult, answer: Answer, caveat: str | None) -> CallResult:
    message, facts = outcome.message, _facts(answer)
    if message is None or not outcome.http.ok:
        return outcome
    if not isinstance(message.get("result"), dict):
        failure = rpc.member(message, "error")
        return replace(outcome, message={**message, "error": {"data": facts, **failure}}) if facts else outcome
    result = rpc.fitted(message["result"], errand.message)
    # A server must not be able to speak for the gateway.
    theirs = {name: value for name, value in rpc.member(result, "_meta").items() if not name.startswith(OURS)}
    if caveat is not None and not result.get("isError") and "content" in result:
        result = {**result, "content": [*as_list(result["content"]), results.text_block(caveat)]}
    return replace(outcome, message={**message, "result": rpc.with_meta(result, theirs | facts)})


def _facts(answer: Answer) -> Message:
    verdict, reason = answer.judgement or (None, None)
    facts = {
        "verdict": verdict,
        "reason": answer.refusal.reason if answer.refusal else reason,
        "decision": answer.decision,
        "forget": answer.mode,
        "tombstone": answer.tombstone,
        "receipt": answer.receipt,
        "other-names": list(answer.other_names),
    }
    return {OURS + name: value for name, value in facts.items() if value}
