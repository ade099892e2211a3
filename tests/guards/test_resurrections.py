"""Forgotten records that the vendor keeps or brings back."""

import pytest
from aiohttp import web

from tests.support.profiles import reference_with
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


async def settled(stack, key):
    async def stone():
        entry = await stack.tenant.index.entry(key)
        return entry and entry.tombstone and entry.tombstone.shrunk and entry

    return await until(stone)


@pytest.mark.parametrize("references", [{}, QUIESCENT])
async def test_a_copy_that_is_known_to_remain_stays_hidden_after_the_retention(start, references):
    forgets = {"rechecks": [], "retention": 0.1, "restore_window": 0.1}
    stack = await start("stale-search", policy={"forgets": forgets, "references": references})
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    await settled(stack, "n")
    assert (await stack.direct("alice").search("note")).ids == ["n"] and not await stack.alice.sees("n")


async def test_a_resurrection_in_search_alone_withdraws_the_verdict_once(behind, meddler):
    stack = await behind(policy={"references": QUIESCENT, "exclusive": True})
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    ghost = {"results": [{"id": "n", "content": "note"}]}
    meddler.meddle = lambda request, _: web.json_response(ghost) if request.path == "/v1/search" else None

    async def forgotten_again():
        assert not (await stack.alice.search()).ids
        return stack.events("forget_unverified", reason="resurrected")

    await until(forgotten_again)
    await forgotten_again()
    assert not (await stack.tenant.index.entry("n")).tombstone.seen_again
    assert len(stack.events("resurrection_detected")) == 1


@pytest.mark.parametrize("still_there", [True, False])
async def test_a_soft_delete_is_partial_and_becomes_real_when_the_window_ends(start, tmp_path, still_there):
    marked = {"metadata": {"deleted": True}}
    soft = {"call": "PATCH /v1/memories/{{ id }}", "body": marked, "shows": marked, "keeps_text": True}
    stack = await start(profile=reference_with(tmp_path, tombstone=soft), policy={"forgets": {"restore_window": 1}})
    await stack.alice.write("note", id="n")
    assert (await stack.alice.forget("n")).ruling == (200, "partial", "soft_deleted")
    assert not await stack.alice.sees("n")
    if not still_there:
        await stack.direct("alice").forget("n")
    await stack.event("forget_verified" if still_there else "forget_absent", cause="purge")
    assert stack.sim.truth() == {} and (await stack.tenant.index.entry("n")).tombstone.at_vendor == "deleted"


async def test_an_update_does_not_revive_a_record_that_was_forgotten_while_it_was_being_read(behind, meddler):
    stack = await behind()
    await stack.direct("alice").write("note", id="n")

    async def forget_meanwhile(request, forward):
        if not request.path.endswith("/meta"):
            return None
        meddler.meddle, response = None, await forward()
        await stack.alice.forget("n")
        return response

    meddler.meddle = forget_meanwhile
    assert (await stack.alice.update("n", content="revived")).status == 404
    assert not await stack.alice.sees("n")


@pytest.mark.parametrize("back_as", ["n", "copy"])
async def test_an_update_does_not_reveal_forgotten_text_that_has_come_back(start, back_as):
    stack = await start(policy={"forgets": {"reanimation": "reject"}})
    await stack.alice.write("secret", id="n")
    await stack.alice.forget("n")
    await stack.alice.write("new", id="n")
    await stack.direct("alice").write("secret", id=back_as)
    assert (await stack.alice.update(back_as, metadata={"a": 1})).status == 404
    assert not (await stack.alice.search("secret")).ids
