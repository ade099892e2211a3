"""The gateway in front of the stand-in for Zep Cloud."""

import pytest

from tests.vendors.dialects import Zep
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import wait_for

pytestmark = pytest.mark.vendor
PARTIAL = ("partial", "residue_kept")


@pytest.fixture
def gateway(guarded):
    return guarded("zep")


@pytest.fixture
def app(gateway, owner):
    return Zep(gateway.http, owner)


def new_thread(app):
    return "/api/v4/threads/" + app.http.post("/api/v4/threads", json={"user_uuid": app.user["uuid"]}).json()["uuid"]


def add_messages(app, thread, *texts, **fields):
    messages = [{"role": "user", "content": text} for text in texts]
    return app.http.post(f"{thread}/messages", json={"messages": messages, **fields})


def facts(app):
    return [edge["fact"] for edge in app.http.post(f"{app.graph}/edges/list", json={}).json()["items"]]


def test_a_write_and_a_delete_each_wait_for_their_task(vendor, owner):
    server = vendor("zep")
    with guard(server, "zep", reply_deadline="0.2s") as gateway:
        app = Zep(gateway.http, owner)
        with server.held():
            written, key = app.store("Alice likes tea")
            assert ruling(written)[1] == "pending"
        assert gateway.outcome(written) == ("verified", None)
        with server.held():
            forgotten = app.forget(key)
            assert ruling(forgotten)[1] == "pending"
            assert app.through(server.http).shows(key, "likes tea")
            assert not app.shows(key, "likes tea")
        assert gateway.outcome(forgotten) == PARTIAL


def test_edges_are_judged_one_by_one_and_can_be_changed_and_forgotten(gateway, app):
    reply = app.http.post(f"{app.graph}/edges", json={"edges": [{"fact": "likes tea"}, {"fact": "lives in Denver"}]})
    first, second = (edge["uuid"] for edge in reply.json()["edges"])
    for key in (first, second):
        gateway.event("write_verified", record=f"edge:{key}")
    assert ruling(app.http.patch(f"{app.graph}/edges/{second}", json={"fact": "moved"})) == (200, "verified", None)
    assert gateway.outcome(app.http.delete(f"{app.graph}/edges/{first}")) == PARTIAL
    assert facts(app) == ["moved"]


def test_a_node_can_be_changed_and_forgotten(gateway, app):
    gateway.outcome(app.write("Alice likes tea"))
    (node,) = app.http.post(f"{app.graph}/nodes/list", json={}).json()["items"]
    assert ruling(app.http.patch(f"{app.graph}/nodes/{node['uuid']}", json={"name": "Al"})) == (200, "verified", None)
    assert gateway.outcome(app.http.delete(f"{app.graph}/nodes/{node['uuid']}")) == PARTIAL
    assert app.http.get(f"{app.graph}/nodes/{node['uuid']}").headers["Memwarden-Tombstone"]


def test_a_delete_under_another_graph_hides_nothing(gateway, app, owner):
    reply, key = app.store("Alice likes tea")
    gateway.outcome(reply)
    assert ruling(Zep(app.http, f"{owner}-other").forget(key)) == (404, None, None)
    assert app.shows(key, "likes tea")


def test_messages_are_verified_and_go_with_their_thread(gateway, app):
    thread = new_thread(app)
    reply = add_messages(app, thread, "I like tea", "I live in Denver")
    assert gateway.outcome(reply) == ("verified", None)
    changed = app.http.patch(f"{thread}/messages/{reply.json()['messages'][0]['uuid']}", json={"metadata": {"a": 1}})
    assert ruling(changed) == (200, "verified", None)
    assert gateway.outcome(app.http.delete(thread)) == PARTIAL
    for message in reply.json()["messages"]:
        gateway.event(record=f"message:{message['uuid']}", verdict="partial")


def test_a_message_with_a_ttl_is_hidden_and_escalated_since_it_has_no_delete(gateway, app):
    thread, message = new_thread(app), {"role": "user", "content": "the code is 4711"}
    reply = app.http.post(f"{thread}/messages", json={"messages": [message]}, headers={"Memwarden-TTL": "1"})
    gateway.event(record=f"message:{reply.json()['messages'][0]['uuid']}", verdict="violated", reason="still_present")
    assert app.http.get(f"{thread}/messages").json()["items"] == []


def test_deleting_a_user_is_followed_into_the_users_graph(gateway, app):
    reply, key = app.store("Alice likes tea")
    gateway.outcome(reply)
    reply = app.http.delete(f"/api/v4/users/{app.user['uuid']}")
    assert gateway.outcome(reply) == PARTIAL
    decision = reply.headers["Memwarden-Decision"]
    wait_for(lambda: len(gateway.events(decision=decision, verdict="partial")) >= 3)  # An episode, an edge, a node.
    assert app.get(key).headers["Memwarden-Tombstone"] == decision


def test_context_is_refused_where_prose_is(vendor, owner):
    with guard(vendor("zep"), "zep", routes={"prose": "refuse"}) as gateway:
        app = Zep(gateway.http, owner)
        thread = new_thread(app)
        assert add_messages(app, thread, "hello").status_code == 200
        assert add_messages(app, thread, "hello", return_context=True).status_code == 422
        assert app.http.get(f"{thread}/context").status_code == 422
        assert app.http.post(f"{app.graph}/nodes/list", json={}).status_code == 422


def test_a_graph_named_without_hyphens_is_the_same_graph(vendor, gateway, app):
    direct, app.graph = app.through(vendor("zep").http), app.graph.replace("-", "")
    reply = app.write("Alice likes tea")
    assert gateway.outcome(reply) == ("verified", None)
    assert direct.shows(app.id_in(reply), "likes tea")
    assert "likes tea" in app.listing().text


def test_a_write_that_names_its_graph_by_the_users_id_is_told_what_to_give(app, owner):
    reply = app.http.post(f"/api/v4/graphs/{owner}/episodes", json={"data": "Alice likes tea"})
    assert ruling(reply)[::2] == (422, "route_forbidden")
    assert "graph_uuid" in reply.json()["message"]


@pytest.fixture
def by_user(app):
    """The same graph, addressed by its user's UUID."""
    other = app.through(app.http)
    other.graph = f"/api/v4/graphs/{app.user['uuid']}"
    return other


def test_a_graph_named_by_its_users_uuid_is_the_same_graph(vendor, gateway, app, by_user):
    for writer, reader, text in ((by_user, app, "likes tea"), (app, by_user, "lives in Denver")):
        reply, key = writer.store(f"Alice {text}")
        assert gateway.outcome(reply) == ("verified", None)
        assert all(each.shows(key, text) for each in (app.through(vendor("zep").http), writer, reader))
        assert gateway.outcome(reader.forget(key)) == PARTIAL
        assert writer.get(key).headers["Memwarden-Tombstone"]


def test_deleting_a_graph_by_its_users_uuid_forgets_its_records(gateway, app, by_user):
    reply, key = app.store("Alice likes tea")
    gateway.outcome(reply)
    reply = app.http.delete(by_user.graph)
    assert gateway.outcome(reply) == PARTIAL
    assert app.get(key).headers["Memwarden-Tombstone"] == reply.headers["Memwarden-Decision"]


def test_a_graph_is_looked_up_once_and_nothing_is_written_until_it_has_been(vendor, gateway, app, by_user):
    server = vendor("zep")
    server.control(throttled=1)
    assert by_user.write("Alice likes tea").status_code == 429
    for text in ("Alice lives in Denver", "Alice has a cat"):
        assert gateway.outcome(by_user.write(text)) == ("verified", None)
    calls = server.http.get("/_standin").json()["requests"]
    assert (calls.count(f"GET {by_user.graph}"), calls.count(f"POST {by_user.graph}/episodes")) == (2, 2)


def test_an_observer_sends_a_write_whose_graph_it_could_not_look_up(vendor, owner):
    with guard(server := vendor("zep"), "zep", mode="observe") as gateway:
        app = Zep(gateway.http, owner)
        server.control(throttled=1)
        assert app.write("Alice likes tea").status_code == 200


def test_the_edges_of_a_forgotten_episode_are_hidden_before_the_vendor_has_removed_them(vendor, owner):
    server = vendor("zep")
    with guard(server, "zep", reply_deadline="0.2s") as gateway:
        app = Zep(gateway.http, owner)
        (_, key), _ = app.store("Alice likes tea"), app.store("Alice swims")
        wait_for(lambda: len(facts(app)) == 2)
        with server.held():
            app.forget(key).raise_for_status()
            assert (len(facts(app.through(server.http))), facts(app)) == (2, ["Alice swims"])
