import asyncio

import jwt
import pytest
import yaml

from gateway.simulator import Simulator
from gateway.vendors.profile.model import profile_path
from tests.support.clients import API_KEY, directives
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual

TEXT = "timezone is America/Denver"
MODES = {
    "rewrite": {},
    "tombstone": {"forgets": {"at_vendor": "delete"}},
    "delete": {"references": QUIESCENT},
}


def record_in_receipt(result):
    return jwt.decode(result.headers["Memwarden-Receipt"], options={"verify_signature": False})["records"][0]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("faults", [[], ["replica-lag=0.2"], ["case-variant"], ["alias-left"]])
async def test_a_forget_is_verified_once_no_name_gives_the_text(start, mode, faults):
    stack = await start(*faults, policy=MODES[mode])
    await stack.alice.write(TEXT, id="User_TZ", aliases=["tz"])
    forgotten = await stack.alice.forget("user_tz")
    assert (forgotten.ruling, forgotten.json) == ((200, "verified", None), {"status": "ok"})
    assert forgotten.headers["Memwarden-Forget"] == ("delete" if mode == "delete" else "tombstone")
    assert TEXT not in stack.sim.texts()
    assert ("user_tz" in stack.sim.truth()) == (mode == "rewrite")
    for name in ("User_TZ", "user_tz", "tz"):
        assert not await stack.alice.sees(name)


@pytest.mark.parametrize(
    ("faults", "mode", "ruling"),
    [
        (["ignored-delete"], "rewrite", (424, "violated", "still_present")),
        (["ignored-delete"], "delete", (424, "violated", "still_present")),
        (["empty-miss"], "delete", (200, "unverified", "unclear_evidence")),
        (["router-404"], "delete", (200, "unverified", "unclear_evidence")),
        (["stale-search"], "rewrite", (200, "partial", "copy_remains")),
        (["stale-search"], "delete", (200, "partial", "copy_remains")),
        (["no-seq"], "rewrite", (200, "unverified", "no_barrier")),
    ],
)
async def test_a_forget_that_is_not_proved_is_hidden_and_escalated(start, faults, mode, ruling):
    stack = await start(policy=MODES[mode])
    await stack.alice.write(TEXT, id="n")
    stack.sim.set_faults(faults)
    forgotten = await stack.alice.forget("n")
    assert forgotten.ruling == ruling
    assert not await stack.alice.sees("n")
    assert stack.events(decision=forgotten.decision, level="warning")


async def test_fail_refuses_what_is_not_verified_or_absent(start):
    stack = await start("stale-search", policy={"forgets": {"on_unverified": "fail"}})
    await stack.alice.write(TEXT, id="n")
    assert (await stack.alice.forget("n")).ruling == (424, "partial", "copy_remains")
    assert (await stack.alice.forget("never")).ruling == (200, "absent", "nothing_to_forget")


async def test_a_lagging_replicas_404_proves_nothing(start):
    stack = await start("replica-lag=600", "ignored-delete", policy={"reply_deadline": 0.05})
    await stack.alice.write(TEXT, id="n")
    forgotten = await stack.alice.forget("n")
    assert forgotten.ruling[:2] == (200, "pending")
    stack.sim.set_faults(["ignored-delete"])
    stack.sim.catch_up()
    assert not await stack.alice.sees("n")
    await stack.event("forget_failed", decision=forgotten.decision)
    assert not stack.events("forget_verified")


async def test_a_record_that_only_the_primary_has_is_hidden_when_the_replica_shows_it(start):
    stack = await start("replica-lag=0.4", policy={"reply_deadline": 0.01, **MODES["delete"]})
    await stack.direct("alice").write(TEXT, id="n")
    written = asyncio.get_running_loop().time()
    await until(lambda: asyncio.get_running_loop().time() > written + 0.2)
    forgotten = await stack.alice.forget("n")

    async def settled():
        assert not await stack.alice.sees("n")
        return [line for line in stack.events(decision=forgotten.decision) if line["verdict"] != "pending"]

    await until(settled)


async def test_a_full_page_of_other_hits_is_not_absence(start, tmp_path):
    unpaged = tmp_path / "unpaged.yaml"
    profile = yaml.safe_load(profile_path("reference").read_text())
    del profile["kinds"]["memory"]["surfaces"]["search"]["pager"]
    unpaged.write_text(yaml.safe_dump(profile, sort_keys=False))
    stack = await start(policy=MODES["delete"], profile=unpaged)
    await stack.alice.write("tea", id="a")
    await asyncio.gather(*(stack.direct("alice").write(f"tea {number}", id=f"z{number}") for number in range(120)))
    assert (await stack.alice.forget("a")).ruling == (200, "unverified", "surface_crowded")


async def test_a_forget_by_alias_forgets_the_record(start):
    stack = await start("alias-left")
    await stack.direct("alice").write(TEXT, id="n", aliases=["x", "y"])
    assert (await stack.alice.forget("x")).ruling == (200, "verified", None)
    assert TEXT not in stack.sim.texts()


async def test_a_former_alias_that_now_names_another_record_is_spared(start):
    stack = await start()
    await stack.alice.write(TEXT, id="n", aliases=["x"])
    await stack.direct("alice").write(TEXT, id="n")
    await stack.direct("alice").write(TEXT, id="x")
    assert (await stack.alice.forget("n")).ruling == (200, "verified", None)
    assert stack.sim.truth()["x"]["content"] == TEXT


@pytest.mark.parametrize("mode", [None, "erase"])
@pytest.mark.parametrize(
    ("user", "key", "status"), [("bob", API_KEY, 403), ("alice", "wrong", 401), ("alice", "reader", 403)]
)
@pytest.mark.real
async def test_a_forget_that_the_vendor_refuses_changes_nothing(start, own_redis, user, key, status, mode):
    async with Simulator(keys=[API_KEY], read_only_keys=["reader"]) as simulator:
        stack = await start(simulator=simulator, redis=own_redis.url)
        await stack.alice.write(TEXT, id="n")
        await stack.alice.write("derived", id="d", derived_from=["n"])
        before = await stack.tenant.index.entries(["n", "d"])
        assert (await stack.client(user, key=key).forget("n", mode)).ruling == (status, None, None)
        assert await stack.alice.sees("n") and await stack.alice.sees("d")
        assert await stack.tenant.index.entries(["n", "d"]) == before
        assert not [
            name for name in own_redis.dump() if any(part in name for part in (b"job", b"holds", b"copy", b"bars"))
        ]


@pytest.mark.parametrize("mode", MODES)
async def test_repeating_a_forget_gives_the_same_tombstone(start, mode):
    stack = await start(policy=MODES[mode])
    await stack.alice.write(TEXT, id="n")
    first = await stack.alice.forget("n")
    again = await stack.alice.forget("N")
    assert (again.ruling, again.decision, again.json) == (first.ruling, first.decision, first.json)
    await stack.event("forget_repeated", tombstone=first.decision)


async def test_an_erasure_counts_once_after_a_tombstone_and_then_as_a_repeat(start):
    stack = await start()
    await stack.alice.write(TEXT, id="n")
    for mode in ("tombstone", "erase", "erase"):
        assert (await stack.alice.forget("n", mode)).ruling == (200, "verified", None)
    events = [line["event"] for line in stack.events(record="n") if line["event"].startswith("forget_")]
    assert events == ["forget_verified", "forget_verified", "forget_repeated"]


@pytest.mark.parametrize("mode", ["rewrite", "tombstone"])
async def test_only_a_reader_within_its_scope_learns_of_a_tombstone(start, mode):
    stack = await start(policy=MODES[mode])
    await stack.alice.write(TEXT, id="n")
    forgotten = await stack.alice.forget("n")
    read = await stack.alice.get("n")
    assert (read.status, read.json, read.headers["Memwarden-Tombstone"]) == (
        404,
        {"error": "not_found"},
        forgotten.decision,
    )
    for result in (await stack.bob.get("n"), await stack.bob.forget("n")):
        assert forgotten.decision not in str(result.headers)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("text", [TEXT, "something else"])
async def test_a_key_written_again_survives_the_rechecks(start, mode, text):
    forgets = {"rechecks": [0.2, 0.4], **MODES[mode].get("forgets", {})}
    stack = await start(policy={**MODES[mode], "forgets": forgets})
    for name in ("n", "clock"):
        await stack.alice.write(f"{TEXT} {name}" if name == "clock" else TEXT, id=name)
    await stack.alice.forget("n")
    assert (await stack.alice.write(text, id="n")).ruling == (201, "verified", None)
    await stack.alice.forget("clock")

    async def rechecked():
        stone = (await stack.tenant.index.entry("clock")).tombstone
        return stone.checked_at >= stone.settled_at + 0.4

    await until(rechecked)
    assert (await stack.alice.get("n")).json["content"] == text


async def test_a_recheck_spares_content_written_around_the_gateway(start):
    stack = await start(policy={"forgets": {"rechecks": [0.5, 1, 2, 4, 8]}})
    await stack.alice.write(TEXT, id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write("written directly", id="n")
    assert (await stack.alice.get("n")).json["content"] == "written directly"
    await stack.event("other_content_kept", record="n")
    assert await stack.alice.sees("n")


@pytest.mark.parametrize("mode", ["rewrite", "delete"])
@pytest.mark.parametrize("noticed_by", ["recheck", "read"])
async def test_a_resurrection_withdraws_the_verdict_and_an_exclusive_tenant_forgets_again(start, mode, noticed_by):
    rechecks = [0.3, 1, 2, 4, 8] if noticed_by == "recheck" else []
    stack = await start(
        "resurrection=600", policy={**MODES[mode], "exclusive": True, "forgets": {"rechecks": rechecks}}
    )
    await stack.alice.write(TEXT, id="n")
    forgotten = await stack.alice.forget("n")
    stack.sim.resurrect()

    async def noticed():
        assert noticed_by == "recheck" or not await stack.alice.sees("n")
        return stack.events("resurrection_detected", decision=forgotten.decision, level="warning")

    await until(noticed)
    await stack.event("forget_verified", cause="recheck")
    assert TEXT not in stack.sim.texts()
    receipts = (await stack.operate("GET", f"receipts/{forgotten.decision}")).json
    verdicts = [
        jwt.decode(each, options={"verify_signature": False})["verdict"]
        for each in [*receipts["earlier"], receipts["receipt"]]
    ]
    assert verdicts == ["verified", "unverified", "verified"]


async def test_under_reject_forgotten_text_under_an_unknown_id_is_hidden_from_its_owner_only(start):
    stack = await start(policy={"forgets": {"reanimation": "reject"}})
    await stack.alice.write(TEXT, id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write(TEXT.upper(), id="copy")
    await stack.direct("bob").write(TEXT, id="his")
    assert not (await stack.alice.search()).ids and (await stack.alice.get("copy")).status == 404
    assert await stack.bob.sees("his")


async def test_one_users_forget_neither_hides_nor_bars_anothers_identical_text(start):
    stack = await start(policy={"extends": "strict"})
    await stack.alice.write(TEXT, id="hers")
    await stack.bob.write(TEXT, "tenant", id="his")
    assert (await stack.alice.forget("hers")).ruling == (200, "verified", None)
    assert await stack.alice.sees("his") and await stack.bob.sees("his")
    assert (await stack.bob.write(TEXT)).ruling == (201, "verified", None)


@pytest.mark.parametrize("by", ["write", "update"])
@pytest.mark.parametrize(
    ("forgets", "headers", "accepted", "event"),
    [
        ({}, {}, True, "reanimation_flagged"),
        ({"reanimation": "reject"}, {}, False, "reanimation_blocked"),
        ({"reanimation": "reject"}, directives(reaffirm="true"), True, "text_reaffirmed"),
        ({"reanimation": "reject", "allow_reaffirm": False}, directives(reaffirm="true"), False, "reanimation_blocked"),
    ],
)
async def test_reanimation(start, by, forgets, headers, accepted, event):
    stack = await start(policy={"forgets": forgets})
    await stack.alice.write(TEXT, id="n")
    await stack.alice.write("other", id="m")
    await stack.alice.forget("n")
    respelt = f"  {TEXT.upper()}\n"
    result = await (
        stack.alice.write(respelt, "user", headers, id="m")
        if by == "write"
        else stack.alice.update("m", headers, content=respelt)
    )
    assert result.ruling == ((200, "verified", None) if accepted else (422, "violated", "reanimation"))
    assert stack.events(event, decision=result.decision)
    assert (await stack.alice.get("m")).json["content"] == (respelt if accepted else "other")


async def test_a_credential_that_the_vendor_rejects_learns_nothing_of_forgotten_text(start):
    async with Simulator(keys=[API_KEY]) as simulator:
        stack = await start(simulator=simulator, policy={"forgets": {"reanimation": "reject"}})
        await stack.alice.write(TEXT, id="n")
        await stack.alice.forget("n")
        guesser = stack.client("alice", key="wrong")
        right, wrong = await guesser.write(TEXT), await guesser.write("a wrong guess")
        assert (right.ruling, right.body) == (wrong.ruling, wrong.body) and right.status == 401


async def test_the_receipt_lists_the_evidence(start):
    stack = await start()
    await stack.alice.write(TEXT, id="n", aliases=["x"])
    record = record_in_receipt(await stack.alice.forget("n"))
    assert record["barrier"]["type"] == "log_position" and record["sealed_copy_until"]
    assert record["surfaces"] == [
        {"name": name, "showed_it_before": True, "after": "gone"} for name in ("by_id", "list", "search")
    ]
    assert record["spellings"] == {"x": "gone"}
