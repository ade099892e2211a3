import jwt
import pytest
from aiohttp import web

from gateway.audit.sealed_pages import digest_of, split_seals, with_seal
from gateway.audit.verification import verify_certificate
from gateway.operations.privacy.certificate import certificate
from tests.guards.support import SERVICE, failing
from tests.privacy.requests import erase, find
from tests.support.stub import stub

pytestmark = pytest.mark.virtual


@pytest.mark.parametrize("earlier", [None, "tombstone", "erase"])
async def test_a_withdrawal_reaches_every_erasure_that_vouched_for_the_record(serve, earlier):
    stack = await serve()
    await stack.alice.write("Likes tea", id="tea")
    if earlier:
        await stack.alice.forget("tea", earlier)
    erasures = [await erase(stack, record="tea"), await erase(stack, record="tea")]
    await stack.direct("alice").write("Likes tea", id="tea")
    await stack.alice.get("tea")
    await stack.event("resurrection_detected")
    for claims in erasures:
        issued = await certificate(stack.tenant, claims["decision"])
        assert issued["came_back"] and issued["under_other_decisions"] == 0
        assert (issued["verdict"], issued["signed"]["verdict"]) == ("unverified", "verified")


async def keys_of(stack):
    return jwt.PyJWKSet.from_dict((await stack.admin.request("GET", "/.well-known/jwks.json")).json)


async def certified(stack, decision):
    """The page, and what an auditor's check makes of it."""
    page = (await stack.operate("GET", f"erasures/{decision}/certificate")).json["html"]
    return page, verify_certificate(page, await keys_of(stack))


async def test_a_certificate_opens_with_the_verdict_now(serve):
    stack = await serve()
    await stack.alice.write("Likes tea", id="tea")
    decision = (await erase(stack, subject="alice"))["decision"]
    await stack.direct("alice").write("Likes tea", id="tea")
    await stack.alice.get("tea")
    await stack.event("resurrection_detected")
    page, checked = await certified(stack, decision)
    assert page.partition("</h1>")[2].startswith("\n<p><b>Verdict: unverified.</b>")
    assert "with the verdict verified. 1 time(s) since then a record came back" in page
    assert (checked["verdict"], checked["reason"], checked["signed_verdict"]) == (
        "unverified",
        "resurrected",
        "verified",
    )


async def test_a_seal_that_has_the_receipts_verdict_is_read_by_its_records(serve):
    stack = await serve()
    await stack.alice.write("Likes tea", id="tea")
    page, _ = split_seals((await certified(stack, (await erase(stack, subject="alice"))["decision"]))[0])
    claims = {"verdict": "verified", "verdicts_now": {"unverified": 1}, "page": digest_of(page)}
    sealed = with_seal(page, stack.tenant.audit.sign("certificate", stack.tenant.now(), claims))
    assert verify_certificate(sealed, await keys_of(stack))["verdict"] == "unverified"


@pytest.mark.parametrize(
    ("profile", "subject", "policy", "named"),
    [
        ("mem0-oss", "ann", {}, "history"),
        ("langgraph", "ann@example.com", {"subjects": [{"namespace": "*.{subject}"}]}, "cannot match this name"),
    ],
)
async def test_a_search_that_does_not_reach_every_place_is_partial(start, profile, subject, policy, named):
    async def holding_nothing(request):
        return web.json_response([] if "threads" in request.path else {"results": [], "items": [], "namespaces": []})

    async with stub(holding_nothing) as port:
        stack = await start(upstream=f"http://127.0.0.1:{port}", profile=profile, policy=SERVICE | policy)
        page, checked = await certified(stack, (await find(stack, subject=subject))["decision"])
    assert (checked["verdict"], checked["reason"]) == ("partial", "not_all_searched")
    assert named in page.partition("What was not covered")[2].partition("</ul>")[0]


async def test_a_search_that_finds_nothing_has_a_certificate_with_the_near_names(serve):
    stack = await serve()
    await stack.client("<b>anna").write("Likes tea")
    page, checked = await certified(stack, (await find(stack, subject="<b>ann", actor="desk"))["decision"])
    assert (checked["verdict"], checked["selection"]["subject"], checked["near"]) == ("absent", "<b>ann", ["<b>anna"])
    assert "Nothing was found" in page and "<li>&lt;b&gt;anna</li>" in page and "desk" in page and "tea" not in page
    something = await find(stack, subject="<b>anna")
    assert something["receipt"] is None
    assert (await stack.operate("GET", f"erasures/{something['decision']}/certificate")).status == 404


async def test_a_search_that_could_not_read_a_record_certifies_no_absence(behind, meddler):
    stack = await behind(policy=SERVICE)
    await stack.direct("ann").write("Likes tea", id="tea")
    meddler.meddle = failing("GET", "/v1/memories/tea/meta", times=9)
    page, checked = await certified(stack, (await find(stack, subject="ann"))["decision"])
    assert checked["verdict"] == "unverified" and "That does not show that nothing is held." in page


async def test_a_search_that_meets_an_unproved_forget_certifies_no_absence(behind, meddler):
    stack = await behind(policy=SERVICE | {"proof_deadline": 3})
    await stack.client("ann").write("Likes tea", id="tea")
    meddler.meddle = failing("POST", "/v1/search", times=999)
    assert (await erase(stack, subject="ann"))["verdict"] == "unverified"
    assert (await certified(stack, (await find(stack, subject="ann"))["decision"]))[1]["verdict"] == "unverified"
