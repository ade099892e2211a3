"""Each key changes what happens: one scenario, run without the key and with it."""

import asyncio

import pytest
import yaml

from gateway.policy.shapes import AnnotationShape
from gateway.policy.tenant import Policy
from gateway.vendors.profile.model import profile_path
from tests.operations.support import stored
from tests.support.clients import directives
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


def writing(scope="user", headers=None, **fields):
    async def scenario(stack):
        status, verdict, reason = (await stack.alice.write("note", scope, headers, **fields)).ruling
        return status, reason or verdict

    return scenario


def getting(path):
    async def scenario(stack):
        return (await stack.alice.request("GET", path)).status

    return scenario


async def forget_one(stack):
    await stack.alice.write("note", id="n")
    return await stack.alice.forget("n")


async def forget_ruling(stack):
    return (await forget_one(stack)).ruling[:2]


async def forget_mode(stack):
    await stack.alice.write("about it", metadata={"source": "n"})
    return (await forget_one(stack)).headers["Memwarden-Forget"]


async def left_at_the_vendor(stack):
    await forget_one(stack)
    return list(stack.sim.truth())


async def derived_survives(stack):
    await stack.alice.write("derived", id="d", type="summary", derived_from=["n"])
    await forget_one(stack)
    return await stack.alice.sees("d")


def rewriting(headers=None):
    async def scenario(stack):
        await forget_one(stack)
        return (await stack.alice.write("note", headers=headers)).status

    return scenario


async def restore_status(stack):
    await forget_one(stack)
    return (await stack.operate("POST", "restores", json={"record": "n"})).status


async def two_seconds_later(stack):
    await stack.bob.write("marker", id="marker", headers=directives(ttl="2"))
    await stack.event("record_expired", record="marker")


async def resurrection_is_noticed(stack):
    await forget_one(stack)
    stack.sim.set_faults([])
    stack.sim.resurrect()
    await two_seconds_later(stack)
    return bool(stack.events("resurrection_detected"))


async def tombstone_is_whole(stack):
    await forget_one(stack)
    await two_seconds_later(stack)
    return bool((await stack.operate("GET", "lineage?id=n")).json["nodes"]["n"]["tombstone"]["signature"])


async def decision_is_kept(stack):
    await forget_one(stack)
    await two_seconds_later(stack)
    return bool(await stored(stack, event="forget_verified"))


async def was_probed(stack):
    await stack.alice.write("note")
    return "probe" in await stack.event("write_verified")


async def expiry_is_carried_out(stack):
    await stack.client("alice", key="caller").write("note", id="n", headers=directives(ttl="0.5"))
    return (await stack.event("record_expired"))["verdict"] == "verified"


async def verified_at_once(stack):
    results = await asyncio.gather(*(stack.alice.write("note") for _ in range(12)))
    return all(result.ruling[1] == "verified" for result in results)


OK, LYING, NEVER = (201, "verified"), ["widening", "lying-metadata"], ["replica-lag=3600"]
QUIET, CASCADE = {"references": QUIESCENT}, {"forgets": {"derived": "cascade"}}
SEEN, PENDING = (422, "visible_to_outsider"), (201, "still_checking")
PROBING, REJECT = {"writes": {"probe": "always"}}, {"forgets": {"reanimation": "reject"}}
NO_KEY = {"Authorization": "no such scheme"}


# key, value, faults, the rest of the policy, scenario, outcome without, outcome with
async def deletes_what_is_back(stack):
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write("note", id="n")
    assert not await stack.alice.sees("n")
    await stack.event("resurrection_detected")
    looked_at = stack.tenant.now()
    await until(lambda: stack.tenant.now() > looked_at + 1)
    return "note" not in stack.sim.texts()


CASES = [
    ("extends", "strict", LYING, {}, writing(), OK, SEEN),
    ("mode", "observe", ["widening"], {}, writing(), (422, "scope_widened"), (201, None)),
    ("owns", {"user_id": "b*"}, [], {}, writing(), OK, (422, "scope_forbidden")),
    ("reply_deadline", 0.05, ["replica-lag=1"], {}, writing(), OK, PENDING),
    ("proof_deadline", 0.1, NEVER, {"reply_deadline": 2}, writing(), PENDING, (201, "barrier_not_passed")),
    ("upstream.replication_bound", 0.05, ["no-seq"], {}, forget_ruling, (200, "unverified"), (200, "verified")),
    ("upstream.service_credential", NO_KEY, [], {"proof_deadline": 1}, expiry_is_carried_out, True, False),
    ("upstream.probe_credential", {"Authorization": "Bearer same-account"}, [], PROBING, writing(), OK, SEEN),
    ("upstream.calls_per_minute", 2, [], {"reply_deadline": 2}, verified_at_once, True, False),
    ("writes.scopes", {"user": {"allowed": False}}, [], {}, writing(), OK, (422, "scope_forbidden")),
    ("writes.scopes", {"user": {"ephemeral": True}}, [], {}, writing(), OK, (422, "ttl_required")),
    ("writes.scopes", {"session": {"ephemeral": False}}, [], {}, writing("session"), (422, "ttl_required"), OK),
    ("writes.scopes", {"user": {"default_ttl": 60}}, [], {}, writing(), OK, (201, "ttl_held_by_gateway")),
    ("writes.scopes", {"user": {"max_ttl": 60}}, [], {}, writing(ttl=61), OK, (422, "ttl_too_long")),
    ("writes.clock_skew", 60, ["lengthened-ttl=1.1"], {}, writing(ttl=300), (422, "ttl_lengthened"), OK),
    ("writes.probe", "always", [], {}, was_probed, False, True),
    ("writes.sensitive", ["health"], LYING, {}, writing(type="health"), OK, SEEN),
    ("writes.sensitive", ["metadata.pii"], LYING, {}, writing(metadata={"pii": True}), OK, SEEN),
    ("writes.probe", "never", LYING, {"writes": {"sensitive": ["health"]}}, writing(type="health"), SEEN, OK),
    ("writes.allow_promote", True, [], {}, writing(promote=True), (422, "scope_widened"), OK),
    ("writes.on_unverified", "block", NEVER, {"reply_deadline": 0.1}, writing(), PENDING, (422, "still_checking")),
    ("writes.read_back", "after_reply", ["slow=0.2"], {}, writing(), OK, PENDING),
    ("forgets.at_vendor", "delete", [], {}, left_at_the_vendor, ["n"], []),
    ("forgets.on_unverified", "fail", ["no-seq"], {}, forget_ruling, (200, "unverified"), (424, "unverified")),
    ("forgets.rechecks", [0.5], ["resurrection=3600"], {}, resurrection_is_noticed, False, True),
    ("forgets.restore_window", 0, [], {}, restore_status, 200, 422),
    ("forgets.retention", 0.2, [], {"forgets": {"rechecks": [], "restore_window": 0}}, tombstone_is_whole, True, False),
    ("forgets.derived", "cascade", [], {}, derived_survives, True, False),
    ("forgets.reanimation", "reject", [], {}, rewriting(), 201, 422),
    ("forgets.allow_reaffirm", False, [], REJECT, rewriting(directives(reaffirm="true")), 201, 422),
    ("references.fields", ["metadata.source"], [], QUIET, forget_mode, "delete", "tombstone"),
    ("references.non_erasable", ["summary"], [], CASCADE, derived_survives, False, True),
    ("references.lazy", True, [], QUIET, forget_mode, "delete", "tombstone"),
    ("references.audit", True, [], QUIET, forget_mode, "delete", "tombstone"),
    ("references.content_addressed", True, [], QUIET, forget_mode, "delete", "tombstone"),
    ("references.index_complete", False, [], QUIET, forget_mode, "delete", "tombstone"),
    ("exclusive", True, [], {}, deletes_what_is_back, False, True),
    ("routes.unknown", "refuse", [], {}, getting("/v1/other"), 404, 422),
    ("routes.prose", "refuse", [], {}, getting("/v1/summary"), 404, 422),
]  # fmt: skip
FOR_PRIVACY_REQUESTS = {
    "subjects", "subject_key", "subject_dots_as", "retention", "retention_interval", "storage", "erasure_scan"
}  # fmt: skip
TESTED_ELSEWHERE = {"tenant", "customer", "match", "webhook", "decision_retention", *FOR_PRIVACY_REQUESTS} | {
    f"upstream.{key}" for key in ("url", "profile", "ca_file", "command", "env")
}


@pytest.fixture(scope="module")
def with_a_prose_route(tmp_path_factory):
    profile, path = yaml.safe_load(profile_path("reference").read_text()), tmp_path_factory.mktemp("profile") / "p.yaml"
    profile["routes"].append({"match": "GET /v1/summary", "action": "prose"})
    path.write_text(yaml.safe_dump(profile))
    return path


@pytest.mark.real
async def test_decisions_are_kept_for_their_retention(start):
    assert await decision_is_kept(await start())
    assert not await decision_is_kept(await start(policy={"decision_retention": 1}))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
async def test_the_key_takes_effect(start, with_a_prose_route, case):
    key, value, faults, rest, scenario, *outcomes = case
    section, _, name = key.partition(".")
    changed = rest | {section: {**rest.get(section, {}), name: value} if name else value}
    profile = with_a_prose_route if key == "routes.prose" else "reference"
    for policy, outcome in zip((rest, changed), outcomes, strict=True):
        stack = await start(*faults, policy=policy, profile=profile)
        assert await scenario(stack) == outcome


def test_no_key_is_left_out():
    sections = {
        key: [f"{key}.{name}" for name, _ in AnnotationShape(Policy).value(key).fields]
        for key, _ in AnnotationShape(Policy).fields
    }
    keys = {name for key, names in sections.items() if key not in TESTED_ELSEWHERE for name in names or [key]}
    assert keys - TESTED_ELSEWHERE == {case[0] for case in CASES}
