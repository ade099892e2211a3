"""The tenants that this process serves, and changing their policies while it runs."""

import asyncio
import os
import ssl
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from redis.asyncio import Redis

from gateway.audit.keys import Keyring
from gateway.guards.tasks import Tasks
from gateway.guards.tenant import Tenant
from gateway.guards.timing import MeasuredTransport
from gateway.guards.worker import JOB_TYPES, JobTypes, Worker
from gateway.index.connection import IndexUnusable
from gateway.index.queue import Queue
from gateway.index.store import Index
from gateway.index.stores import FIRST_INDEX, Store
from gateway.migrations.format1_entries import upgrade_entry
from gateway.migrations.jobs import migration_of
from gateway.operations.adoption.backfill import Backfill, BackfillJob
from gateway.operations.missing_indexes import look_for_a_missing_index
from gateway.operations.privacy.criteria import privacy_misfits, with_subject_key
from gateway.operations.privacy.holds import ReleaseJob, carry_out_release
from gateway.operations.privacy.retention import RetentionJob, apply_retention, schedule_retention
from gateway.policy.loading import LoadedPolicy, load_policies
from gateway.policy.problems import ConfigError, Problem
from gateway.policy.settings import Settings
from gateway.runtime.binding import bind_store
from gateway.runtime.stores import store_at, store_behind
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.model import Profile, load_profile
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.storage.configured import index_list_in, storage_for, ttls_in
from gateway.vendors.storage.expiries import StoreTtls
from gateway.vendors.storage.index_list import IndexList
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.mcp.servers import McpServers, base_url, command_of
from gateway.vendors.transports.wire import Transport

_JOB_TYPES: JobTypes = {
    **JOB_TYPES,
    "backfill": (BackfillJob, lambda run: Backfill(run).advance()),
    "release": (ReleaseJob, carry_out_release),
    "retention": (RetentionJob, apply_retention),
}


class TenantPlan(NamedTuple):
    """A tenant's files, read and checked."""

    loaded: LoadedPolicy
    profile: Profile
    url: str
    """Empty for a local MCP server."""
    ca_file: Path | None


def plan_tenants(settings: Settings) -> list[TenantPlan]:
    """Opens no socket. Raises ConfigError."""
    plans, problems = [], []
    profiles: dict[str, Profile] = {}
    for loaded in load_policies(settings.policy, default_upstream=settings.upstream):
        upstream = loaded.policy.upstream
        url, source = upstream.url or settings.upstream, upstream.profile or settings.profile
        url = "" if command_of(upstream, settings) else url
        if url is None or source is None:
            missing = "--upstream URL" if url is None else "--profile NAME"
            problems.append(Problem(loaded.source, None, "", f"tenant {loaded.policy.tenant} needs {missing}"))
            continue
        profiles[source] = profiles.get(source) or load_profile(source)
        if (mcp := profiles[source].mcp) is not None:
            url = base_url(url, mcp)
        elif not url:
            problems.append(Problem(loaded.source, None, "", f"a command needs an MCP profile, and {source} is none"))
        plans.append(TenantPlan(loaded, profiles[source], url, upstream.ca_file or settings.upstream_ca))
        problems += [Problem(loaded.source, None, key, message) for key, message in misfits(loaded, profiles[source])]
        problems += unreadable_ca(plans[-1].ca_file)
    if problems:
        raise ConfigError(problems)
    return plans


def store_of(plan: TenantPlan, settings: Settings) -> Store:
    upstream, profile = plan.loaded.policy.upstream, plan.profile
    if profile.mcp is not None and (command := command_of(upstream, settings)):
        environment = {**os.environ, **{name: value.get_secret_value() for name, value in upstream.env.items()}}
        return store_behind(profile.mcp, command, environment, profile.name)
    return store_at(plan.url, profile.name)


def misfits(loaded: LoadedPolicy, profile: Profile) -> list[tuple[str, str]]:
    """Names in a policy that mean nothing under its profile, and would silently protect nothing."""
    policy, scope = loaded.policy, profile.scope
    found = [
        (f"owns.{name}", f"profile {profile.name} has the dimensions {', '.join(scope.dimensions)}")
        for name in policy.owns
        if name not in scope.dimensions
    ]
    if scope.path is None:
        found += [
            (f"writes.scopes.{name}", f"profile {profile.name} has the scopes {', '.join([*scope.levels, '*'])}")
            for name in policy.writes.scopes
            if name not in (*scope.levels, "*")
        ]
    return [*found, *privacy_misfits(policy, profile)]


def unreadable_ca(path: Path | None) -> list[Problem]:
    try:
        if path is not None:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        return [Problem(path, None, "", "holds no CA certificate in PEM form")]
    return []


class Tenants:
    def __init__(
        self,
        settings: Settings,
        redis: Redis,
        keyring: Keyring,
        transports: Mapping[str, Transport] | None = None,
        storage: Sequence[Storage] = (),
        ttls: StoreTtls | None = None,
        index_list: IndexList | None = None,
    ) -> None:
        """A tenant that is named in `transports` reaches its vendor through that one, which the caller closes.

        The rest was found from a wrapped object. A policy's own surface of the same type replaces one.
        """
        self._found_storage, self._found_ttls, self._found_list = storage, ttls, index_list
        self.settings = settings
        self.keyring = keyring
        self.active: dict[str, Tenant] = {}
        self.looking: list[asyncio.Task[None]] = []
        """For missing indexes, since the last `apply`."""
        self._redis = redis
        self._given = transports or {}
        # Also those that a reload has removed: their jobs still run to the end.
        self._known: dict[str, Tenant] = {}
        self._index_names: dict[str, str] = {}
        self._stores: dict[str, Store] = {}
        self._workers: dict[str, Worker] = {}
        self._transports: dict[tuple[str, str, bytes], HttpTransport] = {}
        self._mcp = McpServers(settings)

    async def bind(self, plans: Sequence[TenantPlan], wrapped: Store | None = None) -> None:
        """Finds the index of each tenant's store, before `apply`. Raises IndexUnusable.

        `wrapped` is the store of a library.
        """
        for plan in plans:
            name, store = plan.loaded.policy.tenant, wrapped or store_of(plan, self.settings)
            running = self._stores.get(name)
            if running is None:
                self._index_names[name] = await bind_store(self._redis, name, store, self.settings)
                self._stores[name] = store
            elif running.name != store.name:
                raise IndexUnusable(
                    f"the upstream of tenant {name} has changed from {running.description} to {store.description}, "
                    f"which takes a restart. If the same store has moved, restart with --moved-from "
                    f"{running.description}. If this is another store, give it another tenant"
                )

    def apply(self, plans: Sequence[TenantPlan]) -> None:
        """Requests and jobs in progress keep the Tenant that they began with."""
        before, self.active = self.active, {plan.loaded.policy.tenant: self._build(plan) for plan in plans}
        for name, tenant in (before | self.active).items():
            if tenant.policy.retention:
                tenant.tasks.spawn(schedule_retention(tenant, wanted=name in self.active))
        listed = [tenant for tenant in self.active.values() if tenant.index_list is not None]
        self.looking = [tenant.tasks.spawn(look_for_a_missing_index(tenant)) for tenant in listed]
        self._known |= self.active
        for name in self.active.keys() - self._workers.keys():
            self._workers[name] = Worker(lambda name=name: self._known[name], _JOB_TYPES, migration_of)  # type: ignore[misc]

    def _build(self, plan: TenantPlan) -> Tenant:
        policy, settings = plan.loaded.policy, self.settings
        before = self._known.get(policy.tenant)
        index_name = self._index_names.get(policy.tenant, FIRST_INDEX)
        index = before.index if before else Index(self._redis, policy.tenant, settings, index_name, upgrade_entry)
        connection = (policy.tenant, plan.url, plan.ca_file.read_bytes() if plan.ca_file else b"")
        if connection not in self._transports:
            self._transports[connection] = HttpTransport(plan.url, plan.ca_file, settings.timeouts, settings.limits)
        http = self._transports[connection]
        mcp = self._mcp.transport(plan.profile.mcp, policy.upstream, http) if plan.profile.mcp else None
        budget = Budget(policy.upstream.calls_per_minute, settings.timeouts.check, plan.profile.credential_headers)
        profile, named = with_subject_key(plan.profile, policy.subject_key), [*map(storage_for, policy.storage)]
        storage = [*named, *(each for each in self._found_storage if each.name not in {it.name for it in named})]
        profile = profile.given_storage([each.name for each in storage])
        vendor = Vendor(
            profile,
            MeasuredTransport(policy.tenant, self._given.get(policy.tenant) or mcp or http),
            RecordReader(profile, policy.references.fields),
            budget,
            index.now,
            self._found_ttls or ttls_in(policy.storage),
        )
        queue, tasks = Queue(index, settings.timeouts.lease), before.tasks if before else Tasks()
        index_list = self._found_list if self._given else index_list_in(named)
        return Tenant(
            policy, plan.loaded.revision, settings.limits, http, vendor, index, queue, tasks, self.keyring, mcp,
            storage, index_list,
        )  # fmt: skip

    async def close(self, timeout: float) -> None:
        await asyncio.gather(*(worker.stop(timeout) for worker in self._workers.values()))
        await asyncio.gather(self._mcp.close(), *(transport.close() for transport in self._transports.values()))
