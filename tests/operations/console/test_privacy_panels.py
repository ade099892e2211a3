import asyncio

import pytest
from playwright.async_api import expect

from tests.privacy.requests import erase, hold, release
from tests.tools.commands import CREDENTIAL, run

pytestmark = pytest.mark.slow


async def test_an_erasure_is_followed_to_its_certificate_beside_a_hold(behind, meddler, console, tmp_path):
    stack, page, may_go_on = (
        await behind(policy={"upstream": {"service_credential": CREDENTIAL}}),
        console.page,
        asyncio.Event(),
    )
    await stack.alice.write("Likes jasmine", id="tea")
    await stack.alice.write("Drinks hot things", id="habit", derived_from=["tea"])
    held = await hold(stack, subject="bob", text="jasmine", reason="<b>case</b> " + "7" * 90)

    async def stall(request, _forward):
        if (request.method, request.path) == ("DELETE", "/v1/memories/habit"):
            await may_go_on.wait()

    meddler.meddle = stall
    await stack.operate("POST", "erasures", json={"record": "tea", "actor": "privacy desk", "reason": "ticket 4711"})
    await console.sign_in(stack)
    erasures, holds = console.panel("Erasures"), console.panel("Legal holds")
    save = erasures.get_by_role("button", name="Certificate")
    await expect(erasures).to_contain_text("1 record handled so far")
    await expect(save).to_be_disabled()
    await expect(holds).to_contain_text("Subject bob, with a given text<b>case</b> 777")
    assert await console.cut_off() == [] and "jasmine" not in await page.locator("main").inner_text()

    may_go_on.set()
    await release(stack, held)
    await stack.event("forget_verified", followed_derived=True)
    await console.refresh()
    await expect(erasures).to_contain_text("2 verifiedSigned as verified")
    await expect(erasures).to_contain_text("Asked by privacy desk: ticket 4711")
    await expect(holds).to_contain_text("No legal hold stands.")
    await page.route("**/certificate", lambda route: route.abort(), times=1)
    await save.click()
    await expect(erasures).to_contain_text("Could not issue the certificate. The gateway cannot be reached.")
    await console.download(save, tmp_path / "page.html")
    (tmp_path / "keys").write_bytes((await stack.admin.request("GET", "/.well-known/jwks.json")).body)
    assert (await run("verify", tmp_path / "page.html", "--jwks", tmp_path / "keys")).code == 0


@pytest.mark.parametrize("console", ["laptop"], indirect=True)
async def test_erasures_are_paged_and_found_by_subject(start, console):
    stack = await start(policy={"upstream": {"service_credential": CREDENTIAL}})
    await stack.client("Zoe").write("Likes tea")
    await erase(stack, subject="Zoe")
    await asyncio.gather(*(erase(stack, scope={"user_id": f"u{number}"}) for number in range(20)))
    await console.sign_in(stack)
    erasures = console.panel("Erasures")
    rows = erasures.get_by_role("listitem")
    await expect(rows).to_have_count(20)
    await erasures.get_by_role("button", name="Older").click()
    await expect(rows.locator("b")).to_have_text(["Subject Zoe"])
    await expect(erasures.get_by_role("button", name="Older")).to_be_disabled()
    await console.enter("Subject, scope or record", "u19")
    await expect(rows.locator("b")).to_have_text(["Scope tenant=own user_id=u19"])
    await console.enter("Subject, scope or record", "ann")
    await expect(erasures).to_contain_text("No erasure that is kept is about ann.")
