from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gateway.rules.lifecycle import TRANSITIONS, Chore, Event, Schedule, after, next_chore
from gateway.rules.records import Entry, Intent, State, Tombstone
from gateway.rules.scope import Placement
from gateway.rules.verdicts import ABSENT, VERIFIED, Judgement, Reason, Verdict, unverified
from gateway.rules.visibility import Sighting, why_hidden

SCHEDULE = Schedule(rechecks=[30, 600], retention=9000, proof_deadline=120, keep_markers=True)
SURVIVED = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)
ALICE = Placement(labels={"user": "alice"})
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def entry(state, stone=None, **fields):
    if stone is not None:
        stone = Tombstone(**{"decision": "d", "at": 1000, "actor": "a", "reason": "r", "judgement": VERIFIED, **stone})
    known = {"id": "n", "generation": "g", "since": 1000, "kind": "k", "placement": ALICE, "prints": ("old", "now")}
    return Entry(state=State(state), tombstone=stone, **{**known, **fields})


@seeded
@given(st.lists(st.sampled_from(Event), max_size=12))
def test_only_a_write_brings_a_record_back_and_nothing_undoes_an_erasure(events):
    state = None
    for event in (event for event in events if event in TRANSITIONS[state]):
        before, state = state, after(state, event)
        if event is not Event.WRITE:
            assert state not in (State.LIVE, State.CONTAINED) or before in (State.LIVE, State.CONTAINED)
            assert state is not State.LIVE or before is State.CONTAINED
            assert before is not State.ERASED or state is State.ERASED
        else:
            assert state is State.CONTAINED


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (entry("live"), None),
        (entry("contained", deadline=1300), (1300, Chore.EXPIRE)),
        (entry("live", deadline=1300, doubt_until=1100), (1100, Chore.CONFIRM)),
        (entry("tombstoned", {}), (1030, Chore.RECHECK)),
        (entry("tombstoned", {"checked_at": 1031}), (1600, Chore.RECHECK)),
        (entry("tombstoned", {"checked_at": 1601}), (10000, Chore.RETIRE)),
        (entry("tombstoned", {"checked_at": 1601, "sighted": True}), (1601, Chore.RECHECK)),
        (entry("tombstoned", {"checked_at": 1601, "judgement": SURVIVED}), (2201, Chore.RECHECK)),
        (entry("tombstoned", {"judgement": None}), (1240, Chore.RECHECK)),
        (entry("tombstoned", {"at_vendor": "soft", "copy_until": 5000}), (5000, Chore.PURGE)),
        (entry("tombstoned", {"at_vendor": "soft", "copy_until": 5000, "checked_at": 5001}), (5121, Chore.PURGE)),
        (entry("tombstoned", {"shrunk": True}), None),
        (entry("expired", {"checked_at": 1601}), (1601, Chore.RETIRE)),
        (entry("missed", {"judgement": ABSENT}), (1120, Chore.RETIRE)),
    ],
)
def test_the_next_chore(record, expected):
    assert next_chore(record, SCHEDULE) == expected


@seeded
@given(
    st.sampled_from(["tombstoned", "deleted", "erased", "expired", "blocked"]), st.lists(st.floats(0, 1e6), max_size=5)
)
def test_a_settled_forget_comes_to_rest(state, rechecks):
    record, schedule = entry(state, {}), SCHEDULE._replace(rechecks=rechecks)
    for _ in rechecks:
        if (due := next_chore(record, schedule)).chore is Chore.RECHECK:
            record.tombstone.checked_at = due.at
    assert next_chore(record, schedule).chore is Chore.RETIRE


@pytest.mark.parametrize(
    ("seen", "reader", "expected"),
    [
        ({}, "bob", None),
        ({"entry": entry("live")}, "bob", None),
        ({"entry": entry("live"), "fingerprint": "old"}, "bob", "contained"),
        ({"entry": entry("live", position=5), "fingerprint": None, "position": 4}, "bob", "contained"),
        ({"entry": entry("contained")}, "bob", "contained"),
        ({"entry": entry("contained")}, "alice", None),
        ({"entry": entry("live", deadline=2000)}, "alice", "expired"),
        ({"entry": entry("live", deadline=2000), "fingerprint": "other"}, "alice", None),
        ({"entry": entry("tombstoned", {})}, "alice", "forgotten"),
        ({"entry": entry("tombstoned", {}), "fingerprint": "old"}, "alice", "forgotten"),
        ({"entry": entry("tombstoned", {}), "fingerprint": None}, "alice", "forgotten"),
        ({"entry": entry("tombstoned", {}), "fingerprint": "other"}, "alice", None),
        ({"entry": entry("tombstoned", {"judgement": None}), "fingerprint": "other"}, "alice", "forgotten"),
        ({"entry": entry("tombstoned", {}, position=5), "fingerprint": "other", "position": 4}, "alice", "forgotten"),
        ({"entry": entry("tombstoned", {"shrunk": True}, prints=())}, "alice", None),
        (
            {"entry": entry("erased", {"shrunk": True, "judgement": unverified(Reason.NO_BARRIER)})},
            "alice",
            "forgotten",
        ),
        ({"entry": entry("live", buried=("x",), buried_until=3000), "fingerprint": "x"}, "alice", "forgotten"),
        ({"marker": True}, "alice", "forgotten"),
        ({"marker": True, "entry": entry("live")}, "alice", None),
        ({"forgotten_text": True}, "alice", "forgotten_text"),
        ({"forgotten_text": True, "entry": entry("live")}, "alice", None),
        ({"intents": [Intent(since=0, placement=ALICE)]}, "bob", "being_written"),
        ({"intents": [Intent(since=0, placement=ALICE)]}, "alice", None),
        ({"intents": [Intent(since=0, placement=ALICE, key="another")]}, "bob", None),
        ({"intents": [Intent(since=0, placement=ALICE)], "entry": entry("live")}, "bob", None),
    ],
)
def test_what_a_reader_gets(seen, reader, expected):
    assert (
        why_hidden(Sighting(**{"key": "n", "fingerprint": "now", **seen}), {"user": reader}, "exact", now=2000)
        == expected
    )


def test_an_entry_keeps_the_fields_of_a_newer_release():
    stored = entry("live").dump()[:-1] + ',"added":[1]}'
    assert '"added":[1]' in replace(Entry.load(stored), deadline=1).dump()


def test_the_docs_give_every_reason_with_its_meaning():
    page = (Path(__file__).parents[2] / "docs/verdicts.md").read_text()
    assert [reason for reason in Reason if f"| `{reason}` | {reason.meaning} |" not in page] == []
