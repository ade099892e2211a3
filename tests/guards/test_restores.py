"""Writing a sealed copy back."""

import pytest

from gateway.vendors.transports.wire import Reply
from tests.guards.support import restore
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


async def test_a_blocked_restore_can_be_tried_again(start):
    stack = await start()
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    stack.sim.set_faults(["widening"])
    assert (await restore(stack, "n")).json["error"]["code"] == "scope_widened"
    assert stack.sim.truth() == {}
    stack.sim.set_faults([])
    assert (await restore(stack, "n")).json["verdict"] == "verified"


async def test_a_restore_does_not_overwrite_content_written_around_the_gateway(start):
    stack = await start()
    await stack.alice.write("old", id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write("new", id="n")
    assert (await restore(stack, "n")).json["error"]["code"] == "not_restorable"
    assert stack.sim.texts() == ["new"]


@pytest.mark.parametrize("status", [429, 503, 418])
async def test_a_restore_overwrites_nothing_that_it_could_not_read(start, monkeypatch, status):
    stack = await start()
    await stack.alice.write("old", id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write("new", id="n")
    vendor = stack.tenant.vendor
    send = vendor.send

    async def failing_reads(request, *arguments, **options):
        return Reply(status) if request.method == "GET" else await send(request, *arguments, **options)

    monkeypatch.setattr(vendor, "send", failing_reads)
    assert ((await restore(stack, "n")).status >= 400, stack.sim.texts()) == (True, ["new"])


async def test_restore_keeps_the_scope_and_the_deadline(start):
    stack = await start("unenforced-ttl")
    await stack.alice.write("note", "session", id="n", ttl=3)
    await stack.alice.forget("n")
    assert (await restore(stack, "n")).status == 200
    assert stack.sim.truth()["n"]["scope"] == "session"
    await stack.event("record_expired", record="n")


async def test_nothing_is_restorable_after_its_window_or_a_new_write(start):
    stack = await start(policy={"forgets": {"restore_window": 0.2}})
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")

    async def copy_is_gone():
        return await stack.tenant.index.sealed_copy("n") is None

    await until(copy_is_gone)
    assert (await restore(stack, "n")).status == 422
    await stack.set_policy()
    await stack.alice.write("old", id="m")
    await stack.alice.forget("m")
    await stack.alice.write("new", id="m")
    assert (await restore(stack, "m")).status == 422
    assert (await stack.alice.get("m")).json["content"] == "new"
