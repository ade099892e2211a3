"""Each drain is judged by reading the vendor directly."""

import asyncio
import json

import pytest

from tests.support.clients import directives
from tests.support.waiting import until
from tests.tools.commands import CREDENTIAL, HEADER, operate, run
from tests.tools.inspecting import altered

pytestmark = pytest.mark.virtual
NO_RECHECKS = {"forgets": {"rechecks": ["24h"], "reanimation": "reject"}}


async def drain(stack, **body):
    """The findings, by list."""
    reply = await stack.operate("POST", "drains", json={"vendor_headers": CREDENTIAL, **body})
    *findings, last = map(json.loads, filter(None, reply.body.splitlines()))
    assert last["finished"]
    report = {}
    for finding in findings:
        report.setdefault(finding["list"], {})[finding.get("id")] = finding.get("what") or finding.get("reason")
    return report


async def hide_one_of_each(stack):
    alice = stack.alice
    await alice.write("stays", id="live", derived_from=["marked"])
    for name in ("marked", "survivor"):
        await alice.write(f"text of {name}", id=name)
    await alice.forget("marked")
    await stack.direct("alice").write("text of marked", id="copy")
    await stack.direct("bob").write("text of marked", "tenant", id="bobs")
    stack.sim.set_faults(["ignored-delete"])
    await alice.forget("survivor")
    await alice.write("short-lived", id="expired", headers=directives(ttl="0.2"))
    await stack.event("record_expired")
    stack.sim.set_faults(["ignored-delete", "widening"])
    await alice.write("too wide", id="blocked")
    await stack.event("forget_failed", record="blocked")
    stack.sim.set_faults([])


HIDDEN = {
    "marked": "marker",
    "survivor": "survivor",
    "expired": "expired",
    "blocked": "blocked",
}


async def test_a_survivor_that_another_client_has_written_again_is_not_deleted(start):
    stack = await start(policy=NO_RECHECKS)
    await stack.alice.write("likes tea", id="note")
    stack.sim.set_faults(["ignored-delete"])
    await stack.alice.forget("note")
    stack.sim.set_faults([])
    await stack.direct("alice").forget("note")
    await stack.direct("alice").write("likes tea", id="note")
    assert await drain(stack) == {"back": {"note": None}}
    assert (await stack.direct("alice").get("note")).json["content"] == "likes tea"


async def test_a_preview_changes_nothing_and_the_drain_deletes_exactly_that(start):
    stack = await start(policy=NO_RECHECKS)
    await hide_one_of_each(stack)
    before, shown = stack.mutations(), await stack.alice.everything()
    # Equal text under another id is no proof that it is the same record.
    left = {"left": {"copy": "copy_remains"}}
    assert await drain(stack, preview=True) == {"deleted": HIDDEN, **left}
    assert (stack.mutations(), await stack.tenant.index.entry("copy")) == (before, None)
    assert await drain(stack) == {"deleted": HIDDEN, **left}
    assert (await stack.direct("alice").everything(), shown) == (["bobs", "copy", "live"], ["bobs", "live"])
    assert await drain(stack) == left


@pytest.mark.real
async def test_the_command_asks_first_and_exports_a_ledger_that_verifies(start, tmp_path):
    stack = await start(policy=NO_RECHECKS)
    await hide_one_of_each(stack)
    await stack.alice.write("held here", id="ours", headers=directives(ttl="1h"))
    await stack.alice.write("held there", id="theirs", ttl=3600)
    command = ("drain", "--tenant", stack.name, "--export", tmp_path / "out", "--vendor-header", HEADER)
    unconfirmed = await operate(stack, *command)
    assert (unconfirmed.code, len(stack.sim.truth())) == (1, 9)
    for said in ("would delete 4 record(s)", "refer to 1 of them", "ONLY THE GATEWAY", "add --yes"):
        assert said in unconfirmed.err
    ran = await operate(stack, *command, "--yes", "--json")
    assert (ran.code, sorted(stack.sim.truth())) == (1, ["bobs", "copy", "live", "ours", "theirs"])
    assert {each["id"]: each["held_by_vendor"] for each in ran.json["ttls"]} == {"ours": False, "theirs": True}
    assert json.loads((tmp_path / "out/drain.json").read_text()) == ran.json
    assert "drain_finished" in (tmp_path / "out/ledger.jsonl").read_text()
    assert (await run("verify", tmp_path / "out/ledger.jsonl", "--jwks", tmp_path / "out/jwks.json")).code == 0


async def test_other_content_under_a_forgotten_id_and_reaffirmed_text_stay(start):
    stack = await start(policy=NO_RECHECKS)
    for name in ("reused", "regretted"):
        await stack.alice.write(f"text of {name}", id=name)
        await stack.alice.forget(name, "erase")
    await stack.direct("alice").write("written around the gateway", id="reused")
    await stack.alice.write("text of regretted", id="again", headers=directives(reaffirm="true"))
    assert await drain(stack) == {}
    assert sorted(stack.sim.truth()) == ["again", "reused"]


async def test_a_record_that_was_never_proved_is_listed_and_kept(start):
    stack = await start("replica-lag=3600", policy={"proof_deadline": 0.5, "reply_deadline": 0.1})
    await stack.alice.write("unproved", id="doubtful")
    assert await drain(stack) == {"contained": {"doubtful": None}}
    assert list(stack.sim.truth()) == ["doubtful"]


async def test_a_forget_in_progress_is_finished_first(start):
    stack = await start(policy={"reply_deadline": 0.1})
    await stack.alice.write("secret", id="note")
    stack.sim.set_faults(["replica-lag=3600"])
    assert (await stack.alice.forget("note")).ruling[1] == "pending"
    assert len((await drain(stack, preview=True))["jobs"]) == 1
    draining = asyncio.ensure_future(drain(stack))
    await stack.event("drain_started")
    assert list(stack.sim.truth()) == ["note"]
    stack.sim.set_faults([])
    assert await draining == {"deleted": {"note": "marker"}}
    assert stack.sim.texts() == []


@pytest.mark.real
async def test_what_the_vendor_will_not_delete_is_reported_and_fails_the_command(start, tmp_path):
    stack = await start("stale-search", policy=NO_RECHECKS)
    for name in ("searchable", "stubborn"):
        await stack.alice.write(f"text of {name}", id=name)
    await stack.alice.forget("searchable", "erase")
    stack.sim.set_faults(["stale-search", "ignored-delete"])
    await stack.alice.forget("stubborn")
    ran = await operate(stack, "drain", "--yes", "--json", "--export", tmp_path)
    left = {each["id"]: each["reason"] for each in ran.json["left"]}
    assert (ran.code, ran.json["deleted"]) == (1, [])
    assert left == {"searchable": "copy_remains", "stubborn": "still_present"}
    assert await stack.alice.everything() == []


async def test_a_marker_is_deleted_under_its_aliases_too(start):
    stack = await start("alias-left", policy=NO_RECHECKS)
    await stack.alice.write("secret", id="note", aliases=["nick"])
    await stack.alice.forget("note")
    assert (await drain(stack))["deleted"] == {"note": "marker"}
    assert stack.sim.texts() == []


async def test_a_soft_delete_becomes_a_real_one_before_its_restore_window_ends(start, tmp_path):
    def only_marks(kind):
        marked = {"metadata": {"tombstone": "{{ decision }}"}}
        kind["tombstone"].update(body=marked, shows=marked, keeps_text=True)

    stack = await start(policy=NO_RECHECKS, profile=altered(tmp_path, "reference", only_marks))
    await stack.alice.write("secret", id="note")
    await stack.alice.forget("note")
    assert stack.sim.texts() == ["secret"]
    assert await drain(stack) == {"deleted": {"note": "soft_deleted"}}
    assert stack.sim.texts() == []


async def test_a_vendor_that_is_down_is_never_taken_for_empty(start):
    stack = await start(policy={**NO_RECHECKS, "reply_deadline": 0.1})
    await stack.alice.write("secret", id="note")
    await stack.alice.forget("note")
    await until(lambda: stack.events("forget_verified"))
    await stack.sim.stop()
    assert await drain(stack) == {"left": {"note": "check_failed"}, "not_searched": {None: "check_failed"}}


async def test_observe_mode_allows_only_the_preview(start):
    stack = await start(policy={"mode": "observe"})
    assert await drain(stack, preview=True) == {}
    assert (await stack.operate("POST", "drains", json={})).status == 422
