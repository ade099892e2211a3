"""In a real browser. CONSOLE_SCREENSHOT=FILE also saves the picture that the README shows."""

import os
import random
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from gateway.audit.decisions import new_id
from gateway.index.journal import Kind
from tests.operations.support import HOSTILE, escalations
from tests.support.stack import SECRETS

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)


@pytest.fixture
async def page():
    """Fails the test if a script fails, the policy is violated, or a request goes to a second origin."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "no Chromium on PATH; make test-slow installs it"
    troubles, origins = [], set()
    async with async_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await playwright.chromium.launch(executable_path=program, args=[no_names, "--no-proxy-server"])
        page = await browser.new_page(viewport={"width": 1400, "height": 900}, locale="en-GB")
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message.text))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
        assert await page.context.cookies() == []
        await browser.close()
    assert troubles == [] and len(origins) == 1


async def sign_in(page, stack, token=SECRETS.admin_token):
    assert (await page.goto(f"{stack.gateway.admin_url}/console")).status == 401
    await page.get_by_label("Admin token").fill(token)
    await page.get_by_role("button", name="Sign in").click()


async def test_signing_in_and_out(start, page):
    stack = await start()
    await sign_in(page, stack, "wrong")
    await expect(page.get_by_role("alert")).to_have_text("That token is not accepted.")
    await sign_in(page, stack)
    await expect(page.get_by_text("Nothing needs an operator.")).to_be_visible()
    await page.reload()
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_label("Admin token")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0


async def seed_earlier_minutes(stack, monkeypatch):
    """Made-up counts, so that the charts have a past. Redis dates a batch itself, hence the one from before."""
    index, store, chance = stack.tenant.index, stack.tenant.audit.journal.store, random.Random(4)
    now = index.now()
    await index.steps.read(("XADD", index.keys.decisions, f"{int(now - 1800) * 1000}-0", "lines", "eAEDAAAAAAE="))
    for ago in range(1, 30):
        kinds = {
            Kind("forget_verified", "verified", ""): chance.randint(4, 14),
            Kind("forget_absent", "absent", "nothing_to_forget"): chance.randint(0, 2),
            Kind("forget_partial", "partial", "copy_remains"): chance.randint(1, 4) * (8 < ago < 15),
            Kind("promotion_blocked", "violated", "scope_widened"): chance.randint(2, 9) * (ago < 19),
            Kind("promotion_blocked", "violated", "ttl_dropped"): chance.randint(0, 2),
        }
        with monkeypatch.context() as patch:
            patch.setattr(store, "_index", Past(index, now - 60 * ago))
            await store.add(new_id(), b"", {kind: count for kind, count in kinds.items() if count}, ())


class Past:
    def __init__(self, index, moment):
        self.keys, self.steps, self.now = index.keys, index.steps, lambda: moment


async def test_charts_escalations_evidence_and_lineage(start, own_redis, page, monkeypatch, tmp_path):
    stack = await start(tenant="acme", redis=own_redis.url)
    alice = stack.alice
    await seed_earlier_minutes(stack, monkeypatch)
    for name in ("chat-0412", "chat-0519", "chat-0602"):
        await alice.write(name, id=name)
    await alice.write("diet", id="diet", type="semantic", derived_from=["chat-0412", "chat-0519"])
    await alice.write("budget", id="budget", type="preference", derived_from=["chat-0602"])
    await alice.write("plan", id="meal-plan", type="procedural", derived_from=["diet", "budget"])
    await alice.write("list", id="shopping-list", derived_from=["meal-plan"])
    await alice.write("address", id="old-address")
    await alice.forget("chat-0519", forget_reason="user asked")
    stack.sim.set_faults(["ignored-delete"])
    await alice.forget("old-address")
    stack.sim.set_faults(["widening"])
    await alice.write("4711", "session", id="door-code", ttl=300)

    await sign_in(page, stack)
    await expect(page.locator("#promotions .legend")).to_contain_text("scope_widened")
    await expect(page.locator("#forgets .legend")).to_contain_text("1 violated")
    assert await page.locator("#forgets rect.green").count() >= 29
    await page.locator("#events").get_by_role("button", name="promotion_blocked").click()
    await expect(page.locator("#decision")).to_contain_text("The vendor stored it in scope tenant")
    await page.locator("#events").get_by_role("button", name="meal-plan").click()
    await expect(page.locator("#lineage .node")).to_have_count(7)
    await expect(page.locator("#lineage .node.gone")).to_contain_text("tombstoned · user asked")
    await page.locator("#events > div").evaluate("list => list.scrollTo(0, 0)")
    await page.mouse.move(0, 0)
    await page.screenshot(path=os.environ.get("CONSOLE_SCREENSHOT", tmp_path / "console.png"), full_page=True)

    survivor = page.locator("#escalations tr", has_text="still_present")
    await survivor.get_by_role("button", name="Retry").click()
    await expect(page.get_by_role("status")).to_contain_text("Forgetting 1 again")
    await survivor.get_by_role("button", name="Acknowledge").click()
    await expect(survivor).to_have_count(0)
    assert [each["reason"] for each in await escalations(stack)] == ["scope_widened"]


async def test_other_peoples_text_stays_text(start, page):
    stack = await start()
    markup = HOSTILE.partition("[")[0]
    await stack.alice.write("source", id="__proto__", type=markup)
    await stack.alice.write("note", id=HOSTILE, type=markup, derived_from=["__proto__"])
    await stack.alice.forget("__proto__", forget_reason=markup, actor=markup)
    stack.sim.set_faults(["widening"])
    await stack.client(markup).write("note", "session", id=markup, ttl=300)
    await sign_in(page, stack)
    await expect(page.locator("#escalations")).to_contain_text(markup)
    await page.locator("#events").get_by_role("button", name="promotion_blocked").click()
    await expect(page.locator("#decision")).to_contain_text(f"user_id={markup}")
    await page.locator("#events").get_by_role("button", name=r"\u202e<!channel>").click()
    await expect(page.locator("#lineage .node.gone")).to_contain_text(f"by {markup}: {markup}")
    assert await page.locator("img").count() == 0


async def test_each_tenant_has_its_own_view_and_a_read_only_token_cannot_act(fleet, page):
    both = await fleet(settings={"admin_tokens": [{"name": "viewer", "token": "look", "read_only": True}]})
    both.globex.sim.set_faults(["widening"])
    await both.globex.alice.write("note", "session", ttl=300)
    await sign_in(page, both.stack, "look")
    await expect(page.get_by_text("Nothing needs an operator.")).to_be_visible()
    await page.get_by_label("Tenant").select_option(both.globex.name)
    await page.get_by_role("button", name="Acknowledge").click()
    await expect(page.get_by_role("alert")).to_have_text("This admin token is read-only.")
