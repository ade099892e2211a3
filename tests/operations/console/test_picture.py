"""With CONSOLE_SCREENSHOT=FILE, the laptop case saves the picture that the manual shows."""

import os
import random

import pytest
from playwright.async_api import expect

from tests.guards.support import SERVICE
from tests.operations.console.browsing import fail_to_forget, promote
from tests.operations.past import Past
from tests.privacy.requests import erase, hold

pytestmark = pytest.mark.slow


async def make_up_half_an_hour(tenant):
    past, chance = Past(tenant), random.Random(4)
    for ago in range(29, 0, -1):
        counts = {
            ("forget_verified", "verified", None): chance.randint(4, 14),
            ("forget_absent", "absent", "nothing_to_forget"): chance.randint(0, 2),
            ("forget_partial", "partial", "copy_remains"): chance.randint(1, 4) * (8 < ago < 15),
            ("promotion_observed", "violated", "scope_widened"): chance.randint(2, 9) * (ago >= 19),
            ("promotion_blocked", "violated", "scope_widened"): chance.randint(2, 9) * (ago < 19),
            ("promotion_blocked", "violated", "ttl_dropped"): chance.randint(0, 2) * (ago < 19),
        }
        await past.store(60 * ago, [(*kind, f"note-{ago}-{n}") for kind, count in counts.items() for n in range(count)])


async def test_an_incident_at_a_glance(start, own_redis, console, tmp_path):
    stack, page = await start(tenant="acme", redis=own_redis.url, policy=SERVICE), console.page
    alice = stack.alice
    await make_up_half_an_hour(stack.tenant)
    await stack.client("ann").write("Likes tea")
    await erase(stack, subject="ann", actor="privacy desk", reason="ticket 4711")
    await hold(stack, subject="bob", actor="legal", reason="case 2291")
    for name in ("chat-0412", "chat-0519", "chat-0602"):
        await alice.write(name, id=name)
    await alice.write("diet", id="diet", type="semantic", derived_from=["chat-0412", "chat-0519"])
    await alice.write("budget", id="budget", type="preference", derived_from=["chat-0602"])
    await alice.write("plan", id="meal-plan", type="procedural", derived_from=["diet", "budget"])
    await alice.write("list", id="shopping-list", derived_from=["meal-plan"])
    await alice.forget("chat-0519", forget_reason="user asked")
    await fail_to_forget(stack, "old-address")
    await promote(stack, "door-code")

    await console.sign_in(stack, view="#lineage=meal-plan")
    await console.escalation("scope_widened").get_by_role("link", name="Evidence").click()
    await expect(console.panel("Evidence")).to_contain_text("The vendor stored it in scope tenant")
    await expect(console.panel("Lineage").locator(".node")).to_have_count(7)
    await expect(console.panel("Forgets")).to_contain_text("1 violated")
    assert await console.panel("Forgets").locator(".bar.green").count() >= 29
    await page.get_by_role("heading", name="memwarden").click()
    wanted = page.viewport_size["width"] > 1000 and os.environ.get("CONSOLE_SCREENSHOT")
    await page.screenshot(path=wanted or tmp_path / "console.png", full_page=True)
