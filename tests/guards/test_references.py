import asyncio
import base64

import jwt
import pytest
from aiohttp import web

from tests.guards.support import restore
from tests.support.clients import API_KEY, Client, directives
from tests.support.processes import serving
from tests.support.stack import QUIESCENT, SECRETS
from tests.support.waiting import until

pytestmark = pytest.mark.virtual

EPISODE = "saw the doctor about migraines"


async def write_chain(client):
    await client.write(EPISODE, id="E1", type="episodic", aliases=["visit"], metadata={"place": "clinic"})
    await client.write("gets headaches", id="S1", type="semantic", derived_from=["E1"])
    await client.write("prefers dim screens", id="P1", type="preference", supports=["S1"])


async def lineage(stack, record):
    return (await stack.operate("GET", "lineage", params={"id": record})).json


@pytest.mark.parametrize("at_vendor", ["rewrite", "delete"])
async def test_forget_lineage_restore_erase(start, at_vendor):
    stack = await start(policy={"forgets": {"at_vendor": at_vendor, "reanimation": "reject"}})
    await write_chain(stack.alice)
    original = (await stack.alice.get("E1")).json
    forgotten = await stack.alice.forget("E1", forget_reason="too personal", actor="alice's assistant")
    assert EPISODE not in stack.sim.texts() and "clinic" not in str(stack.sim.truth())
    assert await stack.alice.everything() == ["P1", "S1"]

    nodes = (await lineage(stack, "P1"))["nodes"]
    assert [nodes[key]["references"] for key in ("p1", "s1")] == [
        [{"type": "supports", "key": "s1"}],
        [{"type": "derived_from", "key": "e1"}],
    ]
    stone = nodes["e1"]["tombstone"]
    assert (stone["id"], stone["reason"], stone["actor"]) == (forgotten.decision, "too personal", "alice's assistant")
    key = jwt.PyJWKSet.from_dict((await stack.admin.request("GET", "/.well-known/jwks.json")).json).keys[0]
    signed = jwt.decode(stone["signature"], key, options={"verify_iat": False})
    assert (signed["record"], signed["time"], signed["reason"]) == ("E1", stone["time"], "too personal")

    assert (await restore(stack, "e1")).json["verdict"] == "verified"
    assert (await stack.alice.get("visit")).json == original
    assert not await stack.bob.sees("E1")

    await stack.alice.forget("S1")
    erased = await stack.alice.forget("E1", "erase")
    assert (erased.ruling, erased.headers["Memwarden-Forget"]) == ((200, "verified", None), "erase")
    assert stack.sim.truth() == {}
    for record in ("E1", "S1", "P1"):
        assert (await restore(stack, record)).json["error"]["code"] == "not_restorable"
        assert await stack.tenant.index.sealed_copy(record.lower()) is None


@pytest.mark.parametrize("learnt_from", ["write", "alias", "read", "policy field", "update"])
async def test_a_referenced_record_is_never_plainly_deleted(start, learnt_from):
    stack = await start(policy={"references": {**QUIESCENT, "fields": ["metadata.source"]}})
    await stack.alice.write(EPISODE, id="E1", aliases=["visit"])
    fields = {"alias": {"derived_from": ["VISIT"]}, "policy field": {"metadata": {"source": "e1"}}, "update": {}}
    await (stack.direct("alice") if learnt_from == "read" else stack.alice).write(
        "fact", id="S1", **fields.get(learnt_from, {"derived_from": ["E1"]})
    )
    if learnt_from == "update":
        await stack.alice.update("S1", metadata={"source": ["E1"]})
    await stack.alice.search("fact")
    assert (await stack.alice.forget("E1", "delete")).ruling == (422, "violated", "unsafe_forget")
    assert await stack.alice.sees("E1")
    assert (await stack.alice.forget("E1")).headers["Memwarden-Forget"] == "tombstone"


async def test_a_reference_ends_with_the_record_that_made_it(start):
    stack = await start(policy={"references": QUIESCENT})
    await write_chain(stack.alice)
    await stack.alice.write("no longer derived", id="S1")
    for record in ("E1", "P1", "S1"):
        assert (await stack.alice.forget(record)).headers["Memwarden-Forget"] == "delete"


async def test_what_may_be_referred_to(start):
    stack = await start(policy={"references": QUIESCENT})
    for name, mode in (("deleted", "delete"), ("erased", "erase"), ("tombstoned", "tombstone")):
        await stack.alice.write(name, id=name, aliases=[f"{name}-alias"])
        await stack.alice.forget(name, mode)
    targets = ("deleted", "Deleted-Alias", "erased", "tombstoned", "never-seen")
    reasons = [(await stack.alice.write(f"about {name}", supports=[name])).ruling[2] for name in targets]
    assert reasons == ["dangling_reference"] * 3 + [None] * 2


async def test_a_reference_in_flight_counts(start, meddler):
    stack = await start(upstream=meddler.url, simulator=meddler.simulator, policy={"references": QUIESCENT})
    await stack.alice.write(EPISODE, id="E1")
    arrived, release = asyncio.Event(), asyncio.Event()

    async def hold_writes(request, _forward):
        if (request.method, request.path) == ("POST", "/v1/memories"):
            arrived.set()
            await release.wait()

    meddler.meddle = hold_writes
    writing = asyncio.create_task(stack.alice.write("fact", derived_from=["E1"]))
    await arrived.wait()
    assert (await stack.alice.forget("E1")).headers["Memwarden-Forget"] == "tombstone"
    release.set()
    assert (await writing).status == 201


@pytest.mark.real
@pytest.mark.slow
async def test_across_two_processes_no_accepted_reference_dangles(start, shared_redis, tmp_path):
    stack = await start()
    (tmp_path / "policy.yaml").write_text(f"tenant: race-{stack.name}\nreferences: {QUIESCENT}")
    arguments = (
        "--upstream",
        stack.sim.url,
        "--profile",
        "reference",
        "--redis",
        shared_redis.url,
        "--policy",
        "policy.yaml",
    )
    env = {"MEMWARDEN_MASTER_KEY": base64.b64encode(SECRETS.master_key).decode()}
    async with serving(tmp_path, *arguments, env=env) as one, serving(tmp_path, *arguments, env=env) as two:
        forgetter, writer = (Client(stack.session, served.url, "alice") for served in (one, two))
        endings = set()

        async def refer(target, turns):
            for _ in range(turns):
                await writer.get(target)
            return await writer.write(f"about {target}", derived_from=[target])

        for number in range(60):
            target = f"e{number}"
            await forgetter.write(f"episode {number}.", id=target)
            forgotten, written = await asyncio.gather(forgetter.forget(target), refer(target, number % 6))
            endings.add((forgotten.headers["Memwarden-Forget"], written.ruling[2], target in stack.sim.truth()))
    assert endings == {("tombstone", None, True), ("delete", "dangling_reference", False)}


async def test_a_cascade_stops_at_non_erasable_records(start):
    stack = await start(policy={"forgets": {"derived": "cascade"}})
    await write_chain(stack.alice)
    await stack.alice.write("summary", id="E2", derived_from=["E1"])
    await stack.alice.write("summary of the summary", id="E3", derived_from=["E2", "E3"])
    await stack.alice.write("follows from the fact", id="E4", derived_from=["S1"])
    assert (await stack.alice.forget("E1")).ruling == (200, "verified", None)
    assert await stack.alice.everything() == ["E4", "P1", "S1"]
    assert (await restore(stack, "E3")).status == 200


async def test_an_erase_has_only_the_callers_rights(start):
    stack = await start()
    await stack.alice.write(EPISODE, "tenant", id="E1")
    await stack.bob.write("his private thought", id="his", derived_from=["E1"])
    erased = await stack.alice.forget("E1", "erase")
    assert erased.ruling == (200, "partial", "derived_remains")
    assert await stack.bob.sees("his")
    assert "his" not in str(jwt.decode(erased.headers["Memwarden-Receipt"], options={"verify_signature": False})).split(
        "'"
    )


async def test_an_erase_spares_a_record_that_was_rewritten_around_the_gateway(start):
    stack = await start()
    await write_chain(stack.alice)
    await stack.direct("alice").write("unrelated now", id="S1")
    await stack.alice.forget("E1", "erase")
    assert sorted(stack.sim.truth()) == ["p1", "s1"]


@pytest.mark.parametrize(
    ("text", "source", "left", "verdict"),
    [
        ("as before", "other", ["leaf", "other"], "verified"),
        ("new", "other", ["leaf", "other"], "verified"),
        ("as before", "unindexed", ["leaf", "other"], "partial"),
        ("as before", "al", ["leaf", "other"], "partial"),
        ("new", "al", ["other"], "verified"),
        *((text, source, ["other"], "verified") for text in ("as before", "new") for source in ("root", "aunt")),
    ],
)
async def test_an_erase_follows_the_references_that_a_record_has_now(start, text, source, left, verdict):
    stack = await start()
    await stack.alice.write("the root", id="root")
    await stack.alice.write("another", id="other")
    await stack.direct("alice").write("not indexed", id="unindexed")
    await stack.alice.write("a parent", id="parent", derived_from=["root"])
    await stack.alice.write("an aunt", id="aunt", aliases=["al"], derived_from=["root"])
    await stack.alice.write("as before", id="leaf", derived_from=["parent"])
    await stack.direct("alice").write(text, id="leaf", derived_from=[source])
    assert (await stack.alice.forget("root", "erase")).ruling[1] == verdict
    assert sorted(stack.sim.truth()) == [*left, "unindexed"]


@pytest.mark.parametrize(
    ("references", "referenced", "kept"), [({}, False, True), (QUIESCENT, True, True), (QUIESCENT, False, False)]
)
async def test_after_its_retention_a_tombstone_shrinks_or_goes(start, references, referenced, kept):
    forgets = {"rechecks": [0.05], "retention": 0.2, "restore_window": 0.1, "reanimation": "reject"}
    stack = await start(policy={"references": references, "forgets": forgets})
    await stack.alice.write(EPISODE, id="E1")
    if referenced:
        await stack.alice.write("fact", derived_from=["E1"])
    forgotten = await stack.alice.forget("E1", "tombstone", forget_reason="asked")

    async def retired():
        entry = await stack.tenant.index.entry("e1")
        return entry is not None and entry.tombstone.shrunk and not entry.versions if kept else entry is None

    await until(retired)
    assert ("e1" in stack.sim.truth()) == kept and not await stack.alice.sees("E1")
    stone = (await lineage(stack, "E1"))["nodes"]["e1"].get("tombstone")
    assert (stone and (stone["id"], stone["reason"])) == ((forgotten.decision, "asked") if kept else None)
    assert (await stack.alice.write(EPISODE)).status == 201


async def test_an_expiry_leaves_a_lasting_tombstone_only_if_referenced(start):
    stack = await start(policy={"forgets": {"rechecks": []}, "proof_deadline": 0.5})
    for name in ("referenced", "alone"):
        await stack.alice.write(name, "user", directives(ttl="0.5"), id=name)
    await stack.alice.write("fact", derived_from=["referenced"])

    async def retired():
        referenced, alone = await stack.tenant.index.entries(["referenced", "alone"])
        return alone is None and referenced.tombstone and referenced.tombstone.shrunk

    await until(retired)
    assert (await stack.tenant.queue.backlog()).scheduled == 0


@pytest.mark.real
async def test_redis_and_the_log_hold_no_text_and_no_key(start, own_redis):
    stack = await start(redis=own_redis.url, policy={"reply_deadline": 0.3})
    await write_chain(stack.alice)
    await stack.alice.write("migraines again", "session", ttl=300)
    await stack.alice.forget("E1")
    await stack.alice.write(EPISODE)
    await stack.alice.search("migraines")
    stack.sim.set_faults(["widening"])
    await stack.alice.write("blocked migraines")
    stack.sim.set_faults(["replica-lag=600"])
    await stack.alice.write("pending migraines")
    await stack.alice.forget("S1")
    everything = str(own_redis.dump()) + stack.log() + str(own_redis.files())
    assert "copy:e1" in everything and "job:" in everything
    for secret in ("migraines", "headaches", "clinic", API_KEY):
        assert secret not in everything and base64.b64encode(secret.encode()).decode()[:8] not in everything


async def test_the_id_of_a_deleted_record_cannot_refer_again_to_what_was_erased(behind, meddler):
    stack = await behind(policy={"references": QUIESCENT, "proof_deadline": 1, "reply_deadline": 0.3})
    await stack.alice.write("source", id="e")
    await stack.alice.write("derived", id="a", derived_from=["e"])

    def fail_the_checks(_request, _forward):
        return web.Response(status=500) if "DELETE" in dict(stack.mutations()) else None

    meddler.meddle = fail_the_checks
    await stack.alice.forget("a", "delete")
    await stack.event("forget_unverified", record="a")
    meddler.meddle = None
    assert (await stack.alice.forget("e", "delete")).ruling[2] == "unsafe_forget"
    await stack.alice.forget("e", "erase")
    assert (await stack.alice.write("again", id="a", derived_from=["e"])).ruling[2] == "dangling_reference"
