"""The life of an MCP call, whichever transport brought it: route, guard, result."""

from urllib.parse import unquote

from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.audit.logs import crash, log
from gateway.guards.answers import Answer
from gateway.guards.dispatch import admit_unguarded, guard_for_a_client, refuse
from gateway.guards.tenant import Tenant
from gateway.operations.coverage import count_route, report_unknown_route
from gateway.proxy.mcp.answers import to_outcome
from gateway.proxy.mcp.messages import as_request
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.profile.routes import FORGETS, GUARDED, Action
from gateway.vendors.reading.bodies import malformed
from gateway.vendors.reading.requests import Call, read_call
from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.link import ERRAND, CallResult, Errand
from gateway.vendors.transports.wire import Request, VendorError


async def guard_message(tenant: Tenant, errand: Errand, directives: CIMultiDict[str]) -> CallResult | None:
    """None for a message that may pass unchanged."""
    if errand.message.get("method") not in rpc.CALLS:
        return None
    token = ERRAND.set(errand)
    try:
        return await _McpExchange(tenant, errand, directives).run()
    except Refusal as refusal:
        answer = refuse(tenant, errand.route, refusal)
        if tenant.observing and not isinstance(refusal, VendorError):
            return errand.outcome
        return to_outcome(errand, answer)
    except Exception as error:
        log.error("request_crashed", tenant=tenant.name, **crash(error))
        return to_outcome(errand, refuse(tenant, errand.route, Refusal(Reason.INTERNAL_ERROR)))
    finally:
        ERRAND.reset(token)


class _McpExchange:
    def __init__(self, tenant: Tenant, errand: Errand, directives: CIMultiDict[str]) -> None:
        self._tenant, self._errand, self._directives = tenant, errand, directives

    async def run(self) -> CallResult | None:
        tenant = self._tenant
        request = as_request(self._errand.message, self._errand.carrier.headers.copy())
        matches = tenant.router.match(request.method, request.target, {})
        call = read_call(request, tenant.profile, matches, tenant.limits)
        self._errand.route = call.route if call else None
        if call is not None and call.route.action in GUARDED and call.route.action is not Action.REFUSE:
            return await self._guard(call)
        admit_unguarded(tenant, self._errand.route, call, self._directives)
        if self._errand.route is None:
            # What follows a resource's scheme may be a query.
            report_unknown_route(tenant, request.method, request.target.partition(":")[0][:128])
        else:
            count_route(tenant, self._errand.route)
        if tenant.observing or not self._is_unchecked_delete(request):
            return None
        return to_outcome(self._errand, Answer(await tenant.vendor.forward(request)), unchecked=True)

    async def _guard(self, call: Call) -> CallResult:
        tenant, errand, is_read = self._tenant, self._errand, call.route.action is Action.READ
        if errand.message["params"].get("task") is not None:
            raise malformed("A memory tool cannot be called as a task, whose result would come back unchecked.")
        count_route(tenant, call.route)
        answer = await guard_for_a_client(tenant, call, self._directives)
        if tenant.observing:
            unchanged = errand.outcome if answer.reply is errand.reply else None
            return unchanged or to_outcome(errand, Answer(answer.reply, refusal=answer.refusal), is_read=is_read)
        if is_read and errand.reply is not None and errand.reply.ok and isinstance(errand.reply.view["body"], str):
            raise VendorError(Reason.UNREADABLE_REPLY, "It is not JSON, so it cannot be filtered.", sent=True)
        if unchecked := self._is_unchecked_delete(call.request):
            # The verdict on the edit says nothing of what was to be removed.
            answer = answer if answer.refusal else replace(answer, judgement=None)
        return to_outcome(errand, answer, is_read=is_read, unchecked=unchecked)

    def _is_unchecked_delete(self, request: Request) -> bool:
        action = self._errand.route.action if self._errand.route else None
        spec = self._tenant.profile.mcp
        listed = spec is not None and request.method == "TOOL" and unquote(request.target[1:]) in spec.unchecked_deletes
        return listed and action not in (*FORGETS, Action.PASS)
