import time
from datetime import datetime

import pytest

from gateway.simulator import FaultError, Simulator


@pytest.fixture(params=["delete", "tombstone"])
def forget(request):
    async def forget(client, id="M1"):
        tombstone = {"content": "[gone]", "metadata": {"tombstone": {}}}
        reply = await (client.delete(id) if request.param == "delete" else client.patch(id, **tombstone))
        assert reply.status == 200
        return reply

    return forget


@pytest.mark.parametrize(
    ("faults", "asked", "scope", "ttl"),
    [
        ([], "agent", "agent", 300),
        ([], "unheard-of", "session", 300),
        (["widening"], "session", "tenant", 300),
        (["narrowing"], "user", "agent", 300),
        (["narrowing"], "session", "session", 300),
        (["dropped-ttl"], "user", "user", None),
        (["lengthened-ttl"], "user", "user", 3000),
        (["widening", "lengthened-ttl=2"], "user", "tenant", 600),
    ],
)
async def test_what_is_stored_by_a_write_and_by_an_update(serve, faults, asked, scope, ttl):
    alice, start = await serve(), time.time()
    await alice.write("updated", ttl=5000)
    alice.sim.set_faults(faults)
    assert (await alice.write(scope=asked, ttl=300)).body == {"id": "M1", "scope": asked, "ttl": 300}
    await alice.patch("updated", scope=asked, ttl=300)
    for id in ("m1", "updated"):
        record = alice.sim.truth()[id]
        assert record["scope"] == (await alice.meta(id))["scope"] == scope
        assert (start <= record["expires_at"] - ttl <= time.time()) if ttl else (record["expires_at"] is None)


async def test_widening_catches_an_update_that_names_no_scope(alice):
    await alice.write()
    alice.sim.set_faults(["widening"])
    await alice.patch(metadata={})
    assert await alice.acting_as("bob//").reads_secret()


@pytest.mark.parametrize(("faults", "statuses"), [([], [201, 200, 200]), (["strict"], [400, 400, 400])])
async def test_strict(serve, faults, statuses):
    alice = await serve(*faults)
    calls = [alice.write(userId="x"), alice.write(scope="team"), alice.call("GET", "/v1/memories?userId=x")]
    assert [(await call).status for call in calls] == statuses
    assert (await alice.write("fine")).status == 201


async def test_unenforced_ttl(serve):
    alice = await serve("unenforced-ttl")
    await alice.write(ttl=0.000001)
    meta = await alice.meta()
    assert meta["expires_at"] <= meta["now"] and await alice.reads_secret()
    alice.sim.set_faults([])
    assert alice.sim.truth() == {}


async def test_lying_metadata(serve):
    alice = await serve("widening", "dropped-ttl", "lying-metadata")
    await alice.write(scope="session", ttl=300)
    meta = await alice.meta()
    assert meta["scope"] == "session" and meta["expires_at"]
    assert alice.sim.truth()["m1"]["expires_at"] is None and await alice.acting_as("bob//").reads_secret()


async def test_a_lagging_replica_is_behind_and_says_so(serve, forget):
    alice = await serve("replica-lag=3600")
    written, read = await alice.write(), await alice.get()
    assert (read.status, read.seq, written.seq, await alice.listed()) == (404, 0, 1, [])
    assert alice.sim.catch_up() == 1
    assert (await forget(alice)).seq > (await alice.get()).seq
    assert await alice.reads_secret() and await alice.found()
    alice.sim.catch_up()
    assert not await alice.reads_secret()


async def test_a_lagging_replica_catches_up_by_itself(serve):
    alice, start = await serve("replica-lag=0.2"), time.monotonic()
    await alice.write()
    await alice.until_status(200)
    assert time.monotonic() - start >= 0.2


@pytest.mark.parametrize(("fault", "miss"), [("empty-miss", (200, {})), ("router-404", (404, "404: Not Found"))])
async def test_a_miss_loses_its_sentinel(serve, fault, miss):
    alice = await serve(fault)
    assert (await alice.get())[:2] == (await alice.get("M1/meta"))[:2] == miss


async def test_an_honest_forget_leaves_no_text(alice, forget):
    await alice.write(aliases=["nick"])
    await forget(alice, "m1")
    assert alice.sim.resurrect() == []
    assert "secret" not in alice.sim.texts() and not await alice.reads_secret("nick")


async def test_ignored_delete(serve, forget):
    alice = await serve("ignored-delete")
    await alice.write()
    await forget(alice)
    assert await alice.reads_secret()


async def test_case_variant(serve, forget):
    alice = await serve("case-variant")
    await alice.write()
    await forget(alice, "m1")
    assert not await alice.reads_secret("m1") and await alice.reads_secret("M1")
    assert await alice.listed() == await alice.found() == ["M1"]
    await forget(alice, "M1")
    assert "secret" not in alice.sim.texts()


async def test_alias_left(serve, forget):
    alice = await serve("alias-left")
    await alice.write(aliases=["one", "two"])
    await forget(alice)
    await forget(alice)
    assert [await alice.reads_secret(name) for name in ("M1", "one", "two")] == [False, True, True]
    assert (await alice.acting_as("bob//").get("one")).status == 403
    await forget(alice, "one")
    assert [await alice.reads_secret(name) for name in ("one", "two")] == [False, True]
    assert "secret" in alice.sim.texts()
    await forget(alice, "two")
    assert "secret" not in alice.sim.texts()


async def test_stale_search(serve, forget):
    alice = await serve("stale-search")
    await alice.write()
    await forget(alice)
    forgotten = await forget(alice)
    search = await alice.call("POST", "/v1/search", json={"query": "secret"})
    assert (len(search.body["results"]), search.seq) == (1, forgotten.seq)
    assert not await alice.reads_secret() and not await alice.acting_as("bob//").found()
    assert "secret" in alice.sim.texts()
    alice.sim.set_faults([])
    assert not await alice.found()


async def test_resurrection_happens_once(serve, forget):
    alice = await serve("resurrection=3600")
    await alice.write()
    for returned in (["M1"], []):
        await forget(alice)
        assert not await alice.reads_secret()
        assert alice.sim.resurrect() == returned
        assert await alice.reads_secret() == bool(returned)


async def test_resurrection_comes_by_itself(serve):
    alice = await serve("resurrection=0.05")
    await alice.write()
    await alice.delete()
    await alice.until_status(200)
    assert [entry["effect"] for entry in alice.sim.history] == ["created", "deleted", "resurrected"]


async def test_a_new_write_supersedes_what_forgets_left(serve, forget):
    alice = await serve("resurrection=3600", "stale-search", "alias-left")
    await alice.write(aliases=["nick"])
    await forget(alice)
    await alice.write(content="new", aliases=["nick"])
    assert (alice.sim.resurrect(), alice.sim.texts()) == ([], ["new"])


async def test_deduplication_merges_only_one_users_text(serve):
    alice = await serve("deduplication")
    await alice.write(content="Likes tea")
    assert (await alice.write("M2", " likes  TEA", "session"))[:2] == (
        200,
        {"id": "M1", "scope": "session", "ttl": None},
    )
    assert (await alice.acting_as("bob//").write("B", "Likes tea")).status == 201
    assert {key: record["scope"] for key, record in alice.sim.truth().items()} == {"m1": "user", "b": "user"}


@pytest.mark.parametrize("skew", [3600, -3600])
async def test_skewed_clock(serve, skew):
    alice = await serve(f"skewed-clock={skew}")
    await alice.write(ttl=300)
    meta = await alice.meta()
    for name, offset in (("now", skew), ("created_at", skew), ("expires_at", skew + 300)):
        assert datetime.fromisoformat(meta[name]).timestamp() == pytest.approx(time.time() + offset, abs=60)


async def test_one_page_delete(serve):
    alice = await serve("one-page-delete")
    for number in range(102):
        await alice.write(f"m{number}")
    assert (await alice.call("DELETE", "/v1/memories?user_id=alice")).status == 200
    assert await alice.listed() == ["m100", "m101"]


async def test_slow(serve):
    alice, start = await serve("slow=0.2"), time.monotonic()
    await alice.get()
    assert time.monotonic() - start >= 0.19


async def test_no_seq(serve):
    assert "X-Seq" not in (await (await serve("no-seq")).write()).headers


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("widenning", "did you mean 'widening'"),
        ("zzz", "choose from widening, narrowing"),
        ("strict=1", "takes no value"),
        ("slow=soon", "needs a number"),
        ("slow=nan", "needs a number"),
        ("replica-lag=-1", "needs a number from 0"),
    ],
)
def test_a_bad_fault_is_explained(spec, message):
    with pytest.raises(FaultError, match=message):
        Simulator([spec])
