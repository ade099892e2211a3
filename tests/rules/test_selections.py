import pytest

from gateway.rules.forget.verdicts import Shown, with_storage
from gateway.rules.selections import (
    Conditions,
    Criteria,
    Facts,
    LegalHold,
    covers,
    hold_on,
    is_placed_in,
    meets,
    owned_part,
)
from gateway.rules.verdicts import ABSENT, PENDING, VERIFIED, Judgement, Reason, Verdict, pending, unverified

ANN = {"n.1": "*", "n.2": "ann"}
KEPT = Judgement(Verdict.PARTIAL, Reason.RESIDUE_KEPT)


@pytest.mark.parametrize(
    ("path", "inside"),
    [("a.ann", True), ("b.ann.deep", True), ("a.anna", False), ("a.Ann", False), ("ann", False), ("a.b.ann", False)],
)
def test_a_star_is_one_label_and_a_name_is_a_value(path, inside):
    assert covers(ANN, {f"n.{depth}": label for depth, label in enumerate(path.split("."), 1)}) is inside


@pytest.mark.parametrize(
    ("owns", "part"),
    [({}, ANN), ({"n.1": "acme"}, ANN | {"n.1": "acme"}), ({"n.2": "b*"}, None), ({"user": "ann"}, None)],
)
def test_a_selection_stays_in_the_tenants_part(owns, part):
    assert owned_part(ANN, owns) == part


@pytest.mark.parametrize(
    ("conditions", "facts", "met"),
    [
        ({}, {}, True),
        ({"text": "GREEN  tea"}, {"text": "likes green\ntea"}, True),
        ({"text": 'said "hi"'}, {"text": '{"notes":["said \\"hi\\""]}'}, True),
        ({"text": "coffee"}, {"text": '{"notes":["tea"]}'}, False),
        ({"text": "t.a"}, {"text": "tea"}, False),
        ({"text": "draft"}, {"text": "[draft] tea"}, True),
        ({"text": "tea"}, {}, None),
        ({"type": "note"}, {"type": ""}, False),
        ({"before": 10}, {"written": 9}, True),
        ({"before": 10}, {"written": 10}, False),
        ({"before": 10, "type": "note"}, {"type": "note"}, None),
        ({"before": 10, "type": "note"}, {"type": "fact"}, False),
    ],
)
def test_conditions_and_a_hold_keeps_whatever_may_meet_them(conditions, facts, met):
    conditions, facts = Conditions(**conditions), Facts([{"user": "ann"}], **facts)
    assert meets(conditions, facts) is met
    hold = LegalHold(
        id="h", criteria=Criteria(scopes=[{"user": "ann"}], conditions=conditions), reason="", actor="", at=0
    )
    assert (hold_on([hold], facts) is hold) == (met is not False)
    assert hold_on([hold], facts._replace(places=[{"user": "anna"}])) is None


def test_the_name_of_a_field_counts_for_a_hold_and_not_for_an_erasure():
    conditions, facts = Conditions(text="notes"), Facts([{"user": "ann"}], '{"all":{"notes":["tea"]}}')
    assert (meets(conditions, facts), meets(conditions, facts, broadly=True)) == (False, True)


@pytest.mark.parametrize(
    ("agent", "written_there", "inside"),
    [("a", False, True), ("b", False, False), ("b", True, False), ("", False, False), ("", True, True)],
)
def test_the_vendors_placement_counts_unless_it_has_widened_a_known_write(agent, written_there, inside):
    stated = {"user": "ann", "agent": agent}
    assert is_placed_in({"user": "*", "agent": "a"}, stated, written_there=written_there) is inside


@pytest.mark.parametrize(
    ("before", "shown", "cleared", "after"),
    [
        (KEPT, Shown.GONE, True, VERIFIED),
        (KEPT, Shown.GONE, False, KEPT),
        (KEPT, Shown.PRESENT, False, Judgement(Verdict.PARTIAL, Reason.COPY_REMAINS)),
        (VERIFIED, Shown.FAILED, False, pending(Reason.STORAGE_UNUSABLE)),
        (VERIFIED, Shown.UNCLEAR, False, unverified(Reason.STORAGE_UNUSABLE)),
        (unverified(Reason.NO_POSITIVE_CONTROL), Shown.GONE, True, unverified(Reason.NO_POSITIVE_CONTROL)),
        (ABSENT, Shown.GONE, True, ABSENT),
        (PENDING, Shown.UNCLEAR, False, PENDING),
    ],
)
def test_a_storage_surface_cancels_the_residue_and_nothing_else(before, shown, cleared, after):
    assert with_storage(before, [shown], residue_cleared=cleared) == after
