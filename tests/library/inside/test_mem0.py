"""The real Mem0 on a local Qdrant, with stand-ins for the language model and the embeddings."""

import inspect
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from mem0 import AsyncMemory, Memory
from mem0.exceptions import ValidationError

import memwarden
from gateway.vendors.transports.libraries.documents import request_of
from gateway.vendors.transports.libraries.mem0 import Mem0Library
from gateway.vendors.transports.libraries.transport import LibraryTransport
from memwarden.mem0 import guard
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory

# Should a call of a model be missed, it goes to a port that nobody can listen on.
NOWHERE = "http://127.0.0.1:0"


async def result(value):
    return await value if inspect.isawaitable(value) else value


def texts(found):
    return sorted(row["memory"] for row in found["results"])


@pytest.fixture(params=[Memory, AsyncMemory])
def inner(request):
    return build_memory(NOWHERE, request.param)


@pytest.fixture
async def memory(inner):
    async with guard(inner) as memory:
        yield memory


async def test_the_life_of_a_memory(memory, inner):
    bob = {"filters": {"user_id": "bob"}}
    with memwarden.options() as outcomes:
        added = await result(memory.add("Likes tea. Lives in Oslo.", user_id="bob", metadata={"topic": "self"}))
        tea = next(row["id"] for row in added["results"] if "tea" in row["memory"])
        assert "updated" in (await result(memory.update(tea, "Likes green tea")))["message"]
        assert await result(memory.get(tea)) == await result(inner.get(tea))
        assert texts(await result(memory.search("tea", **bob))) == ["Likes green tea"]
        assert texts(await result(memory.get_all(**bob))) == ["Likes green tea", "Lives in Oslo"]
        assert [row["event"] for row in await result(memory.history(tea))] == ["ADD", "UPDATE"]
        assert await result(memory.delete(memory_id=tea)) == {"message": "Memory deleted successfully!"}
    assert [outcome.verdict for outcome in outcomes] == ["verified", "verified", "verified"]
    assert outcomes[-1].receipt
    assert await result(memory.get(tea)) is None
    assert await result(inner.history(tea)) == await result(memory.history(tea)) == []
    for call in (lambda: memory.update(tea, data="back"), lambda: memory.delete(str(uuid.uuid4()))):
        with pytest.raises(ValueError, match="not found"):
            await result(call())


@pytest.mark.parametrize(("has_its_own_search", "embeddings"), [(False, 0), (True, 2)])
async def test_a_forget_embeds_its_text_only_if_a_search_may_read_other_rows(inner, has_its_own_search, embeddings):
    search, embed, embedded = inner.vector_store.search, inner.embedding_model.embed, []
    if has_its_own_search:
        inner.vector_store.search = lambda **query: search(**query)
    async with guard(inner) as memory:
        added = await result(memory.add("Likes tea", user_id="bob", infer=False))
        inner.embedding_model.embed = lambda text, action=None: embedded.append(text) or embed(text)
        with memwarden.options(forget="erase") as outcomes:
            await result(memory.delete(added["results"][0]["id"]))
        assert ([outcome.verdict for outcome in outcomes], len(embedded)) == (["verified"], embeddings)


async def test_delete_all_takes_one_scope(memory, inner):
    ann = uuid.uuid4()
    for user in (ann, 7):
        await result(memory.add({"role": "user", "content": f"Is {user}"}, user_id=user, infer=False))
    with memwarden.options() as outcomes:
        assert await result(memory.delete_all(ann)) == {"message": "Memories deleted successfully!"}
    assert [outcome.verdict for outcome in outcomes] == ["verified"]
    assert texts(await result(inner.get_all(filters={"user_id": ann}))) == []
    assert texts(await result(memory.search("is", filters={"user_id": 7}))) == ["Is 7"]


async def test_a_deadline_deletes(memory, inner):
    with memwarden.options() as outcomes:
        await result(memory.add("Is away", user_id="bob", expiration_date=datetime.now(UTC) + timedelta(days=2)))
        with memwarden.options(ttl=timedelta(seconds=0.5)):
            await result(memory.add("The code is 4711", user_id="bob"))
    assert [outcome.verdict for outcome in outcomes] == ["verified", "enforced"]

    async def only_one_is_left():
        return texts(await result(inner.get_all(filters={"user_id": "bob"}))) == ["Is away"]

    await until(only_one_is_left)


async def test_what_would_widen_or_go_unchecked_is_refused(memory, inner):
    await result(memory.add("Likes tea", user_id="bob"))
    for call, reason in [
        (lambda: memory.delete_all(user_id="*"), "unsafe_selector"),
        (lambda: memory.add("Scratch", user_id="bob", metadata={"run_id": "r"}), "route_forbidden"),
        (memory.reset, "route_forbidden"),
    ]:
        with pytest.raises(memwarden.Refused, match=reason):
            await result(call())
    assert texts(await result(inner.get_all(filters={"user_id": "bob"}))) == ["Likes tea"]


async def test_all_else_is_the_librarys_own(memory, inner):
    assert isinstance(memory, type(inner)) and memory.vector_store is inner.vector_store
    memory.custom_instructions = "Be brief"
    assert inner.custom_instructions == "Be brief"
    with pytest.raises(ValidationError, match="At least one"):
        await result(memory.add("Nobody's"))
    with pytest.raises(ValueError, match="filters must contain"):
        await result(memory.get_all())
    with pytest.raises(TypeError, match="colour"):
        await result(memory.add("Likes tea", user_id="bob", colour="green"))


async def test_the_servers_routes_that_no_method_has(inner):
    async def send(*request):
        return (await transport.send(request_of(*request), own=True)).view["body"]

    transport = LibraryTransport(Mem0Library(inner), 10)
    for user in ("ann", "bob", "c/d"):
        await result(inner.add(f"Is {user}", user_id=user))
    await send("DELETE", "/entities/user/c%2Fd")
    rows = (await send("GET", "/memories", {"top_k": 1000}))["results"]
    await transport.close()
    assert sorted((row["user_id"], row["memory"]) for row in rows) == [("ann", "Is ann"), ("bob", "Is bob")]


@pytest.mark.parametrize("is_held", [False, True])
async def test_a_fact_that_is_added_again_after_its_deadline_is_kept(inner, is_held):
    async with guard(inner) as memory:
        hold = await memory.ahold(subject="ann", reason="case 7") if is_held else None
        with memwarden.options(ttl="2s"):
            await result(memory.add("Lives in Oslo.", user_id="ann"))
        ends = time.time() + 2
    await until(lambda: time.time() > ends)
    async with guard(inner) as memory:
        await result(memory.add("Lives in Oslo.", user_id="ann"))
        if hold is not None:
            await memory.arelease(hold["id"])
        await memory.afinish_due_work()
        assert texts(await result(memory.get_all(filters={"user_id": "ann"}))) == ["Lives in Oslo"]
