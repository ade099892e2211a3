import json
import re
import ssl
import time
from pathlib import Path

import jwt
import pytest
import trustme
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt.algorithms import OKPAlgorithm

from gateway.simulator import Simulator
from tests.operations.support import command, escalations, ledger, metric, stored
from tests.support.clients import Http
from tests.support.stub import stub
from tests.vendors.servers import serve

POLICIES = Path(__file__).parents[2] / "policies"
REJECT = {"forgets": {"reanimation": "reject"}}


async def test_the_same_ids_and_text_in_two_tenants_never_meet(fleet):
    both = await fleet(REJECT, REJECT)
    acme, globex = both.acme, both.globex
    for tenant in (acme, globex):
        await tenant.alice.write("the same text", id="same", aliases=["also"])
    await acme.alice.write("derived", id="child", derived_from=["same"])
    forgotten = await acme.alice.forget("same")

    assert not await acme.alice.sees("same") and await globex.alice.sees("same")
    assert (await globex.alice.get("also")).json["content"] == "the same text"
    assert (await acme.alice.write("the same text")).ruling == (422, "violated", "reanimation")
    assert (await globex.alice.write("the same text", id="again")).ruling == (201, "verified", None)

    lineage = (await globex.operate("GET", "lineage?id=same")).json
    assert (lineage["nodes"]["same"]["state"], lineage["referred_to_by"]) == ("live", [])
    assert (await globex.operate("GET", f"receipts/{forgotten.decision}")).status == 404
    assert (await globex.operate("GET", f"decisions?id={forgotten.decision}")).json["events"] == []
    assert (await globex.operate("POST", "restores", json={"record": "same"})).status == 422
    assert {event["tenant"] for event in await stored(globex)} == {globex.name}
    assert await ledger(acme, "forget_verified") and not await ledger(globex, "forget_verified")


async def test_one_tenants_blocks_escalations_and_erasures_leave_the_other_alone(fleet):
    both = await fleet()
    acme, globex = both.acme, both.globex
    await globex.alice.write("the same text", id="same")
    await acme.alice.write("the same text", id="other")
    acme.sim.set_faults(["widening"])
    assert (await acme.alice.write("the same text", "session", id="same", ttl=300)).status == 422
    [entry] = await escalations(acme)
    assert await escalations(globex) == []
    assert (await globex.operate("POST", f"escalations/{entry['id']}/acknowledge")).status == 404

    erase = ("erase", "--tenant", acme.name, "--scope", "user_id=alice", "--yes")
    await command(both.stack, *erase, "--vendor-header", "Authorization: Bearer acme-key")
    assert acme.sim.truth() == {} and await globex.alice.sees("same")


async def test_each_way_of_matching_leads_to_the_tenants_own_vendor(fleet):
    header = {"name": "X-Tenant", "values": ["globex"], "trusted_proxies": ["127.0.0.1"]}
    distrusted = {**header, "values": ["acme"], "trusted_proxies": ["192.0.2.0/24"]}
    both = await fleet(
        {"match": {"api_keys": ["acme-key"], "header": distrusted}},
        {"match": {"hosts": ["globex.test"], "header": header}},
    )
    anyone = both.stack.client("alice", key="other-key")
    await both.acme.alice.write("by key")
    await anyone.write("by host", headers={"Host": "globex.test"})
    await anyone.write("by header", headers={"X-Tenant": "globex"})
    before = await metric(both.stack.admin, "requests_total", action="unknown_tenant")
    for refused in (
        await anyone.write("by nothing"),
        await anyone.write("by a header that anyone could send", headers={"X-Tenant": "acme"}),
        await both.acme.alice.write("by two at once", headers={"Host": "globex.test"}),
    ):
        assert (refused.status, refused.json["error"]["code"]) == (401, "unknown_tenant")
    assert (sorted(both.acme.sim.texts()), sorted(both.globex.sim.texts())) == (["by key"], ["by header", "by host"])
    assert await metric(both.stack.admin, "requests_total", action="unknown_tenant") == before + 3


@pytest.fixture
def example(start, own_redis, tmp_path, monkeypatch):
    """Starts a shipped directory of policies, changed only in where its vendors are."""

    def example(name, **urls):
        (tmp_path / name).mkdir()
        for path in (POLICIES / name).glob("*.yaml"):
            text = path.read_text()
            for variable in re.findall(r"\$\{(\w+)\}", text):
                monkeypatch.setenv(variable, variable.lower())
            if profile := re.search(r"profile: (\S+)", text):
                text = re.sub(r"url: \S+", f"url: {urls[profile[1]]}", text)
            (tmp_path / name / path.name).write_text(text)
        settings = {"policy": str(tmp_path / name)}
        return start(redis=own_redis.url, upstream=next(iter(urls.values())), settings=settings)

    return example


async def test_tenants_on_one_account_keep_to_their_own_users(example):
    async with Simulator() as sim:
        stack = await example("shared-account-reference", reference=sim.url)
        acme, globex = stack.client("acme-alice", key="acme_key"), stack.client("globex-alice", key="globex_key")
        await acme.write("the same text", id="a")
        await globex.write("the same text", id="g")
        posing = stack.client("globex-alice", key="acme_key")
        for attempt in (
            posing.write("x"),
            posing.get("g"),
            posing.search(),
            posing.forget("g"),
            posing.update("g", content="x"),
            acme.forget_all("user_id=globex-alice"),
            acme.write("x", "tenant"),
        ):
            assert (await attempt).json["error"]["code"] == "scope_forbidden"
        assert (await acme.forget("g")).status == (await acme.write("x", id="g")).status == 403
        await acme.forget("a")
        assert await globex.sees("g") and not await acme.sees("g")
        assert (await globex.write("the same text")).ruling == (201, "verified", None)
        assert not stack.events("reanimation_flagged")

        vendor_key = ("--vendor-header", "Authorization: Bearer acme_key")
        for subject in (("--scope", "user_id=globex-alice"), ("g",), ("g", "--scope", "user_id=acme-alice")):
            await command(stack, "erase", "--tenant", "acme", "--yes", *subject, *vendor_key)
            assert await globex.sees("g")


@pytest.fixture(scope="module")
def langgraph():
    with serve("langgraph") as server:
        yield server


def put(caller, namespace):
    return caller.request("PUT", "/store/items", json={"namespace": namespace, "key": "k", "value": {"text": "same"}})


async def found_under(caller, prefix):
    result = await caller.request("POST", "/store/items/search", json={"namespace_prefix": prefix})
    return result.json.get("items", result.status)


@pytest.mark.vendor
async def test_tenants_on_one_langgraph_store_keep_to_their_namespaces(example, langgraph):
    stack = await example("shared-account-langgraph", langgraph=langgraph.url)
    acme, globex = (Http(stack.session, stack.gateway.url, {"X-API-Key": key}) for key in ("acme_key", "globex_key"))
    assert (await put(acme, ["acme", "u"])).status == (await put(globex, ["globex", "u"])).status == 204
    assert (await put(acme, ["globex", "u"])).status == (await put(acme, ["acme2"])).status == 422
    assert await found_under(acme, ["globex"]) == await found_under(acme, []) == 422
    for namespace in (["globex", "u"], ["acme", "u"]):
        await acme.request("DELETE", "/store/items", json={"namespace": namespace, "key": "k"})
    assert (len(await found_under(acme, ["acme"])), len(await found_under(globex, ["globex"]))) == (0, 1)


@pytest.mark.vendor
async def test_one_erase_covers_a_customers_two_vendors(example, langgraph):
    async with Simulator() as sim:
        stack = await example("two-vendors", reference=sim.url, langgraph=langgraph.url)
        store = Http(stack.session, stack.gateway.url, {"X-API-Key": "acme_langgraph_key"})
        for user in ("alice", "bob"):
            await stack.client(user, key="acme_reference_key").write("note", id=user)
            await put(store, ["users", user])
        subject = ("--scope", "user_id=alice", "--scope", "namespace=users.alice")
        erased = await command(stack, "erase", "--customer", "acme", *subject, "--yes")
        assert erased.code == 0 and erased.err.count("1 verified") == 2, erased.err
        assert list(sim.truth()) == ["bob"]
        left = await found_under(Http(stack.session, langgraph.url), ["users"])
        assert [item["namespace"] for item in left] == [["users", "bob"]]


async def test_a_verified_claim_picks_the_tenant(fleet, tmp_path):
    issuer, forger = Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate()
    public = OKPAlgorithm.to_jwk(issuer.public_key(), as_dict=True) | {"kid": "1"}
    (tmp_path / "jwks.json").write_text(json.dumps({"keys": [public]}))
    rule = {"jwks_file": str(tmp_path / "jwks.json"), "issuer": "login", "audience": "memory", "claim": "org"}
    both = await fleet(*({"match": {"jwt": rule | {"values": [name]}}} for name in ("acme", "globex")))
    for key, org, status in ((issuer, "globex", 201), (issuer, "initech", 401), (forger, "acme", 401)):
        claims = {"iss": "login", "aud": "memory", "exp": time.time() + 600, "org": org}
        caller = both.stack.client("alice", key=jwt.encode(claims, key, "EdDSA", {"kid": "1"}))
        assert (await caller.write(org)).status == status
    assert (list(both.acme.sim.texts()), list(both.globex.sim.texts())) == ([], ["globex"])


async def test_a_private_ca_is_trusted_only_for_the_tenant_that_names_it(fleet, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def answer(_request):
        return web.Response()

    async with stub(answer, tls) as acme_port, stub(answer, tls) as globex_port:
        both = await fleet(
            {"upstream": {"url": f"https://127.0.0.1:{acme_port}", "ca_file": str(tmp_path / "ca.pem")}},
            {"upstream": {"url": f"https://127.0.0.1:{globex_port}"}},
        )
        assert [(await each.alice.request("GET", "/ping")).status for each in (both.acme, both.globex)] == [200, 502]
