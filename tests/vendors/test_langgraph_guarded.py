"""`memwarden serve` in front of the real LangGraph server, driven by `langgraph_sdk` with only its URL changed.

That an ordinary program gets what it gets directly is in test_conformance.py.
"""

import contextlib
import functools
import subprocess
import time
from dataclasses import replace

import httpx
import pytest

from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import installed, wait_for
from tests.vendors.sdks import connect
from tests.vendors.servers import SECOND_KEY
from tests.vendors.test_langgraph_server import delete, get, put

pytestmark = pytest.mark.vendor
IN_MEMORY = pytest.mark.parametrize("name", ["langgraph", "langgraph-auth"])
EVERY_SERVER = pytest.mark.parametrize("name", ["langgraph", "langgraph-auth", "langgraph-postgres"])


@pytest.fixture(scope="module")
def exclusive(vendor):
    """Like `guarded`, but told that nobody renews a TTL around it."""
    with contextlib.ExitStack() as started:
        yield functools.cache(lambda name: started.enter_context(guard(vendor(name), "langgraph", exclusive=True)))


def resolved(name, owner):
    return ["ann", owner] if name == "langgraph-auth" else [owner]


def about(gateway, event, owner):
    """Log lines name a record as it was asked for, or as the server resolves it."""
    return [line for line in gateway.events(event) if str(line["record"]).endswith(f"{owner}/k")]


def save_from_a_graph(gateway, name, owner, value):
    note = {"namespace": resolved(name, owner), "key": "k", "value": value}
    gateway.http.post("/runs/wait", json={"assistant_id": "remember", "input": note}).raise_for_status()


@IN_MEMORY
def test_an_ignored_ttl_is_hidden_at_its_deadline_and_then_really_deleted(vendor, exclusive, name, owner):
    server, gateway = vendor(name), exclusive(name)
    put(server, owner, "unguarded", ttl=0.05)
    with connect(name, gateway.url) as sdk:
        sdk("client.store.put_item([owner], 'k', {'text': 'tea'}, ttl=0.05)", owner=owner)
        deadline = time.monotonic() + 3
        assert sdk("client.store.get_item([owner], 'k', refresh_ttl=False)")["value"] == {"text": "tea"}
        wait_for(lambda: time.monotonic() > deadline)
        assert sdk("client.store.get_item([owner], 'k')") is None
        assert [item["key"] for item in sdk("client.store.search_items([owner])")["items"]] == ["unguarded"]
    wait_for(lambda: about(gateway, "record_expired", owner))
    wait_for(lambda: get(server, owner, "k") is None)
    assert get(server, owner, "unguarded")


def test_a_ttl_that_another_reader_may_be_renewing_is_hidden_and_stays(vendor, guarded, owner):
    server, gateway = vendor("langgraph"), guarded("langgraph")
    assert ruling(put(gateway, owner, "k", ttl=0.02)) == (204, "enforced", "ttl_held_by_gateway")
    gateway.event(record=f"{owner}/k", reason="expiry_unreadable")
    assert get(gateway, owner, "k") is None and get(server, owner, "k")


def test_where_the_database_is_named_the_stores_own_expiry_decides(quiet_vendor, owner):
    # A server of its own, since a named database remembers which index it has had.
    server = quiet_vendor("langgraph-postgres")
    url = (server.home / "database-url").read_text()

    def sql(statement):
        command = [installed("postgres").resolve() / "psql", url, "-Atc", statement.format(row=f"prefix = '{owner}'")]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    policy = {"storage": [{"type": "langgraph_checkpoints", "postgres": url}]}
    policy["writes"] = {"scopes": {owner: {"default_ttl": "5m"}}}
    with guard(server, "langgraph", python=installed("in-process/bin/python"), **policy) as gateway:
        assert ruling(put(gateway, owner, "by-policy")) == (204, "verified", None)
        assert sql("SELECT ttl_minutes FROM store WHERE {row}") == "5"
        for key in ("k", "unread"):
            assert ruling(put(gateway, owner, key, ttl=0.05)) == (204, "verified", None)
        sql("UPDATE store SET ttl_minutes = 5 WHERE {row} AND key = 'k'")
        get(server, owner, "k", renew=True)
        wait_for(lambda: get(server, owner, "unread") is None)
        assert get(gateway, owner, "k") and get(server, owner, "k")
        assert not gateway.events(reason="expiry_unreadable") and not gateway.events("storage_failed")


@EVERY_SERVER
def test_a_delete_is_verified(vendor, guarded, name, owner):
    gateway = guarded(name)
    with connect(name, gateway.url) as sdk:
        sdk("client.store.put_item([owner], 'k', {'text': 'tea'})", owner=owner)
        sdk("client.store.delete_item([owner], 'k')")
    assert wait_for(lambda: about(gateway, "forget_verified", owner))[-1]["verdict"] == "verified"
    assert get(vendor(name), owner, "k") is None


@EVERY_SERVER
def test_a_delete_under_the_wrong_key_is_absent(guarded, name, owner):
    gateway = guarded(name)
    put(gateway, owner, "TZ")
    assert ruling(delete(gateway, owner, "tz"))[:2] == (204, "absent")
    assert get(gateway, owner, "TZ")
    assert ruling(delete(gateway, owner, "TZ")) == (204, "verified", None)


@IN_MEMORY
def test_a_read_renews_a_ttl_and_a_replacement_clears_it(guarded, name, owner):
    gateway, began = guarded(name), time.monotonic()
    for key in ("renewed", "replaced", "unread"):
        put(gateway, owner, key, ttl=0.1)
    put(gateway, owner, "replaced")
    wait_for(lambda: get(gateway, owner, "renewed", renew=True) and get(gateway, owner, "unread") is None)
    assert time.monotonic() - began > 6
    assert get(gateway, owner, "renewed")
    wait_for(lambda: get(gateway, owner, "renewed") is None)
    assert get(gateway, owner, "replaced")


def test_on_postgres_the_gateways_own_reads_renew_nothing(vendor, guarded, owner):
    server, gateway = vendor("langgraph-postgres"), guarded("langgraph-postgres")
    put(gateway, owner, "checked", ttl=0.45)
    put(gateway, owner, "neighbour")
    assert ruling(delete(gateway, owner, "neighbour"))[1] == "verified"  # Its checks search the whole namespace.
    put(server, owner, "read", ttl=0.45)
    get(server, owner, "read", renew=True)
    wait_for(lambda: get(server, owner, "read") is None)  # Under half a minute is renewed as no time at all.
    assert get(server, owner, "checked")


@EVERY_SERVER
def test_what_is_saved_again_after_its_delete_stays(vendor, name, owner):
    server, by_client = vendor(name), f"{owner}2"
    with guard(server, "langgraph", forgets={"rechecks": ["2s"]}) as gateway:
        for each in (by_client, owner):
            put(gateway, each, "k")
            assert ruling(delete(gateway, each, "k")) == (204, "verified", None)
        put(gateway, by_client, "k")
        save_from_a_graph(gateway, name, owner, {"text": "tea"})
        wait_for(lambda: about(gateway, "reanimation_flagged", owner))  # By the recheck, since nobody has read it.
        assert all(get(through, each, "k") for through in (server, gateway) for each in (owner, by_client))
        assert not gateway.events("resurrection_detected")


@IN_MEMORY
def test_a_ttl_that_a_graphs_update_ends_is_escalated(vendor, guarded, name, owner):
    gateway = guarded(name)
    put(gateway, owner, "k", ttl=0.1)
    save_from_a_graph(gateway, name, owner, {"text": "coffee"})
    (line,) = wait_for(lambda: about(gateway, "other_content_kept", owner))
    assert (line["level"], line["reason"]) == ("warning", "other_content")
    assert get(vendor(name), owner, "k")["value"] == get(gateway, owner, "k")["value"] == {"text": "coffee"}


def test_under_the_auth_hook_one_users_delete_leaves_anothers_item_at_the_same_address(guarded, owner):
    ann = guarded("langgraph-auth")
    with httpx.Client(base_url=ann.url, headers={"x-api-key": SECOND_KEY}, timeout=30, trust_env=False) as http:
        bob = replace(ann, http=http)
        put(ann, owner, "k")
        put(bob, owner, "k")
        assert ruling(delete(ann, owner, "k")) == (204, "verified", None)
        assert (get(ann, owner, "k"), get(bob, owner, "k")["namespace"]) == (None, ["bob", owner])
        assert ruling(delete(bob, owner, "k")) == (204, "verified", None)


@IN_MEMORY
@pytest.mark.parametrize("value", [{"a\0": "b\0"}, {"text": r"a\u0000"}, {"n": [2**64, -(10**30) - 1], "é": 1}])
def test_a_value_that_the_server_respells_is_verified(guarded, name, owner, value):
    url, address = f"{guarded(name).url}/store/items", {"namespace": [owner], "key": "k"}
    for method, body in (("PUT", {**address, "value": value}), ("DELETE", address)):
        reply = httpx.request(method, url, json=body, headers=guarded(name).http.headers, timeout=30, trust_env=False)
        assert (reply.status_code, reply.headers["Memwarden-Verdict"]) == (204, "verified")


@IN_MEMORY
def test_an_item_with_an_empty_key_is_deleted_when_it_expires(vendor, exclusive, name, owner):
    def stored():
        return vendor(name).http.post("/store/items/search", json={"namespace_prefix": [owner]}).json()["items"]

    put(exclusive(name), owner, "", ttl=0.03)
    put(exclusive(name), owner, "k")
    wait_for(lambda: [item["key"] for item in stored()] == ["k"])


def test_an_item_that_the_server_cannot_read_can_be_deleted(vendor, guarded, owner):
    server, gateway = vendor("langgraph-postgres"), guarded("langgraph-postgres")
    item = {"namespace": [owner], "key": "k"}
    server.http.put("/store/items", json=item | {"value": {"avogadro": 6.022e23}}).raise_for_status()
    read = functools.partial(server.http.get, "/store/items", params={"namespace": owner, "key": "k"})
    assert read().status_code == 500
    assert ruling(gateway.http.request("DELETE", "/store/items", json=item))[:2] == (204, "unverified")
    assert read().json() is None
