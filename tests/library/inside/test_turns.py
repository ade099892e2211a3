"""Mutations take effect in the order of the calls, also when one is cancelled or interrupted."""

import asyncio
import threading

import pytest
from langgraph.store.sqlite import AsyncSqliteStore
from mem0 import AsyncMemory, Memory

from memwarden import langgraph, mem0
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory

SPACE, ANN = ("notes", "ann"), {"filters": {"user_id": "ann"}}


@pytest.fixture(params=["default", "observe"])
async def store(request):
    async with AsyncSqliteStore.from_conn_string("store.db") as inner:
        await inner.setup()
        async with langgraph.guard(inner, policy=request.param) as store:
            await store.aput(SPACE, "k", {"n": 0})
            yield store


@pytest.fixture
async def memory():
    async with mem0.guard(build_memory("http://127.0.0.1:0", AsyncMemory)) as memory:
        await memory.add("Likes tea", user_id="ann", infer=False)
        yield memory


async def start_and_cancel(call):
    task = asyncio.ensure_future(call)
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])


async def texts(memory, **scope):
    return [row["memory"] for row in (await memory.get_all(**scope))["results"]]


async def test_a_gathered_delete_does_not_take_the_put_after_it(store):
    await asyncio.gather(store.adelete(SPACE, "k"), store.aput(SPACE, "k", {"n": 1}))
    assert (await store.aget(SPACE, "k")).value == {"n": 1}


async def test_the_last_of_gathered_puts_stays(store):
    for last in range(5, 10):
        await asyncio.gather(*(store.aput(SPACE, "k", {"n": n}) for n in range(last + 1)))
        assert (await store.aget(SPACE, "k")).value == {"n": last}


async def test_a_cancelled_delete_does_not_take_a_later_put(store):
    await start_and_cancel(store.adelete(SPACE, "k"))
    await store.aput(SPACE, "k", {"n": 1})
    await store.afinish_due_work()
    assert (await store.aget(SPACE, "k")).value == {"n": 1}


async def test_a_cancelled_delete_all_does_not_take_a_later_add(memory):
    await start_and_cancel(memory.delete_all("ann"))
    await memory.add("Likes rice", user_id="ann", infer=False)
    assert await texts(memory, **ANN) == ["Likes rice"]


async def test_a_cancelled_add_does_not_outlive_a_later_delete_all_and_holds_up_nobody_else(memory):
    began, may_finish, extract = threading.Event(), threading.Event(), memory.llm.generate_response

    def slow(*arguments, **keys):
        began.set()
        may_finish.wait(30)
        return extract(*arguments, **keys)

    memory.llm.generate_response = slow
    adding = asyncio.create_task(memory.add("Has diabetes.", user_id="ann"))
    await until(began.is_set)
    adding.cancel()
    await asyncio.wait([adding])
    deleting = asyncio.create_task(memory.delete_all(user_id="ann"))
    await memory.add("Likes rice", user_id="bob", infer=False)
    await memory.delete_all(user_id="bob")
    assert not deleting.done()
    may_finish.set()
    await deleting
    assert await texts(memory.__wrapped__, **ANN) == []


async def test_a_cancelled_delete_does_not_take_its_fact_when_that_is_added_again(memory):
    (added,) = (await memory.add("Lives in Oslo.", user_id="ann"))["results"]
    await start_and_cancel(memory.delete(added["id"]))
    await memory.add("Lives in Oslo.", user_id="ann")
    await memory.afinish_due_work()
    assert added["memory"] in await texts(memory, **ANN)


def test_an_interrupted_delete_all_does_not_take_a_later_add():
    with mem0.guard(inner := build_memory("http://127.0.0.1:0", Memory)) as memory:
        memory.add("Likes tea", user_id="ann", infer=False)
        rows = inner.vector_store.list

        def interrupt(*_, **__):
            inner.vector_store.list = rows
            raise KeyboardInterrupt

        inner.vector_store.list = interrupt
        with pytest.raises(KeyboardInterrupt):
            memory.delete_all(user_id="ann")
        memory.add("Likes rice", user_id="ann", infer=False)
        memory.finish_due_work()
        assert "Likes rice" in [row["memory"] for row in inner.get_all(**ANN)["results"]]
