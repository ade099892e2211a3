"""A gateway of the inspection's own, with a temporary index, which shows what the vendor said to each request."""

import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.guards.answers import Answer
from gateway.guards.dispatch import guard
from gateway.guards.tenant import Tenant
from gateway.policy.loading import LoadedPolicy, revision_of
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.policy.tenant import Policy
from gateway.rules.verdicts import Refusal
from gateway.runtime.startup import index_url, open_index
from gateway.runtime.tenants import TenantPlan, Tenants
from gateway.vendors.profile.model import Profile
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, Request, Transport

_NAME = "inspect"


@dataclass
class GuardedExchange:
    call: Call
    answer: Answer
    reply: Reply | None
    """The vendor's own, to this very request. None if the gateway did not send it."""


class _Listener:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.replies: dict[tuple[str, str, bytes], Reply] = {}

    async def send(self, request: Request, *, own: bool) -> Reply:
        reply = await self._transport.send(request, own=own)
        # A copy, since the read guard takes hits out of the one that it gets.
        self.replies.setdefault((request.method, request.target, request.body), replace(reply, _view=None))
        return reply

    async def close(self) -> None:
        """The transport is the inspection's to close."""


@dataclass
class Guards:
    _tenant: Tenant
    _listener: _Listener

    async def send(self, call: Call) -> GuardedExchange:
        sent = (call.request.method, call.request.target, call.request.body)
        self._listener.replies.pop(sent, None)
        try:
            answer = await guard(self._tenant, call, CIMultiDict())
        except Refusal as refusal:
            answer = Answer(refusal=refusal)
        return GuardedExchange(call, answer, self._listener.replies.get(sent))


@asynccontextmanager
async def own_guards(profile: Profile, transport: Transport, wait: float) -> AsyncIterator[Guards]:
    """Raises IndexUnusable."""
    # A tombstone would leave a marker at the vendor, and an ephemeral level would refuse a sample with no TTL.
    lasting = {"scopes": {level: {"ephemeral": False} for level in profile.scope.ephemeral}}
    policy = Policy.model_validate(
        {"tenant": _NAME, "reply_deadline": wait, "forgets": {"at_vendor": "delete"}, "writes": lasting}
    )
    listener, keys = _Listener(transport), Secrets(secrets.token_bytes(32), None, "")
    with tempfile.TemporaryDirectory(prefix="memwarden-") as folder:
        settings = Settings(data_dir=Path(folder), ephemeral=True)
        async with index_url(settings) as url, open_index(url, settings, keys) as (redis, keyring):
            tenants = Tenants(settings, redis, keyring, {_NAME: listener})
            tenants.apply([TenantPlan(LoadedPolicy(policy, revision_of(policy)), profile, "", None)])
            try:
                yield Guards(tenants.active[_NAME], listener)
            finally:
                await tenants.close(0)
