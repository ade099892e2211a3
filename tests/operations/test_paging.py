import pytest

from gateway.audit.advice import advice_for
from gateway.audit.decisions import timestamp
from tests.operations.past import Past
from tests.operations.support import escalations, stored


def written(*records):
    return [("write_verified", "verified", None, str(record)) for record in records]


async def pages(stack, **query):
    """The records of each page, newest first, while more decisions arrive."""
    found, before = [], {}
    while True:
        page = (await stack.operate("GET", "events", params=query | before)).json
        found.append([event["record"] for event in reversed(page["events"])])
        if page["older"] is None:
            return found
        before = {"before": page["older"]}
        await stack.alice.write("meanwhile")


@pytest.mark.parametrize("limit", [7, 100, 300])
async def test_paging_gives_every_decision_once(start, limit):
    stack = await start()
    past = Past(stack.tenant)
    for ago, first, last in [(90_000, 0, 3), (4000, 3, 4), (3999, 4, 280), (61, 280, 290), (0, 290, 300)]:
        await past.store(ago, written(*range(first, last)))
    found = await pages(stack, limit=limit)
    assert [int(record) for page in found for record in page] == list(reversed(range(300)))
    assert len(found) == -(-300 // limit)


async def test_a_record_is_found_in_any_spelling_that_the_vendor_takes(start):
    stack = await start()
    past = Past(stack.tenant)
    for ago in (200_000, 7200, 7100, 30):
        await past.store(ago, [*written("Ärger-1", "ärger-10", ago), ("request_failed", "violated", None, None)])
    assert await pages(stack, record="äRGER-1", limit=3) == [["Ärger-1"] * 3, ["Ärger-1"]]
    assert len(await stored(stack, record="ärger-1", since="3h", until="1h")) == 2
    assert await stored(stack, record="ärger-1", verdict="violated") == await stored(stack, record="ärger") == []


async def test_letter_case_tells_records_apart_where_the_vendor_does(start):
    stack = await start(profile="langgraph")
    await Past(stack.tenant).store(0, written("notes/Bob", "notes/bob"))
    assert [event["record"] for event in await stored(stack, record="notes/Bob")] == ["notes/Bob"]


async def test_a_record_is_found_among_decisions_that_were_stored_without_marks(start, own_redis):
    stack = await start(redis=own_redis.url)
    past = Past(stack.tenant)
    await past.store(1, written("old"))
    assert own_redis.client.delete(*own_redis.client.keys("*:marks:*"))
    await past.store(0, written("new"))
    assert len(await stored(stack, record="old")) == 1


async def test_primary_decisions_are_one_for_each_record_that_was_asked_about(start):
    stack = await start()
    for name in ("one", "two", "three"):
        await stack.alice.write(name, id=name)
    await stack.alice.forget_all("user_id=alice")
    stack.sim.set_faults(["widening"])
    await stack.alice.write("blocked, and so deleted", "session", ttl=300)
    query = {"event": "forget_verified", "primary": "true"}
    assert len(await stored(stack, event="forget_verified")) > 3
    assert sorted(event["record"] for event in await stored(stack, **query)) == ["one", "three", "two"]
    assert [each["count"] for each in (await stack.operate("GET", "summary", params=query)).json["counts"]] == [3]


async def test_bad_paging_is_named(start):
    stack = await start()
    for target in ("events?before=1-0", "events?before=1-0-x", "events?before=1-0-0&after=1-0", "events?primary=1",
                   "events?record=%00", "summary?record=a"):  # fmt: skip
        refused = await stack.operate("GET", target)
        assert refused.status == 400 and target.split("?")[1].split("=")[0] in refused.json["error"]["message"]


async def test_an_escalation_has_advice_even_for_an_unknown_reason(start):
    stack = await start("widening")
    await stack.alice.write("note", "session", ttl=300)
    assert "stored scope" in (await escalations(stack))[0]["advice"]
    assert "retry" in advice_for("new_code", "forget_unverified")
    assert "retry" not in advice_for("new_code", "write_unverified")


async def test_a_count_covers_the_same_time_as_the_list(start):
    stack = await start()
    past, now = Past(stack.tenant), stack.tenant.now()
    minute = now // 60 * 60 - 600
    for second in (-70, -5, 5, 30, 59, 61, 90, 125, 185):
        await past.store(now - minute - second, written(second))
    for since, until, count in [(-120, 0, 2), (0, 60, 3), (20, 40, 1), (10, 200, 6), (-60, 180, 7)]:
        query = {"since": timestamp(minute + since), "until": timestamp(minute + until)}
        counts = (await stack.operate("GET", "summary", params=query | {"step": "1m"})).json["counts"]
        assert sum(each["count"] for each in counts) == len(await stored(stack, **query)) == count
