import pytest

from gateway.rules.erasures import VerdictChange, judge_now, verdict_change
from gateway.rules.records import State, Tombstone
from gateway.rules.verdicts import ABSENT, PENDING, SUPERSEDED, VERIFIED, Judgement, Reason, Verdict, unverified

BACK, UNLISTED = unverified(Reason.RESURRECTED), unverified(Reason.CHECK_FAILED)
SURVIVED = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)
RESIDUE = Judgement(Verdict.PARTIAL, Reason.RESIDUE_KEPT)


@pytest.mark.parametrize(
    ("signed", "counted", "changes", "gap", "now"),
    [
        (VERIFIED, {VERIFIED: 2}, [], None, VERIFIED),
        (ABSENT, {}, [], None, ABSENT),
        pytest.param(VERIFIED, {ABSENT: 1}, [], None, VERIFIED, id="only stored rows were erased"),
        (VERIFIED, {VERIFIED: 2}, [(VERIFIED, BACK)], None, BACK),
        (VERIFIED, {VERIFIED: 2}, [(VERIFIED, PENDING)], None, PENDING),
        (VERIFIED, {VERIFIED: 2}, [(VERIFIED, VERIFIED)], None, VERIFIED),
        (SURVIVED, {SURVIVED: 1, VERIFIED: 1}, [(SURVIVED, VERIFIED)], None, VERIFIED),
        (SURVIVED, {SURVIVED: 2}, [(SURVIVED, VERIFIED)], None, SURVIVED),
        (SURVIVED, {SURVIVED: 1, RESIDUE: 1}, [(SURVIVED, VERIFIED)], None, RESIDUE),
        pytest.param(SURVIVED, {SURVIVED: 1}, [(SURVIVED, VERIFIED)], UNLISTED, UNLISTED, id="a gap behind a record"),
        pytest.param(RESIDUE, {VERIFIED: 1}, [], None, RESIDUE, id="a verdict that is no record's lasts"),
        pytest.param(SURVIVED, {SURVIVED: 1}, [(BACK, VERIFIED)], None, SURVIVED, id="a change to another record"),
    ],
)
def test_the_verdict_now(signed, counted, changes, gap, now):
    assert judge_now(signed, counted, [VerdictChange(*each) for each in changes], gap)[0] == now


def stone(judgement, decision="d", settled_at=1.0, state=State.ERASED):
    return Tombstone(
        state=state, decision=decision, at=0, actor="", reason="", judgement=judgement, settled_at=settled_at
    )


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (None, stone(None), None),
        pytest.param(stone(None, settled_at=None), stone(SURVIVED), None, id="its first verdict"),
        (stone(VERIFIED), stone(VERIFIED), None),
        (stone(VERIFIED), stone(BACK), (VERIFIED, BACK)),
        (stone(SURVIVED), stone(None), (SURVIVED, PENDING)),
        (stone(None), stone(VERIFIED), (PENDING, VERIFIED)),
        pytest.param(stone(VERIFIED), None, None, id="a proved forget's id is used again"),
        pytest.param(stone(SURVIVED), stone(VERIFIED, "other"), None, id="new content is forgotten"),
        pytest.param(stone(None), None, (PENDING, SUPERSEDED), id="a write overtakes a retry"),
        (stone(VERIFIED, state=State.EXPIRED), stone(BACK, state=State.EXPIRED), None),
    ],
)
def test_which_steps_outdate_a_receipt(before, after, change):
    assert verdict_change(before, after) == change
