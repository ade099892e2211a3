"""What the real LangGraph server does with no gateway in front of it."""

import pytest

from tests.vendors.processes import wait_for
from tests.vendors.sdks import SdkError, connect

pytestmark = pytest.mark.vendor
BOTH_STORES = pytest.mark.parametrize("name", ["langgraph", "langgraph-postgres"])


def put(server, owner, key, value=None, **fields):
    item = {"namespace": [owner], "key": key, "value": value or {"text": "tea"}, **fields}
    return server.http.put("/store/items", json=item).raise_for_status()


def get(server, owner, key, renew=False):
    return server.http.get("/store/items", params={"namespace": owner, "key": key, "refresh_ttl": renew}).json()


def delete(server, owner, key):
    return server.http.request("DELETE", "/store/items", json={"namespace": [owner], "key": key})


def test_only_the_postgres_store_honours_a_ttl(vendor, owner):
    in_memory, postgres = vendor("langgraph"), vendor("langgraph-postgres")
    put(in_memory, owner, "k", ttl=0.01)
    put(postgres, owner, "k", ttl=0.02)
    wait_for(lambda: get(postgres, owner, "k") is None)
    assert get(in_memory, owner, "k")["value"] == {"text": "tea"}


def test_on_postgres_a_read_renews_a_ttl_in_whole_minutes(vendor, owner):
    server = vendor("langgraph-postgres")
    for key in ("read", "unread"):
        put(server, owner, key, ttl=0.4)
    assert get(server, owner, "read", renew=True)
    wait_for(lambda: get(server, owner, "read") is None)  # 0.4 minutes were renewed as none.
    assert get(server, owner, "unread")


@BOTH_STORES
def test_a_delete_under_the_wrong_key_looks_like_a_real_one(vendor, name, owner):
    server = vendor(name)
    put(server, owner, "TZ")
    assert delete(server, owner, "tz").status_code == 204
    assert get(server, owner, "tz") is None
    assert get(server, owner, "TZ")


def test_an_overwrite_keeps_the_old_embedding(vendor, owner):
    server = vendor("langgraph")
    put(server, owner, "k", {"text": "purple zebra"})
    put(server, owner, "k", {"tombstone": True}, index=False)
    found = server.http.post("/store/items/search", json={"namespace_prefix": [owner], "query": "purple zebra"})
    assert found.json()["items"][0]["score"] == pytest.approx(1, abs=0.01)


@BOTH_STORES
def test_a_thread_keeps_a_copy_of_a_deleted_item(vendor, name, owner):
    server, note = vendor(name), {"namespace": [owner], "key": "k", "value": {"text": "secret"}}
    thread = server.http.post("/threads", json={}).json()["thread_id"]
    server.http.post(f"/threads/{thread}/runs/wait", json={"assistant_id": "remember", "input": note})
    assert get(server, owner, "k")
    delete(server, owner, "k")
    assert get(server, owner, "k") is None
    assert "secret" in server.http.get(f"/threads/{thread}/state").text


def test_a_refusal_arrives_as_the_sdks_exception(vendor):
    with connect("langgraph", vendor("langgraph").url) as sdk, pytest.raises(SdkError) as raised:
        sdk("client.store.put_item(['a'], 'k', {}, ttl='soon')")
    assert (raised.value.kind, raised.value.status) == ("UnprocessableEntityError", 422)
