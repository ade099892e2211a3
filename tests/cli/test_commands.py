import socket

import aiohttp
import pytest

from gateway.simulator import Simulator
from tests.support.clients import API_KEY, Client
from tests.support.processes import ANY_PORTS, memwarden, serving
from tests.support.redis_server import free_port

NO_REDIS = {"PATH": "/nonexistent"}


def vendor_flags(url=None):
    return ("--upstream", url or f"http://127.0.0.1:{free_port()}", "--profile", "reference")


@pytest.mark.parametrize(("env", "index"), [({}, "an embedded Redis"), (NO_REDIS, "fakeredis")])
async def test_the_demo(tmp_path, env, index):
    done = await memwarden("demo", env=env, cwd=tmp_path)
    assert (done.code, done.err) == (0, "")
    assert index in done.out and "422 violated, scope_widened" in done.out and "not_restorable" in done.out
    assert "1 in history.old_memory" in done.out and "nothing, in rows or in free space" in done.out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "env", "cause"),
    [
        (["--upstrem", "x"], {}, "--upstrem"),
        (["--upstream", "localhost"], {}, "--upstream: not an http"),
        (["--profile", "langraph"], {}, "the profiles are"),
        (["--policy", "strcit"], {}, "did you mean strict"),
        (["--workers", "many"], {}, "--workers"),
        (["--listen", "{taken}"], {}, "Address already in use"),
        (["--redis", "redis://:hunter2@{closed}"], {}, "cannot use Redis at redis://"),
        ([], {"MEMWARDEN_MASTER_KEY": "hunter2"}, "32 bytes"),
        ([], NO_REDIS, "apt install redis-server"),
    ],
)
async def test_a_bad_start_gets_one_clear_line(tmp_path, flags, env, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        places = {"taken": f"127.0.0.1:{taken.getsockname()[1]}", "closed": f"127.0.0.1:{free_port()}"}
        flags = [flag.format(**places) for flag in flags]
        done = await memwarden("serve", *ANY_PORTS, *vendor_flags(), *flags, env=env, cwd=tmp_path)
    assert done.code in (1, 2) and done.out == ""
    assert done.err.count("\n") == 1 and cause in done.err and "hunter2" not in done.err


async def test_ephemeral_serves_without_redis_and_warns(tmp_path):
    async with (
        Simulator() as vendor,
        serving(tmp_path, *vendor_flags(vendor.url), "--ephemeral", env=NO_REDIS) as served,
        aiohttp.ClientSession() as session,
    ):
        assert (await Client(session, served.url, "alice").write("note")).ruling == (201, "verified", None)
        assert served.events("index_not_durable", level="warning")


@pytest.mark.slow
async def test_an_operators_day(tmp_path):
    """Forget, restart with a rotated key, then lineage, restore, erase, export and verify."""
    async with Simulator() as vendor, aiohttp.ClientSession() as session:
        async with serving(tmp_path, *vendor_flags(vendor.url)) as served:
            alice = Client(session, served.url, "alice")
            await alice.write("episode", id="E1")
            await alice.write("fact", id="S1\x1b[2J", derived_from=["E1"])
            forgotten = await alice.forget("E1", forget_reason="[red]too personal")
        assert (await memwarden("rotate-key", cwd=tmp_path)).code == 0
        async with serving(tmp_path, *vendor_flags(vendor.url)) as served:

            def operate(*arguments):
                return memwarden(*arguments, env={"MEMWARDEN_ADMIN_URL": served.admin_url}, cwd=tmp_path)

            tree = (await operate("lineage", "S1\x1b[2J")).out
            assert forgotten.decision in tree and "[red]too personal" in tree and "\x1b" not in tree
            assert (await operate("restore", "E1", "--json")).json["verdict"] == "verified"
            assert vendor.truth()["e1"]["content"] == "episode"

            subject = ("erase", "--scope", "user_id=alice", "--vendor-header", f"Authorization: Bearer {API_KEY}")
            assert "--vendor-header" in (await operate(*subject[:3])).err
            unconfirmed = await operate(*subject)
            assert unconfirmed.code == 1 and "2 record(s)" in unconfirmed.err and len(vendor.truth()) == 2
            erased = (await operate(*subject, "--yes", "--json")).json
            assert (erased["counts"], vendor.truth()) == ({"verified": 2}, {})
            (tmp_path / "receipt").write_text((await operate("erase", "--resume", erased["decision"])).out)
            assert (await operate("export", "audit")).code == 0
    for proof in ("receipt", "audit/ledger.jsonl"):
        assert (await memwarden("verify", proof, "--jwks", "audit/jwks.json", "--json", cwd=tmp_path)).json["valid"]
