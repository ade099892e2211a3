"""The life of an application's call, in the gateway: route, guard, answer."""

from multidict import CIMultiDict

from gateway.audit.logs import crash, log
from gateway.guards.answers import Answer, is_failure
from gateway.guards.dispatch import admit_unguarded, guard, refuse
from gateway.guards.tenant import Tenant
from gateway.guards.timing import measured
from gateway.library.transactions import admit_uncommitted_write, forward_uncommitted
from gateway.operations.coverage import count_route, report_unknown_route
from gateway.rules.records import Identity
from gateway.rules.verdicts import Reason, Refusal
from gateway.threads import has_a_loop, on_the_loop
from gateway.vendors.profile.routes import GUARDED, WRITES, Action, Route
from gateway.vendors.reading.requests import Call, read_call
from gateway.vendors.transports.libraries.transport import Part
from gateway.vendors.transports.wire import Reply, VendorError


class Exchange:
    def __init__(self, tenant: Tenant, part: Part, directives: dict[str, str]) -> None:
        self._tenant, self._request, self._directives = tenant, part.request, CIMultiDict(directives)
        self._may_be_rolled_back = part.may_be_rolled_back
        self._answer = Answer()
        self.route: Route | None = None

    async def answer(self) -> Answer:
        await measured(self._tenant.name, self, {}, self._serve())
        return self._answer

    async def _serve(self) -> Reply:
        """Returns what the metrics count."""
        try:
            self._answer = await self._run()
        except Refusal as refusal:
            await on_the_loop()
            self._answer = refuse(self._tenant, self.route, refusal)
        except Exception as error:
            if not has_a_loop():
                # In the program's own thread it may come from a signal handler, such as a task's time limit.
                raise
            log.error("request_crashed", tenant=self._tenant.name, **crash(error))
            self._answer = refuse(self._tenant, self.route, Refusal(Reason.INTERNAL_ERROR))
        if self._answer.refusal is None and self._answer.reply is not None:
            return self._answer.reply
        self._answer.refusal = self._answer.refusal or Refusal(Reason.INTERNAL_ERROR)
        return Reply(503 if is_failure(self._answer.refusal) else 422)

    async def _run(self) -> Answer:
        tenant, request = self._tenant, self._request
        try:
            matches = tenant.router.match(request.method, request.target, {})
            self.route = matches[0].route if matches else None
            if len(request.body) > tenant.limits.request_bytes:
                raise Refusal(Reason.TOO_LARGE, f"As JSON it is larger than {tenant.limits.request_bytes} bytes.")
            call = read_call(request, tenant.profile, matches, tenant.limits)
            self.route = call.route if call else None
            if call is not None and call.route.action in GUARDED and call.route.action is not Action.REFUSE:
                count_route(tenant, call.route)
                return await self._guarded(call)
            await on_the_loop()
            admit_unguarded(tenant, self.route, call, self._directives)
        except Refusal as refusal:
            if not tenant.observing or isinstance(refusal, VendorError):
                raise
            refuse(tenant, self.route, refusal)
        if self.route is None:
            report_unknown_route(tenant, request.method, "*")
        else:
            count_route(tenant, self.route)
        return Answer(await tenant.vendor.forward(request))

    async def _guarded(self, call: Call) -> Answer:
        if self._may_be_rolled_back and call.route.action is Action.FORGET:
            asks_for_a_mode = "Memwarden-Forget" in self._directives
            if forwarded := await forward_uncommitted(self._tenant, call, asks_for_a_mode=asks_for_a_mode):
                return forwarded
        elif self._may_be_rolled_back and call.route.action in WRITES:
            admit_uncommitted_write(self._tenant)
        answer = await guard(self._tenant, call, self._directives, may_be_rolled_back=self._may_be_rolled_back)
        if answer.repeated and self._tenant.profile.identities[call.kind.name] is Identity.VENDOR_ID:
            # The imitated success is for clients that retry over a network. A program gets what its library says,
            # which is safe to ask, since no other record can have that id.
            answer.reply = await self._tenant.vendor.forward(self._request)
        return answer
