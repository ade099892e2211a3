import json

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.clients import Http
from tests.support.processes import memwarden
from tests.support.stack import SECRETS

HOSTILE = "<img src=x onerror=alert(1)>[bold]\x1b[31m\r\nX-Injected: 1\u202e<!channel>"
"""Markup for a page, a terminal, a header and Slack."""


class Member:
    def __init__(self, stack, name, key, sim, file):
        self.name, self.sim, self.file, self._stack = name, sim, file, stack
        self.alice = stack.client("alice", key=key)

    def operate(self, method, path, **arguments):
        return self._stack.admin.request(method, f"/v1/tenants/{self.name}/{path}", **arguments)

    def edit(self, **changes):
        self.file.write_text(yaml.safe_dump(yaml.safe_load(self.file.read_text()) | changes))


class Fleet:
    def __init__(self, stack, directory, suffix, **sims):
        self.stack, self.directory = stack, directory
        self.acme, self.globex = (
            Member(stack, f"{name}-{suffix}", f"{name}-key", sims[name], directory / f"{name}.yaml")
            for name in ("acme", "globex")
        )


def with_token(stack, token):
    return Http(stack.session, stack.gateway.admin_url, {"Authorization": f"Bearer {token}"} if token else {})


def command(stack, *arguments, token=SECRETS.admin_token):
    return memwarden(*arguments, env={"MEMWARDEN_ADMIN_URL": stack.gateway.admin_url, "MEMWARDEN_ADMIN_TOKEN": token})


async def stored(tenant, **query):
    return (await tenant.operate("GET", "events", params=query)).json["events"]


async def escalations(tenant):
    return (await tenant.operate("GET", "escalations")).json["escalations"]


async def ledger(tenant, event):
    lines = map(json.loads, (await tenant.operate("GET", "ledger")).body.splitlines())
    return [line["entry"] for line in lines if line.get("entry", {}).get("event") == event]


async def scrape(admin):
    text = (await admin.request("GET", "/metrics")).body.decode()
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


async def metric(admin, name, **labels):
    samples = await scrape(admin)
    return sum(s.value for s in samples if s.name == f"memwarden_{name}" and labels.items() <= s.labels.items())
