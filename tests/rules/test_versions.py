"""How the set of versions changes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.rules import lost_writes, versions, written_versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus
from gateway.rules.forget.same_record import KnownAs, own_pieces, relation
from gateway.rules.forget.verdicts import Hits, judge_repeat, judge_sweep, read_as
from gateway.rules.match import ReadOutcome, match
from gateway.rules.records import Progress, Version
from gateway.rules.scope import Placement
from gateway.rules.verdicts import ABSENT, VERIFIED, Judgement, Reason, Verdict, unverified
from tests.rules.entries import ALICE, LAG, NOW, at, by_id, ended, hit, in_doubt, live, record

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
    assert lost_writes.has_landed(lost, entry, match(seen, entry, LAG), seen, LAG) is landed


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


@pytest.mark.parametrize(
    ("base", "spared"), [(live("a", since=1400), True), (live("a"), False), (Version(since=1400), False)]
)
def test_a_bulk_forget_spares_an_update_only_of_what_was_written_whole_after_it(base, spared):
    entry = record(base)
    versions.add(entry, update("b", progress=Progress.ACKNOWLEDGED))
    assert versions.written_after(entry, 1200) is spared


@pytest.mark.parametrize(
    ("hit_id", "seen", "expected"),
    [
        ("n", hit("old"), "SAME_RECORD"),
        ("N", hit("a"), "SAME_RECORD"),
        ("N", hit("other"), "NAMESAKE"),
        ("alias", hit("a", key="alias"), "SAME_RECORD"),
        ("alias", hit("other", key="alias"), "UNRELATED"),
        ("b", hit("a", key="b"), "UNRELATED"),
    ],
)
def test_an_alias_or_another_spelling_needs_both_the_name_and_the_text(hit_id, seen, expected):
    assert relation(KnownAs("n", record(live("a")), {"alias"}, "a"), hit_id, seen).name == expected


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
    assert own_pieces(pieces | {text: text for text in records}, pieces, deleted=deleted) == own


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
