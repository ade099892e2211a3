"""The stand-ins for hosted vendors keep the documented behaviour, as seen through the official SDKs."""

import pytest

from tests.vendors.programs import attempt
from tests.vendors.sdks import connect

pytestmark = pytest.mark.vendor
MEM0, ZEP, SUPERMEMORY = (pytest.mark.parametrize("name", [name]) for name in ("mem0", "zep", "supermemory"))


@pytest.fixture
def server(quiet_vendor, name):
    return quiet_vendor(name)


@pytest.fixture
def sdk(server, name, owner):
    with connect(name, server.url) as connected:
        connected("None", owner=owner)
        yield connected


@pytest.mark.parametrize(
    ("name", "call", "sent"),
    [
        ("mem0", "client.users()", 1),
        ("zep", "client.graph.create()", 2),
        ("supermemory", "client.list(owner, 'memories')", 2),
    ],
)
def test_only_some_sdks_retry_a_429(server, sdk, call, sent):
    before = len(server.control(throttled=1)["requests"])
    attempt(sdk, call)
    assert len(server.control()["requests"]) - before == sent


@pytest.mark.parametrize("name", ["mem0", "zep", "supermemory"])
def test_a_wrong_key_is_refused(server):
    assert server.http.get("/", headers={"Authorization": "Bearer wrong"}).status_code == 401


@MEM0
def test_mem0_adds_and_deletes_after_its_reply(server, sdk):
    count = "client.get_all(filters={'user_id': owner})['count']"
    with server.held():
        event = f"/v1/event/{sdk('client.add(text, user_id=owner)', text='Has a cat. Has a dog.')['event_id']}/"
        assert (server.http.get(event).json()["status"], sdk(count)) == ("PENDING", 0)
        server.control(steps=1)
        assert (server.http.get(event).json()["status"], sdk(count)) == ("SUCCEEDED", 2)
        sdk("client.delete_all(user_id='*')")
        assert sdk(count) == 2
    assert sdk(count) == 0


@MEM0
def test_mem0_gives_an_extracted_fact_to_the_speaker_and_renames_the_run(server, sdk, owner):
    with server.held():
        sdk("client.add('Has a cat', user_id=owner, agent_id='a', run_id='r')")
    (memory,) = sdk("client.get_all(filters={'AND': [{'user_id': owner}]})")["results"]
    assert (memory.get("agent_id"), memory["session_id"]) == (None, "r")
    assert sdk("client.search('cat', filters={'user_id': owner})")["results"][0]["run_id"] == "r"


@MEM0
def test_mem0_keeps_text_past_expiry_and_deletion(sdk):
    key = sdk("client.add('old code', user_id=owner, infer=False, expiration_date='2020-01-01')")["results"][0]["id"]
    assert sdk("client.get_all(filters={'user_id': owner})")["results"] == []
    assert sdk("client.get(key)", key=key)["memory"] == "old code"
    sdk("client.batch_delete([{'memory_id': key}])")
    assert attempt(sdk, "client.get(key)")["raised"] == "MemoryNotFoundError"
    assert sdk("client.history(key)")[-1]["old_memory"] == "old code"


@ZEP
def test_zep_deletes_after_its_reply_and_leaves_a_shared_summary(server, sdk):
    sdk("None", graph=sdk("client.graph.create()")["uuid"])
    with server.held():
        added = sdk("[client.graph.episode.add(graph, data=text) for text in ('Ann is ill', 'Ann skis')]")
        assert not sdk("client.graph.episode.get(graph, key)", key=added[0]["episode"]["uuid"])["processed"]
    with server.held():
        task = sdk("client.graph.episode.delete(graph, key)")["task"]["uuid"]
        assert sdk("client.task.get(task)", task=task)["status"] == "pending"
        assert sdk("client.graph.episode.get(graph, key)")["content"] == "Ann is ill"
    assert sdk("[edge.fact for edge in client.graph.edge.list(graph)]") == ["Ann skis"]
    assert sdk("[node.summary for node in client.graph.node.list(graph)]") == ["Ann is ill. Ann skis."]


@ZEP
def test_a_zep_thread_isolates_nothing(server, sdk):
    user = sdk("client.user.create(user_id=owner)")["uuid"]
    first, second = sdk("[client.thread.create(user_uuid=user).uuid_ for _ in range(2)]", user=user)
    with server.held():
        sdk("client.thread.add_messages(thread, messages=[{'role': 'user', 'content': 'I am ill'}])", thread=first)
    assert "I am ill" in sdk("client.thread.get_context(thread)", thread=second)["context"]


@ZEP
def test_zep_applies_an_idempotency_key_once(sdk):
    graph = sdk("client.graph.create()")["uuid"]
    sdk("[client.graph.episode.add(graph, data='once', idempotency_key=owner) for _ in range(2)]", graph=graph)
    assert len(sdk("list(client.graph.episode.list(graph))")) == 1


@SUPERMEMORY
def test_supermemory_makes_memories_after_a_document_is_done(server, sdk):
    with server.held():
        sdk("client.add(owner, content='Has a cat', id='mine')")
        server.control(steps=1)
        document = sdk("client.documents.get(owner, 'mine', include=['memories'])")
        assert (document["system"]["status"], document["system"]["dreamingStatus"]) == ("done", "dreaming")
        assert document["memories"] == []
    assert len(sdk("client.list(owner, 'memories')")["memories"]) == 1


@SUPERMEMORY
def test_supermemory_appends_under_an_existing_id(sdk):
    sdk("[client.add(owner, content=text, id='mine') for text in ('one', 'two')]")
    assert sdk("client.documents.get(owner, 'mine')")["content"] == "one\ntwo"


@SUPERMEMORY
def test_a_supermemory_forget_keeps_the_text_and_fails_inside_a_200(server, sdk):
    with server.held():
        sdk("client.add(owner, content='Has a cat')")
    assert sdk("client.memories.forget_matching(owner, query='cat', dry_run=True)")["count"] == 1
    key = sdk("client.list(owner, 'memories')")["memories"][0]["id"]
    reply = sdk("client.memories.forget(owner, ids=[key, 'unknown'])", key=key)
    assert (reply["count"], [error["id"] for error in reply["errors"]]) == (1, ["unknown"])
    assert sdk("client.list(owner, 'memories')")["memories"] == []
    assert sdk("client.memories.get(owner, key)")["isForgotten"]
    assert [hit["chunk"] for hit in sdk("client.search(owner, query='cat')")["results"]] == ["Has a cat"]


@SUPERMEMORY
def test_a_supermemory_delete_can_be_a_move(server, sdk):
    with server.held():
        sdk("client.add(owner, content='Has a cat', id='mine')")
        assert sdk("client.namespaces.delete(owner, move_to=owner + '-new')")["status"] == "queued"
    assert sdk("client.documents.get(owner + '-new', 'mine')")["content"] == "Has a cat"
