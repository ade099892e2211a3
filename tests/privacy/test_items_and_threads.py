"""Selections in a store of JSON items, beside which there are threads."""

import pytest

from tests.privacy.requests import erase, hold
from tests.privacy.stand_ins import LangGraph
from tests.support.stub import stub

pytestmark = pytest.mark.virtual


@pytest.fixture
def store():
    return LangGraph()


@pytest.fixture
async def stack(serve, store):
    async with stub(store.handle) as port:
        policy = {"subjects": [{"namespace": "users.{subject}"}], "exclusive": True}
        yield await serve(upstream=f"http://127.0.0.1:{port}", profile="langgraph", policy=policy)


def put(stack, namespace, value, **more):
    return stack.http.request(
        "PUT", "/store/items", json={"namespace": [namespace], "key": "k", "value": value, **more}
    )


@pytest.mark.parametrize(
    ("record", "items", "threads"),
    [("thread:42/k", 0, ["42", "42/k"]), ("thread:42%2Fk", 1, ["42"]), ("thread:42", 1, ["42/k"])],
)
async def test_an_id_names_either_an_item_or_a_thread(stack, store, record, items, threads):
    await put(stack, "thread:42", {"likes": "tea"})
    store.add_thread("42", "ann")
    store.add_thread("42/k", "ann")
    assert (await erase(stack, record=record))["verdict"] == "verified"
    assert (len(store.items), list(store.threads)) == (items, threads)


async def test_a_subjects_threads_go_whether_its_name_is_a_text_or_a_number(stack, store):
    for name, user in {"a/b": "42", "number": 42, "other": 420, "padded": "042"}.items():
        store.add_thread(name, user)
    assert (await erase(stack, subject="42"))["counts"] == {"verified": 2}
    assert list(store.threads) == ["other", "padded"]


async def test_a_hold_finds_its_text_in_the_name_of_a_field(stack, store):
    await hold(stack, scope={"namespace": "u"}, text="bob@example.com")
    await put(stack, "u", {"contacts": {"bob@example.com": "owes 500"}}, ttl=0.01)
    await stack.event("destruction_deferred")
    assert list(store.items) == [("u", "k")]
