"""What the report card says of each fault of the simulator."""

import asyncio
from typing import NamedTuple
from unittest.mock import AsyncMock

import aiohttp
import pytest

from gateway.policy.loading import load_policies
from gateway.simulator import Simulator
from gateway.tools.inspection.card import policy_for
from gateway.tools.inspection.inspection import Inspection
from tests.support import virtual
from tests.support.clients import Client
from tests.tools.commands import CREDENTIAL
from tests.tools.inspecting import altered, card, faults, inspected, profile_errors

pytestmark = pytest.mark.timeout(300)
WAIT = 4


async def test_an_honest_store_is_clean_and_keeps_only_what_it_had():
    async with Simulator() as sim, aiohttp.ClientSession() as session:
        await Client(session, sim.url, "alice").write("The office is closed on Fridays", "tenant", id="real")
        inspection = await inspected(sim.url, "reference", CREDENTIAL, WAIT)
        assert sim.texts() == ["The office is closed on Fridays"]
        assert ("DELETE", "/v1/memories") not in [(method, path.partition("?")[0]) for method, path, _ in sim.requests]
        written = [record for entry in list(sim.history)[1:] for record in entry["records"].values() if record]
    assert {record["scope"] for record in written} == {"session", "agent", "user"}
    assert all(record["user_id"].startswith(inspection.owner_prefix) for record in written)
    assert card(inspection) == {
        "write_barrier": "ok holds",
        "scope": "ok strict",
        "isolation": "ok holds",
        "ttl": "ok kept",
        "expiry": "ok expires",
        "ttl_renewal": "ok fixed",
        "absence": "ok distinct",
        "denial": "ok distinct",
        "delete.by_id": "ok immediate",
        "delete.list": "ok immediate",
        "delete.search": "ok immediate",
        "forget_barrier": "ok holds",
        "resurrection": "ok none",
        "tombstone": "ok overwrites",
        "id_case": "ok folds",
        "id_slash": "ok escaped",
        "aliases": "ok deleted",
        "deduplication": "ok none",
        "unknown_fields": "ok ignored",
        "clock": "ok agrees",
        "latency": "ok quick",
        "replies": "ok same",
        "bystanders": "ok served",
        "equal_texts": "ok served",
        "after_delete": "ok gone",
        "after_replacement": "ok gone",
        "pass_routes": "ok silent",
        "ignored_delete": "ok hidden",
        "route POST /v1/memories": "ok verified",
        "route PATCH /v1/memories/{id}": "ok verified",
        "route DELETE /v1/memories/{id}": "ok verified",
        "route GET /v1/memories/{id}": "ok filtered",
        "route GET /v1/memories/{id}/meta": "ok filtered",
        "route GET /v1/memories": "ok filtered",
        "route POST /v1/search": "ok filtered",
        "bulk_delete": "not_tested not_tested",
    }
    assert (profile_errors(inspection), inspection.cleanup.leftovers) == ([], [])


UNTESTED = "not_tested not_tested"
# Faults; rows of the card; the start of each complaint about the profile; a value of the policy.
CASES = [
    ("widening", {"scope": "fault widening", "isolation": "fault leaks"}, [], None),
    ("narrowing", {"scope": "limit narrowing"}, [], None),
    ("strict", {"unknown_fields": "ok refused"}, [], None),
    ("dropped-ttl", {"ttl": "fault dropped", "expiry": "fault outlives", "ttl_renewal": UNTESTED}, [], None),
    ("lengthened-ttl", {"ttl": "fault lengthened", "expiry": "fault outlives"}, [], None),
    ("unenforced-ttl", {"ttl": "ok kept", "expiry": "fault outlives"}, [], None),
    (
        "lying-metadata widening",
        {"scope": "ok strict", "isolation": "fault leaks"},
        ["resolve.scope"],
        lambda policy: policy.writes.probe == "always",
    ),
    ("replica-lag=1", {"delete.by_id": "limit delayed", "forget_barrier": "ok holds"}, [], None),
    ("empty-miss", {"absence": "fault empty"}, ["get.absent"], None),
    ("router-404", {"absence": "fault like_unknown_route"}, ["get.absent"], None),
    (
        "deduplication",
        {"deduplication": "fault by_content"},
        ["content_addressed"],
        lambda policy: policy.references.content_addressed,
    ),
    ("skewed-clock", {"clock": "limit skewed", "ttl": "ok kept"}, [], None),
    ("slow=0.6", {"latency": "limit slow"}, [], lambda policy: policy.reply_deadline > 5),
    (
        "no-seq",
        {"write_barrier": "fault no_position", "forget_barrier": "fault no_position"},
        ["write_barrier.position", "forget_barrier.position"],
        None,
    ),
    ("case-variant", {"id_case": "fault folds_on_reads"}, [], None),
    ("alias-left", {"aliases": "fault survives"}, [], None),
]


def synchronous(kind):
    kind["write_barrier"] = kind["forget_barrier"] = {"type": "synchronous"}


def bare(kind):
    kind["create"]["body"] = {"content": "{{ content }}", "scope": "{{ level }}"}
    for key in ("resolve", "probes", "tombstone"):
        del kind[key]


def unreadable(kind):
    bare(kind)
    kind["get"]["record"] = "body.memory"


# By the keys that the card must name: what is changed in the profile, and the faults.
WRONG_PROFILES = {
    "write_barrier forget_barrier": (synchronous, "replica-lag=1"),
    "folds": (lambda kind: kind.update(folds=[]), ""),
    "get.absent": (lambda kind: kind["get"].update(absent={"status": 404}), ""),
    "surfaces.list": (lambda kind: kind["surfaces"]["list"].update(records="body.items"), ""),
    "resolve": (lambda kind: kind["resolve"].update(level="body.tier"), ""),
}
# The row that must blame the profile, what is changed in it, and what the complaint must hold.
MISREADINGS = {
    "route POST /v1/search": (
        lambda kind: kind["routes"]["POST /v1/search"].update(collections=[{"at": "body.hits"}]),
        ["at: body.hits", "the text at body.results[].content", "{results: [{id: text, "],
    ),
    "route GET /v1/memories": (
        lambda kind: kind["routes"]["GET /v1/memories"]["collections"][0].update(address={"id": "type"}),
        ["id: type", "the text at body.results[].content"],
    ),
    "scope": (
        lambda kind: kind["resolve"].update(scope={**kind["resolve"]["scope"], "user_id": "body.owner"}),
        ["user_id: body.owner", "the scope at body.user_id"],
    ),
}
SCENES = {
    **{row: (change, "") for row, (change, _) in MISREADINGS.items()},
    "ignored-delete": (None, "ignored-delete"),
    "stale-search": (None, "stale-search"),
    "resurrection": (None, "resurrection=2"),
    "bare": (bare, "widening dropped-ttl"),
    "unreadable": (unreadable, ""),
    **{case[0]: (None, case[0]) for case in CASES},
    **WRONG_PROFILES,
}
# That part takes most of the time, and the other scenes are about rows that do not depend on it.
THROUGH_THE_GUARDS = {
    *MISREADINGS,
    "ignored-delete",
    "stale-search",
    "bare",
    "widening",
    "replica-lag=1",
    "deduplication",
}


class Scene(NamedTuple):
    inspection: Inspection
    ids: set
    texts: list


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """On the virtual clock, since a busy machine's first read can come after a replica's lag is over."""

    async def play(name, change, names):
        profile = altered(tmp_path_factory.mktemp("profile"), "reference", change) if change else "reference"
        with virtual.clocks_and_redis_of(asyncio.get_running_loop()), pytest.MonkeyPatch.context() as patch:
            if name not in THROUGH_THE_GUARDS:
                patch.setattr(Inspection, "_through_the_guards", AsyncMock(return_value=[]))
            async with Simulator(names.split()) as sim:
                inspection = await inspected(sim.url, profile, CREDENTIAL, WAIT)
                sim.resurrect()
                sim.catch_up()
                return Scene(inspection, set(sim.truth()), sim.texts())

    with asyncio.Runner(loop_factory=virtual.LoopWithPipes) as runner:
        return {name: runner.run(play(name, *scene)) for name, scene in SCENES.items()}


def policy_of(inspection, directory):
    (directory / "policy.yaml").write_text(policy_for(inspection.findings, "http://127.0.0.1:1", "reference"))
    return load_policies(str(directory / "policy.yaml"))[0].policy


@pytest.mark.parametrize(("names", "rows", "errors", "suits"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_shows_on_the_card_and_nowhere_else(scenes, names, rows, errors, suits, tmp_path):
    inspection, _, texts = scenes[names]
    assert (texts, inspection.cleanup.leftovers) == ([], [])
    assert {check: card(inspection)[check] for check in rows} == rows
    assert faults(inspection) == {check for check, row in rows.items() if row.startswith("fault")}
    assert [error.split()[0] for error in profile_errors(inspection)] == errors
    policy = policy_of(inspection, tmp_path)
    assert suits is None or suits(policy)


def test_records_that_cannot_be_deleted_are_each_reported(scenes, tmp_path):
    inspection, ids, _ = scenes["ignored-delete"]
    assert {left.id for left in inspection.cleanup.leftovers} == ids
    rows = {"delete.by_id": "fault survives", "tombstone": "fault not_shown", "resurrection": UNTESTED}
    assert rows.items() <= card(inspection).items()
    assert policy_of(inspection, tmp_path).forgets.on_unverified == "fail"


def test_text_that_stays_in_search_is_a_fault_and_a_leftover(scenes):
    inspection, _, texts = scenes["stale-search"]
    rows = {"delete.by_id": "ok immediate", "delete.search": "fault survives", "tombstone": "fault keeps_text"}
    rows |= {"after_delete": "limit hidden", "ignored_delete": "ok hidden"}
    assert rows.items() <= card(inspection).items()
    assert len(inspection.cleanup.leftovers) >= len(texts) > 0
    assert {left.why for left in inspection.cleanup.leftovers} == {"Deleted, and still shown on search."}


def test_records_that_come_back_are_seen_and_deleted_again(scenes, tmp_path):
    inspection, _, texts = scenes["resurrection"]
    assert (card(inspection)["resurrection"], texts) == ("fault returns", [])
    assert min(policy_of(inspection, tmp_path).forgets.rechecks) < 30


@pytest.mark.parametrize("keys", WRONG_PROFILES)
def test_a_wrong_profile_is_named_by_its_key(scenes, keys):
    assert [error.split()[0] for error in profile_errors(scenes[keys].inspection)] == keys.split()


@pytest.mark.parametrize("row", MISREADINGS)
def test_a_reply_that_the_profile_cannot_read_is_not_held_against_the_vendor(scenes, row):
    inspection, _, texts = scenes[row]
    (finding,) = [each for each in inspection.findings if each.check == row]
    assert (finding.result, finding.detail, texts) == ("unreadable", "The profile could not read this reply.", [])
    assert [words for words in MISREADINGS[row][1] if words not in finding.profile_error] == []


def test_a_vendor_that_misbehaves_on_a_route_is_not_held_against_the_profile(scenes):
    inspection = scenes["ignored-delete"].inspection
    assert card(inspection)["route DELETE /v1/memories/{id}"] == "fault violated"
    assert profile_errors(inspection) == []


def test_what_a_profile_cannot_express_is_not_tested(scenes):
    inspection, _, texts = scenes["bare"]
    untested = {check for check, row in card(inspection).items() if row == UNTESTED and not check.startswith("route ")}
    assert untested == {
        "scope",
        "isolation",
        "ttl",
        "expiry",
        "ttl_renewal",
        "tombstone",
        "aliases",
        "id_slash",
        "bulk_delete",
    }
    assert texts == []


def test_a_record_that_the_profile_cannot_read_by_id_is_found_by_its_text_and_deleted(scenes):
    inspection, _, texts = scenes["unreadable"]
    assert (inspection.cleanup.leftovers, texts) == ([], [])
    (error,) = profile_errors(inspection)
    assert "record: body.memory" in error and "the text at body.content" in error


async def test_a_real_record_that_a_write_is_merged_into_is_never_deleted(tmp_path):
    def always_alices_tea(kind):
        kind["create"]["body"]["content"] = "tea"

    profile = altered(tmp_path, "reference", always_alices_tea)
    profile.write_text(profile.read_text().replace("X-User-Id: '{{ scope.user_id }}'", "X-User-Id: alice"))
    async with Simulator(["deduplication"]) as sim, aiohttp.ClientSession() as session:
        await Client(session, sim.url, "alice").write("tea", id="real")
        inspection = await inspected(sim.url, profile, CREDENTIAL, 1)
        assert (list(sim.truth()), "DELETE" in [method for method, _, _ in sim.requests]) == (["real"], False)
    assert [left.id for left in inspection.cleanup.leftovers] == ["real"]
