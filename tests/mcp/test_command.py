"""`memwarden mcp`, as a desktop client runs it."""

import asyncio
import contextlib
import json
import os
import re
import signal
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from gateway.policy.secrets import new_master_key
from tests.mcp.support import MEMWARDEN, STAND_IN, call, entity, is_running, lines_of
from tests.support.waiting import until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
FORMAT_2 = [ROOT / ".tools/format-2/bin/memwarden"]
PROFILE = ["--profile", "mcp-server-memory"]


class Desktop:
    def __init__(self, process, log):
        self.process, self.log = process, log

    async def send(self, line):
        self.process.stdin.write(line + b"\n")
        return json.loads(await self.process.stdout.readline())

    async def call(self, name, arguments, **more):
        return (await self.send(json.dumps(call(name, arguments, **more)).encode()))["result"]

    async def verdict(self, name, arguments, **more):
        return (await self.call(name, arguments, **more))["_meta"].get("memwarden/verdict")

    async def server_pid(self):
        return (await self.call("about", {}))["structuredContent"]["pid"]

    async def quit(self):
        """The exit status, and the rest of standard output."""
        self.process.stdin.close()
        rest = await self.process.stdout.read()
        return await self.process.wait(), rest

    def event(self, name):
        return next((line for line in lines_of(self.log) if line["event"] == name), None)


@pytest.fixture
async def launch(tmp_path, graph):
    desktops = []

    async def launch(*options, command=STAND_IN, file=graph, program=MEMWARDEN, **env):
        log = tmp_path / f"stderr-{len(desktops)}"
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "MEMORY_FILE_PATH": str(file), **env}
        if program is MEMWARDEN:
            env["PYTHONPATH"] = str(ROOT)
        with log.open("w") as errors:
            process = await asyncio.create_subprocess_exec(
                *program, "mcp", *options, "--", *command, stdin=PIPE, stdout=PIPE, stderr=errors, cwd="/", env=env
            )
        desktops.append(Desktop(process, log))
        return desktops[-1]

    yield launch
    for desktop in desktops:
        with contextlib.suppress(ProcessLookupError):
            desktop.process.terminate()
        await desktop.process.wait()


async def test_only_protocol_is_on_standard_output_and_everything_ends_with_the_input(launch, tmp_path):
    desktop = await launch(*PROFILE, MEMWARDEN_LIMITS_REQUEST_BYTES="4096")
    opening = {"jsonrpc": "2.0", "id": "a", "method": "initialize", "params": {"protocolVersion": "2024-11-05"}}
    assert (await desktop.send(json.dumps(opening).encode()))["result"]["protocolVersion"] == "2024-11-05"
    for line, cause in {b"\xff": "not valid", b"[{}]": "batches", b"x" * 200_000: "larger than 4096"}.items():
        assert cause in (await desktop.send(line))["error"]["message"]
    server = await desktop.server_pid()
    desktop.process.stdin.write(json.dumps(call("create_entities", {"entities": [entity("a", "secret")]})).encode())
    status, rest = await desktop.quit()
    assert (status, json.loads(rest)["result"]["_meta"]["memwarden/verdict"]) == (0, "verified")
    assert desktop.event("write_verified") and "a line on standard error" in desktop.log.read_text()
    assert "secret" not in desktop.log.read_text()
    assert desktop.event("gateway_started")["data_dir"].startswith(str(tmp_path / ".local/state/memwarden"))
    await until(lambda: not is_running(server))


async def test_two_clients_share_one_server_and_index_and_either_may_leave(launch):
    first = await launch(*PROFILE)
    assert await first.verdict("create_entities", {"entities": [entity("a")]}) == "verified"
    second = await launch(*PROFILE)
    server = await second.server_pid()
    assert server == await first.server_pid()
    forgotten = (await first.call("delete_entities", {"entityNames": ["a"]}))["_meta"]
    assert await first.quit() == (0, b"")

    async def repeated():
        return (await second.call("delete_entities", {"entityNames": ["a"]}))["_meta"].get("memwarden/tombstone")

    assert await until(repeated) == forgotten["memwarden/tombstone"]
    assert await second.server_pid() == server


@pytest.mark.parametrize("shared", [None, "--data-dir", "--redis"])
async def test_two_stores_never_share_an_index(launch, graph, tmp_path, own_redis, shared):
    options = {None: [], "--data-dir": [shared, tmp_path / "data"], "--redis": [shared, own_redis.url]}[shared]
    other, key = graph.with_name("other.json"), {"MEMWARDEN_MASTER_KEY": new_master_key()}
    first, second = await launch(*PROFILE, *options, **key), await launch(*PROFILE, *options, file=other, **key)
    assert await first.server_pid() != await second.server_pid()
    both = {"entities": [entity("gone"), entity("brief")]}
    assert await second.verdict("create_entities", both) == "verified"
    await first.call("create_entities", both, _meta={"memwarden/ttl": 2})
    await first.call("delete_entities", {"entityNames": ["gone"]})
    await until(lambda: "brief" not in graph.read_text(), 60)
    served = (await second.call("read_graph", {}))["structuredContent"]["entities"]
    assert sorted(each["name"] for each in served) == ["brief", "gone"]


async def test_a_changed_command_may_be_another_store_until_the_move_is_confirmed(launch, graph, tmp_path):
    """The profile's variable is not set, so only the command tells where the memories are."""
    options, command = [*PROFILE, "--data-dir", tmp_path / "data"], ["env", f"MEMORY_FILE_PATH={graph}"]
    first = await launch(*options, command=[*command, *STAND_IN], file="")
    await first.call("create_entities", {"entities": [entity("a")]})
    forgotten = (await first.call("delete_entities", {"entityNames": ["a"]}))["_meta"]
    await first.quit()
    changed = [*command, "VERSION=2", *STAND_IN]
    refused = await launch(*options, command=changed, file="")
    assert await refused.quit() == (1, b"")
    confirmation = re.search(r"has changed: .* start once with (--moved-from \S+)\.", refused.log.read_text())[1]
    moved = await launch(*options, *confirmation.split(), command=changed, file="")
    repeated = (await moved.call("delete_entities", {"entityNames": ["a"]}))["_meta"]
    assert repeated["memwarden/tombstone"] == forgotten["memwarden/tombstone"]


@pytest.mark.parametrize("explicit", [False, True])
async def test_the_index_that_format_2_left_goes_to_its_own_store(launch, graph, tmp_path, explicit):
    options = [*PROFILE, "--data-dir", tmp_path / "data"] if explicit else PROFILE
    released = await launch(*options, program=FORMAT_2)
    await released.call("create_entities", {"entities": [entity("a")]})
    await released.call("create_entities", {"entities": [entity("brief")]}, _meta={"memwarden/ttl": 4})
    forgotten = (await released.call("delete_entities", {"entityNames": ["a"]}))["_meta"]
    await released.quit()
    own = await launch(*options)
    await own.server_pid()
    stranger = await launch(*options, file=graph.with_name("other.json"))
    assert await stranger.verdict("delete_entities", {"entityNames": ["a"]}) == "absent"
    repeated = (await own.call("delete_entities", {"entityNames": ["a"]}))["_meta"]
    assert repeated["memwarden/tombstone"] == forgotten["memwarden/tombstone"]
    await until(lambda: "brief" not in graph.read_text(), 60)


async def test_a_server_that_outlives_its_input_is_stopped_even_after_kill_9(launch, tmp_path, own_redis):
    stubborn = ["sh", "-c", 'echo $$ > "$HOME/pid"; trap "" TERM; "$@"; sleep 100', "sh", *STAND_IN]
    desktop = await launch(*PROFILE, "--redis", own_redis.url, command=stubborn)
    await desktop.server_pid()
    desktop.process.send_signal(signal.SIGKILL)
    await until(lambda: not is_running((tmp_path / "pid").read_text().strip()))


async def test_an_expiry_that_fell_due_while_no_client_ran_happens_at_the_next_start(launch, graph):
    first = await launch(*PROFILE)
    await first.call("create_entities", {"entities": [entity("brief")]}, _meta={"memwarden/ttl": 2})
    await first.quit()
    await launch(*PROFILE)
    await until(lambda: "brief" not in graph.read_text(), 60)


@pytest.mark.parametrize(
    ("options", "command", "cause"),
    [
        (PROFILE, ["no-such-server"], "'no-such-server' cannot be run"),
        (PROFILE, ["sh", "-c", "echo no licence >&2"], "no licence"),
        (["--profile", "reference"], STAND_IN, "needs an MCP profile"),
        ([*PROFILE, "--data-dir", "/dev/null/x"], STAND_IN, "cannot be used (Not a directory); check --data-dir"),
    ],
)
async def test_a_start_that_fails_names_the_cause(launch, options, command, cause):
    desktop = await launch(*options, command=command)
    assert await desktop.quit() == (1, b"")
    assert cause in desktop.log.read_text() and "Traceback" not in desktop.log.read_text()
