"""How an erasure stands after its receipt was signed, or while it cannot get on, and how it is found."""

import asyncio

import pytest
from aiohttp import web

from gateway.index import erasures as stored_erasures
from gateway.operations.privacy.erasures import erasure_of
from tests.guards.support import SERVICE
from tests.operations.support import escalations
from tests.privacy.requests import at_the_vendor, erase, hold
from tests.support.stub import hang_up
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


async def report(stack, decision):
    return (await stack.operate("GET", f"erasures/{decision}")).json


async def becomes(stack, decision, verdict):
    async def reached():
        found = await report(stack, decision)
        return found["finished"] and found["verdict"] == verdict and found

    return await until(reached, 5)


async def act(stack, action, reason):
    (entry,) = [each for each in await escalations(stack) if each["reason"] == reason]
    return (await stack.operate("POST", f"escalations/{entry['id']}/{action}")).json


async def with_a_record_that_is_back(serve):
    stack = await serve()
    await stack.alice.write("Likes tea", id="tea")
    await stack.alice.write("Lives in Oslo", id="home")
    decision = (await erase(stack, subject="alice"))["decision"]
    await stack.direct("alice").write("Likes tea", id="tea")
    await stack.alice.get("tea")
    await stack.event("resurrection_detected")
    return stack, decision


async def test_a_record_that_is_back_costs_the_verdict_until_it_is_erased_again(serve):
    stack, decision = await with_a_record_that_is_back(serve)
    (row,) = (await stack.operate("GET", "erasures")).json["erasures"]
    assert (row["verdict"], row["reason"], row["came_back"]) == ("unverified", "resurrected", 1)
    assert (row["counts"], row["signed"]["counts"]) == ({"verified": 1, "unverified": 1}, {"verified": 2})
    await act(stack, "retry", "resurrected")
    assert (await becomes(stack, decision, "verified"))["counts"] == {"verified": 2}
    assert at_the_vendor(stack) == []


async def test_a_record_that_is_kept_costs_the_verdict_for_good(serve):
    stack, decision = await with_a_record_that_is_back(serve)
    await act(stack, "keep", "resurrected")
    assert await stack.alice.sees("tea")
    now = await report(stack, decision)
    assert (now["verdict"], now["reason"]) == ("unverified", "kept_by_operator")


async def test_a_withdrawal_counts_where_only_its_receipt_tells_of_it(serve):
    stack, decision = await with_a_record_that_is_back(serve)
    index = stack.tenant.index
    assert await index.steps.read(("DEL", index.keys.verdict_changes(decision))) == [1]
    assert (await report(stack, decision))["counts"] == {"verified": 1, "unverified": 1}


async def test_a_new_record_under_an_erased_id_leaves_the_verdict(serve):
    stack = await serve()
    await stack.alice.write("Likes tea", id="note")
    decision = (await erase(stack, subject="alice"))["decision"]
    await stack.alice.write("Likes coffee", id="note")
    assert (await report(stack, decision))["verdict"] == "verified"


async def test_a_retry_that_succeeds_mends_the_verdict(serve):
    stack = await serve("ignored-delete")
    await stack.alice.write("Likes tea", id="tea")
    claims = await erase(stack, subject="alice")
    stack.sim.set_faults([])
    await act(stack, "retry", "still_present")
    assert (await becomes(stack, claims["decision"], "verified"))["signed"]["verdict"] == "violated"


async def test_a_retry_does_not_make_up_for_a_list_that_failed(behind, meddler):
    stack = await behind(policy=SERVICE | {"proof_deadline": 3})
    await stack.alice.write("Likes tea", id="tea")
    await stack.direct("alice").write("Lives in Oslo", id="unlisted")
    stack.sim.set_faults(["ignored-delete"])
    meddler.meddle = lambda request, _: (
        web.Response(status=503) if request.path == "/v1/memories" and stack.events("erase_started") else None
    )
    claims = await erase(stack, subject="alice")
    meddler.meddle = None
    stack.sim.set_faults([])
    for entry in await escalations(stack):
        await stack.operate("POST", f"escalations/{entry['id']}/retry")
    await stack.event(None, cause="retry", record="tea")
    now = await report(stack, claims["decision"])
    assert (claims["verdict"], at_the_vendor(stack)) == ("violated", ["unlisted"])
    assert "violated" not in now["counts"] and (now["verdict"], now["reason"]) == ("unverified", "check_failed")


@pytest.mark.parametrize(
    ("fail", "cause"),
    [(lambda _: web.Response(status=503), "The vendor answered 503."), (hang_up, "could not be reached")],
)
async def test_a_stalled_erasure_says_why_and_goes_on_by_itself(behind, meddler, fail, cause):
    stack = await behind(policy=SERVICE | {"proof_deadline": 5})
    await stack.alice.write("Likes tea")
    meddler.meddle = lambda request, _: fail(request) if stack.events("erase_started") else None
    decision = (await stack.operate("POST", "erasures", json={"subject": "alice"})).json["decision"]
    await until(lambda: stack.events("forget_stalled"), 60)
    stalled = await report(stack, decision)
    assert (stalled["verdict"], stalled["listed"]) == ("pending", False) and cause in stalled["stalled"]["cause"]
    (entry,) = [each for each in await escalations(stack) if each["event"] == "forget_stalled"]
    assert cause in (await stack.operate("POST", f"escalations/{entry['id']}/retry")).json["about_erasure"]
    assert (await erasure_of(stack.tenant, decision))["selection"]["subject"] == "alice"

    meddler.meddle = None
    await until(lambda: stack.events(followed_derived=True), 60)
    assert (await becomes(stack, decision, "verified"))["stalled"] is None and at_the_vendor(stack) == []


async def test_erasures_are_paged_and_found_by_whom_they_are_about(serve, monkeypatch):
    monkeypatch.setattr(stored_erasures, "PAGE", 7)
    stack = await serve()
    await stack.client("Zoë").write("Likes tea")
    await erase(stack, subject="Zoë")
    await erase(stack, record="note-of-zoë")
    for number in range(21):
        await erase(stack, scope={"user_id": f"u{number}"})

    async def page(**query):
        found = (await stack.operate("GET", "erasures", params=query)).json
        return [each["record"] or each["selection"]["scopes"][0]["user_id"] for each in found["erasures"]], found[
            "older"
        ]

    first, older = await page()
    assert first == [f"u{number}" for number in range(20, 0, -1)]
    await erase(stack, scope={"user_id": "meanwhile"})
    assert await page(before=older) == (["u0", "note-of-zoë", "Zoë"], None)
    assert await page(about="ZOË") == (["note-of-zoë", "Zoë"], None)
    assert await page(about="user_id") == await page(before="nothing") == ([], None)


async def test_the_name_in_a_request_goes_after_the_retention(serve):
    stack = await serve(policy={"forgets": {"retention": 5, "restore_window": 1, "rechecks": []}})
    await erase(stack, scope={"user_id": "early"})
    await asyncio.sleep(70)
    await erase(stack, scope={"user_id": "late"})
    kept = [each["scope"]["user_id"] async for each in stored_erasures.erasure_requests(stack.tenant.index)]
    assert kept == ["late"]


@pytest.mark.real
async def test_evidence_says_whom_it_was_about(serve):
    stack, decision = await with_a_record_that_is_back(serve)
    await hold(stack, subject="bob", type="preference")
    await stack.operate("GET", f"erasures/{decision}/certificate")
    await act(stack, "acknowledge", "resurrected")
    for name, said in [
        ("erase_started", {"Subject: alice"}),
        ("hold_placed", {"Subject: bob", "Only records of the type preference."}),
        ("certificate_issued", {"Subject: alice", f"Certified decision: {decision}"}),
        ("escalation_acknowledged", {"Subject: alice", "Its latest records: tea", "Their owners: user_id=alice"}),
    ]:
        events = (await stack.operate("GET", "decisions", params={"id": (await stack.event(name))["decision"]})).json
        (event,) = [each for each in events["events"] if each["event"] == name]
        assert said <= set(event["explanation"]["request"])


async def test_lineage_names_the_holds_on_a_record(serve):
    stack = await serve()
    await stack.bob.write("Likes tea", id="his")
    await stack.alice.write("Drinks hot things", id="hers", derived_from=["his"])
    whole, by_text = await hold(stack, subject="bob"), await hold(stack, subject="bob", text="jasmine")
    found = await stack.operate("GET", "lineage", params={"id": "hers"})
    holds = {
        key: [(each["id"], each["certain"]) for each in node["legal_holds"]]
        for key, node in found.json["nodes"].items()
    }
    assert holds == {"hers": [], "his": [(whole, True), (by_text, False)]} and b"jasmine" not in found.body
