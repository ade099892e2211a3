"""What the key in the data directory opens of the files beside it."""

import contextlib
import re

import pytest

from gateway.audit.keys import CannotUnseal
from gateway.guards.bulk import own_copies
from gateway.guards.jobs import enqueue
from gateway.guards.write.job import WriteJob
from gateway.index import embedded
from gateway.index.connection import connect
from gateway.policy.settings import Settings
from gateway.rules.items import Item
from gateway.rules.own_copies import EXTERNAL_FILES
from gateway.rules.scope import Placement
from gateway.rules.writes import Asked
from gateway.runtime.startup import index_url
from tests.privacy.requests import erase, hold, release
from tests.support.waiting import until

pytestmark = pytest.mark.slow
ALICE = {"user_id": "alice"}
TEXT = "the door code is 4711"


@pytest.fixture
async def on_embedded(tmp_path_factory, monkeypatch):
    async with contextlib.AsyncExitStack() as exits:

        async def on_embedded(serve, *faults, rewrite_every=600.0, **options):
            monkeypatch.setattr(embedded, "REWRITE_EVERY", rewrite_every)
            data_dir = tmp_path_factory.mktemp("data")
            url = await exits.enter_async_context(index_url(Settings(data_dir=data_dir)))
            async with connect(url, 5) as redis:
                # Otherwise a rewritten file is compressed, and a search of its bytes would find nothing in any case.
                await redis.config_set("rdbcompression", "no")
            stack = await serve(*faults, redis=url, **options)
            stack.data_dir = data_dir
            return stack

        yield on_embedded


def copies_in_the_files(stack, text=TEXT):
    """How many sealed values have the text. A value opens only with the name of its place, so each is tried."""
    data = b""
    for path in stack.data_dir.rglob("*"):
        with contextlib.suppress(OSError):
            data += path.read_bytes() + b"\n"
    data, tenant = data.decode("latin-1"), stack.tenant
    places = {"legal holds", "copy n", "copy m", *re.findall(r":job:([0-9a-f]{23})", data)}
    places |= {line["decision"] for line in stack.events() if line.get("decision")}
    generation, count = tenant.seal("", "").partition(".")[0], 0
    for found in re.findall(rf"{re.escape(generation)}\.[\w+/=-]+", data, re.ASCII):
        for place in places:
            with contextlib.suppress(CannotUnseal, ValueError):
                count += text.encode() in tenant.unseal(found, place)
    return count


@pytest.mark.parametrize("selection", [{"scope": ALICE}, {"scope": ALICE, "text": TEXT}, {"record": "n"}], ids=str)
@pytest.mark.parametrize("before", ["live", "forgotten", "held and released"])
async def test_a_verified_erasure_leaves_no_sealed_copy_in_the_files(on_embedded, serve, selection, before):
    stack = await on_embedded(serve)
    await stack.alice.write(TEXT, id="n")
    await stack.bob.write("what bob may restore", id="m")
    await stack.bob.forget("m")
    held = await hold(stack, scope=ALICE) if before == "held and released" else None
    if before != "live":
        await stack.alice.forget("n")
    if held:
        await release(stack, held)
    (killed_rewrite := stack.data_dir / "index/temp-rewriteaof-1.aof").write_text(stack.tenant.seal(TEXT, "copy n"))
    assert copies_in_the_files(stack) > 1
    receipt = await erase(stack, **selection)
    assert (receipt["verdict"], receipt["own_copies"]) == ("verified", "removed")
    assert copies_in_the_files(stack) == 0 and not killed_rewrite.exists()
    assert copies_in_the_files(stack, "what bob may restore") == 1


async def test_other_copies_leave_the_files_after_their_window(on_embedded, serve):
    stack = await on_embedded(serve, rewrite_every=0.3, policy={"forgets": {"restore_window": "1s"}})
    await stack.alice.write(TEXT, id="n")
    await stack.alice.forget("n")
    assert copies_in_the_files(stack) > 0
    await until(lambda: copies_in_the_files(stack) == 0)
    assert await stack.tenant.index.sealed_copy("n") is None


async def test_files_that_cannot_be_rewritten_make_the_erasure_partial(on_embedded, serve, monkeypatch):
    monkeypatch.setattr(own_copies, "_REWRITES_TRIED", 1)
    stack = await on_embedded(serve)
    await stack.alice.write(TEXT, id="n")
    await stack.tenant.index.redis.execute_command("ACL", "SETUSER", "default", "-bgrewriteaof")
    receipt = await erase(stack, scope=ALICE)
    assert (receipt["verdict"], receipt["reason"]) == ("partial", "sealed_copy_remains")
    assert receipt["own_copies"] == "remain" and copies_in_the_files(stack) > 0


async def test_a_stored_job_that_keeps_the_text_makes_the_erasure_partial(on_embedded, serve):
    stack = await on_embedded(serve, policy={"proof_deadline": "0.3s", "reply_deadline": "0.2s"})
    await stack.alice.write(TEXT, id="n")
    tenant, item = stack.tenant, Item(asked=Asked(placement=Placement()), id="n", key="n", content=TEXT)
    job = WriteJob(type="write", id="a" * 23, started=tenant.now(), kind="memory", items=[item])
    await tenant.index.transact(lambda txn: enqueue(txn, tenant, job, txn.now + 3600))
    receipt = await erase(stack, scope=ALICE)
    assert (receipt["verdict"], receipt["reason"]) == ("partial", "sealed_copy_remains")
    assert "unfinished jobs" in receipt["not_covered"][0]["place"] and copies_in_the_files(stack) == 1


async def test_the_files_of_an_external_redis_are_named_as_not_checked(serve):
    stack = await serve()
    await stack.alice.write(TEXT, id="n")
    receipt = await erase(stack, scope=ALICE)
    assert (receipt["verdict"], receipt["own_copies"]) == ("verified", "not_checked")
    assert EXTERNAL_FILES in receipt["not_checked"]
