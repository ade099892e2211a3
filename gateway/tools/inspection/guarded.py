"""A gateway of the inspection's own, with a temporary index, which shows what the vendor said to each request."""

import asyncio
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace
from multidict import CIMultiDict

from gateway.guards.answers import Answer
from gateway.guards.dispatch import guard
from gateway.guards.tenant import Tenant
from gateway.policy.loading import LoadedPolicy, revision_of
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.policy.tenant import Policy
from gateway.rules.verdicts import Reason, Refusal
from gateway.runtime.startup import index_url, open_index
from gateway.runtime.tenants import TenantPlan, Tenants
from gateway.tools.inspection.bench import Bench
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.model import Profile
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, Request, Transport, VendorError

_Sent = tuple[str, str, bytes]


@dataclass
class Exchange:
    call: Call
    answer: Answer
    """What the client gets."""
    reply: Reply | None
    """The vendor's own, to this very request. None if the gateway did not send it."""


class Way(Protocol):
    """To the vendor: straight, or through the guards."""

    async def send(self, call: Call) -> Exchange: ...


@dataclass
class Direct:
    _bench: Bench

    async def send(self, call: Call) -> Exchange:
        try:
            reply = await self._bench.send(call.request)
        except VendorError as error:
            return Exchange(call, Answer(refusal=error), None)
        return Exchange(call, Answer(reply), reply)


def _as_sent(request: Request) -> _Sent:
    return request.method, request.target, request.body


# Those that the vendor gave during one request to the guards. Several are under way at a time.
_replies: ContextVar[dict[_Sent, Reply]] = ContextVar("replies")


class _Listener:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.withheld: dict[_Sent, Reply] = {}
        """Requests that never reach the vendor, and what is answered in its place."""

    async def send(self, request: Request, *, own: bool) -> Reply:
        reply = self.withheld.get(_as_sent(request)) or await self._transport.send(request, own=own)
        # A copy, since the read guard takes hits out of the one that it gets.
        _replies.get({}).setdefault(_as_sent(request), replace(reply, _view=None))
        return reply

    async def close(self) -> None:
        """The transport is the inspection's to close."""


@dataclass
class Guards:
    _tenant: Tenant
    _listener: _Listener

    async def send(self, call: Call) -> Exchange:
        replies: dict[_Sent, Reply] = {}
        _replies.set(replies)
        try:
            answer = await guard(self._tenant, call, CIMultiDict())
        except Refusal as refusal:
            answer = Answer(refusal=refusal)
        return Exchange(call, answer, replies.get(_as_sent(call.request)))

    def withhold(self, forget: Call, repeated_as: Request) -> None:
        """From now on this forget, and the guards' own repeat of it, only seem to succeed."""
        variables = {**forget.view, "count": 1, "addresses": []}
        success = forget.route.success.build(variables) if forget.route.success else Reply(204)
        self._listener.withheld |= dict.fromkeys(map(_as_sent, [forget.request, repeated_as]), success)


async def write_by(way: Way, bench: Bench, sample: Sample, call: Call) -> Exchange:
    """Raises the guards' refusal if they did not send it."""
    sent: list[Exchange] = []

    async def send(_request: Request) -> Reply:
        sent.append(exchange := await way.send(call))
        if exchange.reply is None:
            raise exchange.answer.refusal or VendorError(Reason.VENDOR_UNREACHABLE, sent=False)
        return exchange.reply

    await bench.store(sample, call.request, send)
    return sent[0]


class OwnGuards(NamedTuple):
    default: Guards
    rejecting: Guards
    """Under `reanimation: reject`, where a profile that takes two owners for one harms the second."""


def _plan(profile: Profile, reanimation: str, wait: float) -> TenantPlan:
    # A tombstone would leave a marker at the vendor, and an ephemeral level would refuse a sample with no TTL.
    forgets = {"at_vendor": "delete", "reanimation": reanimation}
    writes = {"scopes": {level: {"ephemeral": False} for level in profile.scope.ephemeral}}
    given = {"tenant": reanimation, "reply_deadline": wait, "forgets": forgets, "writes": writes}
    policy = Policy.model_validate(given)
    return TenantPlan(LoadedPolicy(policy, revision_of(policy)), profile, "", None)


@asynccontextmanager
async def own_guards(profile: Profile, transport: Transport, wait: float) -> AsyncIterator[OwnGuards]:
    """Raises IndexUnusable."""
    listener, keys, names = _Listener(transport), Secrets(secrets.token_bytes(32), None, ""), ("flag", "reject")
    with tempfile.TemporaryDirectory(prefix="memwarden-") as folder:
        settings = Settings(data_dir=Path(folder), ephemeral=True)
        async with index_url(settings) as url, open_index(url, settings, keys) as (redis, keyring):
            if (task := asyncio.current_task()) is not None and task.cancelling():
                # On Python 3.11, a Redis call that ends at that very moment swallows a Ctrl-C.
                raise asyncio.CancelledError
            tenants = Tenants(settings, redis, keyring, dict.fromkeys(names, listener))
            tenants.apply([_plan(profile, name, wait) for name in names])
            try:
                yield OwnGuards(*(Guards(tenants.active[name], listener) for name in names))
            finally:
                await tenants.close(0)
