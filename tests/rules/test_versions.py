"""How the set of versions changes, and what a forget plans from it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.rules import readback, versions, written_versions
from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement, BarrierStatus
from gateway.rules.forgets import Hits, judge_repeat, judge_sweep, read_as
from gateway.rules.match import ReadOutcome, match
from gateway.rules.plans import FirstRead, Source, Subject, has_moved_on, kinship, own_pieces, plan_asked, plan_late
from gateway.rules.records import Edge, Mode, Progress, Version
from gateway.rules.scope import Placement
from gateway.rules.verdicts import ABSENT, VERIFIED, Judgement, Reason, Verdict, unverified
from tests.rules.entries import ALICE, LAG, NOW, STORE, at, by_id, condemned, ended, hit, in_doubt, live, record

SURVIVED = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)


def update(text, **fields):
    return in_doubt(text, **{"inherits": ("scope", "ttl"), "placement": Placement(), "since": 1500} | fields)


def test_an_update_in_doubt_takes_its_terms_from_whichever_write_is_current():
    entry = record(live("a", deadline=3000))
    versions.add(entry, lost := update("u"))
    assert (lost.deadline, lost.placement, lost.since) == (3000, ALICE, 1000)
    versions.add(entry, live("b", deadline=4000))
    assert lost.deadline == 4000


def test_an_update_that_came_first_gets_the_terms_of_the_write_that_made_its_record():
    entry = record(early := update("u", progress=Progress.SEEN))
    versions.add_first(entry, live("a", deadline=3000))
    assert entry.current is early and entry.deadline == 3000


def test_a_write_whose_reply_comes_after_its_forget_is_condemned():
    versions.add_first(ended(), late := live("a"))
    assert late.condemned


def test_an_expiry_takes_all_but_a_write_in_doubt_that_has_its_own_lifetime():
    entry = record(live("a"), live("b", deadline=NOW), update("u"), in_doubt("lasting"), in_doubt("brief", deadline=1))
    versions.expire(entry, NOW)
    assert [each.write for each in entry.versions if not each.condemned] == ["lasting"]


@pytest.mark.parametrize(("older", "asked", "merged"), [(3000, 3002, 3002), (3000, None, None), (None, 3002, None)])
def test_a_merge_has_a_deadline_if_all_that_it_took_in_had_one(older, asked, merged):
    entry = record(live("a", deadline=older))
    versions.add(entry, merge := update("ab", progress=Progress.SEEN))
    written_versions.merge(merge, entry, asked)
    versions.inherit(entry)
    assert entry.deadline == merged


@pytest.mark.parametrize(
    ("seen", "others", "landed"),
    [
        (by_id("late"), [], True),
        (by_id("late", position=5), [live("b", acknowledgement=at(5))], True),
        (
            by_id("late", position=4),
            [live("b", since=1200, acknowledgement=Acknowledgement(type="log_position", at=1200, position=5))],
            False,
        ),
        (by_id("late"), [live("b", since=1200, acknowledgement=Acknowledgement(type="none", at=1200))], False),
        (by_id("late"), [live("b", since=900, acknowledgement=Acknowledgement(type="none", at=900))], True),
        (by_id("late"), [live("late", "retry")], False),
        (by_id("other"), [], False),
    ],
)
def test_a_lost_write_is_the_record_only_if_a_read_shows_it_after_every_other(seen, others, landed):
    entry = record(*others, lost := in_doubt("late"))
    assert readback.has_landed(lost, entry, match(seen, entry, LAG), seen, LAG) is landed


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["write", "forget", "lose"]), st.sampled_from("abcdefghijkl")), max_size=60))
def test_the_set_stays_small_and_keeps_the_current_version(steps):
    entry = record()
    for number, (step, text) in enumerate(steps):
        now = NOW + 100 * number
        if step == "forget":
            versions.condemn(entry)
        else:
            made = live if step == "write" else in_doubt
            versions.add(entry, made(text, f"w{number}", since=now, lands_until=None if step == "write" else now + 50))
        current = entry.current
        versions.tidy(entry, now, 9000)
        assert entry.current is current and sum(each.applied for each in entry.versions) <= 8


def found(seen, **fields):
    return FirstRead(ReadOutcome.FOUND, seen, **{"behind": False, "now": NOW} | fields)


def missed(**fields):
    return FirstRead(ReadOutcome.ABSENT, None, **{"behind": False, "now": NOW} | fields)


MARKER = by_id("m", marker=True)


@pytest.mark.parametrize(
    ("source", "mode", "entry", "read", "plan"),
    [
        ("named", None, record(), found(by_id("a")), "forget"),
        ("named", None, record(), missed(), "pass_on"),
        ("named", None, record(live("a")), missed(), "forget"),
        ("named", None, record(in_doubt("a")), missed(), "forget"),
        ("named", None, record(live("a")), missed(speaks_for=False), "pass_on"),
        ("named", None, ended(condemned("a")), missed(), "repeat"),
        ("named", None, ended(condemned("a")), found(MARKER), "repeat"),
        ("named", None, ended(condemned("a")), found(MARKER, may_lag=True), "forget"),
        ("named", None, ended(condemned("a")), missed(may_lag=True), "forget"),
        ("named", None, ended(condemned("a"), seen_again=True), missed(), "forget"),
        ("named", None, ended(condemned("a"), judgement=SURVIVED), missed(), "forget"),
        ("named", None, ended(condemned("a"), in_doubt("b")), found(MARKER), "forget"),
        ("named", None, ended(condemned("a")), found(by_id("a")), "forget"),
        ("named", None, ended(condemned("a"), state="expired"), missed(), "pass_on"),
        ("named", Mode.ERASE, ended(condemned("a")), missed(), "forget"),
        ("named", Mode.DELETE, ended(condemned("a")), found(MARKER), "forget"),
        ("named", None, record(), FirstRead(ReadOutcome.DENIED, None, False, NOW), "unreachable"),
        ("selected", None, record(), found(by_id("a"), in_bounds=False), "skip"),
        ("selected", None, record(), found(by_id("a"), in_bounds=None), "unreachable"),
        ("selected", None, record(), FirstRead(ReadOutcome.DENIED, None, False, NOW), "unreachable"),
        ("unlisted", None, record(), FirstRead(ReadOutcome.DENIED, None, False, NOW), "skip"),
        ("unlisted", None, record(), FirstRead(ReadOutcome.OUTAGE, None, False, NOW), "unreachable"),
        ("selected", None, record(), found(None), "skip"),
        ("indexed", None, record(live("a")), found(by_id("x")), "skip"),
    ],
)
def test_the_plan_of_a_forget_that_was_asked_for(source, mode, entry, read, plan):
    assert plan_asked(Source(source), mode, entry, read, LAG) == plan


@pytest.mark.parametrize(
    ("indexed", "read", "plan"),
    [
        ("s", found(by_id("a"), references="s"), "forget"),
        ("s", found(by_id("a")), "forget"),
        ("s", missed(), "forget"),
        ("", found(by_id("a")), "skip"),
        ("s", found(by_id("a"), references=""), "skip"),
        ("st", found(by_id("a"), references="t"), "skip"),
        ("s", found(by_id("a"), references=["an alias"]), "forget"),
        ("s", found(by_id("a"), references="", behind=True), "forget"),
        ("s", found(by_id("x"), references="s"), "forget"),
        ("st", found(by_id("x"), references="t"), "skip"),
    ],
)
def test_a_derived_record_goes_only_while_it_refers_to_its_source(indexed, read, plan):
    entry = record(live("a"))
    entry.references = tuple(Edge("derived_from", target) for target in indexed)
    assert plan_asked(Source.INDEXED, Mode.ERASE, entry, read, LAG, derived_from=["s"]) == plan


@pytest.mark.parametrize(
    ("base", "spared"), [(live("a", since=1400), True), (live("a"), False), (Version(since=1400), False)]
)
def test_a_bulk_forget_spares_an_update_only_of_what_was_written_whole_after_it(base, spared):
    entry = record(base)
    versions.add(entry, update("b", progress=Progress.ACKNOWLEDGED))
    assert versions.written_after(entry, 1200) is spared


@pytest.mark.parametrize(("mode", "plan"), [(Mode.TOMBSTONE, "skip"), (Mode.ERASE, "forget")])
def test_only_an_erasure_takes_a_derived_record_of_a_protected_type(mode, plan):
    read = found(by_id("x"), references="s", non_erasable=True)
    assert plan_asked(Source.INDEXED, mode, record(live("a")), read, LAG, derived_from=["s"]) == plan


@pytest.mark.parametrize(
    ("entry", "read", "expected"),
    [
        (record(live("a", deadline=NOW)), found(by_id("a")), ("forget", None)),
        (record(live("a", deadline=NOW)), found(by_id("x")), ("adopt", "other_content")),
        (record(live("a", deadline=NOW, stamp=1)), found(by_id("a", stamp=2)), ("adopt", "other_content")),
        (record(live("a", deadline=NOW)), found(by_id("a"), behind=True), ("unreachable", "barrier_not_passed")),
        (
            record(live("a", deadline=NOW), in_doubt("a", "w", lands_until=1)),
            found(by_id("a")),
            ("unreachable", "outcome_unknown"),
        ),
        (ended(condemned(None, text_unknown=True)), found(by_id("x")), ("unreachable", "other_content")),
        (ended(condemned("a")), missed(), ("forget", None)),
    ],
)
def test_the_plan_of_late_work(entry, read, expected):
    assert plan_late(Cause.EXPIRY, entry, read, STORE) == expected


@pytest.mark.parametrize(
    ("entry", "after_job", "written_by", "expiry", "moved_on"),
    [
        (record(live("a")), None, 1500, False, False),
        (record(live("a")), None, 500, False, True),
        (record(live("a", deadline=NOW)), None, None, True, False),
        (record(live("a", deadline=NOW + 1)), None, None, True, True),
        (record(live("a", deadline=NOW), in_doubt("b")), None, None, True, True),
        (ended(condemned("a"), job="j"), "j", None, False, False),
        (ended(condemned("a"), job="later"), "j", None, False, True),
    ],
)
def test_a_forget_leaves_alone_what_has_changed_since_it_began(entry, after_job, written_by, expiry, moved_on):
    assert has_moved_on(entry, NOW, after_job, written_by, expiry=expiry) is moved_on


@pytest.mark.parametrize(
    ("hit_id", "seen", "expected"),
    [
        ("n", hit("old"), "SAME"),
        ("N", hit("a"), "SAME"),
        ("N", hit("other"), "NAMESAKE"),
        ("alias", hit("a", key="alias"), "SAME"),
        ("alias", hit("other", key="alias"), "UNRELATED"),
        ("b", hit("a", key="b"), "UNRELATED"),
    ],
)
def test_an_alias_or_another_spelling_needs_both_the_name_and_the_text(hit_id, seen, expected):
    assert kinship(Subject("n", record(live("a")), "a", {"alias"}), hit_id, seen).name == expected


@pytest.mark.parametrize(
    ("pieces", "records", "deleted", "own"),
    [
        ({"1": "tea"}, [], False, ["1"]),
        ({"1": "tea", "2": "tea"}, ["likes tea"], False, []),
        ({"1": "tea"}, ["likes tea"], True, []),
        ({"1": "tea", "2": "tea"}, ["likes tea"], True, ["1", "2"]),
    ],
)
def test_chunks_that_another_record_accounts_for_are_not_this_ones(pieces, records, deleted, own):
    assert own_pieces(pieces, records, deleted=deleted) == own


@pytest.mark.parametrize(
    ("outcome", "status", "hits", "last", "shown"),
    [
        ("absent", "PASSED", Hits(), False, "gone"),
        ("absent", "NOT_YET", Hits(), True, "too_early"),
        ("absent", "UNKNOWABLE", Hits(), False, "no_barrier"),
        ("crowded", "PASSED", Hits(), False, "crowded"),
        ("crowded", "PASSED", Hits(markers=1), False, "gone"),
        ("unclear", "PASSED", Hits(), False, "unclear"),
        ("outage", "PASSED", Hits(markers=1), False, "failed"),
        ("outage", "PASSED", Hits(own=1), False, "present"),
        ("found", "UNKNOWABLE", Hits(own=1), False, "too_early"),
        ("found", "UNKNOWABLE", Hits(own=1), True, "present"),
        ("found", "PASSED", Hits(others=1), False, "other_content"),
    ],
)
def test_what_a_checking_read_shows(outcome, status, hits, last, shown):
    assert read_as(ReadOutcome(outcome), BarrierStatus[status], hits, last=last) == shown


@pytest.mark.parametrize(
    ("earlier", "ever_shown", "expected"),
    [
        (VERIFIED, True, VERIFIED),
        (Judgement(Verdict.PARTIAL, Reason.COPY_REMAINS), True, ("partial", "copy_remains")),
        (SURVIVED, True, ("unverified", "no_positive_control")),
        (unverified(Reason.CHECK_DENIED), True, ("unverified", "no_positive_control")),
        (unverified(Reason.CHECK_DENIED), False, ABSENT),
    ],
)
def test_finding_nothing_a_second_time_proves_no_more_than_the_first(earlier, ever_shown, expected):
    assert judge_repeat(ABSENT, earlier, ever_shown=ever_shown) == expected


def test_a_record_with_no_verdict_keeps_a_sweep_from_verified():
    assert judge_sweep({VERIFIED: 20}, 20, None)[0] == VERIFIED
    assert judge_sweep({VERIFIED: 20}, 25, None)[0] == unverified(Reason.INTERNAL_ERROR)
