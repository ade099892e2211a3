import pytest
from playwright.async_api import expect

from tests.operations.console.browsing import promote
from tests.operations.support import HOSTILE, escalations
from tests.support.waiting import until

pytestmark = pytest.mark.slow


async def test_one_tenants_data_never_shows_under_anothers_name(fleet, console):
    both, page = await fleet(), console.page
    await promote(both.acme, "of-acme")
    await promote(both.globex, "of-globex")
    await console.sign_in(both.stack)
    main, tenant = page.get_by_role("main"), page.get_by_label("Tenant")
    await console.escalation("of-acme").get_by_role("link", name="of-acme").click()

    await page.route(f"**/{both.globex.name}/**", lambda route: route.abort())
    await tenant.select_option(both.globex.name)
    await expect(console.panel("Escalations")).to_contain_text("The gateway cannot be reached.")
    assert "of-acme" not in await main.inner_text()
    await page.unroute_all()

    async with console.delaying(f"**/{both.acme.name}/**") as waiting:
        await tenant.select_option(both.acme.name)
        await until(lambda: len(waiting) >= 4)
        await tenant.select_option(both.globex.name)
        await expect(console.escalation("of-globex")).to_be_visible()
    await page.get_by_label("Time range").select_option("24h")
    await expect(console.panel("Promotions")).to_contain_text("1 blocked")
    assert "of-acme" not in await main.inner_text()

    await page.reload()
    await expect(page.get_by_label("Time range")).to_have_value("24h")
    await page.get_by_role("button", name="Acknowledge").click()
    await expect(main).to_contain_text("Nothing needs an operator.")
    assert [len(await escalations(each)) for each in (both.acme, both.globex)] == [1, 0]

    await page.goto(f"{both.stack.gateway.admin_url}/console#tenant=nobody&range=constructor&kind=x&pages=.")
    await expect(console.panel("Escalations")).to_contain_text("There is no such tenant")


async def test_old_answers_are_removed_or_marked_stale(start, console):
    stack, page = await start(), console.page
    decision = (await stack.alice.write("note", id="note")).decision
    await console.sign_in(stack)
    for label, title, good, shown in [
        ("Decision id", "Evidence", decision, "The write stands."),
        ("Record id", "Lineage", "note", "live"),
    ]:
        await console.enter(label, f" {good}\t")
        await expect(console.panel(title)).to_contain_text(shown)
        await console.enter(label, "x" * 3000)
        await expect(console.panel(title)).to_contain_text("is longer than")
        await expect(console.panel(title)).not_to_contain_text(shown)
        await page.go_back()
        await expect(page.get_by_label(label)).to_have_value(good)
        await expect(console.panel(title)).to_contain_text(shown)

    await page.get_by_label("Record id").fill("half typ")
    await page.context.set_offline(True)
    await console.refresh()
    await expect(page.get_by_role("alert")).to_contain_text("The gateway cannot be reached. What is marked stale")
    await expect(page.get_by_text("stale since")).to_have_count(await page.get_by_role("region").count())
    await page.context.set_offline(False)
    await console.refresh()
    await expect(page.get_by_text("stale")).to_have_count(0)
    await expect(page.get_by_label("Record id")).to_have_value("half typ")


async def test_other_peoples_text_stays_text_and_a_read_only_token_cannot_act(start, console):
    stack = await start(settings={"admin_tokens": [{"name": "viewer", "token": "look", "read_only": True}]})
    markup, page = HOSTILE.partition("[")[0], console.page
    await stack.alice.write("source", id="__proto__", type=markup)
    await stack.alice.write("note", id=f"{HOSTILE}#&tenant=x", type=markup, derived_from=["__proto__"])
    await stack.alice.forget("__proto__", forget_reason=markup, actor=markup)
    stack.sim.set_faults(["widening"])
    await stack.client(markup).write("note", "session", id=markup, ttl=300)
    await console.sign_in(stack, "look")
    await expect(page.get_by_role("banner")).to_contain_text("read-only token")
    await expect(console.escalation(markup).get_by_role("button", disabled=True)).to_have_text(["Retry", "Acknowledge"])
    await console.panel("Decisions").get_by_role("link", name="promotion_blocked").click()
    await expect(console.panel("Evidence")).to_contain_text(f"user_id={markup}")
    await console.panel("Decisions").get_by_role("link", name=r"\u202e<!channel>#&tenant=x").click()
    await page.reload()
    await expect(console.panel("Lineage")).to_contain_text(f"Reason{markup}By{markup}")
    assert await page.locator("img").count() == 0
