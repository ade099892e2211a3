"""Lineage, erasure and restore."""

from typing import TypeVar

from aiohttp import web
from pydantic import Field, ValidationError

from gateway.admin.access import TOKEN, AdminError, tenant_of
from gateway.operations.lineage import lineage
from gateway.operations.operator import Erasure, Operator, preview_erasure, start_erasure
from gateway.operations.privacy.criteria import SelectionRequest
from gateway.operations.privacy.erasures import erasure_report
from gateway.operations.restore import restore
from gateway.policy.values import Duration, HeaderName, Model, Secret
from gateway.rules.verdicts import Reason
from gateway.vendors.reading.requests import check_name
from gateway.vendors.transports.wire import VendorRefused

routes = web.RouteTableDef()
M = TypeVar("M", bound=Model)


class ActionBody(Model):
    actor: str | None = Field(default=None, max_length=256)
    vendor_headers: dict[HeaderName, Secret] = Field(default_factory=dict)

    def operator(self, request: web.Request) -> Operator:
        headers = {name: value.get_secret_value() for name, value in self.vendor_headers.items()}
        return Operator(request[TOKEN].name, headers, self.actor)


class SelectionBody(ActionBody):
    subject: str | None = None
    scope: dict[str, str] | None = None
    text: str | None = Field(default=None, max_length=4096)
    type: str | None = Field(default=None, max_length=128)
    older_than: Duration | None = None

    @property
    def asked(self) -> SelectionRequest:
        return SelectionRequest(self.subject, self.scope, self.text, self.type, self.older_than)


class EraseBody(SelectionBody):
    record: str | None = None
    reason: str = Field(default="erasure", max_length=256)
    preview: bool = False


class RestoreBody(ActionBody):
    record: str


async def read_body(request: web.Request, model: type[M]) -> M:
    try:
        return model.model_validate_json(await request.read() or b"{}")
    except ValidationError as error:
        causes = [f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()]
        raise AdminError(400, Reason.MALFORMED_REQUEST, "; ".join(causes)) from None


@routes.get("/v1/tenants/{tenant}/lineage")
async def get_lineage(request: web.Request) -> web.Response:
    """Takes `id`. Gives `root`, `nodes` by key with their `legal_holds`, `referred_to_by` and `truncated`."""
    tenant = tenant_of(request)
    if not (record := request.query.get("id")):
        raise AdminError(400, Reason.MALFORMED_REQUEST, "Give the record as ?id=.")
    return web.json_response(await lineage(tenant, check_name("the id", record)))


@routes.post("/v1/tenants/{tenant}/erasures")
async def post_erasure(request: web.Request) -> web.Response:
    """Takes `record` or a selection, `reason` and `preview`. Gives 202 with a `decision`; for a preview, counts, a
    sample, `legal_holds` and `near`.
    """
    tenant, body = tenant_of(request), await read_body(request, EraseBody)
    erasure, operator = Erasure(body.record, reason=body.reason, **body.asked._asdict()), body.operator(request)
    if body.preview:
        return web.json_response(await preview_erasure(tenant, operator, erasure))
    return web.json_response({"decision": await start_erasure(tenant, operator, erasure)}, status=202)


@routes.get("/v1/tenants/{tenant}/erasures/{decision}")
async def get_erasure(request: web.Request) -> web.Response:
    """Gives `verdict`, `reason` and `counts` as they are now, and the progress: `finished`, `listed`, `hidden`,
    `settled` and `stalled` (null, or `since` and `cause`). In the end also the `receipt`, what it says as `signed`, and
    how often a record `came_back`.
    """
    status = await erasure_report(tenant_of(request), request.match_info["decision"])
    if status is None:
        raise AdminError(404, "not_found", "There is no such erasure.")
    return web.json_response(status)


@routes.post("/v1/tenants/{tenant}/restores")
async def post_restore(request: web.Request) -> web.Response:
    """Takes `record`. Gives `decision`, `verdict` and `reason`."""
    tenant, body = tenant_of(request), await read_body(request, RestoreBody)
    try:
        answer = await restore(tenant, body.operator(request), body.record)
    except VendorRefused as refused:
        raise AdminError(422, "vendor_refused", f"The vendor refused the write with {refused.reply.status}.") from None
    if answer.refusal is not None:
        raise answer.refusal
    verdict, reason = answer.judgement or (None, None)
    return web.json_response({"record": body.record, "decision": answer.decision, "verdict": verdict, "reason": reason})
