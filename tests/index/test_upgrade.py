"""Each earlier format's release is killed with a job in every phase, and today's gateway takes over its data."""

import asyncio
import re
import tarfile
from collections import Counter
from pathlib import Path

import aiohttp
import jwt
import pytest
import redis
import yaml
from aiohttp import web

from gateway.audit.verification import verify_ledger, verify_token
from gateway.policy.loading import load_policies, load_settings
from gateway.vendors.profile.model import load_profile
from tests.guards.support import SERVICE, fill
from tests.support.clients import API_KEY, Client, Http
from tests.support.processes import ANY_PORTS, memwarden, serving
from tests.support.stub import stub
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(240)]

TOOLS = Path(__file__).parents[2] / ".tools"
POLICY = SERVICE | {"tenant": "acme", "reply_deadline": 3, "proof_deadline": 200, "forgets": {"rechecks": [1, 5]}}
ENV = {
    "PYTHONPATH": "",
    "MEMWARDEN_ADMIN_TOKEN": "admin-token-for-tests",
    "MEMWARDEN_TIMEOUTS_LEASE": "3s",
    "MEMWARDEN_TIMEOUTS_CHECK": "100s",
}
AN_HOUR = {"Memwarden-TTL": "3600"}


def release_of(stored_format):
    command = TOOLS / f"format-{stored_format}/bin/memwarden"
    assert command.exists(), f"run: make .tools/format-{stored_format}/.installed"
    return [command]


class Scene:
    """Each case has a user of its own, whose first record has the same name."""

    def __init__(self, session, meddler):
        self._session, self._meddler, self.sim = session, meddler, meddler.simulator
        self._stalls, self._reached, self._mutations = {}, set(), Counter()
        self.requests, self.late = {}, []
        meddler.meddle = self._meddle

    def use(self, gateway):
        self.gateway = gateway
        self.admin = Http(self._session, gateway.admin_url, {"Authorization": f"Bearer {ENV['MEMWARDEN_ADMIN_TOKEN']}"})

    def client(self, user):
        return Client(self._session, self.gateway.url, user)

    def direct(self, user):
        return Client(self._session, self.sim.url, user)

    def operate(self, method, path, **arguments):
        return self.admin.request(method, f"/v1/tenants/acme/{path}", **arguments)

    def write(self, name, headers=None, **fields):
        return self.client(name).write(f"text of {name}", "user", headers, id=name, **fields)

    def texts_of(self, user):
        return [text for text in self.sim.texts() if re.search(rf"(^| ){user}( |$)", text)]

    async def stall(self, user, work, when, *, applied=False):
        """Returns once a call for that user hangs: the first for which `when(request, mutations so far)` holds."""
        self._stalls[user], self._mutations[user] = (when, applied), 0
        self.requests[user] = asyncio.create_task(work)
        await until(lambda: user in self._reached, 60)

    async def _meddle(self, request, forward):
        user = request.headers.get("X-User-Id")
        if "X-Lost" in request.headers and request.path == "/v1/memories" and request.method == "POST":
            self.late.append(forward)
            return web.Response(status=504)
        if user in ("widened", "blocked", "refused") and request.method == "POST" and is_mutation(request):
            # Latency, so that the vendor dates these writes well after the gateway admitted them.
            await asyncio.sleep(0.2)
        when, applied = self._stalls.get(user, (None, False))
        if when and when(request, self._mutations[user]):
            await (forward() if applied else asyncio.sleep(0))
            self._reached.add(user)
            await asyncio.Future()
        self._mutations[user] += is_mutation(request)
        return None

    async def go_on(self):
        self._stalls.clear()
        await asyncio.gather(*self.requests.values(), return_exceptions=True)


def is_mutation(request, _mutations=0):
    return request.method != "GET" and request.path != "/v1/search"


def is_delete(request, _mutations):
    return request.method == "DELETE"


def after_the_mutation(_request, mutations):
    return mutations > 0


def halfway(request, mutations):
    return is_mutation(request) and mutations >= 25


@pytest.fixture
async def scene(meddler):
    async with aiohttp.ClientSession() as session:
        yield Scene(session, meddler)


class Receiver:
    """Of webhooks. It fails until it is opened."""

    def __init__(self):
        self.is_open, self.refused, self.delivered = False, [], []

    async def handle(self, request):
        (self.delivered if self.is_open else self.refused).append(request.headers["Webhook-Id"])
        return web.Response(status=204 if self.is_open else 503)


@pytest.fixture
async def receiver():
    receiver = Receiver()
    async with stub(receiver.handle) as port:
        receiver.url = f"http://127.0.0.1:{port}/"
        yield receiver


@pytest.fixture
def arguments(meddler, receiver, tmp_path):
    (tmp_path / "policy.yaml").write_text(yaml.safe_dump(POLICY | {"webhook": {"url": receiver.url}}))
    return "--upstream", meddler.url, "--profile", "reference", "--policy", "policy.yaml"


async def settle_some_records(scene):
    await scene.write("lasting", AN_HOUR)
    await scene.write("forgotten", aliases=["other-name"])
    await scene.client("forgotten").write("what follows", id="derived", derived_from=["forgotten"])
    decision = (await scene.client("forgotten").forget("forgotten")).decision
    await scene.gateway.event("forget_verified", record="forgotten")
    return decision


async def leave_writes_in_flight(scene):
    unnamed = scene.client("unanswered").write("text of unanswered", "user", AN_HOUR)
    await scene.stall("unanswered", unnamed, is_mutation, applied=True)
    await scene.write("replacing")
    await scene.stall("replacing", scene.client("replacing").write("new", id="replacing"), is_mutation, applied=True)
    await scene.stall("checked", scene.write("checked", AN_HOUR), after_the_mutation)
    await scene.write("updated", AN_HOUR)
    await scene.stall("updated", scene.client("updated").update("updated", content="amended"), after_the_mutation)
    scene.sim.set_faults(["widening"])
    await scene.stall("widened", scene.write("widened"), after_the_mutation)
    await scene.stall("blocked", scene.write("blocked"), is_delete)
    scene.sim.set_faults([])
    assert (await scene.write("late", {"X-Lost": "1"})).status == 504
    scene.requests["late"] = asyncio.create_task(scene.client("late").forget("late"))


async def leave_a_write_being_compensated(scene):
    """That phase lasts only while its client waits, so it comes last."""
    for user in ("checked", "updated", "widened", "late", "hidden"):
        assert (await scene.requests[user]).ruling[1] == "pending"
    scene.sim.set_faults(["widening"])
    await scene.stall("refused", scene.write("refused"), is_delete)
    scene.sim.set_faults([])


async def leave_forgets_in_flight(scene):
    for name, when, applied in [
        ("unread", lambda *_: True, False),
        ("unsent", is_mutation, False),
        ("sent", is_mutation, True),
        ("hidden", after_the_mutation, False),
    ]:
        await scene.write(name, aliases=[f"{name}-alias"])
        await scene.stall(name, scene.client(name).forget(name), when, applied=applied)
    expiring = scene.write("expiring", {"Memwarden-TTL": "0.5"})
    await scene.stall("expiring", expiring, is_delete)


async def leave_sweeps_in_flight(scene, stored_format):
    for user, count in {"bulk": 60, "erased": 60, "adopted": 150}.items():
        await fill(scene.direct(user), count, user)
    # The first release deletes record by record, and the second forwards the caller's one request.
    midway = halfway if stored_format == 1 else lambda *_: not scene.texts_of("bulk")
    await scene.stall("bulk", scene.client("bulk").forget_all("user_id=bulk"), midway)
    await scene.stall("erased", scene.operate("POST", "erasures", json={"scope": {"user_id": "erased"}}), halfway)
    backfill = scene.operate("POST", "backfills", json={"scopes": [{"user_id": "adopted"}]})
    await scene.stall("adopted", backfill, lambda request, _: "cursor" in request.query)
    return [(await scene.requests[user]).json["decision"] for user in ("erased", "adopted")]


def deadline_of(index, key):
    return re.findall(rb'"deadline":([\d.]+)', index.hget("mw1:{acme}:records", key))[-1]


async def open_escalations(scene):
    return {each["id"] for each in (await scene.operate("GET", "escalations")).json["escalations"]}


async def check_the_writes(scene):
    gateway = scene.gateway
    for record in ("replacing", "checked", "updated"):
        await gateway.event("write_verified", record=record)
    for record in ("widened", "refused"):
        await gateway.event("promotion_blocked", record=record)
    for record in ("widened", "blocked", "refused"):
        await gateway.event("forget_verified", record=record, cause="blocked")
        assert record not in scene.sim.truth()
    (unnamed,) = await scene.client("unanswered").everything()
    await gateway.event("write_verified", record=unnamed)
    assert gateway.events("forget_verified", record="late") == []
    await scene.late[0]()
    assert not await scene.client("late").sees("late")
    await gateway.event("forget_verified", record="late")
    assert scene.texts_of("late") == []


async def check_the_forgets(scene):
    await scene.gateway.event("record_expired", record="expiring", verdict="verified")
    assert not await scene.client("forgotten").sees("forgotten")
    for name in ("unsent", "sent", "hidden"):
        line = await scene.gateway.event("forget_verified", record=name, cause="request")
        assert line["spellings"] == {f"{name}-alias": "gone"} and scene.texts_of(name) == []
    for name in ("forgotten", "unsent", "sent", "hidden"):
        await scene.client(name).write(f"Text of {name}", id=f"{name}-again")
        await scene.gateway.event("reanimation_flagged", record=f"{name}-again")
        action = {"record": name, "vendor_headers": {"Authorization": f"Bearer {API_KEY}"}}
        assert (await scene.operate("POST", "restores", json=action)).status == 200


async def check_the_sweeps(scene, erasure, backfill):
    for user, scope in {"bulk": {}, "erased": {"tenant": "own"}}.items():
        line = await scene.gateway.event("forget_verified", scope=scope | {"user_id": user})
        assert line["counts"] == {"verified": 60} and scene.texts_of(user) == []
    assert (await scene.operate("GET", f"erasures/{erasure}")).json["receipt"]
    assert (await scene.gateway.event("backfill_finished", decision=backfill))["indexed_all_listed"]
    assert (await scene.operate("GET", f"backfills/{backfill}")).json["counts"]["indexed"] == 150


async def check_the_proofs(scene, decision):
    keys = jwt.PyJWKSet.from_dict((await scene.admin.request("GET", "/.well-known/jwks.json")).json)
    receipt = (await scene.operate("GET", f"receipts/{decision}")).json["receipt"]
    assert verify_token(receipt, keys, "receipt")["verdict"] == "verified"
    ledger = (await scene.operate("GET", "ledger")).body.decode()
    assert decision in ledger and verify_ledger(ledger.splitlines(), keys).entries > 120


@pytest.mark.parametrize("stored_format", [1, 2])
async def test_all_of_it_opens_and_every_job_finishes(
    scene, arguments, receiver, tmp_path_factory, tmp_path, stored_format
):
    released = release_of(stored_format)
    data = tmp_path_factory.mktemp("data")
    arguments = (*arguments, "--data-dir", data)
    async with serving(tmp_path, *arguments, env=ENV, command=released) as old:
        scene.use(old)
        index = redis.Redis(unix_socket_path=str(next(data.glob("index/*.sock"))))
        decision = await settle_some_records(scene)
        await leave_writes_in_flight(scene)
        await leave_forgets_in_flight(scene)
        erasure, backfill = await leave_sweeps_in_flight(scene, stored_format)
        await leave_a_write_being_compensated(scene)
        deadlines = {key: deadline_of(index, key) for key in ("lasting", "checked", "updated")}
        assert stored_format > 1 or (index.keys("*:landings") and index.keys("*:intents:id:*"))
        escalations = await open_escalations(scene)
        assert escalations and receiver.refused
        await old.kill()
    receiver.is_open = True
    await scene.go_on()

    async with serving(tmp_path, *arguments, env=ENV | {"PYTHONPATH": str(Path(__file__).parents[2])}) as new:
        scene.use(new)
        await check_the_writes(scene)
        await check_the_sweeps(scene, erasure, backfill)
        await check_the_forgets(scene)
        await check_the_proofs(scene, decision)
        assert escalations <= await open_escalations(scene)
        await until(lambda: receiver.refused[0] in receiver.delivered, 60)
        await until(lambda: all(re.match(b"care:|webhook", job) for job in index.zrange("mw1:{acme}:due", 0, -1)), 60)
        assert [key for key in index.keys("*") if re.search(rb":(landings|intents|holds|queued|job-copy)", key)] == []
        assert {key: deadline_of(index, key) for key in deadlines} == deadlines
        kept = {name: f"text of {name}" for name in ("lasting", "checked", "unread", "forgotten", "unsent", "sent")}
        for name, text in (kept | {"replacing": "new", "updated": "amended"}).items():
            assert (await scene.client(name).get(name)).json["content"] == text
        assert await scene.client("forgotten").sees("derived") and len(scene.texts_of("adopted")) == 150
        lines = [*old.events(), *new.events()]
        troubles = [line for line in lines if re.search("crashed|unreadable|unverified", line["event"])]
        assert [(line.get("record"), line.get("reason")) for line in troubles] == [("late", "superseded")]

    refused = await memwarden("serve", *ANY_PORTS, *arguments, env=ENV, cwd=tmp_path, command=released)
    assert refused.code != 0 and f"has format '3', and this release reads format {stored_format}" in refused.err


async def test_a_gateway_that_is_still_running_stops_at_the_first_change(scene, arguments, own_redis, tmp_path):
    arguments = (*arguments, "--redis", own_redis.url, "--data-dir", tmp_path / "data")
    today = ENV | {"PYTHONPATH": str(Path(__file__).parents[2])}
    async with serving(tmp_path, *arguments, env=ENV, command=release_of(1)) as old:
        scene.use(old)
        assert (await scene.write("first")).status == 201
        wrong_key = today | {"MEMWARDEN_MASTER_KEY": "a" * 43 + "="}
        assert (await memwarden("serve", *ANY_PORTS, *arguments, env=wrong_key, cwd=tmp_path)).code != 0
        assert own_redis.client.get("memwarden:format") == b"1"
        async with serving(tmp_path, *arguments, env=today) as new:
            scene.use(new)
            assert (await scene.client("first").forget("first")).status == 200
            scene.use(old)
            assert [(await scene.write("second")).status, (await scene.client("first").search()).status] == [503, 503]
            scene.use(new)
            assert (await scene.write("second")).status == 201


def test_its_profiles_policies_and_settings_still_load(tmp_path, monkeypatch):
    with tarfile.open(TOOLS / "format-1" / "source.tar.gz") as archive:
        for member in archive:
            if member.name.endswith(".yaml") and ".test." not in member.name:
                text, path = archive.extractfile(member).read().decode(), tmp_path / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
                for name in re.findall(r"\$\{(\w+)\}", text):
                    monkeypatch.setenv(name, "redis://127.0.0.1" if name == "REDIS_URL" else name.lower())
    source = tmp_path / "source"
    assert len([load_profile(str(path)) for path in source.glob("gateway/vendors/profiles/*.yaml")]) == 10
    assert len([load_policies(str(path)) for path in source.glob("policies/*")]) == 5
    assert len([load_settings(path, {}) for path in source.glob("config/*.yaml")]) == 2
