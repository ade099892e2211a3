import itertools

import pytest

from gateway.rules.barriers import Acknowledgement, BarrierStatus, barrier_status
from gateway.rules.forget.modes import Graph, choose_mode
from gateway.rules.forget.verdicts import ForgetEvidence, Shown, judge_forget
from gateway.rules.records import Mode
from gateway.rules.verdicts import Refusal

QUIET = Graph(referenced=False, lazy=False, audit=False, content_addressed=False, index_complete=True)
SURFACES = ("by_id", "search")


@pytest.mark.parametrize("hazard", Graph._fields)
def test_each_hazard_alone_forces_a_tombstone(hazard):
    graph = QUIET._replace(**{hazard: not getattr(QUIET, hazard)})
    assert [choose_mode(asked, graph) for asked in (None, Mode.TOMBSTONE, Mode.ERASE)] == [
        "tombstone",
        "tombstone",
        "erase",
    ]
    with pytest.raises(Refusal) as refusal:
        choose_mode(Mode.DELETE, graph)
    assert refusal.value.reason == "unsafe_forget"


def test_a_quiescent_graph_allows_a_delete():
    assert [choose_mode(asked, QUIET) for asked in (None, *Mode)] == ["delete", "tombstone", "delete", "erase"]


@pytest.mark.parametrize(
    ("by_id", "search", "more", "expected"),
    [
        ("gone", "gone", {}, ("verified", None)),
        ("present", "gone", {}, ("violated", "still_present")),
        ("gone", "present", {}, ("partial", "copy_remains")),
        ("gone", "present", {"archives": ["search"]}, ("partial", "residue_kept")),
        ("gone", "gone", {"residue": True}, ("partial", "residue_kept")),
        ("gone", "gone", {"soft": True}, ("partial", "soft_deleted")),
        ("gone", "gone", {"spellings": {"a": Shown.PRESENT}}, ("partial", "alias_remains")),
        ("gone", "gone", {"spellings": {"A": Shown.OTHER_SPELLING}}, ("unverified", "other_spelling")),
        ("gone", "gone", {"controls": ["by_id"]}, ("unverified", "no_positive_control")),
        ("gone", "gone", {"awaiting_write": True}, ("pending", "write_never_seen")),
        ("gone", "not_asked", {}, ("unverified", "no_positive_control")),
        ("gone", "crowded", {}, ("unverified", "surface_crowded")),
        ("unclear", "gone", {}, ("unverified", "unclear_evidence")),
        ("unclear", "too_early", {}, ("pending", "barrier_not_passed")),
        ("failed", "gone", {}, ("pending", "check_failed")),
        ("no_barrier", "present", {}, ("unverified", "no_barrier")),
        ("gone", "gone", {"missed": True, "controls": []}, ("absent", "nothing_to_forget")),
        ("too_early", "gone", {"missed": True, "controls": []}, ("pending", "barrier_not_passed")),
    ],
)
def test_the_verdict_on_a_forget(by_id, search, more, expected):
    surfaces = {"by_id": Shown(by_id), "search": Shown(search)}
    assert (
        judge_forget(ForgetEvidence(**{"surfaces": surfaces, "controls": SURFACES, "spellings": {}, **more}))
        == expected
    )


def test_verified_needs_every_piece_of_evidence():
    controls = [(), ("by_id",), ("search",), SURFACES]
    every = itertools.product(Shown, Shown, Shown, controls, *[(False, True)] * 4)
    verified = [
        (by_id, search, alias, control, *flags)
        for by_id, search, alias, control, *flags in every
        if judge_forget(
            ForgetEvidence(
                {"by_id": by_id, "search": search},
                control,
                {"alias": alias},
                **dict(zip(("missed", "awaiting_write", "residue", "soft"), flags, strict=True)),
            )
        ).verdict
        == "verified"
    ]
    assert verified == [("gone", "gone", "gone", SURFACES, False, False, False, False)]


@pytest.mark.parametrize(
    ("acknowledgement", "started", "position", "bound", "expected"),
    [
        ({"type": "synchronous"}, 10, None, None, BarrierStatus.PASSED),
        ({"type": "synchronous"}, 11, None, 2, BarrierStatus.NOT_YET),
        ({"type": "log_position", "position": 5}, 10, 5, None, BarrierStatus.PASSED),
        ({"type": "log_position", "position": 5}, 99, 4, 2, BarrierStatus.NOT_YET),
        ({"type": "log_position", "position": 5}, 99, None, None, BarrierStatus.UNKNOWABLE),
        ({"type": "log_position"}, 99, 5, None, BarrierStatus.UNKNOWABLE),
        ({"type": "log_position"}, 12, 5, 2, BarrierStatus.PASSED),
        ({"type": "poll"}, 99, None, None, BarrierStatus.NOT_YET),
        ({"type": "poll", "done_at": 20}, 20, None, None, BarrierStatus.PASSED),
        ({"type": "poll", "done_at": 20}, 19, None, None, BarrierStatus.NOT_YET),
        ({"type": "none"}, 9999, None, None, BarrierStatus.UNKNOWABLE),
        ({"type": "none"}, 11.9, None, 2, BarrierStatus.NOT_YET),
        ({"type": "none"}, 12, None, 2, BarrierStatus.PASSED),
    ],
)
def test_barriers(acknowledgement, started, position, bound, expected):
    assert barrier_status(Acknowledgement(at=10, **acknowledgement), started, position, bound) is expected


def test_a_miss_is_not_absent_while_a_read_by_an_alias_has_failed():
    evidence = ForgetEvidence({"by_id": Shown.GONE}, (), {"alias": Shown.FAILED}, missed=True)
    assert judge_forget(evidence) == ("pending", "check_failed")
