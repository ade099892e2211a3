"""A stdio server that the gateway starts and serves over HTTP."""

import asyncio
import os
import signal
import subprocess

import pytest
import yaml

from gateway.policy.problems import ConfigError
from gateway.policy.settings import Settings
from gateway.policy.tenant import Upstream
from gateway.runtime.tenants import plan_tenants
from tests.mcp.support import (
    GENERATIONS,
    MEMWARDEN,
    STAND_IN,
    call,
    connect,
    create,
    delete,
    is_running,
    lines_of,
    race,
    ruling,
)
from tests.support.waiting import until


async def about(client):
    return (await client.call_tool("about", {})).structured_content


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_two_clients_share_it_and_their_calls_never_overlap(start_local, mode, monkeypatch):
    monkeypatch.setenv("MEMWARDEN_ADMIN_TOKEN", "not for the server")
    stack, steps = await start_local(), []

    async def on_progress(progress, _total, _message):
        steps.append(progress)

    async with connect(stack.gateway.url, mode) as one, connect(stack.gateway.url, mode) as other:
        assert (one.protocol_version, one.server_info.name) == (GENERATIONS[mode], "graph")
        assert await race(one, other, 5) == (0, 0)
        await asyncio.gather(create(one, "a", progress_callback=on_progress), create(other, "b"))
        assert steps == [1]
        assert "MEMWARDEN_ADMIN_TOKEN" not in (await about(one))["variables"]
        assert (await one.list_resources()).resources[0].name == "whole_graph"


async def test_it_is_started_again_after_it_or_its_keeper_dies(start_local):
    stack = await start_local()
    async with connect(stack.gateway.url) as client:
        await create(client, "a")
        crashed = await stack.http.request("POST", "/mcp", json=call("crash", {}))
        assert "exited with status 3" in crashed.json["error"]["message"]
        assert ruling(await delete(client, "a")) == ("verified", None)

        pid = (await about(client))["pid"]
        keeper = int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))
        os.kill(keeper, signal.SIGKILL)
        await until(lambda: not is_running(pid))
        assert ruling(await create(client, "b")) == ("verified", None)


@pytest.mark.slow
async def test_a_call_that_never_returns_does_not_block_the_next_for_ever(start_local):
    stack = await start_local(settings={"timeouts": {"first_byte": 15, "check": 60}})
    async with connect(stack.gateway.url) as client:
        before = (await about(client))["pid"]
        assert "error" in (await stack.http.request("POST", "/mcp", json=call("hang", {}))).json
        await until(lambda: not is_running(before))
        assert (await about(client))["pid"] != before


async def test_a_reload_keeps_the_server(start_local, graph):
    stack = await start_local()
    async with connect(stack.gateway.url) as client:
        before = (await about(client))["pid"]
        await stack.set_policy(upstream={"command": STAND_IN, "env": {"MEMORY_FILE_PATH": str(graph)}}, mode="observe")
        assert stack.tenant.observing and (await about(client))["pid"] == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["no-such-server"], "'no-such-server' cannot be run"), (["sh", "-c", "exit 7"], "exited with status 7")],
)
async def test_a_command_that_fails_is_named(start_local, command, cause):
    stack = await start_local(command)
    result = (await stack.http.request("POST", "/mcp", json=call("read_graph", {}))).json["result"]
    assert result["isError"] and cause in result["content"][0]["text"]


async def test_what_a_server_on_http_would_refuse_is_refused(start_local):
    stack = await start_local(["no-such-server"])
    version = "io.modelcontextprotocol/protocolVersion"
    cases = [
        ("POST", "/mcp", {"Origin": "https://pages.example"}, call("read_graph", {}), 403),
        ("POST", "/mcp", {"Content-Type": "text/plain"}, call("read_graph", {}), 415),
        ("POST", "/other", {}, call("read_graph", {}), 404),
        ("GET", "/mcp", {}, None, 405),
        ("POST", "/mcp", {}, call("read_graph", {}, _meta={version: "2026-07-28"}), 400),
        ("POST", "/mcp", {}, call("read_graph", {}, _meta={version: "2099-01-01"}), 400),
        ("POST", "/mcp", {"Origin": "http://localhost:5173"}, {"jsonrpc": "2.0", "method": "notifications/x"}, 202),
    ]
    replies = [await stack.http.request(method, path, headers, json=body) for method, path, headers, body, _ in cases]
    assert [reply.status for reply in replies] == [case[-1] for case in cases]


@pytest.mark.slow
async def test_workers_share_one_server_which_ends_with_them(tmp_path, graph, own_redis):
    settings = {"command": STAND_IN, "profile": "mcp-server-memory", "workers": 2, "redis": own_redis.url}
    settings |= {"listen": "127.0.0.1:0", "admin_listen": "127.0.0.1:0", "data_dir": str(tmp_path)}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
    log, env = tmp_path / "log", {**os.environ, "MEMORY_FILE_PATH": str(graph)}
    with log.open("w") as output:
        gateway = subprocess.Popen([*MEMWARDEN, "serve", "--config", tmp_path / "config.yaml"], stdout=output, env=env)
    try:
        (started,) = await until(lambda: [line for line in lines_of(log) if line["event"] == "gateway_started"], 90)

        async def pid():
            async with connect(started["listen"]) as client:
                return (await about(client))["pid"]

        (server,) = set(await asyncio.gather(*(pid() for _ in range(12))))
    finally:
        gateway.kill()
        gateway.wait()
    await until(lambda: not is_running(server), 60)


def test_a_command_needs_an_mcp_profile_and_no_url():
    with pytest.raises(ConfigError, match="needs an MCP profile"):
        plan_tenants(Settings(command=["server"], profile="reference"))
    with pytest.raises(ValueError, match="url and command are both given"):
        Upstream(command=["server"], url="http://vendor.example")
    with pytest.raises(ValueError, match="env is given without command"):
        Upstream(env={"A": "b"})
