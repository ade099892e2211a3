"""Every answer and every refusal becomes an HTTP reply here."""

from http import HTTPStatus

from aiohttp import hdrs, web
from multidict import CIMultiDict, istr

from gateway.audit import metrics
from gateway.audit.decisions import new_id
from gateway.audit.logs import log
from gateway.guards.answers import Answer
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.transports.wire import Reply

VIA = "1.1 memwarden"
_LONGEST_RECEIPT_HEADER = 3000
_PROXY_STATUS = istr("Proxy-Status")
_OUR_HEADERS = [
    istr(f"Memwarden-{name}") for name in ("Verdict", "Decision", "Reason", "Forget", "Tombstone", "Receipt")
]
# Refusals are 422 and 424 because official SDKs retry 408, 409, 429 and 5xx without telling their caller.
STATUSES = {
    Reason.UNKNOWN_TENANT: 401,
    Reason.MALFORMED_REQUEST: 400,
    Reason.TOO_LARGE: 413,
    Reason.INTERNAL_ERROR: 500,
    Reason.VENDOR_UNREACHABLE: 502,
    Reason.UNREADABLE_REPLY: 502,
    Reason.INDEX_UNAVAILABLE: 503,
    Reason.RECORD_BUSY: 503,
    Reason.OVERLOADED: 503,
    Reason.VENDOR_TIMEOUT: 504,
}
# RFC 9209's names.
_PROXY_ERRORS = {
    400: "http_request_error",
    413: "http_request_error",
    500: "proxy_internal_error",
    502: "destination_unavailable",
    503: "proxy_internal_error",
    504: "http_response_timeout",
}


def mark_relayed(headers: CIMultiDict[str], proxy_status: str = "memwarden") -> CIMultiDict[str]:
    headers.add(hdrs.VIA, VIA)
    headers.add(_PROXY_STATUS, proxy_status)
    headers.setdefault(hdrs.SERVER, "memwarden")
    return headers


def _problem(answer: Answer, refusal: Refusal) -> Reply:
    # A forget has a mode once it has been sent.
    status = STATUSES.get(refusal.reason, 422 if answer.mode is None else 424)
    message = f"memwarden: {refusal.reason}: {refusal}"
    reply = Reply.of(
        status,
        {
            "type": f"urn:memwarden:reason:{refusal.reason}",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": message,
            "instance": f"urn:memwarden:decision:{answer.decision}",
            "message": message,
            "decision": answer.decision,
            "error": {"code": refusal.reason, "message": message},
        },
    )
    if status == 503:
        reply.headers["Retry-After"] = "1"
    return reply


def to_response(answer: Answer) -> web.Response:
    refusal = answer.refusal or (Refusal(Reason.INTERNAL_ERROR) if answer.reply is None else None)
    reply = _problem(answer, refusal) if refusal is not None else answer.reply or Reply(500)
    error = "" if refusal is None else f"; error={_PROXY_ERRORS.get(reply.status, 'http_request_denied')}"
    headers = mark_relayed(reply.headers, f"memwarden{error}")
    verdict, reason = answer.judgement or (None, None)
    receipt = answer.receipt if len(answer.receipt or "") <= _LONGEST_RECEIPT_HEADER else None
    ours = (verdict, answer.decision, refusal.reason if refusal else reason, answer.mode, answer.tombstone, receipt)
    for name, value in zip(_OUR_HEADERS, ours, strict=True):
        # A vendor must not be able to speak for the gateway.
        if value is not None:
            headers[name] = str(value)
        elif name in headers:
            del headers[name]
    return web.Response(status=reply.status, headers=headers, body=reply.body or None)


def refuse_without_tenant(refusal: Refusal) -> web.Response:
    decision, reason = new_id(), refusal.reason.value
    log.warning("request_refused", tenant=None, decision=decision, reason=reason)
    response = to_response(Answer(decision=decision, refusal=refusal))
    metrics.requests("", reason, response.status).inc()
    return response
