"""The commands and code of the README and the how-to pages do what those pages say."""

import asyncio
import json
import shlex

import pytest
from mcp import Client, StdioServerParameters

from tests.docs.pages import blocks_of
from tests.docs.reader import ADMIN, PROXY, VENDOR, Reader
from tests.mcp.support import connect, create, delete, ruling, server_memory
from tests.profiles.notes import Notes
from tests.support.stub import stub
from tests.vendors.processes import installed
from tests.vendors.servers import postgres

ALICE = "curl -s -H 'Authorization: Bearer demo' -H 'X-User-Id: alice'"
A_STORE_WITH_AN_OLD_RECORD = """
import datetime, os
from langgraph.store.memory import InMemoryStore
from memwarden.langgraph import guard

os.environ["MEMWARDEN_DATA_DIR"] = "in-process"
store = InMemoryStore()
store.put(("memories", "ann"), "drink", {"text": "tea"})
store.get(("memories", "ann"), "drink").updated_at -= datetime.timedelta(days=365)
"""


@pytest.fixture
def reader(tmp_path):
    with Reader(tmp_path) as reader:
        yield reader


@pytest.fixture
def reader_with_langgraph(tmp_path):
    with Reader(tmp_path, installed("in-process/bin")) as reader:
        yield reader


@pytest.mark.slow
def test_starting_with_the_proxy(reader):
    reader.follow("docs/getting-started.md")
    assert '"results":[]' in reader.type(f"{ALICE} {VENDOR}/v1/memories")


@pytest.mark.slow
def test_rolling_out(reader):
    reader.type(f"memwarden simulate --listen {VENDOR} --fault widening")
    reader.follow("docs/rolling-out.md")
    assert "scope_widened" in reader.type(f"""{ALICE} {PROXY}/v1/memories -d '{{"content": "x", "scope": "user"}}'""")


@pytest.mark.slow
def test_handling_an_escalation(reader):
    reader.type(f"memwarden simulate --listen {VENDOR} --fault ignored-delete")
    reader.type(f"memwarden serve --upstream http://{VENDOR} --profile reference")
    reader.type(f"""{ALICE} {PROXY}/v1/memories -d '{{"id": "n", "content": "tea", "scope": "user"}}'""")
    reader.type(f"{ALICE} -X DELETE {PROXY}/v1/memories/n")
    reader.type(f"""curl -s -X PUT {VENDOR}/_sim/faults -d '{{"faults": []}}'""")
    reader.follow("docs/escalations.md")
    assert "No escalation is open" in reader.type("memwarden escalations")


@pytest.mark.slow
async def test_adding_a_vendor(reader):
    async with stub(Notes().handle) as port:
        reader.addresses[VENDOR] = f"127.0.0.1:{port}"
        await asyncio.to_thread(reader.follow, "docs/profiles.md")
        note = f"""curl -si {PROXY}/notes -d '{{"text": "tea", "user": "alice"}}'"""
        assert "Memwarden-Verdict: verified" in await asyncio.to_thread(reader.type, note)


@pytest.mark.slow
def test_replaying_a_seed(reader):
    reader.follow("CONTRIBUTING.md")
    assert "write" in reader.transcript


@pytest.mark.vendor
def test_the_readme(reader_with_langgraph):
    reader_with_langgraph.follow("README.md")
    assert "$ python snippet.py\nverified\n" in reader_with_langgraph.transcript
    assert reader_with_langgraph.is_up(ADMIN)


@pytest.mark.vendor
def test_scanning(reader_with_langgraph):
    reader_with_langgraph.follow("docs/scanning.md")
    page = (reader_with_langgraph.home / "report.html").read_text()
    assert "checkpoints.checkpoint" in page and "door code" not in page


@pytest.mark.vendor
def test_starting_in_process(reader_with_langgraph):
    reader_with_langgraph.follow("docs/in-process.md")
    assert "4711" not in reader_with_langgraph.transcript


@pytest.mark.vendor
@pytest.mark.timeout(300)
def test_the_recipes_for_the_wrappers(reader_with_langgraph, own_redis):
    with postgres() as url:
        reader_with_langgraph.type(f"export DATABASE_URL={url} REDIS_URL={own_redis.url}")
        reader_with_langgraph.follow("docs/deploying.md")
    assert '"level":"warning"' not in reader_with_langgraph.transcript


@pytest.mark.vendor
def test_answering_a_privacy_request(reader_with_langgraph):
    reader, ann = reader_with_langgraph, ALICE.replace("alice", "ann")
    reader.save("policy.yaml", blocks_of("docs/privacy-requests.md")[0].text)
    reader.type("export MEMWARDEN_VENDOR_HEADER='Authorization: Bearer demo' MEMWARDEN_DATA_DIR=proxy")
    reader.type(f"memwarden simulate --listen {VENDOR}")
    reader.type(f"memwarden serve --upstream http://{VENDOR} --profile reference")
    reader.type(f"""{ann} {VENDOR}/v1/memories -d '{{"content": "likes tea", "scope": "user"}}'""")
    reader.follow("docs/privacy-requests.md", A_STORE_WITH_AN_OLD_RECORD)
    assert "likes tea" in (reader.home / "ann.json").read_text()
    assert "likes tea" not in reader.type(f"{ann} {VENDOR}/_sim/texts") + (reader.home / "ann.html").read_text()


@pytest.mark.vendor
async def test_starting_with_mcp(reader, tmp_path):
    # The installed server answers to `npx`, which would download it.
    (npx := tmp_path / "bin/npx").parent.mkdir()
    npx.write_text(f"#!/bin/sh\nexec {shlex.join(server_memory())}\n")
    npx.chmod(0o755)
    (settings,) = (block.text for block in blocks_of("docs/mcp.md") if block.language == "json")
    desktop = json.loads(reader.localised(settings))["mcpServers"]["memory"]
    desktop["env"] |= reader.environment

    async def assert_it_guards(client):
        assert ruling(await create(client, "tea")) == ruling(await delete(client, "tea")) == ("verified", None)

    async with Client(StdioServerParameters(**desktop)) as client:
        await assert_it_guards(client)
    reader.follow("docs/mcp.md")
    async with connect(f"http://{reader.addresses[PROXY]}", key="change-me") as client:
        await assert_it_guards(client)
