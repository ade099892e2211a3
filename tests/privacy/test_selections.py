import re

import pytest
from aiohttp import web

from gateway.rules.records import Lock
from tests.guards.support import SERVICE, failing
from tests.privacy.requests import at_the_vendor, erase, find
from tests.support.waiting import until
from tests.tools.commands import operate, run


async def seeded(serve, **options):
    stack = await serve(**options)
    await stack.client("ann").write("Likes jasmine tea", id="tea", type="preference")
    await stack.direct("ann").write("Lives in Oslo", id="home", type="episodic")
    await stack.client("anna").write("Likes jasmine tea", id="hers", type="preference")
    return stack


async def test_an_export_has_the_records_whole_and_the_log_has_none_of_their_text(serve):
    stack = await seeded(serve)
    await stack.client("ann").write("Was in Bergen", id="trip")
    await stack.client("ann").forget("trip")
    found = await find(stack, subject="ann")
    assert [(each["id"], each["record"]["content"], each["kept_by"]) for each in found["records"]] == [
        ("home", "Lives in Oslo", "vendor"),
        ("tea", "Likes jasmine tea", "vendor"),
        ("trip", "Was in Bergen", "gateway"),
    ]
    await find(stack, subject="ann", text="jasmine")
    assert [line["counts"]["records"] for line in stack.events("records_exported")] == [3, 1]
    assert "jasmine" not in stack.log() + (await stack.operate("GET", "ledger")).body.decode()


async def test_a_credential_that_the_vendor_refuses_gets_no_sealed_copy(start):
    stack = await start()
    await stack.alice.write("Was in Bergen", id="trip")
    await stack.alice.forget("trip")
    assert (await find(stack, subject="alice"))["error"]["code"] == "check_denied"


@pytest.mark.parametrize(
    ("narrowed", "left"),
    [
        ({}, ["hers"]),
        ({"text": "JASMINE  tea"}, ["hers", "home"]),
        ({"type": "episodic"}, ["hers", "tea"]),
        ({"older_than": 0}, ["hers"]),
    ],
)
async def test_an_erasure_takes_what_is_selected_and_no_more(serve, narrowed, left):
    stack = await seeded(serve)
    claims = await erase(stack, subject="ann", **narrowed)
    assert (claims["verdict"], at_the_vendor(stack)) == ("verified", left)
    assert "jasmine" not in (str(claims) + stack.log()).lower()


async def test_an_erasure_by_text_reaches_a_sealed_copy(serve):
    stack = await seeded(serve)
    await stack.client("ann").forget("tea")
    await erase(stack, subject="ann", text="jasmine")
    assert [each["id"] for each in (await find(stack, subject="ann"))["records"]] == ["home"]
    assert await stack.tenant.index.sealed_copy("tea") is None


async def test_a_record_that_is_changed_after_it_was_listed_is_spared(serve):
    stack = await serve()
    ann = stack.direct("ann")
    await ann.write("Likes tea", id="note")
    lock = stack.tenant.index.transact

    # Another job's lock keeps the erasure between its list and its read.
    await lock(lambda txn: (txn.acquire("note", Lock(job="other")), txn.put_job("other", "", txn.now + 600, "x")))
    decision = (await stack.operate("POST", "erasures", json={"scope": {"user_id": "ann"}, "text": "tea"})).json
    await until(lambda: any(path.endswith("/meta") for _, path, _ in stack.sim.requests))
    await ann.update("note", content="Likes coffee")
    await lock(lambda txn: txn.drop_job("other"))
    # No check has looked for the text that was listed.
    await stack.event("forget_unverified", decision=decision["decision"], reason="superseded")
    assert (await ann.get("note")).json["content"] == "Likes coffee"


@pytest.mark.parametrize(
    ("selection", "code"),
    [
        ({"subject": "*"}, "unsafe_selector"),
        ({"subject": "an*"}, "unsafe_selector"),
        ({"subject": ""}, "unsafe_selector"),
        ({"subject": "  "}, "unsafe_selector"),
        ({"text": "tea"}, "unsafe_selector"),
        ({"subject": "ann", "text": " "}, "unsafe_selector"),
        ({"subject": "ann", "scope": {"user_id": "anna"}}, "unsafe_selector"),
        ({"subject": "ann", "record": "tea"}, "malformed_request"),
        ({"subject": "ann", "older_than": "soon"}, "malformed_request"),
        ({"subject": "a" * 5000}, "too_large"),
        ({"subject": "ann", "older_than": "1d"}, "nothing_selected"),
        ({"subject": "an"}, "nothing_selected"),
    ],
)
async def test_a_doubtful_selection_is_refused(serve, selection, code):
    stack = await seeded(serve)
    assert (await stack.operate("POST", "erasures", json=selection)).json["error"]["code"] == code
    assert at_the_vendor(stack) == ["hers", "home", "tea"]


async def test_a_tenant_reaches_no_subject_of_its_neighbour(serve):
    stack = await serve(policy={"owns": {"user_id": "acme-*"}})
    await stack.direct("ann").write("Lives in Oslo")
    found = await find(stack, subject="ann")
    assert (found["records"], found["near"]) == ([], [])


@pytest.mark.slow
async def test_a_request_from_the_command_line(serve, tmp_path):
    stack = await seeded(serve)
    listed = await operate(stack, "find", "--subject", "ann")
    assert listed.code == 0 and "Lives in Oslo" in listed.out and "hers" not in listed.out
    mistyped = await operate(stack, "erase", "--subject", "Ann", "--yes")
    assert mistyped.code == 1 and "Nothing matches the subject 'Ann'. Did you mean 'ann', 'anna'?" in mistyped.err
    search = re.search(r"memwarden (certificate .*)", mistyped.err)[1].split()
    assert "<li>anna</li>" in (await operate(stack, *search)).out

    held = (await operate(stack, "hold", "add", "--subject", "ann", "--reason", "case 7", "--json")).json
    refused = await operate(stack, "erase", "--subject", "ann", "--yes")
    assert refused.code == 1 and f"{held['id']} (case 7)" in refused.err and len(at_the_vendor(stack)) == 3
    assert "subject ann" in (await operate(stack, "hold", "list")).out
    assert (await operate(stack, "hold", "release", held["id"])).code == 0

    erased = await operate(stack, "erase", "--subject", "ann", "--yes", "--json", "--actor", "<b>Zoë</b>")
    assert (erased.code, erased.json["verdict"], at_the_vendor(stack)) == (0, "verified", ["hers"])
    page = (await operate(stack, "certificate", erased.json["decision"])).out
    assert "&lt;b&gt;Zo&#235;" in page and "2 verified" in page and "jasmine" not in page
    (tmp_path / "keys").write_bytes((await stack.admin.request("GET", "/.well-known/jwks.json")).body)
    for text, code in ((page.replace("\n", "\r\n"), 0), (page.replace("2 verified", "3 verified"), 1)):
        (tmp_path / "page.html").write_bytes(text.encode("utf-8-sig"))
        assert (await run("verify", tmp_path / "page.html", "--jwks", tmp_path / "keys")).code == code


async def test_a_certificate_tells_of_rechecks_and_of_a_record_that_came_back(serve):
    stack = await seeded(serve, policy={"forgets": {"rechecks": [0.5, 3600]}})
    decision = (await erase(stack, subject="ann"))["decision"]
    await stack.direct("ann").write("Lives in Oslo", id="home")
    await stack.event("resurrection_detected")

    async def rechecked():
        found = (await stack.operate("GET", f"erasures/{decision}/certificate")).json
        return [each["done"] for each in found["rechecks"]] == [2, 0] and found

    found = await until(rechecked)
    assert found["claims"]["counts"] == {"verified": 2} and "1 time(s) since then a record came back" in found["html"]


@pytest.mark.virtual
@pytest.mark.parametrize(("misses", "verdict", "left"), [(2, "verified", []), (10**6, "unverified", ["b"])])
async def test_a_listed_record_that_does_not_resolve_is_a_doubt(behind, meddler, misses, verdict, left):
    stack = await behind(policy=SERVICE | {"proof_deadline": 3})
    for name in "ab":
        await stack.direct("alice").write(f"tea {name}", id=name)
    lagging = failing("GET", "/v1/memories/b/meta", times=misses)
    missing = {"error": "not_found"}
    meddler.meddle = lambda *call: None if lagging(*call) is None else web.json_response(missing, status=404)
    claims = await erase(stack, scope={"user_id": "alice"}, text="tea")
    assert (claims["verdict"], at_the_vendor(stack)) == (verdict, left)
