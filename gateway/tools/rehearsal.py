"""Admission with no vendor and no index, for policy tests: the guards' own checks, up to their first call."""

from typing import NamedTuple, cast

from msgspec.structs import replace
from redis.asyncio import Redis

from gateway.audit.keys import Keyring
from gateway.guards.answers import read_directives, take_directives
from gateway.guards.dispatch import admit_prose, admit_unguarded
from gateway.guards.forget_requests import named_targets, read_selector
from gateway.guards.read.guard import admit_read
from gateway.guards.tasks import Tasks
from gateway.guards.tenant import Tenant
from gateway.guards.write.request import apply_policy, read_write
from gateway.index.queue import Queue
from gateway.index.store import Index
from gateway.policy.settings import Settings
from gateway.rules.verdicts import Reason, Refusal
from gateway.runtime.tenants import TenantPlan
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.routes import FORGETS, WRITES, Action
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.reading.requests import read_call
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.wire import Request


class Admitted(NamedTuple):
    ttls: tuple[float | None, ...] = ()
    """For each record of a write, the lifetime that the gateway would hold it to."""


def offline_tenant(plan: TenantPlan, settings: Settings) -> Tenant:
    """It has no connection, since nothing that is asked of it makes a call."""
    policy, unused = plan.loaded.policy, cast(HttpTransport, None)
    index = Index(cast(Redis, None), policy.tenant, settings)
    reader, budget = RecordReader(plan.profile, policy.references.fields), Budget(None, settings.timeouts.check)
    vendor, queue = Vendor(plan.profile, unused, reader, budget, index.now), Queue(index, settings.timeouts.lease)
    keyring = Keyring([bytes(32)])
    return Tenant(policy, plan.loaded.revision, settings.limits, unused, vendor, index, queue, Tasks(), keyring)


def rehearse(tenant: Tenant, request: Request) -> Admitted:
    """Raises the Refusal that an enforcing gateway would answer with."""
    request = replace(request, headers=request.headers.copy())
    own_headers = take_directives(request.headers)
    matches = tenant.router.match(request.method, request.target, request.headers)
    if matches and len(request.body) > tenant.limits.request_bytes:
        raise Refusal(Reason.TOO_LARGE)
    call = read_call(request, tenant.profile, matches, tenant.limits) if matches else None
    if call is None or call.route.action not in (*WRITES, *FORGETS, Action.READ):
        admit_unguarded(tenant, call.route if call else None, call, own_headers)
        return Admitted()
    admit_prose(tenant, call)
    if call.route.action in WRITES:
        job = read_write(tenant, call, read_directives(own_headers))
        apply_policy(tenant, call, job)
        return Admitted(tuple(item.asked.ttl for item in job.items))
    if call.route.action in FORGETS:
        read_directives(own_headers)
        (named_targets if call.route.action is Action.FORGET else read_selector)(tenant, call)
    else:
        admit_read(tenant, call)
    return Admitted()
