import asyncio
import contextlib

from playwright.async_api import expect

from tests.support.stack import SECRETS

SCREENS = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True},
}
_CUT_OFF = """() => [...document.querySelectorAll("html, header, section, .body, .node, td")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.outerHTML.slice(0, 80))"""

# A list and a placeholder are cut without any overflow, so they are measured.
_CUT_SHORT = """() => [...document.querySelectorAll(".filters select, .filters input")].filter((each) => {
    const pen = Object.assign(document.createElement("canvas").getContext("2d"), {font: getComputedStyle(each).font});
    const [text, margins] = each.options ? [each.selectedOptions[0].text, 40] : [each.placeholder, 20];
    return pen.measureText(text).width + margins > each.clientWidth + 1;
}).map((each) => each.ariaLabel)"""


class Console:
    def __init__(self, page):
        self.page = page

    def panel(self, title):
        return self.page.get_by_role("region", name=title)

    def escalation(self, reason):
        return self.panel("Escalations").get_by_role("listitem").filter(has_text=reason)

    async def sign_in(self, stack, token=SECRETS.admin_token, view=""):
        await self.open(stack.gateway.admin_url, token, view)

    async def open(self, admin_url, token=SECRETS.admin_token, view=""):
        assert (await self.page.goto(f"{admin_url}/console{view}")).status == 401
        await self.page.get_by_label("Admin token").fill(token)
        await self.page.keyboard.press("Enter")
        await expect(self.page.get_by_role("banner")).to_contain_text("profile")

    async def enter(self, label, text):
        await self.page.get_by_label(label).fill(text)
        await self.page.keyboard.press("Enter")

    async def refresh(self):
        """As on coming back to the tab, which saves waiting for the timer."""
        await self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    async def refresh_until(self, expectation):
        met = asyncio.ensure_future(expectation)
        while not met.done():
            await self.refresh()
            await asyncio.wait([met], timeout=0.5)
        await met

    async def download(self, button, path):
        async with self.page.expect_download() as download:
            await button.click()
        await (await download.value).save_as(path)

    async def cut_off(self):
        return await self.page.evaluate(_CUT_OFF) + await self.page.evaluate(_CUT_SHORT)

    @contextlib.asynccontextmanager
    async def delaying(self, pattern):
        """Requests for these URLs wait until the block ends, and have been answered after it."""
        gate, waiting = asyncio.Event(), []

        async def delay(route):
            waiting.append(route.request)
            await gate.wait()
            await route.continue_()

        await self.page.route(pattern, delay)
        yield waiting
        gate.set()
        for request in list(waiting):
            await (await request.response()).finished()
        await self.page.unroute_all(behavior="wait")


async def promote(tenant, record):
    """Opens an escalation for scope_widened."""
    tenant.sim.set_faults(["widening"])
    await tenant.alice.write(record, "session", id=record, ttl=300)
    tenant.sim.set_faults([])


async def fail_to_forget(tenant, record):
    """Opens an escalation for still_present."""
    await tenant.alice.write(record, id=record)
    tenant.sim.set_faults(["ignored-delete"])
    await tenant.alice.forget(record, "erase")
    tenant.sim.set_faults([])
