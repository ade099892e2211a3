"""What a forget stores, and how often."""

import copy

import pytest

from gateway.guards.forget import driver
from gateway.index.steps import Steps
from tests.guards.support import SERVICE, erase, fill

pytestmark = pytest.mark.virtual


@pytest.fixture
def writes(monkeypatch):
    """The commands of each step that changes the index."""
    steps, submit = [], Steps.submit

    def noting(self, run, expect=(), *, counts=False):
        future = submit(self, run, expect, counts=counts)
        future.add_done_callback(lambda done: steps.append(run) if counts and done.result().applied else None)
        return future

    monkeypatch.setattr(Steps, "submit", noting)
    return steps


async def test_a_quick_forget_takes_two_steps(start, writes):
    stack = await start()
    await stack.alice.write("note", id="n")
    writes.clear()
    decision = (await stack.alice.forget("n")).decision
    assert len([run for run in writes if any(decision in word for command in run for word in command[:2])]) == 2


@pytest.mark.parametrize("mode", ["tombstone", "erase"])
async def test_no_stored_job_has_the_records_text_and_its_copy_is_stored_once(start, writes, mode):
    stack = await start("replica-lag=1")
    await stack.alice.write("the door code", id="n")
    writes.clear()
    assert (await stack.alice.forget("n", mode)).ruling[1] == "verified"
    commands, tenant = [command for run in writes for command in run], stack.tenant
    jobs = [tenant.unseal(each[-1], each[1].partition(":job:")[2]) for each in commands if "data" in each]
    assert len(jobs) > 3 and not any(b"door" in job for job in jobs)
    (key,) = [each[1] for each in commands if each[0] == "SET" and "copy" in each[1]]
    assert await tenant.index.steps.read(("EXISTS", key)) == [0]
    assert (await tenant.index.sealed_copy("n") is not None) is (mode == "tombstone")


@pytest.mark.parametrize("fault", ["replica-lag=0.3", "stale-search", "alias-left", "widening"])
async def test_no_step_changes_its_arguments(start, monkeypatch, fault):
    real, changed, count = driver.step, [], [0]

    def comparing(state, event, context):
        before, taken = copy.deepcopy((state, event)), real(state, event, context)
        count[0] += 1
        changed.extend([] if before == (state, event) else [type(event).__name__])
        return taken

    monkeypatch.setattr(driver, "step", comparing)
    stack = await start(fault, policy=SERVICE)
    await fill(stack.alice, 3, "n")
    await stack.alice.write("named twice", id="a", aliases=["b"])
    await stack.alice.write("brief", headers={"Memwarden-TTL": "0.5"})
    await stack.alice.forget("a")
    await stack.alice.forget("a")
    await stack.alice.forget_all("user_id=alice")
    await erase(stack, scope={"user_id": "alice"})
    assert count[0] > 20 and changed == []
