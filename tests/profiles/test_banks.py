"""The general parts, through a gateway, on a stand-in that needs all of them."""

import asyncio
from unittest.mock import Mock

import pytest

from gateway.guards.write import admission
from tests.profiles.banks import PROFILE, Banks
from tests.support.stub import stub
from tests.support.waiting import until
from tests.tools.inspecting import card, inspected, profile_errors

pytestmark = pytest.mark.virtual
VERIFIED, HELD = (200, "verified", None), (200, "enforced", "ttl_held_by_gateway")
MERGED = (422, "violated", "merged_into_wider_record")


@pytest.fixture
def api():
    return Banks()


@pytest.fixture
async def send(api, start, tmp_path):
    (tmp_path / "banks.yaml").write_text(PROFILE)
    policy = {"reply_deadline": "20s", "proof_deadline": "1s", "writes": {"clock_skew": "0.1s"}}
    async with stub(api.handle) as port:
        yield (
            await start(upstream=f"http://127.0.0.1:{port}", profile=tmp_path / "banks.yaml", policy=policy)
        ).http.request


@pytest.fixture
def write(send):
    async def write(text, ttl=None, **item):
        body, headers = {"items": [{"id": "d", "text": text, **item}]}, {"Memwarden-TTL": ttl} if ttl else {}
        return (await send("POST", "/banks/b/documents", json=body, headers=headers)).ruling

    return write


async def test_tags_in_another_order_are_kept_and_a_lost_tag_is_a_widening(api, write):
    assert await write("tea", tags=["a", "b"]) == VERIFIED
    api.drops_tags = True
    assert await write("rice", id="e", tags=["a", "b"]) == (422, "violated", "scope_widened")
    assert api.texts == ["tea"]


async def test_a_misspelt_tags_in_a_batch_item_is_refused(api, write):
    assert (await write("tea", tag=["a"]), api.texts) == ((422, "violated", "unknown_field"), [])


@pytest.mark.parametrize("through_the_gateway", [True, False])
async def test_an_append_with_a_ttl_never_reaches_a_lasting_document(api, write, through_the_gateway):
    await write("tea") if through_the_gateway else api.store("b", {"id": "d", "text": "tea"})
    assert await write("code", ttl="1", mode="append") == MERGED
    assert await write("rice", mode="append") == VERIFIED
    assert api.texts == ["tea rice"]


async def test_an_append_to_a_wider_document_is_refused_and_deletes_nothing(api, write):
    await write("tea")
    assert (await write("rice", tags=["a"], mode="append"), api.texts) == (MERGED, ["tea rice"])


async def test_a_document_of_appends_ends_once_all_of_them_have(api, write):
    assert await write("tea", ttl="2", mode="append") == await write("rice", ttl="2", mode="append") == HELD
    await write("lasting", id="e", ttl="2", mode="append")
    await write("too", id="e", mode="append")
    await write("last", id="f", ttl="2.5")
    await until(lambda: "last" not in api.texts and "tea rice" not in api.texts, 30)
    assert api.texts == ["lasting too"]


async def test_of_appends_that_race_for_a_new_id_only_one_creates_it(api, write):
    await asyncio.gather(*(write(f"note{n}", ttl="1" if n % 2 else None, mode="append") for n in range(6)))
    await write("last", id="f", ttl="1.5")
    await until(lambda: "last" not in api.texts, 30)
    assert {"note0", "note2", "note4"} <= set(" ".join(api.texts).split())


async def test_a_batch_may_append_twice_to_a_new_id(api, send):
    items = [{"id": "d", "text": text, "mode": "append"} for text in ("tea", "rice")]
    assert ((await send("POST", "/banks/b/documents", json={"items": items})).status, api.texts) == (200, ["tea rice"])
    assert (await send("GET", "/banks/b/documents/d")).json["text"] == "tea rice"


async def test_the_work_of_admitting_a_batch_grows_with_its_length_and_no_faster(send, monkeypatch):
    body = {"items": [{"id": str(n), "text": "tea", "mode": "update"} for n in range(40)]}
    await send("POST", "/banks/b/documents", json=body)
    monkeypatch.setattr(admission, "_register", register := Mock(wraps=admission._register))
    assert (await send("POST", "/banks/b/documents", json=body)).ruling == VERIFIED
    assert register.call_count <= 5 * 40


async def test_an_append_does_not_revive_a_forgotten_document(api, write, send):
    await write("tea")
    api.ignores_deletes = True
    await send("DELETE", "/banks/b/documents/d")
    assert (await write("rice", mode="append")) == (422, "violated", "id_of_hidden_record")
    assert ((await send("GET", "/banks/b/documents/d")).status, api.texts) == (404, ["tea"])


async def test_a_post_with_no_body_rewrites_a_record_and_keeps_its_deadline(api, write, send):
    await write("tea", ttl="2")
    assert ((await send("POST", "/banks/b/reprocess/d")).ruling, api.texts) == (HELD, ["TEA"])
    await until(lambda: not api.texts, 30)


async def test_an_id_with_a_raw_slash_is_hidden_beside_hits_of_no_record(api, write, send):
    await write("tea", id="x/y")
    api.ignores_deletes = True
    assert (await send("DELETE", "/banks/b/documents/x/y")).ruling == (424, "violated", "still_present")
    assert (await send("GET", "/banks/b/documents/x/y")).status == 404
    assert (await send("POST", "/banks/b/recall", json={})).json == {"hits": [{"text": "an inference"}]}


@pytest.mark.parametrize(("inferences", "verdict"), [(1, "verified"), (3, "unverified")])
async def test_hits_of_no_record_count_toward_a_full_page(api, write, send, inferences, verdict):
    await write("tea")
    api.inferences *= inferences
    assert (await send("DELETE", "/banks/b/documents/d")).ruling[1] == verdict


async def test_an_erasure_follows_a_partial_reference(api, write, send):
    await write("rice", id="other")
    await write("tea", id="source")
    await write("a summary", sources=["source"])
    assert (await send("DELETE", "/banks/b/documents/source", headers={"Memwarden-Forget": "erase"})).status == 204
    assert api.texts == ["rice"]


@pytest.mark.parametrize(("star", "row"), [("*", "ok guarded"), ("", "fault unguarded")])
@pytest.mark.real
async def test_inspect_finds_a_raw_slash_that_no_route_takes(api, tmp_path, star, row):
    body = '{items: [{id: "{{ id }}", text: "{{ content }}"}]}'
    create = '    create: {call: "POST /banks/{{ bank }}/documents", body: ' + body + "}\n"
    profile = PROFILE.replace("    delete:", f"{create}    delete:").replace("{id*}", f"{{id{star}}}")
    (tmp_path / "banks.yaml").write_text(profile)
    async with stub(api.handle) as port:
        inspection = await inspected(f"http://127.0.0.1:{port}", tmp_path / "banks.yaml", {}, 1)
    assert (card(inspection)["id_slash"], any("{id*}" in each for each in profile_errors(inspection))) == (
        row,
        not star,
    )
