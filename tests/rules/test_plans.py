"""What a forget plans for a record, from its read by id."""

import pytest
from msgspec.structs import replace

from gateway.rules.forget import late_plans, plans
from gateway.rules.forget.first_reads import has_moved_on, redirect
from gateway.rules.forget.phases import Adopted, Planned, Skipped, Unsent
from gateway.rules.forget.request import Sender, Source
from gateway.rules.forget.selected import Lists, is_finished
from gateway.rules.records import Edge, Mode
from gateway.rules.scope import Placement
from gateway.rules.verdicts import VERIFIED, Judgement, Reason, Refusal, Verdict
from tests.rules.entries import ALICE, NOW, STORE, by_id, condemned, ended, in_doubt, live, record
from tests.rules.forgets import SYNC, context, found, missed, target

SURVIVED = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT)
MARKER = by_id("m", marker=True)
BOBS = Placement(labels={"user": "bob"})
LAGS, ERASE, DELETE = {"kind": {"may_lag": True}}, {"mode": Mode.ERASE}, {"mode": Mode.DELETE}
HERS = {"within": {"user": "alice"}}


def plan_of(entry, first, terms, **fields):
    planned = plans.plan(target(**fields), first(entry), context(**terms))
    if isinstance(planned, Planned):
        return "pass_on" if planned.passes_on else "forget"
    return type(planned).__name__.lower()


@pytest.mark.parametrize(
    ("source", "terms", "entry", "first", "plan"),
    [
        ("named", {}, record(), found(by_id("a")), "forget"),
        ("named", {}, record(), missed(), "pass_on"),
        ("named", {}, record(live("a")), missed(), "forget"),
        ("named", {}, record(in_doubt("a")), missed(), "forget"),
        ("named", {}, record(live("a", placement=BOBS)), missed(), "pass_on"),
        ("named", {}, ended(condemned("a")), missed(), "repeated"),
        ("named", {}, ended(condemned("a")), found(MARKER), "repeated"),
        ("named", LAGS, ended(condemned("a")), found(MARKER), "forget"),
        ("named", LAGS, ended(condemned("a")), missed(), "forget"),
        ("named", {}, ended(condemned("a"), seen_again=True), missed(), "forget"),
        ("named", {}, ended(condemned("a"), judgement=SURVIVED), missed(), "forget"),
        ("named", {}, ended(condemned("a"), in_doubt("b")), found(MARKER), "forget"),
        ("named", {}, ended(condemned("a")), found(by_id("a")), "forget"),
        ("named", {}, ended(condemned("a"), at_vendor="soft"), found(by_id("a")), "forget"),
        ("selected", ERASE, ended(condemned("a"), state="erased", judgement=None), missed(), "forget"),
        ("named", {}, ended(condemned("a"), state="expired"), missed(), "pass_on"),
        ("named", ERASE, ended(condemned("a")), missed(), "forget"),
        ("named", DELETE, ended(condemned("a")), found(MARKER), "forget"),
        ("named", {}, record(), missed("denied"), "unsent"),
        ("selected", HERS, record(), found(by_id("a"), resolved=BOBS), "skipped"),
        ("selected", HERS, record(), found(by_id("a"), resolved=None), "unsent"),
        ("selected", {}, record(), missed("denied"), "unsent"),
        ("unlisted", {}, record(), missed("denied"), "skipped"),
        ("unlisted", {}, record(), missed("outage"), "unsent"),
        ("selected", {}, record(), found(by_id("a", key="another")), "skipped"),
        ("indexed", {}, record(live("a")), found(by_id("x")), "skipped"),
    ],
)
def test_the_plan_of_a_forget_that_was_asked_for(source, terms, entry, first, plan):
    assert plan_of(entry, first, terms, source=Source(source)) == plan


@pytest.mark.parametrize(("text", "plan"), [("a", "forget"), ("b", "skipped")])
def test_a_forget_that_a_hold_put_off_takes_only_what_the_record_held_then(text, plan):
    assert plan_of(record(live(text)), found(by_id(text)), ERASE, put_off=("a",)) == plan


@pytest.mark.parametrize(
    ("entry", "seen"),
    [
        (record(live("a")), by_id("b")),
        (record(live("a", whole="w")), by_id("a", whole="other metadata")),
        (record(live("a", since=NOW - 1)), by_id("a")),
        (record(live("a", acknowledgement=SYNC)), by_id("a")),
    ],
)
def test_a_record_that_has_changed_under_a_hold_is_not_called_absent(entry, seen):
    planned = plans.plan(target(put_off=("a",)), found(seen)(entry), context("operator", written_by=NOW - 10, **ERASE))
    assert planned.judgement == Judgement(Verdict.UNVERIFIED, Reason.OTHER_CONTENT)


@pytest.mark.parametrize(
    ("lists", "have_shown_all"),
    [
        ([(300, True), (20, True)], True),
        ([(5, True), (9, True)], True),
        ([(100, True), (100, True)], False),
        ([(300, True), (20, False)], False),
        ([(20, True)], False),
    ],
)
def test_a_list_was_whole_if_another_was_longer(lists, have_shown_all):
    seen = Lists()
    for length, is_trusted in lists:
        seen = seen.with_one(length, is_trusted=is_trusted)
    assert seen.have_shown_all is have_shown_all


@pytest.mark.parametrize(
    ("indexed", "first", "plan"),
    [
        ("s", found(by_id("a"), references="s"), "forget"),
        ("s", found(by_id("a")), "forget"),
        ("s", missed(), "forget"),
        ("", found(by_id("a")), "skipped"),
        ("s", found(by_id("a"), references=""), "skipped"),
        ("st", found(by_id("a"), references="t"), "skipped"),
        ("s", found(by_id("a"), references=["alias"], leads_to_a_source={"alias": True}), "forget"),
        ("s", found(by_id("x"), references=["alias"], leads_to_a_source={"alias": True}), "forget"),
        ("s", found(by_id("a"), references="t", leads_to_a_source={"t": False}), "skipped"),
        ("s", found(by_id("a"), references=["unknown"]), "unsent"),
        ("s", found(by_id("a"), references="", behind=True), "forget"),
        ("s", found(by_id("x"), references="s"), "forget"),
        ("st", found(by_id("x"), references="t"), "skipped"),
    ],
)
def test_a_derived_record_goes_only_while_it_refers_to_its_source(indexed, first, plan):
    entry = record(live("a"), references=tuple(Edge("derived_from", name) for name in indexed))
    assert plan_of(entry, first, ERASE, source=Source.INDEXED, derived_from=("s",)) == plan


@pytest.mark.parametrize(("mode", "plan"), [(Mode.TOMBSTONE, "skipped"), (Mode.ERASE, "forget")])
def test_only_an_erasure_takes_a_derived_record_of_a_protected_type(mode, plan):
    first = found(by_id("x"), references="s", type="semantic")
    assert plan_of(record(live("a")), first, {"mode": mode}, source=Source.INDEXED, derived_from=("s",)) == plan


@pytest.mark.parametrize(
    ("cause", "entry", "first", "expected"),
    [
        ("expiry", record(live("a", deadline=NOW)), found(by_id("a")), "delete"),
        ("expiry", record(live("a", deadline=NOW)), found(by_id("x")), "adopted"),
        ("expiry", record(live("a", deadline=NOW, stamp=1)), found(by_id("a", stamp=2)), "adopted"),
        ("expiry", record(live("a", deadline=NOW, slides_by=9)), found(by_id("a", expires_at=NOW + 5)), "renewed"),
        ("expiry", record(live("a", deadline=NOW)), found(by_id("a"), behind=True), "barrier_not_passed"),
        (
            "expiry",
            record(live("a", deadline=NOW), in_doubt("a", "w", lands_until=1)),
            found(by_id("a")),
            "outcome_unknown",
        ),
        ("retry", ended(condemned(None, text_unknown=True)), found(by_id("x")), "other_content"),
        ("retry", ended(condemned("a")), missed(), None),
        ("retry", ended(condemned("a")), found(by_id("a")), "delete"),
        ("recheck", ended(condemned("a")), found(by_id("a")), "resurrected"),
        ("purge", ended(condemned("a"), at_vendor="soft"), found(by_id("a")), "resurrected"),
    ],
)
def test_the_plan_of_late_work(cause, entry, first, expected):
    planned = late_plans.plan(target(), first(entry), context(cause))
    if isinstance(planned, Planned):
        assert ("delete" if planned.address else planned.doubt) == expected
    else:
        assert type(planned).__name__.lower() == expected


@pytest.mark.parametrize(
    ("cause", "entry", "after_job", "written_by", "moved_on"),
    [
        ("request", record(live("a")), None, 1500, False),
        ("request", record(live("a")), None, 500, True),
        ("expiry", record(live("a", deadline=NOW)), None, None, False),
        ("expiry", record(live("a", deadline=NOW + 1)), None, None, True),
        ("expiry", record(live("a", deadline=NOW), in_doubt("b")), None, None, True),
        ("recheck", ended(condemned("a"), job="j"), "j", None, False),
        ("recheck", ended(condemned("a"), job="later"), "j", None, True),
    ],
)
def test_a_forget_leaves_alone_what_has_changed_since_it_began(cause, entry, after_job, written_by, moved_on):
    terms = context(cause, written_by=written_by).terms
    assert has_moved_on(target(after_job=after_job), entry, terms, NOW) is moved_on


def test_an_address_that_leads_to_another_owners_record_is_not_followed():
    first = replace(found(by_id("a", key="another"))(record()), is_anothers=True)
    assert redirect(target(), first, context()) == target()
    assert isinstance(plans.plan(target(), first, context("operator")), Unsent)
    with pytest.raises(Refusal, match="another scope"):
        plans.plan(target(), first, context(sender=Sender.CALLER))


@pytest.mark.parametrize(("slides_by", "planned"), [(9, Skipped), (None, Planned)])
def test_an_outage_does_not_end_a_record_that_a_read_may_have_renewed(slides_by, planned):
    first = missed("outage")(record(live("a", deadline=NOW, slides_by=slides_by)))
    renews = {"store": STORE._replace(renews_ttls=True)}
    assert isinstance(late_plans.plan(target(), first, context("expiry", kind=renews)), planned)


@pytest.mark.parametrize(("judgement", "finished"), [(VERIFIED, True), (None, False)])
def test_an_erasure_passes_over_only_what_has_its_verdict(judgement, finished):
    assert is_finished(ended(condemned("a"), state="erased", judgement=judgement), Mode.ERASE) is finished


@pytest.mark.parametrize(
    ("cause", "entry", "resolved", "deletes"),
    [
        ("expiry", record(live("a", deadline=NOW)), ALICE, True),
        ("expiry", record(live("a", deadline=NOW)), BOBS, False),
        ("blocked", ended(condemned("a"), state="blocked", reason="scope_widened", judgement=None), Placement(), True),
        ("blocked", ended(condemned("a"), state="blocked", reason="scope_widened", judgement=None), ALICE, False),
    ],
)
def test_late_work_spares_the_same_id_and_text_in_another_scope(cause, entry, resolved, deletes):
    first = found(by_id("a"), resolved=resolved)(entry)
    planned = late_plans.plan(target(), first, context(cause, kind={"shows_scope_apart": True}))
    assert isinstance(planned, Planned if deletes else Adopted)
