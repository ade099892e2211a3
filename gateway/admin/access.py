"""Who may use the admin listener, and how its errors are told."""

import hashlib
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gateway.admin.page import sign_in_page
from gateway.audit.logs import crash, log
from gateway.guards.answers import is_failure
from gateway.guards.tenant import Tenant
from gateway.policy.settings import AdminToken
from gateway.rules.verdicts import Reason, Refusal
from gateway.runtime.tenants import Tenants

TENANTS = web.AppKey("tenants", Tenants)
TOKEN = web.RequestKey("token", AdminToken)
OPEN_PATHS = ("/livez", "/healthz", "/readyz", "/metrics")
ON_EVERY_REPLY = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class AdminError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


def gatekeeper(tokens: Iterable[AdminToken]) -> Middleware:
    # A look-up by digest takes no longer for a nearly right token.
    by_digest = {_digest(token.token.get_secret_value()): token for token in tokens}

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in OPEN_PATHS:
            scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
            token = by_digest.get(_digest(secret.strip())) if scheme.lower() == "bearer" else None
            if token is None:
                raise AdminError(401, "unauthorized", "The admin token is missing or wrong.")
            if token.read_only and request.method not in ("GET", "HEAD"):
                raise AdminError(403, "forbidden", "This admin token is read-only.")
            request[TOKEN] = token
        return await handler(request)

    return admit


@web.middleware
async def tell_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    response = await _answer(request, handler)
    response.headers.update(ON_EVERY_REPLY)
    if response.status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="memwarden"'
    return response


async def _answer(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except AdminError as error:
        failure = error
    except Refusal as refusal:
        status = 503 if is_failure(refusal) else 400 if refusal.reason is Reason.MALFORMED_REQUEST else 422
        failure = AdminError(status, refusal.reason, str(refusal))
    except web.HTTPException as error:
        failure = AdminError(error.status, error.reason.lower().replace(" ", "_"), f"{error.reason}.")
    except Exception as error:
        log.error("admin_request_crashed", **crash(error))
        failure = AdminError(500, Reason.INTERNAL_ERROR, Reason.INTERNAL_ERROR.meaning)
    if failure.status == 401 and request.path in ("/", "/console") and "text/html" in request.headers.get("Accept", ""):
        return sign_in_page()
    return web.json_response({"error": {"code": failure.code, "message": str(failure)}}, status=failure.status)


def visible_tenants(request: web.Request) -> dict[str, Tenant]:
    only = request[TOKEN].tenant
    return {name: tenant for name, tenant in request.app[TENANTS].active.items() if only in (None, name)}


def tenant_of(request: web.Request) -> Tenant:
    """A token for one tenant does not learn whether others exist."""
    tenant = visible_tenants(request).get(request.match_info["tenant"])
    if tenant is None:
        raise AdminError(404, Reason.UNKNOWN_TENANT, "There is no such tenant for this admin token.")
    return tenant
