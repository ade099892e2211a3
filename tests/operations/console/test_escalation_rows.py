import pytest
from playwright.async_api import expect

from tests.operations.console.browsing import fail_to_forget, promote
from tests.operations.support import escalations, ledger

pytestmark = pytest.mark.slow


async def test_rows_keep_their_place_and_focus_and_a_double_click_closes_one(start, console):
    stack, page = await start(), console.page
    await promote(stack, "door-code")
    await fail_to_forget(stack, "old-address")
    await console.sign_in(stack)
    survivor, widened = console.escalation("still_present"), console.escalation("scope_widened")
    await expect(survivor).to_contain_text("still readable by id")
    await expect(survivor).to_contain_text("Find out why the vendor ignores the delete, then retry.")
    acknowledge = survivor.get_by_role("button", name="Acknowledge")
    await acknowledge.focus()
    place = await acknowledge.bounding_box()

    # The API now lists these two first. The timer brings them.
    await promote(stack, "pin")
    stack.sim.set_faults(["dropped-ttl"])
    await stack.alice.write("brief", "session", ttl=300)
    await expect(console.escalation("ttl_dropped")).to_be_visible()
    await expect(widened).to_contain_text("2 times")
    await expect(acknowledge).to_be_focused()
    assert await acknowledge.bounding_box() == place

    await page.mouse.move(place["x"] + 9, place["y"] + 9)
    for clicks in (1, 2, 1):
        await page.mouse.down(click_count=clicks)
        await page.mouse.up(click_count=clicks)
        await expect(acknowledge).to_have_text("Acknowledged")
    assert await acknowledge.bounding_box() == place
    assert [each["escalated_for"] for each in await ledger(stack, "escalation_acknowledged")] == ["still_present"]

    await stack.operate("POST", f"escalations/{(await escalations(stack))[0]['id']}/acknowledge")
    await fail_to_forget(stack, "again")
    await console.refresh()
    await expect(acknowledge).to_have_text("Acknowledge")
    await page.get_by_role("button", name="Clear 1 closed").click()
    await expect(console.panel("Escalations").locator(".badge")).to_have_text(["still_present", "scope_widened"])


async def test_a_retry_says_what_came_of_it(start, console):
    stack, page = await start(), console.page
    await promote(stack, "door-code")
    await fail_to_forget(stack, "old-address")
    await console.sign_in(stack)

    async def retry(reason, outcome):
        await console.escalation(reason).get_by_role("button", name="Retry").dblclick()
        await expect(console.escalation(reason).get_by_role("status")).to_contain_text(outcome)

    await retry("still_present", "Forgetting 1 record again.")
    await retry("scope_widened", "Nothing to retry")
    assert len(await ledger(stack, "escalation_retried")) == 2
    await page.route("**/retry", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), times=1)
    await retry("still_present", "Could not retry. The gateway gave no usable answer (status 502).")
    await stack.set_policy(mode="observe")
    await retry("still_present", "Could not retry. This tenant is in observe mode")


async def test_an_escalation_is_handled_by_keyboard_alone(start, console):
    stack, keyboard = await start(), console.page.keyboard
    await promote(stack, "door-code")
    await fail_to_forget(stack, "old-address")
    await console.sign_in(stack)
    await expect(console.escalation("scope_widened")).to_be_visible()

    async def press(*keys):
        for key in keys:
            await keyboard.press(key)

    # Past tenant, range and Sign out to the first panel's button; then evidence, record, Retry and Acknowledge.
    await press(*["Tab"] * 4, "Enter", *["Tab"] * 4, "ArrowDown", "Enter")
    await expect(console.escalation("scope_widened")).to_contain_text("Acknowledged")
    await press("Enter", *["Shift+Tab"] * 3, "Enter")
    await expect(console.panel("Evidence")).to_contain_text("The vendor stored it in scope tenant")
    await expect(console.panel("Evidence")).to_be_in_viewport()
    assert [each["reason"] for each in await escalations(stack)] == ["still_present"]


async def test_an_escalation_leads_to_all_its_records_and_those_that_are_back_can_be_kept(start, console):
    stack, names = await start(), ["one", "two", "three"]
    await promote(stack, "door-code")
    for name in names:
        await stack.alice.write(name, id=name)
        await stack.alice.forget(name, "erase")
        await stack.direct("alice").write(name, id=name)
        await stack.alice.get(name)
        await stack.event("resurrection_detected", record=name)
    await console.sign_in(stack)
    back = console.escalation("resurrected")
    await back.get_by_role("button", name="Show its records").click()
    await expect(back.locator(".records a")).to_have_text(names[::-1])
    await back.get_by_role("link", name="Decisions with this reason").click()
    await expect(console.panel("Decisions").locator("td:last-child")).to_have_text(names[::-1])

    await expect(console.escalation("scope_widened").get_by_role("button")).to_have_text(["Retry", "Acknowledge"])
    await back.get_by_role("button", name="Keep").click()
    await expect(back.get_by_role("status")).to_have_text("Kept 3 records, which the gateway serves again.")
    assert await stack.alice.sees("one")
