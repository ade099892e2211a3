"""A write, from its acknowledgement to what its verdict makes of the record."""

import pytest

from gateway.rules import outcomes
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.evidence import SurfaceRead
from gateway.rules.items import Item, Update, Write, Written
from gateway.rules.match import ReadOutcome
from gateway.rules.readback import judge_readback
from gateway.rules.readback_evidence import ReadBack, Timing
from gateway.rules.records import State
from gateway.rules.scope import Placement
from gateway.rules.writes import Asked, Origin, Resolved
from gateway.rules.written_versions import corrected_origin, enter
from tests.rules.entries import ALICE, LAG, NOW, at, by_id, condemned, ended, in_doubt, live, record

SYNC, NO_BARRIER = Acknowledgement(type="synchronous", at=NOW - 1), Acknowledgement(type="none", at=NOW - 1)
EVERYONE = Placement()


def write(origin="replaced", acknowledgement=SYNC, ttl=None, update=None, key="n", **fields):
    item = Item(asked=Asked(placement=ALICE, ttl=ttl), id=key, key=key, content="new", update=update)
    written = Written(
        item=0, id="n", key="n", origin=Origin(origin), fingerprints=("new",), acknowledgement=acknowledgement
    )
    known = {
        "started": NOW - 2,
        "acknowledgement": acknowledgement,
        "acknowledged": acknowledgement is not None,
        "locked": True,
    }
    return Write(item=item, written=written, name="this", **known | fields)


def shown(text="new", placement=ALICE, outcome="found", position=None, key="n"):
    read, found = SurfaceRead(ReadOutcome(outcome), NOW, position), outcome == "found"
    seen = by_id(text, position=position, key=key) if found else None
    resolved = Resolved(placement=placement) if found else None
    return ReadBack(scope=read, text=read, seen=seen, in_order=True, resolved=resolved)


def judged(attempt, entry, found):
    version = enter(attempt, entry, NOW, 60)
    attempt.written.judgement = judge_readback(attempt, entry, version, found, Timing(NOW, LAG, 1))
    return version, " ".join(filter(None, attempt.written.judgement))


@pytest.mark.parametrize(
    ("attempt", "before", "found", "verdict"),
    [
        (write(), [], shown(), "verified"),
        (write(ttl=60), [], shown(), "enforced ttl_held_by_gateway"),
        (write(), [], shown(placement=EVERYONE), "violated scope_widened"),
        (write(), [], shown(outcome="absent"), "unverified write_not_found"),
        (write(), [], shown(outcome="outage"), "pending check_failed"),
        (write(), [], shown(key="other"), "unverified address_rewritten"),
        (write(), [live("old")], shown("old"), "unverified other_content"),
        (write(), [in_doubt("late")], shown("late"), "unverified superseded"),
        (write(), [in_doubt("new", "lost", deadline=NOW + 500)], shown(), "unverified superseded"),
        (write(acknowledgement=at(7)), [], shown(position=6), "pending barrier_not_passed"),
        (write(acknowledgement=at(7)), [], shown(position=7), "verified"),
        (write(acknowledgement=NO_BARRIER), [live("old")], shown(), "verified"),
        (write(acknowledgement=NO_BARRIER), [live("old")], shown("old"), "pending write_not_found"),
        (write(acknowledgement=NO_BARRIER), [live("new")], shown(), "unverified no_barrier"),
        (write(acknowledgement=None), [], shown(), "pending outcome_unknown"),
        (write(ambiguous=True), [], shown(), "unverified outcome_unknown"),
        (write(failed=True), [], shown(), "unverified operation_failed"),
        (write("updated", update=Update()), [], shown(), "unverified no_positive_control"),
    ],
)
def test_the_verdict_on_a_write(attempt, before, found, verdict):
    assert judged(attempt, record(*before), found)[1] == verdict


@pytest.mark.parametrize(("forgotten_at", "is_gone"), [(NOW - 0.5, True), (NOW - 3, False)])
def test_a_lost_write_does_not_revive_a_record_that_was_forgotten_after_a_read_had_shown_it(forgotten_at, is_gone):
    entry = ended(condemned("new", "forgotten"), at=forgotten_at)
    enter(write("created", key=None, acknowledged=False, locked=False), entry, NOW, 60)
    assert entry.gone is is_gone


@pytest.mark.parametrize(("update", "deadline"), [(Update(states_scope=True), 3000), (Update(states_ttl=True), None)])
def test_an_observed_update_keeps_a_deadline_unless_it_states_the_ttl(update, deadline):
    enter(write("updated", update=update, observed=True), entry := record(live("old", deadline=3000)), NOW, 60)
    assert entry.deadline == deadline


def test_a_dropped_overwrite_leaves_the_earlier_version_as_the_record():
    judged(write(), entry := record(live("old", deadline=3000)), shown("old"))
    assert entry.deadline == 3000


@pytest.mark.parametrize(
    ("attempt", "placement", "state", "deadline"),
    [
        (write(), ALICE, State.LIVE, None),
        (write(), None, State.CONTAINED, None),
        (write(), EVERYONE, State.BLOCKED, None),
        (write("merged", key=None), EVERYONE, State.LIVE, 3000),
        (write("updated", update=Update(states_ttl=True)), EVERYONE, State.CONTAINED, 3000),
    ],
)
def test_only_its_own_work_is_condemned_for_a_violation(attempt, placement, state, deadline):
    version, _ = judged(attempt, entry := record(live("old", deadline=3000)), shown(placement=placement))
    outcomes.conclude(attempt, entry, version, None)
    if version.condemned:
        outcomes.block(entry, version, "job", "scope_widened", NOW)
    assert (entry.state, entry.deadline) == (state, deadline)


@pytest.mark.parametrize(
    ("claimed", "entry", "origin"),
    [
        ("created", record(), "created"),
        ("created", record(live("old")), "merged"),
        ("merged", ended(condemned("old")), "replaced"),
        ("merged", record(live("old", deadline=NOW)), "replaced"),
    ],
)
def test_the_index_corrects_what_the_vendor_claims(claimed, entry, origin):
    assert corrected_origin(write(claimed, key=None), entry, NOW) == origin


@pytest.mark.parametrize(("forgotten_at", "condemned_too"), [(NOW - 1, True), (NOW - 3, False)])
def test_a_forget_that_overtook_the_reply_takes_the_write(forgotten_at, condemned_too):
    entry = ended(condemned("new", ""), at=forgotten_at)
    assert enter(write("created", key=None, locked=False), entry, NOW, 60).condemned is condemned_too


@pytest.mark.parametrize(
    ("ttl", "stamp", "verdict"),
    [
        (None, 7.5, "enforced nothing_stored"),
        (60, 7.5, "unverified other_content"),
        (60, 8.5, "enforced ttl_held_by_gateway"),
        # Two writes can share a whole second.
        (None, 7.0, "verified"),
    ],
)
def test_an_overwrite_with_equal_text_counts_only_if_the_stamp_has_moved(ttl, stamp, verdict):
    found = shown()
    found.seen.stamp = stamp
    assert judged(write(ttl=ttl), record(live("new", stamp=min(stamp, 7.5))), found)[1] == verdict


@pytest.mark.parametrize(
    ("before", "text", "may_be_anothers"),
    [
        (ended(condemned("new")), "new", True),
        (record(live("new", deadline=NOW - 5)), "new", False),
        (record(live("old", deadline=NOW - 5)), "old and new", True),
    ],
)
def test_a_duplicate_of_a_hidden_record_owns_it_only_if_that_had_merely_expired(before, text, may_be_anothers):
    attempt = write("merged", ttl=60, key=None, locked=False)
    attempt.item.fingerprint, attempt.written.text_unknown = "new", True
    version, _ = judged(attempt, entry := before.copy(), shown(text))
    outcomes.conclude(attempt, entry, version, None)
    assert (attempt.written.origin, version.may_be_anothers) == (Origin.REPLACED, may_be_anothers)
