"""A privacy request through the proxy, on the real Chroma and its SQLite file."""

import contextlib
import sqlite3
import struct

import pytest

from tests.vendors.dialects import Chroma
from tests.vendors.gateways import guard, guard_chroma_with_its_file, ruling
from tests.vendors.servers import serve

pytestmark = pytest.mark.vendor
TEXT = "My PIN is the year I was born"


def in_the_queue(server, collection):
    with contextlib.closing(sqlite3.connect(server.home / "data/chroma.sqlite3")) as database:
        query = "SELECT id FROM embeddings_queue WHERE topic LIKE ? AND (metadata LIKE '%PIN%' OR vector IS NOT NULL)"
        return sorted(record for (record,) in database.execute(query, [f"%{collection}"]))


@pytest.fixture
def server():
    """Its own, since a gateway refuses to erase in a file that bears the mark of another test's index."""
    with serve("chroma") as server:
        yield server


def test_a_user_is_erased_as_a_number_and_as_a_text_and_the_queue_keeps_nothing(server, owner):
    direct = Chroma(server.http, owner)
    users = {"number": 7, "text": "7", "earlier": 7, "client's": 7, "unpurged": 7, "another's": 77}
    for place, (record, user) in enumerate(users.items()):
        direct.call("add", ids=[record], embeddings=[[place]], documents=[TEXT], metadatas=[{"user_id": user}])
    direct.call("delete", ids=["earlier"])
    scope = {"collection": direct.collection, "user_id": "7"}
    with guard(server, "chroma") as gateway:
        reply = direct.through(gateway.http).call("delete", ids=["unpurged"])
        assert ruling(reply) == (200, "partial", "residue_kept")
    with guard_chroma_with_its_file(server) as gateway:
        assert ruling(direct.through(gateway.http).call("delete", ids=["client's"])) == (200, "verified", None)
        assert in_the_queue(server, direct.collection) == ["another's", "earlier", "number", "text", "unpurged"]
        decision = gateway.operate("erasures", scope=scope).json()["decision"]
        erased = gateway.event(decision=decision, followed_derived=True)
    assert (erased["verdict"], erased["counts"]) == ("verified", {"verified": 3})
    assert in_the_queue(server, direct.collection) == direct.listing().json()["ids"] == ["another's"]
    direct.call("add", ids=["later"], embeddings=[[0]])
    assert direct.call("query", query_embeddings=[[0]], n_results=5).json()["ids"] == [["later", "another's"]]


def test_a_record_with_a_list_of_users_keeps_an_erasure_from_verified(server, owner):
    direct = Chroma(server.http, owner)
    write(direct, "add", "own", TEXT, 1, user_id="ann")
    write(direct, "add", "shared", "We met in May", 2, user_id=["ann", "bob"])
    with guard_chroma_with_its_file(server) as gateway:
        started = gateway.operate("erasures", scope={"collection": direct.collection, "user_id": "ann"}).json()
        assert gateway.event(decision=started["decision"], followed_derived=True)["verdict"] == "partial"
        (gap,) = gateway.receipt(started["decision"])["not_covered"]
    assert (gap["doubt"], gap["count"], direct.listing().json()["ids"]) == ("shared_records", 1, ["shared"])


def write(direct, verb, record, text=None, vector=None, **metadata):
    columns = {"documents": text and [text], "embeddings": vector and [[vector]], "metadatas": [metadata or None]}
    direct.call(verb, ids=[record], **columns).raise_for_status()


def test_a_text_that_only_the_queue_has_keeps_an_erasure_by_text_from_verified(server, owner):
    direct = Chroma(server.http, owner)
    for record, user in (("hers", "ann"), ("his", "bob")):
        write(direct, "add", record, TEXT, 1, user_id=user)
        write(direct, "upsert", record, "tea", 1, user_id=user)
    write(direct, "add", "present", TEXT, 2, user_id="ann")
    write(direct, "add", "gone", "tea", 3, user_id="ann")
    write(direct, "update", "gone", TEXT, 3)
    direct.call("delete", ids=["gone"])
    with guard_chroma_with_its_file(server) as gateway:
        scope = {"collection": direct.collection, "user_id": "ann"}
        started = gateway.operate("erasures", scope=scope, text="PIN").json()
        assert gateway.event(decision=started["decision"], followed_derived=True)["verdict"] == "partial"
        assert [gap["count"] for gap in gateway.receipt(started["decision"])["not_covered"]] == [2]
        assert [row["id"] for row in gateway.operate("exports", scope=scope, text="PIN").json()["rows"]] == [
            "hers",
            "gone",
        ]
    assert sorted(direct.listing().json()["ids"]) == ["hers", "his"]


def test_an_erasure_clears_the_queue_of_ids_that_are_anothers_now_and_their_records_survive_a_restart(tmp_path):
    with serve("chroma", tmp_path) as server, guard_chroma_with_its_file(server) as gateway:
        direct = Chroma(server.http, "notes")
        write(direct, "add", "ignored", "tea", 5, user_id="bob")
        for record in ("upserted", "added again", "handed over", "disowned", "ignored"):
            write(direct, "add", record, TEXT, 99, user_id="ann")
        write(direct, "update", "upserted", TEXT + " again")
        write(direct, "upsert", "upserted", "tea", 1, user_id="bob")
        direct.call("delete", ids=["added again"])
        write(direct, "add", "added again", "tea", 2, user_id="bob")
        write(direct, "update", "handed over", "tea", 3, user_id="bob")
        write(direct, "update", "disowned", "tea", 4, user_id=None)
        before = direct.call("get", include=["documents", "metadatas", "embeddings"]).json()
        scope = {"collection": direct.collection, "user_id": "ann"}
        assert len(gateway.operate("exports", scope=scope).json()["rows"]) == 5
        decision = gateway.operate("erasures", scope=scope).json()["decision"]
        assert gateway.event(decision=decision, followed_derived=True)["verdict"] == "verified"
    with contextlib.closing(sqlite3.connect(tmp_path / "data/chroma.sqlite3")) as database:
        left = "SELECT id FROM embeddings_queue WHERE metadata LIKE '%PIN%' OR metadata LIKE '%ann%' OR vector = ?"
        assert database.execute(left, [struct.pack("<f", 99)]).fetchall() == []
    with serve("chroma", tmp_path) as server:
        direct = Chroma(server.http, "notes")
        assert direct.call("get", include=["documents", "metadatas", "embeddings"]).json() == before
        nearest = direct.call("query", query_embeddings=[[0]], n_results=9).json()["ids"]
        assert nearest == [["upserted", "added again", "handed over", "disowned", "ignored"]]


@pytest.mark.parametrize("spell", [str.upper, lambda id: id.replace("-", "")])
def test_a_hold_covers_a_collection_in_any_spelling_of_its_id(vendor, owner, spell):
    direct = Chroma(vendor("chroma").http, owner)
    write(direct, "add", "a", TEXT, 1, user_id="ann")
    usual, other = ({"collection": each, "user_id": "ann"} for each in (direct.collection, spell(direct.collection)))
    with guard(vendor("chroma"), "chroma") as gateway:
        gateway.operate("holds", scope=other, reason="case 1").raise_for_status()
        for asked in ({"scope": usual}, {"scope": other}, {"record": f"{other['collection']}/a"}):
            assert "legal_hold" in gateway.operate("erasures", **asked).text
    assert direct.listing().json()["ids"] == ["a"]


def test_a_selection_that_cannot_be_listed_says_why(vendor, owner):
    with guard(vendor("chroma"), "chroma") as gateway:
        assert "which is a UUID" in gateway.operate("holds", scope={"collection": owner}, reason="case 1").text
        assert "collection: ID, user_id:" in gateway.operate("exports", subject="ann").text
        (gap,) = gateway.operate("exports", scope={"user_id": "ann"}).json()["not_covered"]
        assert "one collection at a time" in gap["advice"]
