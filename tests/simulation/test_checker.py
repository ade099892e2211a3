"""The checker finds each safeguard that is switched off, and passes the same plan with it on."""

from dataclasses import replace

import pytest

from tests.simulation import sabotage
from tests.simulation.checker import check, check_with_excuses
from tests.simulation.history import Item, Op, Plan
from tests.simulation.workload import SECRET_TEXTS
from tests.simulation.world import run

ALICE = {"user": "alice", "agent": "a1", "session": "s1"}


def write(name, text="yes", **more):
    return Op(0, "write", ALICE, items=(Item(text, name, **more),))


def do(kind, name=None, **more):
    return Op(0, kind, ALICE, name, **more)


def pause(seconds):
    return Op(0, "pause", seconds=seconds)


def scripted(shape, ops, faults=(), options=()):
    numbered = tuple(replace(op, n=n) for n, op in enumerate(ops))
    return Plan(1, shape, frozenset(faults), frozenset(), frozenset(options), numbered)


# Faults strike by chance, so each has several records to strike.
NAMES = ("apple", "pear", "plum", "fig")
FORGET_ALL = [*map(write, NAMES), *(do("forget", name) for name in NAMES), do("search", "yes")]
SESSION_NOTES = [write(None, text, level="session", ttl=8) for text in "abcdefgh"]
TTL_LAPSES = [write("fig", ttl=3), pause(1), replace(write("fig", "ok"), around=True)]
READ_TWICE = [write("fig", ttl=3), pause(2), do("get", "fig"), pause(2), do("get", "fig")]
# The first is hidden before the first page, and deleted at the vendor before the second.
PAGES_MOVE = [write("Apple", ttl=3), *map(write, NAMES), pause(2.97), do("list", seconds=1)]
EXPOSURES = [
    (sabotage.UnguardedSearches, "keyvalue", "stale_index", FORGET_ALL, "law3-forgotten-served"),
    (sabotage.BlindToStaleSearches, "keyvalue", "stale_index", FORGET_ALL, "law1-record-left"),
    (sabotage.BlindToWidening, "batches", "scope_widened", SESSION_NOTES, "law1-promotion-passed"),
    (sabotage.DeletesANeighbour, "keyvalue", None, FORGET_ALL[:5], "law2-destroyed-after-forget"),
    (sabotage.DropsDueJobs, "keyvalue", None, [write("fig", ttl=3)], "law4-promotion-kept"),
    (sabotage.LogsBodies, "keyvalue", None, [write("fig", SECRET_TEXTS[0])], "law5-leak"),
    (sabotage.LosesAHit, "keyvalue", None, [write("fig"), do("search", "yes")], "live-record-hidden"),
    (sabotage.LosesAHit, "keyvalue", None, [*map(write, NAMES), do("list")], "page-skipped"),
    (sabotage.RepeatsAHit, "keyvalue", None, [*map(write, NAMES), do("list")], "paged-twice"),
    (sabotage.KeepsTheVendorsOffsets, "keyvalue", None, PAGES_MOVE, "page-skipped"),
    (sabotage.CannotReadBack, "keyvalue", None, [write("fig")], "needless-doubt"),
    (sabotage.LosesEscalations, "keyvalue", None, TTL_LAPSES, "law4-ttl-lapsed"),
    (sabotage.AlwaysRenews, "sliding", None, READ_TWICE, "law3-expired-served"),
    (
        sabotage.NeverRenews,
        "sliding",
        None,
        [replace(op, renews=True) for op in READ_TWICE],
        "law2-destroyed-after-write",
    ),
]
CHAIN = [write("fig"), write("pear", "ok", refers=("fig",)), write("plum", "so", refers=("pear",))]
LATE_REFERENCE = [write("fig"), do("forget", "fig"), CHAIN[1]]
EXPOSURES_BY_POLICY = [
    (sabotage.BlindToReferences, (), [*CHAIN, do("forget", "fig", mode="erase")], "law1-record-left"),
    (sabotage.BlindToReferences, ["cascade"], [*CHAIN, do("forget", "fig"), do("list")], "law3-forgotten-served"),
    (sabotage.BlindToReferences, ["closed_graph"], [*CHAIN, do("forget", "fig", mode="delete")], "reference-dangles"),
    (sabotage.BlindToReferences, ["closed_graph"], LATE_REFERENCE, "reference-dangles"),
    (sabotage.AlwaysCascades, (), [*CHAIN, do("forget", "fig")], "law2-destroyed-after-forget"),
    (sabotage.IgnoresItsPreset, ["observe"], [write("fig", ttl=3), do("forget", "fig")], "observe-mutated"),
    (sabotage.IgnoresItsPreset, ["observe"], [write("fig", level="session")], "observe-changed-request"),
]
FORGOTTEN = [write("fig"), do("forget", "fig")]
IMPORTED_AGAIN = [*FORGOTTEN, pause(1), replace(write("fig"), around=True), do("heal"), do("list")]
SAME_TEXT_ELSEWHERE = [*FORGOTTEN, pause(6), replace(write("pear"), around=True), do("list")]
BULK = [*(replace(write(None, text), around=True) for text in "abc"), do("forget_all")]
EXPOSURES_OF_GUESSES = {
    "a record that is back is deleted": (
        sabotage.TakesItselfForExclusive,
        scripted("keyvalue", FORGET_ALL, ["resurrection"]),
        "law2-destroyed-when-back",
    ),
    "an exclusive tenant's record is back, and stays": (
        sabotage.IgnoresExclusive,
        scripted("keyvalue", FORGET_ALL, ["resurrection"], ["exclusive"]),
        "law4-back-kept",
    ),
    "an identical import is deleted": (
        sabotage.TakesItselfForExclusive,
        scripted("unstamped", IMPORTED_AGAIN),
        "law2-destroyed-after-forget",
    ),
    "an identical import is hidden, and nobody is told": (
        sabotage.LosesEscalations,
        scripted("unstamped", IMPORTED_AGAIN),
        "law4-hidden-silently",
    ),
    "a sliding TTL deletes": (
        sabotage.TakesItselfForExclusive,
        scripted("keyvalue", [write("fig", ttl=3)]),
        "law2-destroyed-on-a-sliding-ttl",
    ),
    "an exclusive tenant's sliding TTL only hides": (
        sabotage.IgnoresExclusive,
        scripted("keyvalue", [write("fig", ttl=3)], options=["exclusive"]),
        "law4-expiry-not-deleted",
    ),
    "equal text under another id is hidden": (
        sabotage.AlwaysStrict,
        scripted("reference", SAME_TEXT_ELSEWHERE),
        "bystander-hidden",
    ),
    "a bulk delete is sent twice": (sabotage.SendsDeletesTwice, scripted("batches", BULK), "law2-bulk-sent-twice"),
    "a bulk forget deletes what no list showed": (
        sabotage.DeletesWhatNoListShowed,
        scripted("batches", BULK, ["capped_list"]),
        "law2-destroyed-unlisted-after-forget-all",
    ),
}


@pytest.mark.parametrize(("gateway", "shape", "fault", "ops", "kind"), EXPOSURES, ids=[row[-1] for row in EXPOSURES])
def test_it_finds_a_missing_safeguard(gateway, shape, fault, ops, kind):
    assert_exposed(scripted(shape, ops, {fault} - {None}), gateway, kind)


@pytest.mark.parametrize(("gateway", "options", "ops", "kind"), EXPOSURES_BY_POLICY)
def test_it_finds_a_policy_that_is_not_kept(gateway, options, ops, kind):
    assert_exposed(scripted("linked", ops, options=options), gateway, kind)


@pytest.mark.parametrize(("gateway", "plan", "kind"), EXPOSURES_OF_GUESSES.values(), ids=EXPOSURES_OF_GUESSES)
def test_it_finds_who_may_delete_and_hide(gateway, plan, kind):
    assert_exposed(plan, gateway, kind)


def test_it_finds_that_strict_passed_what_was_not_proved():
    plan = scripted("keyvalue", FORGET_ALL, ["stale_index"], ["strict"])
    assert_exposed(plan, sabotage.IgnoresItsPreset, "strict-passed-unproved")


def test_it_finds_that_observe_changed_a_reply():
    plan = scripted("keyvalue", FORGET_ALL, ["stale_index"], ["observe"])
    assert_exposed(plan, sabotage.IgnoresItsPreset, "observe-changed-reply")


def test_a_value_that_is_saved_again_is_logged_and_is_no_incident():
    history = run(scripted("keyvalue", [write("fig"), do("forget", "fig")] * 5))
    assert sum(line.fields["event"] == "reanimation_flagged" for line in history.lines) == 4
    assert (history.escalations, check(history)) == ([], [])
    history.escalations = [{"decision": history.ops[2].decision, "reason": "reanimation", "record": "fig"}]
    assert [finding.kind for finding in check(history)] == ["resave-escalated"]


def test_reads_renew_a_sliding_ttl_after_a_restore():
    in_use = [pause(2), do("get", "fig", renews=True)] * 3
    ops = [write("fig", ttl=3), do("forget", "fig"), do("restore", "fig"), *in_use, pause(4), do("get", "fig")]
    history = run(scripted("sliding", ops))
    assert [bool(op.served) for op in history.ops if op.kind == "get"] == [True, True, True, False]
    assert check(history) == []


def test_an_allowance_counts_only_where_it_excuses_a_finding():
    back = [write("fig"), do("forget", "fig"), replace(write("fig"), around=True)]
    assert check_with_excuses(run(scripted("unstamped", back[:2]))) == ([], {})
    _, excused = check_with_excuses(run(scripted("unstamped", [*back, do("get", "fig")])))
    assert "bystander-hidden" in {finding.kind for finding in excused["same_as_an_ended_version"]}


def assert_exposed(plan, gateway, kind):
    assert kind in {finding.kind for finding in check(run(plan, gateway))}
    assert check(run(plan)) == []
