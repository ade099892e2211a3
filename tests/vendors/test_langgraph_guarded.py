"""`memwarden serve` in front of the real LangGraph server, driven by `langgraph_sdk` with only its URL changed."""

import time

import pytest

from tests.vendors.gateways import ruling
from tests.vendors.processes import wait_for
from tests.vendors.programs import run_program
from tests.vendors.sdks import connect
from tests.vendors.test_langgraph_server import BOTH_STORES, delete, get, put

pytestmark = pytest.mark.vendor


@BOTH_STORES
def test_put_get_search_list_and_delete_behave_as_they_do_directly(vendor, guarded, name, owner):
    assert run_program(name, guarded(name).url, f"{owner}a") == run_program(name, vendor(name).url, f"{owner}b")


def test_an_ignored_ttl_is_hidden_at_its_deadline_and_then_really_deleted(vendor, guarded, owner):
    server, gateway = vendor("langgraph"), guarded("langgraph")
    put(server, owner, "unguarded", ttl=0.05)
    with connect("langgraph", gateway.url) as sdk:
        sdk("client.store.put_item([owner], 'k', {'text': 'tea'}, ttl=0.05)", owner=owner)
        deadline = time.monotonic() + 3
        assert sdk("client.store.get_item([owner], 'k', refresh_ttl=False)")["value"] == {"text": "tea"}
        wait_for(lambda: time.monotonic() > deadline)
        assert sdk("client.store.get_item([owner], 'k')") is None
        assert [item["key"] for item in sdk("client.store.search_items([owner])")["items"]] == ["unguarded"]
    gateway.event("record_expired", record=f"{owner}/k")
    wait_for(lambda: get(server, owner, "k") is None)
    assert get(server, owner, "unguarded")


@BOTH_STORES
def test_a_delete_is_verified(vendor, guarded, name, owner):
    gateway = guarded(name)
    with connect(name, gateway.url) as sdk:
        sdk("client.store.put_item([owner], 'k', {'text': 'tea'})", owner=owner)
        sdk("client.store.delete_item([owner], 'k')")
    assert gateway.event("forget_verified", record=f"{owner}/k")["verdict"] == "verified"
    assert get(vendor(name), owner, "k") is None


@BOTH_STORES
def test_a_delete_under_the_wrong_key_is_absent(guarded, name, owner):
    gateway = guarded(name)
    put(gateway, owner, "TZ")
    assert ruling(delete(gateway, owner, "tz"))[:2] == (204, "absent")
    assert get(gateway, owner, "TZ")
    assert ruling(delete(gateway, owner, "TZ")) == (204, "verified", None)
