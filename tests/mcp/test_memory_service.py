"""The tools of the real mcp-memory-service, on both of its MCP endpoints, with the official client."""

import contextlib
import hashlib
import json
import uuid

import pytest

from tests.mcp.support import connect, listens, ruling, text_of
from tests.support.waiting import until
from tests.vendors.processes import free_port, installed, running
from tests.vendors.servers import KEY, serve
from tests.vendors.test_mcp_memory_service_guarded import long_text

pytestmark = pytest.mark.vendor
PARTIAL = ("partial", "residue_kept")


@pytest.fixture(scope="module")
def servers():
    """Its REST server, whose /mcp answers in JSON, and on the same file its SDK server, which answers in events."""
    with serve("mcp-memory-service") as rest:
        port = free_port()
        command = [installed("mcp-memory-service/bin/memory"), "server", "--streamable-http"]
        command += ["--sse-host", "127.0.0.1", "--sse-port", port]
        with running(command, rest.home, lambda: listens(port), memory_service_environment(rest.home)):
            yield {"json": rest.url, "events": f"http://127.0.0.1:{port}"}


def memory_service_environment(home):
    return {
        "MCP_API_KEY": KEY,
        "MCP_MEMORY_BASE_DIR": str(home),
        "MCP_MEMORY_SQLITE_PATH": str(home / "memory.db"),
        "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_MEMORY_OFFLINE": "1",
        "MCP_MDNS_ENABLED": "false",
        "MCP_QUALITY_SYSTEM_ENABLED": "false",
        "MCP_BACKUP_ENABLED": "false",
    }


class Store:
    """One client's use of a store of its own."""

    def __init__(self, client, name):
        self.client, self.name = client, name

    def hash(self, text):
        return hashlib.sha256(f"{self.name} {text}".lower().encode()).hexdigest()

    def put(self, text, **options):
        # A conversation id switches off the refusal of similar texts.
        memory = {"content": f"{self.name} {text}", "conversation_id": "c", "metadata": {"tags": self.name}}
        return self.client.call_tool("memory_store", {**memory, "store": self.name}, **options)

    def delete(self, **arguments):
        return self.client.call_tool("memory_delete", {"store": self.name, **arguments})

    async def hashes(self):
        page = await self.client.call_tool("memory_list", {"store": self.name, "page_size": 100})
        return [memory["content_hash"] for memory in json.loads(text_of(page))["memories"]]


@pytest.fixture(params=["json", "events"])
def open_store(request, servers, start):
    @contextlib.asynccontextmanager
    async def open_store(**policy):
        url, name = servers[request.param], f"s{uuid.uuid4().hex[:10]}"
        stack = await start(upstream=url, profile="mcp-memory-service-tools", policy={"reply_deadline": 60, **policy})
        async with connect(stack.gateway.url, key=KEY) as through, connect(url, key=KEY) as direct:
            yield stack, Store(through, name), Store(direct, name)

    return open_store


async def test_a_delete_is_partial_because_the_row_stays_and_the_text_says_so(open_store):
    async with open_store() as (_, store, direct):
        written = await store.put("Peanut allergy")
        assert ruling(written) == ("verified", None) and store.hash("Peanut allergy") in text_of(written)
        assert "Duplicate" in text_of(await store.put("Peanut allergy"))
        result = await store.delete(content_hash=store.hash("Peanut allergy"))
        assert ruling(result) == PARTIAL and "not verified" in text_of(result)
        assert await direct.hashes() == []


async def test_a_hash_that_is_not_in_the_store_is_absent(open_store):
    async with open_store() as (_, store, direct):
        await store.put("insulin")
        for arguments in ({"content_hash": "0" * 64}, {"content_hash": store.hash("insulin"), "store": "other"}):
            assert ruling(await store.delete(**arguments)) == ("absent", "nothing_to_forget")
        assert await store.hashes() == await direct.hashes() == [store.hash("insulin")]


@pytest.mark.parametrize("open_store", ["json"], indirect=True)
async def test_a_record_beyond_the_first_page_is_found_and_checked(open_store):
    async with open_store() as (_, store, direct):
        for number in range(102):
            await direct.put(f"fact {number}")
        assert store.hash("fact 0") not in await direct.hashes()
        assert ruling(await store.delete(content_hash=store.hash("fact 0"))) == PARTIAL


async def test_the_gateway_holds_a_ttl_and_filters_the_list(open_store):
    async with open_store() as (stack, store, direct):
        assert ruling(await store.put("door code", meta={"memwarden/ttl": 1})) == ("enforced", "ttl_held_by_gateway")
        await stack.event("record_expired")
        assert await direct.hashes() == []
        await direct.put("door code")
        assert await store.hashes() == []
        await stack.event("read_filtered")


@pytest.mark.parametrize("open_store", ["json"], indirect=True)
async def test_every_chunk_of_a_long_text_has_its_ttl(open_store):
    async with open_store() as (_, store, direct):
        written = await store.put(long_text("ann"), meta={"memwarden/ttl": 3})
        assert (ruling(written), len(await direct.hashes())) == (("enforced", "ttl_held_by_gateway"), 3)

        async def all_are_gone():
            return not await direct.hashes()

        await until(all_are_gone)


@pytest.mark.parametrize("open_store", ["json"], indirect=True)
async def test_a_write_that_fails_for_some_chunks_has_its_ttl_on_the_others(open_store):
    async with open_store() as (_, store, direct):
        await store.put(long_text("bob"))
        lasting = await direct.hashes()
        written = await store.put(long_text("bob", 60), meta={"memwarden/ttl": 3})
        assert written.is_error and "chunks failed to store" in text_of(written)
        assert ruling(written) == ("enforced", "ttl_held_by_gateway") and len(await direct.hashes()) > len(lasting)

        async def only_those_are_left():
            return await direct.hashes() == lasting

        await until(only_those_are_left)


@pytest.mark.parametrize("open_store", ["json"], indirect=True)
async def test_a_duplicate_with_no_ttl_gets_the_servers_error_and_makes_its_record_last(open_store):
    async with open_store() as (stack, store, _):
        await store.put("parks on level three", meta={"memwarden/ttl": 60})
        again = await store.put("parks on level three")
        assert again.is_error and "Duplicate content" in text_of(again)
        assert (await stack.tenant.index.entry(store.hash("parks on level three"))).deadline is None


async def test_an_update_keeps_the_ttl(open_store):
    async with open_store() as (stack, store, direct):
        await store.put("door code", meta={"memwarden/ttl": 3})
        for key in (store.hash("door code"), "0" * 64):
            update = {"content_hash": key, "updates": {"tags": ["new"]}}
            reply = text_of(await store.client.call_tool("memory_update", update))
            assert reply.startswith("Successfully updated") is (key != "0" * 64)
        await stack.event("record_expired")
        assert await direct.hashes() == []


async def test_a_delete_by_tag_claims_nothing_and_a_dry_run_is_left_alone(open_store):
    async with open_store() as (_, store, direct):
        await store.put("clinic on mondays")
        for dry_run in (True, "true", 1):
            rehearsal = {"content_hash": store.hash("clinic on mondays"), "dry_run": dry_run}
            assert text_of(await store.delete(**rehearsal)) == text_of(await direct.delete(**rehearsal))
        assert await direct.hashes() == [store.hash("clinic on mondays")]
        result = await store.delete(tags=[store.name])
        assert ruling(result) == (None, None) and "not verified" in text_of(result)
        assert await direct.hashes() == []


async def test_prose_passes_unless_policy_refuses_it(open_store):
    async with open_store() as (stack, store, _):
        await store.put("likes green tea")
        query = {"query": "tea", "store": store.name}
        assert "green tea" in text_of(await store.client.call_tool("memory_search", query))
        await stack.set_policy(routes={"prose": "refuse"})
        refused = await store.client.call_tool("memory_search", query)
        assert refused.is_error and ruling(refused)[1] == "route_forbidden"
