"""A privacy request through the proxy, on the real LangGraph server."""

import subprocess

import pytest

from tests.vendors.gateways import guard
from tests.vendors.processes import installed

pytestmark = pytest.mark.vendor


def remember(server, person, text, key="user_id"):
    """By a run, which the gateway cannot see. Gives the thread."""
    thread = server.http.post("/threads", json={"metadata": {key: person}}).json()["thread_id"]
    note = {"namespace": ["memories", person], "key": "k", "value": {"text": text}}
    server.http.post(
        f"/threads/{thread}/runs/wait", json={"assistant_id": "remember", "input": note}
    ).raise_for_status()
    return thread


def all_that_is_served(server, threads):
    replies = [
        server.http.post("/store/items/search", json={"namespace_prefix": [], "limit": 10_000}),
        server.http.post("/threads/search", json={"limit": 1000}),
        *(server.http.get(f"/threads/{each}/{part}") for each in threads for part in ("state", "history", "runs")),
    ]
    return "".join(reply.text for reply in replies)


def erase_one_of_two(server, owner, key, **options):
    """Gives the surfaces on which the thread was checked."""
    other = f"{owner}a"
    threads = [remember(server, owner, f"{owner} likes tea", key), remember(server, other, f"{other} likes tea", key)]
    deeper = {"namespace": ["notes", owner, "deep"], "key": "k", "value": {"text": f"{owner} likes rain"}}
    server.http.put("/store/items", json=deeper)
    policy = {"subjects": [{"namespace": "*.{subject}"}]} | ({} if key == "user_id" else {"subject_key": key})
    with guard(server, "langgraph", **policy, **options) as gateway:
        found = gateway.operate("exports", subject=owner).json()["records"]
        assert [each["id"] for each in found] == [
            f"memories.{owner}/k",
            f"notes.{owner}.deep/k",
            f"thread:{threads[0]}",
        ]
        assert repr(owner) in gateway.operate("erasures", subject=owner.upper()).json()["error"]["message"]
        decision = gateway.operate("erasures", subject=owner).json()["decision"]
        assert gateway.event(decision=decision, followed_derived=True)["counts"] == {"verified": 3}
        about_the_thread = gateway.event("forget_verified", record=f"thread:{threads[0]}")
    served = all_that_is_served(server, threads)
    assert f"{owner} likes" not in served and served.count(f"{other} likes tea") >= 3
    return {each["name"] for each in about_the_thread["surfaces"] if each["showed_it_before"]}


def test_a_subject_is_erased_with_their_threads(vendor, owner):
    assert erase_one_of_two(vendor("langgraph"), owner, "user_id") == {"by_id", "threads"}


def test_threads_with_no_owner_keep_an_erasure_partial_until_they_are_settled(vendor, owner):
    server = vendor("langgraph")
    ownerless = remember(server, owner, "tea", key="customer")
    with guard(server, "langgraph", subjects=[{"namespace": "*.{subject}"}]) as gateway:

        def erase():
            decision = gateway.operate("erasures", subject=owner).json()["decision"]
            return gateway.event(decision=decision, followed_derived=True)["verdict"]

        assert erase() == "partial"
        (doubt,) = gateway.operate("doubts").json()["doubts"]
        assert f"thread:{ownerless}" in doubt["ids"]
        gateway.operate("settlements", doubt=doubt["doubt"], reason="only tests").raise_for_status()
        remember(server, owner, "rain")
        assert erase() == "verified"


def test_a_subject_leaves_no_text_in_postgres(quiet_vendor, owner):
    # A database that another gateway has marked would refuse the erasure.
    server = quiet_vendor("langgraph-postgres")
    url = (server.home / "database-url").read_text()
    # That environment has the postgres extra.
    options = {
        "python": installed("in-process/bin/python"),
        "storage": [{"type": "langgraph_checkpoints", "postgres": url}],
    }
    assert "langgraph_checkpoints" in erase_one_of_two(server, owner, "customer", **options)
    dump = subprocess.check_output([installed("postgres").resolve() / "pg_dump", url], text=True)
    for spell in (str, lambda text: text.encode().hex()):
        assert spell(f"{owner} likes") not in dump and spell(f"{owner}a likes") in dump
