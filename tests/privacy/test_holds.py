import io

import pytest

from gateway.operations.recovery import recover
from gateway.rules.baselines import refusal_of_a_write_over
from tests.guards.support import SERVICE
from tests.privacy.requests import at_the_vendor, erase, find, hold, release
from tests.rules.entries import NOW, live, record
from tests.support.clients import directives
from tests.support.waiting import until

DELETES = {"at_vendor": "delete"}


async def texts(stack):
    return [each["text"] for each in (await find(stack, subject="alice"))["records"]]


@pytest.mark.parametrize("selection", [{"subject": "alice"}, {"scope": {"user_id": "alice"}}, {"record": "tea"}])
async def test_an_erasure_that_touches_a_hold_deletes_nothing(serve, selection):
    stack = await serve()
    await stack.alice.write("Likes tea", id="tea")
    await stack.alice.write("Lives in Oslo", id="home")
    held = await hold(stack, subject="alice", text="tea")
    error = (await stack.operate("POST", "erasures", json=selection)).json["error"]
    assert error["code"] == "legal_hold" and held in error["message"] and at_the_vendor(stack) == ["home", "tea"]
    assert (await erase(stack, subject="alice", text="oslo"))["verdict"] == "verified"
    assert at_the_vendor(stack) == ["tea"]


async def test_a_held_record_expires_and_is_deleted_only_when_the_last_hold_is_released(serve):
    stack = await serve()
    first, second = await hold(stack, subject="alice"), await hold(stack, scope={"user_id": "alice"})
    await stack.alice.write("Likes tea", id="tea", headers=directives(ttl="0.2"))
    await stack.event("destruction_deferred", legal_hold=first)
    assert not await stack.alice.sees("tea") and await texts(stack) == ["Likes tea"]
    drained = await stack.operate("POST", "drains", json={})
    assert b"legal_hold" in drained.body
    await release(stack, first)
    await stack.event("destruction_deferred", legal_hold=second)
    assert at_the_vendor(stack) == ["tea"]
    await release(stack, second)
    await stack.event("record_expired")
    assert at_the_vendor(stack) == []


async def test_a_drain_names_a_hold_by_text(serve):
    stack = await serve()
    held = await hold(stack, subject="alice", text="tea")
    await stack.alice.write("Likes tea", id="tea", headers=directives(ttl="0.2"))
    await stack.event("destruction_deferred", legal_hold=held)
    for preview in (True, False):
        assert b"legal_hold" in (await stack.operate("POST", "drains", json={"preview": preview})).body
    assert at_the_vendor(stack) == ["tea"]


async def test_a_hold_in_observe_mode_says_that_it_keeps_no_copies(serve):
    stack = await serve(policy={"mode": "observe"})
    placed = await stack.operate("POST", "holds", json={"reason": "case 7", "subject": "alice"})
    assert [gap["place"] for gap in placed.json["not_covered"]] == ["held records that a client deletes"]


@pytest.mark.parametrize(
    "forget",
    [
        lambda alice: alice.forget("tea"),
        lambda alice: alice.forget("tea", "erase"),
        lambda alice: alice.forget_all("user_id=alice"),
    ],
)
async def test_a_clients_forget_hides_and_each_copy_is_kept_until_release(serve, forget):
    stack = await serve(policy={"forgets": {**DELETES, "restore_window": 0}})
    held = await hold(stack, subject="alice")
    for text in ("Likes tea", "Likes coffee"):
        await stack.alice.write(text, id="tea")
        assert (await forget(stack.alice)).ruling == (200, "verified", None)
        assert not await stack.alice.sees("tea")
    assert sorted(await texts(stack)) == ["Likes coffee", "Likes tea"]
    await release(stack, held)

    async def dropped():
        return not await texts(stack)

    await until(dropped)


async def test_an_earlier_copy_outlasts_its_window_and_can_be_restored(serve):
    stack = await serve(policy={"forgets": {**DELETES, "restore_window": 1.5}})
    await stack.alice.write("Likes tea", id="tea")
    await stack.alice.forget("tea")
    await hold(stack, subject="alice")

    async def run_out():
        return await stack.tenant.index.sealed_copy("tea") is None

    await until(run_out)
    assert (await stack.operate("POST", "restores", json={"record": "tea"})).json["verdict"] == "verified"
    assert (await stack.alice.get("tea")).json["content"] == "Likes tea"


async def test_a_cascade_stops_at_a_hold_and_goes_on_at_its_release(serve):
    stack = await serve(policy={"forgets": {**DELETES, "derived": "cascade"}})
    await stack.alice.write("Said something", id="source", type="episodic")
    await stack.alice.write("A summary", id="summary", type="note", derived_from=["source"])
    held = await hold(stack, subject="alice", type="note")
    assert (await stack.alice.forget("source")).ruling == (200, "partial", "derived_remains")
    assert at_the_vendor(stack) == ["summary"]
    await release(stack, held)
    await until(lambda: at_the_vendor(stack) == [])


async def test_a_blocked_write_is_hidden_and_kept(serve):
    stack = await serve("widening")
    held = await hold(stack, subject="alice")
    assert (await stack.alice.write("Likes tea", "session", id="tea", ttl=600)).status == 422
    assert at_the_vendor(stack) == ["tea"] and not await stack.alice.sees("tea")
    assert (await stack.event("destruction_deferred"))["legal_hold"] == held


async def test_a_hold_is_in_the_ledger_and_survives_a_restart_and_a_lost_index(serve, own_redis):
    stack = await serve()
    held = await hold(stack, subject="alice", text="jasmine")
    ledger = (await stack.operate("GET", "ledger")).body.decode()
    assert "hold_placed" in ledger and "jasmine" not in ledger
    same = {"tenant": stack.name, "simulator": stack.sim}
    restarted, rebuilt = await serve(**same), await serve(**same, redis=own_redis.url)
    await recover(rebuilt.tenant, "a test", io.StringIO(ledger))
    for each in (restarted, rebuilt):
        assert [found["id"] for found in (await each.operate("GET", "holds")).json["holds"]] == [held]


@pytest.mark.virtual
@pytest.mark.parametrize("selection", [{"subject": "alice"}, {"scope": {"user_id": "alice"}}, {"record": "tea"}])
async def test_an_erasure_meets_the_hold_that_keeps_only_a_sealed_copy(serve, selection):
    stack = await serve()
    held = await hold(stack, subject="alice", text="tea")
    await stack.alice.write("Likes tea", id="tea")
    await stack.alice.forget("tea", "erase")
    await stack.alice.write("Likes coffee", id="tea")
    error = (await stack.operate("POST", "erasures", json=selection)).json["error"]
    assert error["code"] == "legal_hold" and held in error["message"]


@pytest.mark.virtual
async def test_a_copy_that_a_hold_takes_during_an_erasure_is_in_its_verdict_and_receipt(behind, meddler):
    stack = await behind(policy=SERVICE)
    await hold(stack, subject="alice", text="tea")
    await stack.alice.write("Lives in Oslo", id="home")

    async def forget_meanwhile(request, _forward):
        if (request.method, request.path) == ("DELETE", "/v1/memories/home"):
            meddler.meddle = None
            await stack.alice.write("Likes tea", id="tea")
            await stack.alice.forget("tea", "erase")

    meddler.meddle = forget_meanwhile
    claims = await erase(stack, subject="alice")
    assert (claims["verdict"], claims["reason"]) == ("unverified", "legal_hold")
    assert claims["known_residue"] == ["a sealed copy in the gateway, until a legal hold is released"]


@pytest.mark.virtual
@pytest.mark.parametrize(("rewritten", "left"), [(False, []), (True, ["tea"])])
async def test_a_release_erases_what_was_put_off_and_not_what_was_written_since(behind, meddler, rewritten, left):
    stack, holds = await behind(policy=SERVICE), []
    await stack.direct("alice").write("Likes tea", id="tea")

    async def hold_meanwhile(request, _forward):
        if request.method == "DELETE":
            meddler.meddle = None
            holds.append(await hold(stack, subject="alice"))

    meddler.meddle = hold_meanwhile
    assert (await erase(stack, subject="alice"))["reason"] == "legal_hold"
    if rewritten:
        await stack.direct("alice").write("Likes coffee", id="tea")
    await release(stack, *holds)
    await until(lambda: len(stack.events(followed_derived=True)) == 2)
    assert at_the_vendor(stack) == left


def test_a_write_that_meets_a_held_record_is_not_told_to_retry():
    expired = record(live("a", deadline=NOW))
    assert refusal_of_a_write_over(expired, NOW).reason == "record_busy"
    refusal = refusal_of_a_write_over(expired, NOW, is_held=True)
    assert refusal.reason == "id_of_hidden_record" and "legal hold" in str(refusal)
