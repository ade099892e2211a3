"""A gateway in the test's own process, with its vendor, its clients and its log."""

import contextlib
import io
import json
import secrets
from functools import cache
from pathlib import Path
from unittest import mock

import aiohttp
import yaml

from gateway.audit.logs import configure_logs
from gateway.cli.gateway import run_gateway
from gateway.policy.secrets import Secrets
from gateway.policy.settings import Settings
from gateway.runtime import tenants
from gateway.runtime.listeners import bind
from gateway.simulator import Simulator
from gateway.vendors.profile.model import load_profile
from tests.support.clients import Client, Http
from tests.support.waiting import until

SECRETS = Secrets(b"k" * 32, None, "admin-token-for-tests")
QUIESCENT = {"lazy": False, "audit": False, "index_complete": True}
"""The `references` under which an unreferenced record is really deleted."""
LOG = io.StringIO()
_shipped_profile = cache(load_profile)


def _load_profile(source):
    """Reading one takes longer than most tests do. A test's own file may have changed."""
    return load_profile(source) if Path(source).suffix else _shipped_profile(source)


class Stack:
    def __init__(self, gateway, vendor_url, simulator, session, name, policy_file):
        self.gateway, self.sim, self.session, self.name = gateway, simulator, session, name
        self.vendor_url, self.policy_file = vendor_url, policy_file
        self.http = Http(session, gateway.url)
        self.admin = Http(session, gateway.admin_url, {"Authorization": f"Bearer {SECRETS.admin_token}"})
        self.alice, self.bob = self.client("alice"), self.client("bob")
        self._log_start = self._parsed_to = LOG.tell()
        self._lines = []

    @property
    def tenant(self):
        return self.gateway.tenants.active[self.name]

    def client(self, user, **more):
        return Client(self.session, self.gateway.url, user, **more)

    def direct(self, user, **more):
        """A caller who goes around the gateway."""
        return Client(self.session, self.vendor_url, user, **more)

    def operate(self, method, path, **arguments):
        return self.admin.request(method, f"/v1/tenants/{self.name}/{path}", **arguments)

    async def set_policy(self, **policy):
        self.policy_file.write_text(yaml.safe_dump({"tenant": self.name, **policy}))
        await self.gateway.reload()

    def log(self):
        return LOG.getvalue()[self._log_start :]

    def events(self, event=None, **fields):
        if LOG.tell() > self._parsed_to:
            new = LOG.getvalue()[self._parsed_to :].split("\n")[:-1]
            self._lines += map(json.loads, new)
            self._parsed_to += sum(len(line) + 1 for line in new)
        return [line for line in self._lines if event in (None, line["event"]) and fields.items() <= line.items()]

    async def event(self, event, **fields):
        return (await until(lambda: self.events(event, **fields)))[-1]

    def mutations(self):
        return [(method, path) for method, path, _ in self.sim.requests if method != "GET" and path != "/v1/search"]


@contextlib.asynccontextmanager
async def open_stack(
    directory, *faults, redis, policy=None, settings=None, upstream=None, profile="reference", simulator=None,
    tenant=None, keys=SECRETS, may_crash=False,
):  # fmt: skip
    """Fails the test if anything in the gateway crashed, since a crash is otherwise turned into a verdict."""
    configure_logs(LOG)
    name = tenant or f"t{secrets.token_hex(4)}"
    policy_file = directory / f"{name}-{secrets.token_hex(2)}.yaml"
    policy_file.write_text(yaml.safe_dump({"tenant": name, **(policy or {})}))
    async with contextlib.AsyncExitStack() as exits:
        if upstream is None and simulator is None:
            simulator = await exits.enter_async_context(Simulator(faults))
        upstream = upstream or simulator.url
        given = {"upstream": upstream, "profile": str(profile), "policy": str(policy_file), **(settings or {})}
        given |= {"listen": "127.0.0.1:0", "admin_listen": "127.0.0.1:0", "data_dir": given.get("data_dir", directory)}
        given["timeouts"] = {"drain": 0.05, "index": 10, **given.get("timeouts", {})}
        config = Settings.model_validate(given)
        with mock.patch.object(tenants, "load_profile", _load_profile):
            plans = tenants.plan_tenants(config)
        gateway = await exits.enter_async_context(run_gateway(config, plans, keys, bind(config), redis))
        session = aiohttp.ClientSession(auto_decompress=False, cookie_jar=aiohttp.DummyCookieJar())
        stack = Stack(gateway, upstream, simulator, await exits.enter_async_context(session), name, policy_file)
        yield stack
        assert may_crash or [line for line in stack.events() if line["event"].endswith("_crashed")] == []
