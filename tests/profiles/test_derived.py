"""Supplied ids and derived records, through a gateway, on a stand-in that has the profile `hindsight`."""

import asyncio
import gzip
import json
from unittest.mock import AsyncMock

import pytest

from gateway.vendors.profile.model import profile_path
from tests.profiles.facts import Facts, recall
from tests.support.stub import stub
from tests.support.waiting import until

pytestmark = pytest.mark.virtual
PIN, TEA = "The PIN is 4711.", "She likes tea."
VERIFIED, HELD = (200, "verified", None), (200, "enforced", "ttl_held_by_gateway")
CLEAN, LEFT = (200, "partial", "residue_kept"), (200, "partial", "copy_remains")


class Bank:
    def __init__(self, stack, name):
        self.stack, self.name = stack, name

    async def call(self, method, path, **options):
        return await self.stack.http.request(method, f"/v1/default/banks/{self.name}/{path}".rstrip("/"), **options)

    async def retain(self, text, key=None, **headers):
        body = {"items": [{"content": text, "document_id": key}]}
        return (await self.call("POST", "memories", json=body, headers=headers)).ruling

    async def forget(self, key):
        return (await self.call("DELETE", f"documents/{key}")).ruling

    async def shows(self, text):
        """Observations are also asked for alone, so that no fact in the reply gives them away."""
        recalls = [{"query": text}, {"query": text, "types": ["observation"]}]
        replies = [await self.call("POST", "memories/recall", json=body) for body in recalls]
        return [text in json.dumps(reply.json) for reply in (*replies, await self.call("GET", "memories/list"))]


EVERYWHERE, NOWHERE = [True] * 3, [False] * 3


@pytest.fixture
def api():
    return Facts()


@pytest.fixture
async def open_bank(api, start):
    async def open_bank(profile="hindsight", **policy):
        policy = {"reply_deadline": "20s", "proof_deadline": "1s", **policy}
        return Bank(await start(upstream=f"http://127.0.0.1:{port}", profile=profile, policy=policy), "ann")

    async with stub(api.handle) as port:
        yield open_bank


@pytest.fixture
async def ann(open_bank):
    return await open_bank()


def edited(tmp_path, *changes):
    text = profile_path("hindsight").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "edited.yaml").write_text(text)
    return tmp_path / "edited.yaml"


def documents(api):
    return [document["original_text"] for document in api.banks["ann"]["documents"].values()]


# Supplied ids


async def test_a_write_that_names_no_record_is_read_back_once_and_its_ttl_is_held(api, ann):
    assert (await ann.retain(TEA), len(api.requests)) == (VERIFIED, 2)
    assert await ann.retain(PIN, **{"Memwarden-TTL": "2"}) == HELD
    await until(lambda: documents(api) == [TEA], 30)


@pytest.mark.parametrize(("named", "stored"), [(None, ["a\nb\nc"]), ("d", ["a", "b", "c"])])
async def test_a_batch_makes_the_records_that_it_would_make_without_the_gateway(api, ann, named, stored):
    items = [{"content": "a", "document_id": named}, {"content": "b", "tags": ["x"]}, {"content": "c"}]
    body, headers = gzip.compress(json.dumps({"items": items}).encode()), {"Content-Encoding": "gzip"}
    assert (await ann.call("POST", "memories", data=body, headers=headers | {"Memwarden-TTL": "1"})).ruling == HELD
    assert documents(api) == stored
    await until(lambda: not documents(api), 30)


async def test_an_update_may_clear_the_tags(api, ann):
    await ann.call("POST", "memories", json={"items": [{"content": TEA, "document_id": "d", "tags": ["home"]}]})
    assert (await ann.call("PATCH", "documents/d", json={"tags": []})).ruling == VERIFIED


async def test_an_append_to_a_record_that_was_deleted_around_the_gateway_makes_a_new_one(api, ann):
    await ann.retain(TEA, "d")
    api.banks.clear()
    body = {"items": [{"content": PIN, "document_id": "d", "update_mode": "append"}]}
    assert (await ann.call("POST", "memories", json=body, headers={"Memwarden-TTL": "1"})).ruling == HELD
    await until(lambda: not documents(api), 30)


async def test_an_observer_supplies_no_id(api, open_bank, monkeypatch):
    bodies = []
    monkeypatch.setattr(api, "retain", lambda name, body, retain=api.retain: bodies.append(body) or retain(name, body))
    await (await open_bank(mode="observe")).retain(TEA)
    assert bodies == [{"items": [{"content": TEA, "document_id": None}]}]


async def test_a_body_that_is_a_list_is_a_batch(api, open_bank, tmp_path):
    ann = await open_bank(edited(tmp_path, ("items: body.items", "items: body")))
    items = [{"content": PIN, "document_id": "a"}, {"content": TEA, "document_id": "b"}]
    assert (await ann.call("POST", "memories", json=items, headers={"Memwarden-TTL": "1"})).ruling == HELD
    assert documents(api) == [PIN, TEA]
    await until(lambda: not documents(api), 30)


# Derived records


@pytest.mark.parametrize(("keeps_observations", "ruling"), [(False, CLEAN), (True, LEFT)])
@pytest.mark.parametrize("through_the_gateway", [True, False])
async def test_what_derives_from_a_forgotten_record_is_checked_and_hidden(
    api, ann, keeps_observations, ruling, through_the_gateway
):
    api.keeps_observations = keeps_observations
    await ann.retain(TEA, "kept")
    await ann.retain(PIN, "d") if through_the_gateway else api.retain("ann", [{"content": PIN, "document_id": "d"}])
    assert await ann.forget("d") == ruling
    assert (await ann.shows(PIN), await ann.shows(TEA)) == (NOWHERE, EVERYWHERE)


async def test_what_has_a_live_source_stays_until_that_goes_too(api, ann):
    api.keeps_observations = True
    await ann.retain(PIN, "a")
    await ann.retain(PIN, "b")
    assert (await ann.forget("a"), await ann.shows(PIN)) == (CLEAN, EVERYWHERE)
    assert (await ann.forget("b"), await ann.shows(PIN)) == (LEFT, NOWHERE)


async def test_an_orphan_that_gains_a_live_source_is_served_again(api, ann):
    api.keeps_observations = True
    await ann.retain(PIN, "a")
    await ann.forget("a")
    await ann.retain(PIN, "b")
    assert await ann.shows(PIN) == EVERYWHERE


async def test_what_is_derived_only_after_the_forget_is_hidden_too(api, ann):
    api.consolidates = False
    await ann.retain(PIN, "d")
    facts = dict(api.banks["ann"]["memories"])
    assert await ann.forget("d") == CLEAN
    # A consolidation that had read the fact before the delete.
    api.banks["ann"]["memories"] |= facts
    api.consolidate("ann")
    del api.banks["ann"]["memories"][next(iter(facts))]
    assert (len(api.texts("ann")), await ann.shows(PIN)) == (1, NOWHERE)


async def test_a_delete_that_is_ignored_hides_facts_and_observations(api, ann):
    await ann.retain(PIN, "d")
    api.ignores_deletes = True
    assert (await ann.forget("d"), await ann.shows(PIN)) == ((424, "violated", "still_present"), NOWHERE)


async def test_sources_that_a_reply_quotes_without_their_own_are_asked_about(api, ann):
    await ann.retain(PIN, "a")
    await ann.retain(PIN, "b")
    _, observation, second = api.banks["ann"]["memories"]
    api.ignores_deletes = True
    await ann.forget("a")
    sources = (await ann.call("GET", f"memories/{observation}")).json["source_memories"]
    assert [each["id"] for each in sources] == [second]
    await ann.forget("b")
    assert (await ann.call("GET", f"memories/{observation}")).status == 404


async def test_a_deadline_hides_observations_before_anything_is_deleted(api, ann, monkeypatch):
    monkeypatch.setattr(ann.stack.tenant.queue, "claim", AsyncMock(return_value=[]))
    await ann.retain(PIN, "d", **{"Memwarden-TTL": "2"})
    api.requests.clear()
    assert (await ann.shows(PIN), len(api.requests)) == (EVERYWHERE, 3)
    await asyncio.sleep(2)
    assert (await ann.shows(PIN), documents(api)) == (NOWHERE, [PIN])


async def test_a_replacement_hides_what_derived_from_the_old_text_alone(api, ann):
    api.keeps_observations = True
    await ann.retain(f"{PIN} {TEA}", "d")
    assert await ann.retain(f"{TEA} The PIN is new.", "d") == VERIFIED
    assert [await ann.shows(text) for text in (PIN, TEA, "PIN is new")] == [NOWHERE, EVERYWHERE, EVERYWHERE]


@pytest.mark.parametrize("through_the_gateway", [True, False])
async def test_a_new_record_under_a_forgotten_id_has_its_facts_served(api, ann, through_the_gateway):
    api.keeps_observations = True
    await ann.retain(PIN, "d")
    await ann.forget("d")
    await ann.retain(TEA, "d") if through_the_gateway else api.retain("ann", [{"content": TEA, "document_id": "d"}])
    assert [each["id"] for each in (await ann.call("GET", "documents")).json["items"]] == ["d"]
    assert (await ann.shows(TEA), await ann.shows(PIN)) == (EVERYWHERE, NOWHERE)


@pytest.mark.parametrize("more", [{}, {"include": {"source_facts": {}}}])
async def test_a_caller_gets_the_sources_only_if_it_has_asked_for_them(api, ann, more):
    await ann.retain(PIN, "d")
    bank, body = api.banks["ann"], {"query": PIN, **more}
    reply = await ann.call("POST", "memories/recall", json=body)
    assert reply.json == json.loads(recall(bank, bank["memories"].values(), body).body)


async def test_a_read_asks_the_vendor_nothing_about_sources(api, ann):
    await ann.retain(f"{PIN} {TEA}", "d")
    api.requests.clear()
    await ann.shows(PIN)
    assert len(api.requests) == 3


# Owners and filters


async def test_an_equal_text_in_another_bank_is_nobodys_business(open_bank):
    ann = await open_bank(forgets={"reanimation": "reject"})
    bob = Bank(ann.stack, "bob")
    await ann.retain(PIN, "d")
    await bob.retain(PIN, "d")
    await ann.forget("d")
    assert (await bob.retain(PIN, "e"), await bob.shows(PIN)) == (VERIFIED, EVERYWHERE)
    assert await ann.retain(PIN, "e") == (422, "violated", "reanimation")


async def test_a_text_that_is_being_written_in_another_bank_is_served(api, open_bank, tmp_path):
    ann = await open_bank(
        edited(tmp_path, ("unless: body", "unless: body || body")), reply_deadline="0.1s", proof_deadline="1m"
    )
    api.retain("bob", [{"content": PIN, "document_id": "d"}])
    assert (await ann.retain(PIN))[1] == "pending"
    assert await Bank(ann.stack, "bob").shows(PIN) == EVERYWHERE


async def test_a_filter_is_passed_to_the_vendors_list(api, ann):
    await ann.retain(PIN, "d")
    assert (await ann.call("DELETE", "memories?type=observation")).ruling == CLEAN
    assert (api.texts("ann"), await ann.shows(PIN)) == ([PIN], [True, False, True])


async def test_a_hit_with_no_id_is_refused_with_its_cause(api, ann):
    await ann.retain(PIN, "d")
    for memory in api.banks["ann"]["memories"].values():
        del memory["id"]
    reply = await ann.call("GET", "memories/list")
    assert (reply.status, "A record at body.items has no id at id" in reply.json["message"]) == (502, True)


# The tombstone call


async def test_a_forget_of_a_fact_is_rewritten_and_a_clients_own_invalidation_is_forwarded(api, ann):
    api.keeps_observations = True
    await ann.retain(f"{PIN} {TEA}", "d")
    pin, tea, *_ = api.banks["ann"]["memories"].values()
    assert (await ann.call("DELETE", f"memories/{pin['id']}")).ruling[:2] == (200, "partial")
    reply = await ann.call("PATCH", f"memories/{tea['id']}", json={"state": "invalidated", "reason": "outdated"})
    assert (reply.ruling[:2], reply.json, tea["reason"]) == ((200, "partial"), tea, "outdated")
    assert (pin["state"], await ann.shows(PIN), await ann.shows(TEA)) == ("invalidated", NOWHERE, NOWHERE)
    assert (await ann.call("PATCH", f"memories/{tea['id']}", json={"state": "valid"})).ruling[:2] == (200, "enforced")
    assert await ann.shows(TEA) == EVERYWHERE
