"""One request for several tenants of a gateway, each in front of a vendor of its own."""

import json

import jwt
import pytest
import yaml
from aiohttp import web

from gateway.audit.verification import verify_certificate
from gateway.rules.selections import Conditions, Criteria, LegalHold
from gateway.rules.together import holds_in_the_way
from gateway.simulator import Simulator
from tests.support.clients import Client
from tests.support.waiting import until
from tests.tools.commands import CREDENTIAL, HEADER, operate, run

BOTH = ("--tenant", "one", "--tenant", "two")


@pytest.fixture
async def two(start, meddler, own_redis, tmp_path):
    """The second tenant's vendor is behind the meddler. Each vendor has a record of alice and one of bob."""
    async with Simulator() as first:
        (policies := tmp_path / "policies").mkdir()
        for name, url in {"one": first.url, "two": meddler.url}.items():
            upstream = {"url": url, "service_credential": CREDENTIAL}
            policy = {"tenant": name, "match": {"hosts": [name]}, "upstream": upstream, "proof_deadline": 1}
            (policies / f"{name}.yaml").write_text(yaml.safe_dump(policy | {"reply_deadline": 0.5}))
        settings = {"policy": str(policies), "timeouts": {"lease": 1}}
        stack = await start(simulator=first, redis=own_redis.url, settings=settings)
        for url in (first.url, meddler.url):
            for user in ("alice", "bob"):
                await Client(stack.session, url, user).write(f"{user} likes tea", id=user)
        stack.left = lambda: [sorted(each.truth()) for each in (first, meddler.simulator)]
        yield stack


def call(stack, method, route, tenants=("one", "two"), **body):
    query = "&".join(f"tenant={name}" for name in tenants)
    return stack.admin.request(method, f"/v1/together/{route}?{query}", json=body or None)


@pytest.mark.slow
async def test_the_commands(two, meddler, tmp_path):
    found = await operate(two, "find", *BOTH, "--subject", "alice", "--json")
    assert [[each["id"] for each in part["records"]] for part in found.json["parts"]] == [["alice"], ["alice"]]
    held = (await operate(two, "hold", "add", *BOTH, "--subject", "alice", "--reason", "case 7", "--json")).json["id"]
    assert (await operate(two, "hold", "release", "--tenant", "one", held)).code == 0
    refused = await operate(two, "erase", *BOTH, "--subject", "alice", "--yes")
    assert refused.code != 0 and held in refused.err and two.left() == [["alice", "bob"]] * 2
    assert "is released in two" in (await operate(two, "hold", "release", *BOTH, held)).out
    with_a_header = await operate(two, "find", *BOTH, "--subject", "alice", "--vendor-header", HEADER)
    assert "must not go to another" in with_a_header.err

    meddler.meddle = lambda *_: web.Response(status=503)
    unfinished = await operate(two, "erase", *BOTH, "--subject", "alice", "--yes", "--json")
    decision = unfinished.json["decision"]
    assert (unfinished.code, unfinished.json["verdict"], two.left()) == (1, "pending", [["bob"], ["alice", "bob"]])
    assert "Tenant two: unfinished" in unfinished.err and f"--resume {decision}" in unfinished.err
    meddler.meddle = None
    resumed = await operate(two, "erase", *BOTH, "--resume", decision)
    assert (resumed.code, two.left()) == (0, [["bob"]] * 2) and "Together: verified" in resumed.err

    (jwks := tmp_path / "jwks.json").write_text(json.dumps(two.gateway.tenants.keyring.jwks()))
    await operate(two, "certificate", *BOTH, decision, "-o", page := tmp_path / "page.html")
    checked = await run("verify", page, "--jwks", jwks, "--json")
    assert (checked.code, [part["store"] for part in checked.json["parts"]]) == (0, ["one", "two"])


async def test_the_verdict_is_the_worst_of_the_parts(two, meddler):
    meddler.simulator.set_faults(["ignored-delete"])
    decision = (await call(two, "POST", "erasures", subject="alice")).json["decision"]

    async def ended():
        return (report := (await call(two, "GET", f"erasures/{decision}")).json)["finished"] and report

    report = await until(ended, 30)
    assert [report["verdict"], *(part["verdict"] for part in report["parts"])] == ["violated", "verified", "violated"]
    page = (await call(two, "GET", f"erasures/{decision}/certificate")).json["html"]
    keys = jwt.PyJWKSet.from_dict(two.gateway.tenants.keyring.jwks())
    assert verify_certificate(page, keys)["verdict"] == "violated"
    assert page.index("Verdict: violated") < page.index("Verdict: verified")


async def test_a_hold_in_a_store_that_is_down_stops_the_erasure(two, meddler):
    hold = {"subject": "alice", "text": "tea", "reason": "case 7"}
    assert (await two.admin.request("POST", "/v1/tenants/two/holds", json=hold)).status == 201
    meddler.meddle = lambda *_: web.Response(status=503)
    refused = await call(two, "POST", "erasures", subject="alice")
    assert refused.json["error"]["code"] == "legal_hold" and two.left() == [["alice", "bob"]] * 2
    assert (await call(two, "POST", "erasures", ("one", "three"), subject="bob")).status == 404
    assert (await call(two, "POST", "erasures", ("one", "one"), subject="bob")).status == 400


@pytest.mark.parametrize(
    ("held", "text", "if_listed", "if_not"),
    [
        ({"user_id": "ann"}, None, True, True),
        ({"user_id": "*"}, None, True, True),
        ({"user_id": "ann"}, "tea", False, True),
        ({"agent_id": "sales"}, None, False, True),
        ({"user_id": "bob"}, None, False, False),
    ],
)
def test_which_holds_are_in_the_way(held, text, if_listed, if_not):
    criteria = Criteria(scopes=[held], conditions=Conditions(text=text))
    holds, ann = (
        [LegalHold(id="h", criteria=criteria, reason="", actor="", at=0)],
        Criteria(scopes=[{"user_id": "ann"}]),
    )
    assert [bool(holds_in_the_way(holds, ann, was_listed=each)) for each in (True, False)] == [if_listed, if_not]
