"""`memwarden serve` in front of the real Chroma server, driven by its own client with only the URL changed.

What holds for every vendor is in test_conformance.py.
"""

import asyncio
import time

import pytest

from tests.tools.inspecting import card, faults, inspected, profile_errors
from tests.vendors.dialects import Chroma
from tests.vendors.gateways import guard, guard_chroma_with_its_file, ruling
from tests.vendors.processes import wait_for
from tests.vendors.programs import open_collection
from tests.vendors.sdks import connect

pytestmark = pytest.mark.vendor


@pytest.fixture(scope="module")
def gateway(vendor):
    with guard_chroma_with_its_file(vendor("chroma")) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def client(gateway):
    with connect("chroma", gateway.url) as sdk:
        yield sdk


@pytest.fixture
def sdk(client, owner):
    open_collection(client, owner)
    return client


@pytest.fixture
def direct(vendor, owner):
    return Chroma(vendor("chroma").http, owner)


@pytest.fixture
def app(direct, gateway):
    return direct.through(gateway.http)


def put(dialect, verb, key, text=None, user="ann", ttl=None):
    columns = {
        "ids": [key],
        "embeddings": [[1.0]],
        "documents": text and [text],
        "metadatas": user and [{"user_id": user}],
    }
    return dialect.call(verb, ttl and {"Memwarden-TTL": ttl}, **columns)


def stored(dialect):
    body = dialect.listing().json()
    return dict(zip(body["ids"], body["documents"], strict=True))


def test_each_record_of_a_batch_is_verified(sdk, gateway, direct):
    sdk("notes.add(['a', 'b/c'], documents=['tea', 'tea'], metadatas=[{'user_id': 'ann'}, {'user_id': 'bob'}])")
    sdk("notes.add(['vector'], embeddings=[[0.5] * 64])")
    for key in ("a", "b/c", "vector"):
        assert gateway.event("write_verified", record=f"{direct.collection}/{key}")
    assert sdk("notes.delete(['a', 'vector'])") == {"deleted": 2}
    for key in ("a", "vector"):
        assert gateway.event("forget_verified", record=f"{direct.collection}/{key}")
    assert stored(direct) == {"b/c": "tea"}


def test_a_record_that_comes_back_is_taken_out_of_every_column_and_pages_stay_full(sdk, direct):
    sdk("notes.add(['a'], documents=['green tea'], embeddings=[[0.1] * 64])")
    sdk("notes.delete(['a'])")
    direct.call("add", ids=["a"], documents=["green tea"], embeddings=[[0.1] * 64]).raise_for_status()
    texts, numbers = ["black tea", "green beans", "rice"], [{"n": n} for n in (1, 2, 3)]
    sdk("notes.add(['b', 'c', 'd'], documents=texts, metadatas=numbers)", texts=texts, numbers=numbers)
    found = sdk("notes.query(query_texts=['black tea', 'green beans'], n_results=4)")
    assert [(ids[0], len(ids)) for ids in found["ids"]] == [("b", 3), ("c", 3)]
    assert [[len(each) for each in found[column]] for column in ("documents", "metadatas", "distances")] == [[3, 3]] * 3
    assert sdk("notes.get(include=[])")["ids"] == ["b", "c", "d"]
    page = sdk("notes.get(limit=2)")
    assert (page["ids"], page["metadatas"]) == (["b", "c"], [{"n": 1}, {"n": 2}])


@pytest.mark.parametrize("hits", [0, 1, 2])
def test_a_record_that_comes_back_with_any_metadata_that_it_had_is_hidden(app, direct, hits):
    columns = {"ids": ["a"], "documents": ["tea"], "embeddings": [[1.0]]}
    direct.call("add", **columns, metadatas=[{"hits": 0}]).raise_for_status()
    for later in (1, 2):
        app.call("update", ids=["a"], metadatas=[{"hits": later}]).raise_for_status()
    app.call("delete", ids=["a"]).raise_for_status()
    direct.call("add", **columns, metadatas=[{"hits": hits}]).raise_for_status()
    assert (stored(app), stored(direct)) == ({}, {"a": "tea"})


@pytest.mark.parametrize(
    ("condition", "left"),
    [
        ("where={'user_id': 'ann'}", ["c"]),
        ("where={'$and': [{'user_id': 'ann'}, {'n': {'$gt': 1}}]}", ["a", "c"]),
        ("where_document={'$contains': 'tea'}", ["b"]),
    ],
)
def test_a_delete_by_filter_forgets_what_the_filter_selects_and_no_more(sdk, gateway, direct, condition, left):
    metadatas = [{"user_id": "ann", "n": 1}, {"user_id": "ann", "n": 2}, {"user_id": "bob", "n": 2}]
    sdk("notes.add(['a', 'b', 'c'], documents=['tea', 'rice', 'more tea'], metadatas=given)", given=metadatas)
    earlier = len(gateway.events())
    sdk(f"notes.delete({condition})")
    assert sdk("notes.get()")["ids"] == list(stored(direct)) == left
    (summary,) = wait_for(lambda: [line for line in gateway.events()[earlier:] if "counts" in line])
    assert summary["counts"] == {"verified": 3 - len(left)}


def test_deleting_a_collection_forgets_its_records(app, gateway, direct, owner):
    put(direct, "add", "older", "tea")
    put(app, "add", "newer", "rice")
    reply = app.http.delete(f"{app.COLLECTIONS}/{owner}")
    assert ruling(reply) == (200, "verified", None)
    assert gateway.event(decision=reply.headers["Memwarden-Decision"], counts={"verified": 2})
    assert direct.listing().status_code == 404


def test_an_upsert_creates_or_updates_and_keeps_what_it_does_not_state(app, direct):
    assert ruling(put(app, "upsert", "a", "tea")) == (200, "verified", None)
    assert ruling(put(app, "upsert", "a", "rice", user=None)) == (200, "verified", None)
    assert ruling(put(app, "upsert", "a", user="bob")) == (200, "verified", None)
    assert app.call("get", where={"user_id": "bob"}).json()["documents"] == ["rice"]


@pytest.mark.parametrize("verb", ["add", "upsert"])
def test_a_write_just_after_the_deadline_of_its_id_is_not_refused(app, direct, verb):
    put(app, "add", "a", "tea", ttl="1")
    give_up_at = time.monotonic() + 30
    # With no pause between the reads, so that the write comes before the expiry has.
    while stored(app) and time.monotonic() < give_up_at:
        pass
    assert ruling(put(app, verb, "a", "juice"))[1] == "verified"
    assert stored(direct) == {"a": "juice"}


def test_an_add_that_the_server_ignores_never_costs_the_older_record(app, direct):
    put(direct, "add", "a", "tea")
    refused = (422, "violated", "merged_into_wider_record")
    assert ruling(put(app, "add", "a", "rice", user="bob")) == ruling(put(app, "add", "a", "tea", ttl="1")) == refused
    for text in ("rice", "tea"):
        assert ruling(put(app, "add", "a", text)) == (201, "enforced", "nothing_stored")
    assert stored(app) == stored(direct) == {"a": "tea"}


def test_a_batch_with_one_ignored_add_is_not_verified(app, direct):
    put(app, "add", "a", "tea")
    reply = app.call("add", ids=["a", "b"], documents=["rice", "beans"], embeddings=[[1.0], [2.0]])
    assert (ruling(reply), stored(direct)) == ((201, "enforced", "nothing_stored"), {"a": "tea", "b": "beans"})


def test_an_update_whose_batch_names_missing_ids_changes_the_rest(app, gateway, direct):
    for key in ("deleted", "back", "b"):
        put(app, "add", key, "tea")
    app.call("delete", ids=["deleted", "back"]).raise_for_status()
    put(direct, "add", "back", "tea")
    ids = ["deleted", "never", "back", "b"]
    reply = app.call("update", ids=ids, documents=["rice"] * 4, embeddings=[[2.0]] * 4)
    assert (reply.status_code, reply.json(), stored(app)) == (200, {}, {"b": "rice"})
    assert ruling(put(app, "update", "deleted", "rice")) == (200, "enforced", "nothing_stored")
    assert not gateway.events(reason="write_not_found", record=f"{direct.collection}/never")


@pytest.mark.parametrize("verb", ["update", "upsert"])
def test_an_update_may_clear_the_owner(app, direct, verb):
    put(app, "add", "a", "tea")
    reply = app.call(verb, ids=["a"], embeddings=[[1.0]], metadatas=[{"user_id": None, "topic": "food"}])
    assert ruling(reply) == (200, "verified", None)
    assert app.call("get", where={"topic": "food"}).json()["metadatas"] == [{"topic": "food"}]


def test_a_policy_can_forbid_clearing_the_owner(vendor, direct):
    with guard(vendor("chroma"), "chroma", writes={"scopes": {"collection": {"allowed": False}}}) as gateway:
        put(app := direct.through(gateway.http), "add", "a", "tea")
        assert ruling(app.call("update", ids=["a"], metadatas=[{"user_id": None}]))[2] == "scope_forbidden"


def test_an_upsert_follows_a_direct_write_over_a_record_with_a_ttl(app, direct):
    put(app, "upsert", "a", "tea", ttl="60")
    put(direct, "upsert", "a", "rice")
    assert (ruling(put(app, "upsert", "a", "beans")), stored(direct)) == ((200, "verified", None), {"a": "beans"})


def test_a_later_write_does_not_end_at_the_deadline_of_an_earlier_one(vendor, direct):
    later = {
        "upsert with a longer TTL": ("upsert", "tea", "ann", "1h"),
        "update with a longer TTL": ("update", "rice", "ann", "1h"),
        "upsert with no TTL": ("upsert", "rice", "ann", None),
        "upsert by another": ("upsert", "rice", "bob", None),
        "upsert with no text": ("upsert", None, "ann", None),
        "update with no TTL": ("update", "rice", "ann", None),
    }
    with guard(vendor("chroma"), "chroma") as gateway:
        app = direct.through(gateway.http)
        for key, (verb, *fields) in later.items():
            put(app, "add", key, "tea", ttl="8")
            put(app, verb, key, *fields).raise_for_status()
        wait_for(lambda: len(stored(direct)) <= 4)
        assert list(stored(app)) == list(stored(direct)) == list(later)[:4]


def test_a_write_to_the_id_of_a_record_that_is_back_names_the_way_out(app, direct):
    put(app, "add", "a", "tea")
    app.call("delete", ids=["a"]).raise_for_status()
    put(direct, "add", "a", "tea")
    reply = put(app, "upsert", "a", "rice")
    assert ruling(reply) == (422, "violated", "id_of_hidden_record") and "--keep" in reply.text
    app.call("delete", ids=["a"]).raise_for_status()
    assert (ruling(put(app, "upsert", "a", "rice")), stored(app)) == ((200, "verified", None), {"a": "rice"})


def test_an_id_that_goes_in_no_path_may_be_a_dot_segment(app, direct):
    assert (ruling(put(app, "add", "..", "tea")), stored(app)) == ((201, "verified", None), {"..": "tea"})
    assert (ruling(app.call("delete", ids=[".."])), stored(direct)) == ((200, "verified", None), {})


def test_another_owner_may_upsert_an_id_that_was_once_deleted(app, direct):
    put(app, "add", "a", "tea")
    app.call("delete", ids=["a"]).raise_for_status()
    put(app, "add", "a", "tea")
    assert ruling(put(app, "upsert", "a", "rice", user="bob")) == (200, "verified", None)


@pytest.mark.parametrize("where", [{"source": "docs/*.md"}, {"source": {"$in": [*map(str, range(999)), "docs/*.md"]}}])
def test_a_filter_is_any_value_that_chroma_takes(app, direct, where):
    sources = [{"source": "docs/*.md"}, {"source": "docs/a.md"}]
    app.call("add", ids=["a", "b"], documents=["tea", "rice"], embeddings=[[1.0], [2.0]], metadatas=sources)
    assert app.call("get", where=where).json()["ids"] == ["a"]
    assert (ruling(app.call("delete", where=where)), stored(direct)) == ((200, "verified", None), {"b": "rice"})


def test_a_chunk_that_a_job_imports_again_is_served_and_stays(vendor, direct):
    with guard_chroma_with_its_file(vendor("chroma"), forgets={"rechecks": ["1s"]}) as gateway:
        app = direct.through(gateway.http)
        for key in ("read", "unread"):
            put(app, "add", key, "tea")
            assert ruling(app.call("delete", ids=[key]))[1] == "verified"
            direct.call("upsert", ids=[key], documents=["tea"], embeddings=[[2.0]], metadatas=[{"run": 2}])
        assert app.call("get", ids=["read"]).json()["documents"] == ["tea"]
        gateway.event("reanimation_flagged", record=f"{direct.collection}/unread")
        assert stored(app) == stored(direct) == {"read": "tea", "unread": "tea"}


def test_the_text_in_a_deletes_filter_is_kept_nowhere(vendor, direct):
    with guard_chroma_with_its_file(vendor("chroma")) as gateway:
        put(app := direct.through(gateway.http), "add", "a", "my PIN is zq4711")
        reply = app.call("delete", where_document={"$contains": "zq4711"})
        assert ruling(reply) == (200, "verified", None)
        decision = reply.headers["Memwarden-Decision"]
        gateway.event(decision=decision, counts={"verified": 1})
        files = [path for path in gateway.home.rglob("*") if path.is_file()]
        assert any(path.suffix == ".aof" and path.stat().st_size for path in files)
        assert [path.name for path in files if b"zq4711" in path.read_bytes()] == []
        assert "zq4711" not in str(gateway.receipt(decision))


def test_a_ttl_outlasts_an_ignored_add_and_holds_under_every_spelling_of_the_collection(app, direct):
    put(app, "add", "a", "tea", ttl="2")
    deadline = time.monotonic() + 2
    put(app, "add", "a", "rice")
    wait_for(lambda: time.monotonic() > deadline)
    for spelling in (app.collection.upper(), app.collection.replace("-", ""), f"urn:uuid:{app.collection}"):
        assert (
            app.http.post(f"/api/v2/tenants/any/databases/any/collections/{spelling}/get", json={}).json()["ids"] == []
        )
    wait_for(lambda: not stored(direct))


def test_a_misspelt_column_of_metadata_is_refused(app, direct):
    reply = app.call("add", ids=["a"], embeddings=[[1.0]], documents=["tea"], metadata=[{"user_id": "ann"}])
    assert (ruling(reply), stored(direct)) == ((422, "violated", "unknown_field"), {})


def test_inspect_finds_the_profile_right(vendor, direct):
    server = vendor("chroma")
    inspection = asyncio.run(inspected(server.url, "chroma", server.headers, 5, collection=direct.collection))
    assert (profile_errors(inspection), faults(inspection), stored(direct)) == ([], set(), {})
    routes = {check.rpartition("/")[2]: row for check, row in card(inspection).items() if check.startswith("route ")}
    assert routes == {
        **dict.fromkeys(["add", "upsert", "update"], "ok verified"),
        "delete": "limit partial",
        **dict.fromkeys(["get", "query"], "ok filtered"),
        "search": "not_tested not_tested",
    }


def test_a_deadline_outlasts_an_update_and_an_ignored_add_in_observe_mode(vendor, direct):
    with guard(vendor("chroma"), "chroma") as gateway:
        app, records = direct.through(gateway.http), {"ids": ["updated", "added again"], "embeddings": [[1], [2]]}
        app.call("add", headers={"Memwarden-TTL": "6"}, documents=["tea", "rice"], **records).raise_for_status()
        (gateway.home / "policy.yaml").write_text("{tenant: default, mode: observe}")
        gateway.event("policy_reloaded")
        app.call("update", ids=["updated"], metadatas=[{"seen": 1}]).raise_for_status()
        app.call("add", ids=["added again"], embeddings=[[2]], documents=["rice"]).raise_for_status()
        wait_for(lambda: direct.call("get").json()["ids"] == [])


def test_a_long_document_is_deleted_at_its_deadline(app, direct):
    app.call(
        "add", {"Memwarden-TTL": "1"}, ids=["long"], embeddings=[[1]], documents=["*茶" * 40_000]
    ).raise_for_status()
    wait_for(lambda: direct.call("get").json()["ids"] == [])
