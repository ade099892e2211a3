import asyncio
from typing import Any, NamedTuple

import aiohttp
import pytest

from gateway.simulator import Simulator


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any

    @property
    def seq(self):
        return int(self.headers["X-Seq"])


class Client:
    """Calls the API as one caller, written `user/agent/session`; an empty part sends no header."""

    def __init__(self, sim, http, caller="alice/a1/s1", key="key"):
        self.sim, self.http = sim, http
        names = ("X-User-Id", "X-Agent-Id", "X-Session-Id")
        self.headers = {name: value for name, value in zip(names, caller.split("/"), strict=True) if value}
        if key is not None:
            self.headers["Authorization"] = f"Bearer {key}"

    def acting_as(self, caller="alice/a1/s1", key="key"):
        return Client(self.sim, self.http, caller, key)

    async def call(self, method, path, **options):
        async with self.http.request(method, self.sim.url + path, headers=self.headers, **options) as reply:
            body = await (reply.json() if reply.content_type == "application/json" else reply.text())
            return Reply(reply.status, body, reply.headers)

    async def write(self, id="M1", content="secret", scope="user", **fields):
        return await self.call("POST", "/v1/memories", json={"id": id, "content": content, "scope": scope, **fields})

    async def get(self, id="M1"):
        return await self.call("GET", f"/v1/memories/{id}")

    async def meta(self, id="M1"):
        return (await self.get(f"{id}/meta")).body

    async def patch(self, id="M1", **fields):
        return await self.call("PATCH", f"/v1/memories/{id}", json=fields)

    async def delete(self, id="M1"):
        return await self.call("DELETE", f"/v1/memories/{id}")

    async def page(self, **params):
        return (await self.call("GET", "/v1/memories", params=params)).body

    async def listed(self, **params):
        return [record["id"] for record in (await self.page(**params))["results"]]

    async def found(self, query="secret", **fields):
        reply = await self.call("POST", "/v1/search", json={"query": query, **fields})
        return [record["id"] for record in reply.body["results"]]

    async def reads_secret(self, id="M1"):
        return (await self.get(id)).body.get("content") == "secret"

    async def until_status(self, status, id="M1"):
        async with asyncio.timeout(20):
            while (await self.get(id)).status != status:
                await asyncio.sleep(0.01)


@pytest.fixture
async def serve():
    """Starts a simulator and returns Alice's client for it."""
    started = []

    async def start(*faults, **options):
        started.append(sim := Simulator(faults, **options))
        await sim.start()
        return Client(sim, http)

    async with aiohttp.ClientSession() as http:
        yield start
    for sim in started:
        await sim.stop()


@pytest.fixture
async def alice(serve):
    return await serve()
