"""A server behind Streamable HTTP: a stand-in on the official SDK, which has sessions and both generations."""

import contextlib
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from mcp import MCPError
from mcp.types import ElicitResult

from gateway.vendors.transports.mcp.events import EventReader
from tests.mcp.support import (
    GENERATIONS,
    STAND_IN,
    call,
    connect,
    create,
    delete,
    entity,
    lines_of,
    listens,
    names_in,
    ruling,
    text_of,
)
from tests.support.waiting import until
from tests.vendors.processes import free_port, running

VERIFIED = ("verified", None)
ALICE = {"Authorization": "Bearer alice", "Accept": "application/json, text/event-stream"}
both_generations = pytest.mark.parametrize("mode", GENERATIONS)
both_replies = pytest.mark.parametrize("remote", ["json", "events"], indirect=True)


class Remote:
    def __init__(self, home, port):
        self.url, self.graph = f"http://127.0.0.1:{port}", home / "graph.json"

    def names(self):
        return [each["name"] for each in json.loads(self.graph.read_text())["entities"]]

    def requests(self):
        return lines_of(self.graph.with_name("requests.jsonl"))

    def reset(self):
        for name in ("graph.json", "ignore-deletes"):
            self.graph.with_name(name).unlink(missing_ok=True)
        self.graph.with_name("requests.jsonl").write_text("")


@pytest.fixture(scope="module")
def remotes(tmp_path_factory):
    with contextlib.ExitStack() as exits:
        started = {}

        def remote(replies):
            if replies not in started:
                home, port = tmp_path_factory.mktemp(replies), free_port()
                env = {"MEMORY_FILE_PATH": str(home / "graph.json")}
                exits.enter_context(running([*STAND_IN, port, replies], home, lambda: listens(port), env))
                started[replies] = Remote(home, port)
            started[replies].reset()
            return started[replies]

        yield remote


@pytest.fixture
def remote(request, remotes):
    return remotes(getattr(request, "param", "events"))


@pytest.fixture
def start_remote(start, remote):
    def start_remote(**policy):
        return start(upstream=f"{remote.url}/mcp", profile="mcp-server-memory", policy={"reply_deadline": 60, **policy})

    return start_remote


@both_replies
@both_generations
async def test_writes_and_forgets_are_checked_and_reads_filtered(start_remote, remote, mode):
    stack = await start_remote()
    async with connect(stack.gateway.url, mode, "alice") as client:
        assert client.protocol_version == GENERATIONS[mode]
        assert ruling(await create(client, "gone", "kept")) == VERIFIED
        remote.graph.with_name("ignore-deletes").touch()
        failed = await delete(client, "gone")
        assert failed.is_error and ruling(failed) == ("violated", "still_present")
        assert "still readable" in text_of(failed) and remote.names() == ["gone", "kept"]

        read = await client.call_tool("read_graph", {})
        resource = await client.read_resource("memory://knowledge-graph")
        copies = [read.structured_content, json.loads(text_of(read)), json.loads(resource.contents[0].text)]
        assert copies == [{"entities": [entity("kept")], "relations": []}] * 3

        remote.graph.with_name("ignore-deletes").unlink()
        deleted = await delete(client, "kept")
        assert ruling(deleted) == VERIFIED and "memwarden" not in text_of(deleted)
        assert deleted.meta["memwarden/decision"] == stack.events("forget_verified")[-1]["decision"]
        assert ruling(await delete(client, "nobody")) == ("absent", "nothing_to_forget")


@both_generations
async def test_an_expiry_runs_after_the_client_has_gone(start_remote, remote, mode):
    stack = await start_remote()
    async with connect(stack.gateway.url, mode, "alice") as client:
        assert ruling(await create(client, "brief", meta={"memwarden/ttl": "2s"}))[0] == "enforced"
    assert (await stack.event("record_expired"))["verdict"] == "verified"
    assert remote.names() == []
    sessions = [(each["method"], each["mcp-session-id"]) for each in remote.requests() if "mcp-session-id" in each]
    assert {name for _, name in sessions} == {name for method, name in sessions if method == "DELETE"}


async def test_a_service_credential_never_uses_a_clients_session(start_remote, remote):
    stack = await start_remote(upstream={"service_credential": {"Authorization": "Bearer service"}})
    async with connect(stack.gateway.url, "legacy", "alice") as client:
        await create(client, "brief", meta={"memwarden/ttl": 0.5})
        await stack.event("record_expired")
    used = {(each["mcp-session-id"], each["authorization"]) for each in remote.requests() if "mcp-session-id" in each}
    assert {key for _, key in used} == {"Bearer alice", "Bearer service"}
    assert len({session for session, _ in used}) == len(used)


async def test_a_refused_credential_is_relayed_and_hides_nothing(start_remote, remote):
    stack = await start_remote()
    async with connect(stack.gateway.url, key="alice") as client:
        await create(client, "mine")
        message = call("delete_entities", {"entityNames": ["mine"]})
        reply = await stack.http.request("POST", "/mcp", {**ALICE, "Authorization": "Bearer eve"}, json=message)
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert await names_in(client) == ["mine"]


async def test_a_client_whose_session_has_ended_is_told_so(start_remote, remote):
    stack = await start_remote()
    async with connect(stack.gateway.url, key="alice") as client:
        await create(client, "mine")
        message = call("delete_entities", {"entityNames": ["mine"]})
        assert (
            await stack.http.request("POST", "/mcp", {**ALICE, "Mcp-Session-Id": "old"}, json=message)
        ).status == 404
        assert await names_in(client) == ["mine"]


async def test_progress_and_questions_reach_the_client_during_a_guarded_call(start_remote):
    stack, steps = await start_remote(), []

    async def on_progress(progress, total, _message):
        steps.append((progress, total))

    async def agree(_context, _question):
        return ElicitResult(action="accept", content={"sure": True})

    async with connect(stack.gateway.url, "legacy", "alice", elicitation_callback=agree) as client:
        assert ruling(await create(client, "a", progress_callback=on_progress)) == VERIFIED
        assert ruling(await client.call_tool("delete_entities", {"entityNames": ["a"], "confirm": True})) == VERIFIED
    assert steps == [(1, 2)]


@both_generations
async def test_refusals_are_results_that_say_what_to_do(start_remote, remote, mode):
    stack = await start_remote(extends="strict", writes={"probe": "never"})
    async with connect(stack.gateway.url, mode, "alice") as client:
        await create(client, "secret")
        await delete(client, "secret")
        again = await create(client, "secret")
        assert again.is_error and ruling(again) == ("violated", "reanimation")
        assert text_of(again).endswith("Do not store it again.") and remote.names() == []
        assert ruling(await client.call_tool("about", {}))[1] == "route_forbidden"
        with pytest.raises(MCPError, match="route_forbidden"):
            await client.get_prompt("anything")


async def test_observing_changes_no_result(start_remote, remote):
    stack = await start_remote(mode="observe")
    remote.graph.with_name("ignore-deletes").touch()
    async with connect(stack.gateway.url, "legacy", "alice") as client:
        results = [await create(client, "a"), await delete(client, "a")]
        assert [(each.meta, each.is_error, len(each.content)) for each in results] == [(None, False, 1)] * 2
        await until(lambda: stack.events(verdict="violated"))
        assert await names_in(client) == ["a"]


DELETE = call("delete_entities", {"entityNames": ["a"]})


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/mcp", [DELETE]),
        ("/mcp", {**DELETE, "method": "Tools/Call"}),
        ("/mcp", {**DELETE, "method": "ping", "Method": "tools/call"}),
        ("/mcp", {name: value for name, value in DELETE.items() if name != "id"}),
        ("/mcp", call("about", {"entityNames": ["a"]}, Name="delete_entities")),
        ("/mcp", call("Delete_Entities", {"entityNames": ["a"]})),
        ("/mcp", call("delete_entities ", {"entityNames": ["a"]})),
        ("/mcp", call("delete_entities", '{"entityNames": ["a"]}')),
        ("/mcp", call("delete_entities", {"entityNames": ["a"]}, task={"ttl": 60})),
        ("/mcp", call("delete_entities", {"entityNames": ["a"]}, _meta={"memwarden/forgett": "erase"})),
        ("/mcp", '{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}'),
        ("/mcp", "{"),
        ("/MCP", DELETE),
        ("/mcp/x", DELETE),
        ("/messages?session_id=1", DELETE),
    ],
)
async def test_a_call_in_another_form_never_reaches_the_server(start_remote, remote, path, message):
    stack = await start_remote()
    body = message if isinstance(message, str) else json.dumps(message)
    reply = await stack.http.request("POST", path, {**ALICE, "Content-Type": "application/json"}, data=body)
    assert "error" in reply.json or reply.json["result"]["isError"]
    assert b"memwarden: " in reply.body and remote.requests() == []


async def test_an_unreachable_server_is_named_in_words_that_a_client_shows(start):
    stack = await start(upstream=f"http://127.0.0.1:{free_port()}", profile="mcp-server-memory")
    result = (await stack.http.request("POST", "/mcp", json=DELETE)).json["result"]
    assert result["isError"] and result["_meta"]["memwarden/reason"] == "vendor_unreachable"
    reply = await stack.http.request("POST", "/mcp", json={"jsonrpc": "2.0", "id": 7, "method": "tools/list"})
    assert (reply.status, reply.json["id"]) == (502, 7) and "vendor_unreachable" in reply.json["error"]["message"]


@pytest.mark.parametrize(("method", "path"), [("GET", "/mcp"), ("GET", "/MCP"), ("GET", "/mcp//"), ("POST", "/mcp")])
async def test_a_stream_is_not_resumed(start_remote, remote, method, path):
    stack = await start_remote()
    body = {"json": {"jsonrpc": "2.0", "id": 1, "method": "ping"}} if method == "POST" else {}
    reply = await stack.http.request(method, path, {**ALICE, "Last-Event-ID": "7"}, **body)
    assert reply.status == 400 and "make the call again" in reply.json["error"]["message"]
    assert remote.requests() == []


@pytest.mark.parametrize("path", ["/MCP", "//mcp", "/%6Dcp"])
async def test_a_stream_under_another_spelling_is_not_opened(start_remote, remote, path):
    reply = await (await start_remote()).http.request("GET", path, ALICE)
    assert reply.status == 400 and remote.requests() == []


@pytest.mark.parametrize("path", ["/mcp", "/mcp/?lastEventId=1"])
async def test_the_standing_stream_carries_notifications_and_no_result(start, path):
    notification = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    replayed = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "a forgotten secret"}]}}
    events = "".join(f"id: 7\r\ndata: {json.dumps(each)}\r\n\r\n" for each in (replayed, [replayed], notification))

    async def replay(_):
        return web.Response(text=events, content_type="text/event-stream")

    async with RawTestServer(replay, host="127.0.0.1") as server:
        stack = await start(upstream=str(server.make_url("")), profile="mcp-server-memory")
        reply = await stack.http.request("GET", path, ALICE)
    assert [json.loads(data) for data in EventReader().feed(reply.body)] == [notification]
    assert b"id: 7" not in reply.body


async def test_an_unknown_tool_is_escalated_once_and_the_protocols_own_messages_are_not_counted(start_remote):
    stack = await start_remote()
    async with connect(stack.gateway.url, "legacy", "alice") as client:
        await create(client, "a")
        for _ in range(3):
            await client.call_tool("about", {})
    await until(lambda: len(stack.events("route_unmatched")) == 3)
    assert [line["route"] for line in stack.events(reason="unknown_route")] == ["TOOL /about"]
    assert (await stack.operate("GET", "coverage")).json["guarded_share"] == 0.25
