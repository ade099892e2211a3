"""A client gives up on a mutation and makes another. The first is finished, and does not overtake the second."""

import asyncio

import pytest

from tests.support.waiting import until

pytestmark = pytest.mark.virtual


async def give_up_on(mutation, stack, meddler):
    """Its first read takes a second."""
    began = asyncio.Event()

    async def slow(request, _forward):
        meddler.meddle = None
        began.set()
        await asyncio.sleep(1)

    meddler.meddle = slow
    task = asyncio.ensure_future(mutation)
    await until(began.is_set)
    task.cancel()
    await until(lambda: stack.tenant.tasks.abandoned)


@pytest.mark.parametrize(
    "forget", [lambda client: client.forget("note"), lambda client: client.forget_all("user_id=alice")]
)
async def test_an_abandoned_forget_does_not_take_the_write_that_follows_it(behind, meddler, forget):
    stack = await behind()
    await stack.alice.write("old", id="note")
    await give_up_on(forget(stack.alice), stack, meddler)
    assert (await stack.alice.write("new", id="note")).ruling[1] == "verified"
    await until(lambda: not stack.tenant.tasks.abandoned)
    await stack.event("forget_verified", record="note")
    assert (await stack.alice.get("note")).json["content"] == "new"


async def test_it_holds_up_no_other_record(behind, meddler):
    stack = await behind()
    await stack.alice.write("old", id="note")
    await give_up_on(stack.alice.forget("note"), stack, meddler)
    await stack.alice.write("other", id="other")
    assert not stack.events("forget_verified")
