"""A privacy request through the proxy, on the real Chroma and its SQLite file."""

import contextlib
import sqlite3

import pytest

from tests.vendors.dialects import Chroma
from tests.vendors.gateways import guard, guard_chroma_with_its_file, ruling

pytestmark = pytest.mark.vendor
TEXT = "My PIN is the year I was born"


def in_the_queue(server, collection):
    with contextlib.closing(sqlite3.connect(server.home / "data/chroma.sqlite3")) as database:
        query = "SELECT id FROM embeddings_queue WHERE topic LIKE ? AND (metadata LIKE '%PIN%' OR vector IS NOT NULL)"
        return sorted(record for (record,) in database.execute(query, [f"%{collection}"]))


def test_a_user_is_erased_as_a_number_and_as_a_text_and_the_queue_keeps_nothing(vendor, owner):
    server = vendor("chroma")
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
