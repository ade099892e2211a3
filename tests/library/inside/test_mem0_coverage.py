"""What Mem0 keeps beside its memories: in other processes, of earlier deletes, and as entities and raw messages."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from mem0 import Memory
from mem0.memory.storage import SQLiteManager

import memwarden
from memwarden.mem0 import guard
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory, embed

NOWHERE = "http://127.0.0.1:0"


def dump(path="history.db"):
    with closing(sqlite3.connect(path)) as database:
        return "\n".join(database.iterdump())


def gaps_in(result):
    return [(gap["doubt"], gap["count"]) for gap in result["not_covered"]]


def beside(first, history):
    """As another process is: the same vector store, and a history of its own."""
    second = Memory.__new__(Memory)
    vars(second).update(vars(first), db=SQLiteManager(history))
    return second


def test_the_history_of_another_process_is_exported_and_purged():
    first = build_memory(NOWHERE)
    with guard(beside(first, "other.db")) as other:
        other.add("Has PIN-9931", user_id="ann")
        other.add("Has PIN-1234", user_id="bob")
    with guard(first) as memory:
        assert sorted(row["table"] for row in memory.find(subject="ann")["rows"]) == ["history", "messages"]
        assert memory.erase(subject="ann")["verdict"] == "verified"
    assert "PIN-9931" not in dump() + dump("other.db") and dump("other.db").count("PIN-1234") == 2


def test_a_history_that_cannot_be_reached_is_named_until_it_is_settled_and_again_after_a_write():
    first = build_memory(NOWHERE)
    with guard(beside(first, "other.db")) as other, guard(first) as memory:
        other.add("Has PIN-1234", user_id="bob")
        # So it looks from another machine.
        Path("other.db").rename("elsewhere.db")
        assert gaps_in(memory.erase(scope={"user_id": "ann"})) == [("other_histories", 1)]
        memory.settle("other_histories", reason="it has none of hers")
        assert memory.find(subject="ann")["verdict"] == "absent"
        Path("elsewhere.db").rename("other.db")
        other.add("Likes rain", user_id="ann")
        Path("other.db").rename("elsewhere.db")
        found = memory.find(subject="ann")
        assert (found["verdict"], gaps_in(found)) == ("partial", [("other_histories", 1)])


def test_the_history_of_earlier_deletes_is_counted_until_it_is_purged():
    inner = build_memory(NOWHERE)
    inner.delete(inner.add("Has PIN-9931", user_id="ann")["results"][0]["id"])
    inner.add("Has PIN-1234", user_id="bob")
    with guard(inner) as memory:
        erased = memory.erase(subject="ann")
        assert (erased["verdict"], gaps_in(erased)) == ("partial", [("orphaned_history", 1)]) and "PIN-9931" in dump()
        held = memory.hold(subject="carol", reason="case 7")
        with pytest.raises(memwarden.Refused, match=held["id"]):
            memory.settle("orphaned_history", reason="all were deleted", purge=True)
        memory.release(held["id"])
        assert memory.settle("orphaned_history", reason="all were deleted", purge=True)["count"] == 1
        assert (memory.doubts(), memory.find(subject="ann")["verdict"]) == ([], "absent")
    assert "PIN-9931" not in dump() and dump().count("PIN-1234") == 2


def test_the_history_of_a_known_record_that_was_deleted_around_the_guard_is_its_owners():
    with guard(inner := build_memory(NOWHERE)) as memory:
        for user, text in (("ann", "Has PIN-9931"), ("bob", "Has PIN-1234")):
            inner.delete(memory.add(text, user_id=user)["results"][0]["id"])
        erased = memory.erase(subject="ann")
    assert erased["not_covered"] == [] and "PIN-9931" not in dump() and "PIN-1234" in dump()


@pytest.mark.parametrize("narrowed", [{}, {"text": "Lisbon"}])
def test_entities_go_although_the_process_has_not_opened_their_store(narrowed):
    inner = build_memory(NOWHERE)
    for user in ("ann", "bob"):
        (added,) = inner.add("Lives in Lisbon", user_id=user)["results"]
        inner._upsert_entity("Lisbon", "place", added["id"], {"user_id": user})
    if not narrowed:
        inner._upsert_entity("Porto", "place", str(uuid.uuid4()), {"user_id": "ann"})
    entities, inner._entity_store = inner.entity_store, None
    with guard(inner) as memory:
        assert memory.erase(subject="ann", **narrowed)["verdict"] == "verified"
    assert [point.payload["user_id"] for point in entities.list()[0]] == ["bob"]


async def test_the_message_of_a_write_with_a_ttl_expires_although_nothing_was_extracted():
    inner = build_memory(NOWHERE)
    inner.llm.generate_response = lambda messages, **options: '{"memory": []}'
    with guard(inner) as memory:
        memory.add("hello again", user_id="ann")
        with memwarden.options(ttl=0.5) as outcomes:
            memory.add([{"role": "user", "content": text} for text in ("PIN-9931", "hello again")], user_id="ann")
        assert outcomes[0].reason == "nothing_stored"
        await until(lambda: "PIN-9931" not in dump())
    assert dump().count("hello again") == 1


def test_an_export_goes_past_the_thousand_that_the_server_lists():
    inner, texts = build_memory(NOWHERE), [f"fact {number}" for number in range(1050)]
    # One commit for each would take many seconds.
    inner.vector_store.client._client.collections[inner.collection_name].storage = None
    payloads = [{"data": text, "user_id": "ann"} for text in texts]
    inner.vector_store.insert([embed(text) for text in texts], payloads, [str(uuid.uuid4()) for _ in texts])
    with guard(inner) as memory:
        found = memory.find(subject="ann")
    assert (found["verdict"], sorted(each["text"] for each in found["records"])) == ("verified", sorted(texts))
