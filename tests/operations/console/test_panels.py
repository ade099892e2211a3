import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect

from tests.operations.console.browsing import promote
from tests.operations.past import Past
from tests.support.waiting import until

pytestmark = pytest.mark.slow


async def test_the_charts_count_what_was_blocked_let_through_and_asked_to_be_forgotten(start, console):
    stack = await start()
    # A bar counts a past minute by when its decisions were stored, and a click on it selects by when they were made.
    await until(lambda: time.time() % 60 < 45, 30)
    for name in ("one", "two", "three"):
        await stack.alice.write(name, id=name)
    await stack.alice.forget("one", "erase")
    await stack.alice.forget("one", "erase")
    await stack.alice.forget_all("")
    await stack.alice.forget_all("user_id=alice")
    await promote(stack, "blocked")
    await stack.set_policy(mode="observe")
    for name in ("seen", "seen-too"):
        await promote(stack, name)
        await stack.event("promotion_observed", record=name)
    await stack.set_policy(mode="enforce")

    await console.sign_in(stack)
    await expect(console.panel("Forgets").locator(".total")).to_have_text("3 records")
    totals = console.panel("Promotions").locator(".total")
    await expect(totals).to_have_text(["1 blocked", "2 let through in observe mode"])
    records = console.panel("Decisions").locator("td:last-child")
    await console.panel("Promotions").get_by_role("link", name="2 scope_widened").click()
    await expect(records).to_have_text(["seen-too", "seen"])
    await console.panel("Forgets").get_by_role("link", name="3 verified").click()
    await expect(records).to_have_count(3)
    for name in ("two", "three"):
        await console.panel("Decisions").get_by_role("row").filter(has_text=name).get_by_role("link").first.click()
        await expect(console.panel("Evidence").get_by_role("article").first).to_contain_text(f"Record: {name}")
    await console.panel("Forgets").locator(".bar").last.click()
    await expect(console.page.get_by_label("Time range")).to_have_value("custom")
    await expect(console.panel("Forgets").locator(".bar")).to_have_count(1)


async def test_decisions_are_paged_and_filtered(start, console):
    stack, page = await start(), console.page
    past = Past(stack.tenant)
    await past.store(3 * 3600, [("write_refused", "violated", "ttl_required", "Early")])
    await past.store(600, [("write_verified", "verified", None, f"r{number}") for number in range(60)])
    await past.store(60, [("promotion_blocked", "violated", "ttl_dropped", "r7")])
    await console.sign_in(stack)
    decisions = console.panel("Decisions")
    records, older = decisions.locator("td:last-child"), decisions.get_by_role("button", name="Older")

    await expect(records.last).to_have_text("r36")
    await older.click()
    await expect(records.first).to_have_text("r35")
    await page.keyboard.press("Enter")
    await expect(records.last).to_have_text("r0")
    await expect(older).to_be_disabled()
    await page.reload()
    await decisions.get_by_role("button", name="Newer").click()
    await expect(records.first).to_have_text("r35")

    await console.enter("Only this record", " R7 ")
    await expect(records).to_have_text(["r7", "r7"])
    await page.get_by_label("Verdict").select_option("violated")
    await expect(records).to_have_text(["r7"])
    await console.enter("Only this record", "")
    await page.get_by_label("Time range").select_option("6h")
    await expect(records).to_have_text(["r7", "Early"])
    await page.get_by_label("Time range").select_option("custom")
    an_hour_ago = datetime.now(ZoneInfo("Europe/Berlin")) - timedelta(hours=1)
    await page.get_by_label("To", exact=True).fill(f"{an_hour_ago:%Y-%m-%dT%H:%M}")
    await expect(records).to_have_text(["Early"])
    assert await console.cut_off() == []
    await page.get_by_label("Reason").select_option("ttl_dropped")
    await expect(console.panel("Decisions")).to_contain_text("No decision in this time matches.")

    await page.get_by_label("Time range").select_option("30m")
    await records.get_by_role("link").focus()
    await page.keyboard.press("Shift+Tab")
    await past.store(0, [("promotion_blocked", "violated", "ttl_dropped", "new")])
    await console.refresh()
    await expect(console.panel("Decisions").get_by_text("New ones wait")).to_be_visible()
    await expect(records).to_have_text(["r7"])
    await older.focus()
    await page.mouse.move(0, 0)
    await console.refresh()
    await expect(records).to_have_text(["new", "r7"])


async def test_the_evidence_of_a_bulk_forget_begins_with_its_sum(start, console):
    stack = await start()
    for number in range(51):
        await stack.direct("alice").write(f"note {number}")
    decision = (await stack.alice.forget_all("user_id=alice")).decision
    await stack.event("forget_verified", decision=decision, record=None)
    await console.sign_in(stack, view=f"#decision={decision}")
    await expect(console.panel("Evidence").get_by_role("article").first).to_contain_text("ended as: verified=51")
    await expect(console.panel("Evidence")).to_contain_text("These are the first 50 events.")


async def test_lineage_is_whole_current_and_spelt_as_written(start, console):
    stack, reason = await start(), "asked by letter, " + "and again " * 20 + "to the end"
    chain = [f"Step-{number}-{'X' * 40}" for number in range(15)]
    for number, name in enumerate(chain):
        await stack.alice.write(name, id=name, derived_from=chain[max(number - 1, 0) : number])
    await console.sign_in(stack, view=f"#lineage={chain[-2].lower()}")
    lineage = console.panel("Lineage")
    await expect(lineage.locator(".node a code")).to_have_text(chain[::-1])

    await stack.alice.forget(chain[0], forget_reason=reason)
    await console.refresh()
    await expect(lineage.locator(".gone")).to_contain_text(reason)
    await expect(lineage.locator(".gone time").first).to_contain_text(str(datetime.now(ZoneInfo("Europe/Berlin")).year))
    assert await console.cut_off() == []
    await lineage.get_by_role("link", name=chain[0]).click()
    await lineage.get_by_role("link", name="Its decisions").click()
    await expect(console.panel("Decisions").locator("td:nth-child(2)")).to_have_text(
        ["forget_verified", "write_verified"]
    )
    await console.enter("Record id", "Nobody")
    await expect(lineage).to_contain_text("The index knows no record Nobody.")
