import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.rules.barriers import Acknowledgement
from gateway.rules.lifecycle import FORGOTTEN, Schedule, Task, after_recheck, next_task, state_after
from gateway.rules.records import State
from gateway.rules.verdicts import ABSENT, Judgement, Reason, Verdict
from tests.rules.entries import NOW, STORE, by_id, condemned, ended, in_doubt, live, record

SCHEDULE = Schedule(rechecks=[30, 600], retention=9000, proof_deadline=120, keep_markers=True)
SURVIVED = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@seeded
@given(st.lists(st.sampled_from([*FORGOTTEN, State.EXPIRED, State.BLOCKED]), max_size=12))
def test_nothing_undoes_an_erasure_or_suggests_a_copy_that_is_gone(ends):
    state = None
    for end in ends:
        before, state = state, state_after(state, end)
        assert before is not State.ERASED or state is State.ERASED
        assert state is not State.TOMBSTONED or before in (None, State.TOMBSTONED)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (record(live("a")), None),
        (record(live("a", deadline=1300)), (1300, Task.EXPIRE)),
        (record(live("a", deadline=1300), in_doubt("b", lands_until=1400)), (1400, Task.EXPIRE)),
        (record(live("a", deadline=1300), delete_lands_until=1100), (1100, Task.CONFIRM)),
        (ended(), (1030, Task.RECHECK)),
        (ended(checked_at=1031), (1600, Task.RECHECK)),
        (ended(checked_at=1601), (10000, Task.RETIRE)),
        (ended(checked_at=1601, seen_again=True), (1601, Task.RECHECK)),
        (
            ended(checked_at=1601, judgement=SURVIVED, acknowledgement=Acknowledgement(type="none", at=1600)),
            (2201, Task.RECHECK),
        ),
        (
            ended(checked_at=3000, judgement=SURVIVED, acknowledgement=Acknowledgement(type="none", at=1000)),
            (5000, Task.RECHECK),
        ),
        (ended(judgement=None), (1240, Task.RECHECK)),
        (ended(at_vendor="soft", copy_until=5000), (5000, Task.PURGE)),
        (ended(at_vendor="soft", copy_until=5000, checked_at=5001), (5121, Task.PURGE)),
        (ended(shrunk=True), None),
        (ended(state="expired", checked_at=1601), (1601, Task.RETIRE)),
        (ended(state="missed", judgement=ABSENT), (1120, Task.RETIRE)),
    ],
)
def test_the_next_task(entry, expected):
    assert next_task(entry, SCHEDULE) == expected


@pytest.mark.parametrize(
    ("shown", "stone", "step"),
    [
        ([], {}, "NOTHING"),
        ([by_id("m", marker=True)], {}, "NOTHING"),
        ([by_id("a")], {}, "LEAVE_HIDDEN"),
        ([by_id("a", stamp=1.5)], {"state": "erased"}, "FORGET_AGAIN"),
        ([by_id("x")], {}, "ADOPT"),
        ([], {"seen_again": True}, "LEAVE_HIDDEN"),
        ([], {"judgement": None}, "FORGET_AGAIN"),
        ([by_id("a")], {"judgement": None}, "LEAVE_HIDDEN"),
        ([by_id("a", stamp=1.5)], {"judgement": None}, "FORGET_AGAIN"),
    ],
)
def test_what_follows_a_recheck(shown, stone, step):
    entry = ended(condemned("a", stamp=1.5), **stone)
    assert after_recheck(entry, entry.tombstone, shown, STORE, NOW).name == step


@seeded
@given(st.sampled_from([*FORGOTTEN, "expired", "blocked"]), st.lists(st.floats(0, 1e6), max_size=5))
def test_a_settled_forget_comes_to_rest(state, rechecks):
    entry, schedule = ended(state=state), SCHEDULE._replace(rechecks=rechecks)
    for _ in rechecks:
        if (due := next_task(entry, schedule)).task is Task.RECHECK:
            entry.tombstone.checked_at = due.at
    assert next_task(entry, schedule).task is Task.RETIRE
