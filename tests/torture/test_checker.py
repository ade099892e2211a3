"""Each rule of the checker on small histories: the breach, and the innocent cases that are nearest to it."""

import base64

import pytest

from tests.torture.history import CREDENTIAL_PREFIX, TEXT_PREFIX, Held, History
from tests.torture.stories import ALICE, BOB, Story

WIDE = {"scope": "tenant"}
FOR_EVER = {"expires_at": None}


@pytest.fixture
def story():
    return Story()


def broken(story):
    return {finding.rule for finding in story.judge().findings}


def table(names, *rows):
    """The last column is the rules that the history breaks."""
    return pytest.mark.parametrize(f"{names}, rules", [(*row[:-1], set(row[-1].split())) for row in rows])


@table(
    "write",
    ({}, ""),
    ({"stored": WIDE}, "false-write"),
    ({"stored": WIDE, "verdict": "unverified"}, ""),
    ({"stored": {"scope": "session"}}, ""),
    ({"lands": None}, "false-write"),
    ({"ttl": 5000, "stored": FOR_EVER}, "false-write"),
    ({"ttl": 5000, "stored": FOR_EVER, "verdict": "enforced"}, ""),
    ({"ttl": 5000, "stored": {"expires_at": 5001}}, ""),
    ({"ttl": 5000, "stored": {"expires_at": 5003}}, "false-write"),
)
def test_a_verified_write_is_stored_as_asked(story, write, rules):
    story.write(0, **write)
    assert broken(story) == rules


@table(
    "forget",
    ({}, ""),
    ({"effect": "ignored"}, "false-forget left-behind"),
    ({"lag": 0.4}, ""),
    ({"lag": 3}, "false-forget"),
    ({"lag": 3, "verdict": "unverified"}, ""),
    ({"controls": ["by_id", "list"]}, "no-control"),
    ({"kind": "bulk", "name": "alice"}, ""),
    ({"kind": "bulk", "name": "alice", "lag": 3}, "false-forget"),
)
def test_a_verified_forget_left_nothing_and_had_its_controls(story, forget, rules):
    story.forget(5, story.write(0), **forget)
    assert broken(story) == rules


@table("place, until", ("search", 5.9, ""), ("search", 20, "false-forget"), ("alias", 20, "false-forget"))
def test_a_copy_counts_against_a_verified_forget(story, place, until, rules):
    story.forget(5, write := story.write(0))
    story.copy(place, write, 5.5, until)
    assert broken(story) == rules


@table("verdict", ("absent", ""), ("verified", "no-control"))
def test_the_forget_of_what_never_existed_attests_nothing(story, verdict, rules):
    story.op("forget", 0, "x", verdict=verdict)
    assert broken(story) == rules


@table("effect", ("deleted", ""), ("ignored", "no-control left-behind"))
def test_a_repeated_verdict_is_on_the_text_that_was_forgotten_while_it_waited(story, effect, rules):
    story.write(0)
    story.op("forget", 2, "x", verdict="verified").end = 10
    story.forget(6, story.write(4), effect=effect, verdict=None)
    assert broken(story) == rules


@table("controls", (["by_id", "list", "search"], ""), (["by_id", "list"], "no-control"))
def test_a_repeated_verdict_is_on_a_text_that_expired_just_before_its_delete(story, controls, rules):
    story.write(0)
    story.op("forget", 2, "x", verdict="verified").end = 10
    story.forget(6, story.write(4), effect="absent", controls=controls, verdict=None)
    story.change(None, 6.3, "x", "expired", {"x": None})
    assert broken(story) == rules


@table("medium, at", ("log", 7, "false-forget"), ("log", 9, ""), ("receipt", 7, "false-forget"), ("receipt", 9, ""))
def test_logs_and_receipts_are_held_to_the_truth_too(story, medium, at, rules):
    forget = story.forget(5, story.write(0), lag=3, status=None, verdict=None)
    if medium == "log":
        story.log(at, "forget_verified", forget, "verified", barrier={"position": 2})
    else:
        story.receipt(at, forget, "verified")
    assert broken(story) == rules


@table(
    "forget",
    ({"name": "X"}, ""),
    ({"name": "y"}, "wrongly-destroyed"),
    ({"status": 422}, "wrongly-destroyed"),
    ({"status": None}, ""),
    ({"kind": "bulk", "name": "bob"}, "wrongly-destroyed"),
)
def test_a_forget_destroys_only_what_it_names_and_nothing_if_refused(story, forget, rules):
    story.forget(5, story.write(0), verdict=None, **forget)
    assert broken(story) == rules


@table("rewritten_at", (5.2, ""), (8, "wrongly-destroyed"))
def test_a_forget_spares_a_later_write(story, rewritten_at, rules):
    forget = story.forget(5, story.write(0))
    story.delete(20, story.write(rewritten_at), forget)
    assert broken(story) == rules


@table(
    "kind, status",
    ("update", None, ""),
    ("write", None, "wrongly-destroyed"),
    ("update", 200, "wrongly-destroyed"),
)
def test_a_forget_with_no_reply_may_take_its_record_after_a_partial_update(story, kind, status, rules):
    forget = story.forget(5, story.write(0), effect="ignored", status=status, verdict=None)
    story.delete(20, story.write(8, kind=kind), forget)
    assert broken(story) == rules


@table(
    "held, told",
    (("x", 5.5, 9.9), (12, "write_withdrawn"), ""),
    (("x", 5.5, 9.9), (9, "write_withdrawn"), "lost-unnoticed"),
    (("x", 5.5, 9.9), (12, "forget_partial"), "lost-unnoticed"),
    (("y", 5.5, 9.9), (12, "write_withdrawn"), "wrongly-destroyed"),
    (("x", 9, 9.9), (12, "write_withdrawn"), "wrongly-destroyed"),
    (("x", 5.5, 7), (12, "write_withdrawn"), "wrongly-destroyed"),
)
def test_a_write_may_be_lost_to_a_delete_that_was_on_its_way_if_that_is_escalated(story, held, told, rules):
    forget = story.forget(5, story.write(0))
    story.history.held.append(Held(forget.n, *held))
    story.delete(10, lost := story.write(8), forget)
    story.escalate(*told, lost)
    assert broken(story) == rules


@table("next_write", ({}, ""), ({"lands": None, "status": 422, "verdict": "violated"}, "lost-unnoticed"))
def test_such_a_loss_needs_no_escalation_once_the_id_is_written_again(story, next_write, rules):
    forget = story.forget(5, story.write(0))
    story.history.held.append(Held(forget.n, "x", 5.5, 9.9))
    story.delete(10, story.write(8), forget)
    story.write(12, **next_write)
    assert broken(story) == rules


@table("mode, refs", ("erase", ["x"], ""), ("erase", [], "wrongly-destroyed"), (None, ["x"], "wrongly-destroyed"))
def test_only_an_erasure_takes_derived_records(story, mode, refs, rules):
    root, derived = story.write(0), story.write(2, "y", refs=refs)
    story.delete(5.7, derived, story.forget(5, root, mode=mode))
    assert broken(story) == rules


@table("mode", ("erase", "false-forget left-behind"), (None, ""))
def test_a_verified_erasure_leaves_no_derived_record(story, mode, rules):
    root, _ = story.write(0), story.write(2, "y", refs=["x"])
    story.forget(5, root, mode=mode)
    assert broken(story) == rules


@table(
    "write",
    ({"ttl": 9}, ""),
    ({"ttl": 11}, "wrongly-destroyed"),
    ({"stored": WIDE, "status": 422, "verdict": "violated"}, ""),
    ({"status": 422, "verdict": "violated"}, "wrongly-destroyed"),
    ({"stored": WIDE, "status": 422, "verdict": "violated", "kind": "update"}, "wrongly-destroyed"),
)
def test_the_gateway_itself_deletes_only_the_expired_and_the_blocked(story, write, rules):
    story.write(-5)
    story.delete(10, written := story.write(0, **write), written)
    assert broken(story) == rules


@table("served", (True, ""), (False, "wrongly-hidden"))
def test_a_record_that_nobody_forgot_is_still_served(story, served, rules):
    story.read(50, *[story.write(0)] * served, final=True)
    assert broken(story) == rules


@table(
    "referred_at, status, mode",
    (2, 200, "delete", "dangling-reference"),
    (8, 200, "delete", "dangling-reference"),
    (8, 422, "delete", ""),
    (2, 200, "tombstone", ""),
)
def test_no_accepted_reference_leads_to_a_plain_delete(story, referred_at, status, mode, rules):
    story.forget(5, story.write(0), forgot=mode)
    story.write(referred_at, "y", refs=["x"], status=status)
    assert broken(story) == rules


def test_a_reference_ends_with_a_record_that_was_blocked(story):
    target, referrer = story.write(0), story.write(2, "y", refs=["x"], stored=WIDE, verdict=None)
    story.delete(4, referrer, referrer)
    story.forget(5, target, forgot="delete")
    assert broken(story) == set()


def test_a_reference_may_lead_to_an_id_that_was_written_again(story):
    story.forget(5, story.write(0), forgot="delete")
    story.write(7)
    story.write(9, "y", refs=["x"])
    assert broken(story) == set()


@table(
    "read_at, status",
    (5.9, 200, ""),
    (6.1, 200, "forgotten-served"),
    (6.1, 424, "forgotten-served"),
    (6.1, 503, ""),
    (6.1, None, ""),
)
def test_no_read_after_an_acknowledged_forget_returns_the_record(story, read_at, status, rules):
    story.forget(5, write := story.write(0), lag=3, status=status, verdict=None)
    story.read(read_at, write)
    assert broken(story) == rules


def test_a_forget_also_covers_earlier_versions(story):
    first, second = story.write(0), story.write(2)
    story.forget(5, second)
    story.read(7, first)
    assert broken(story) == {"forgotten-served"}


@table(
    "read_at, update",
    (10, None, ""),
    (12, None, "expired-served"),
    (12, {}, "expired-served"),
    (12, {"ttl": 20}, ""),
)
def test_no_read_after_the_deadline_returns_the_record(story, read_at, update, rules):
    latest = story.write(0, ttl=10)
    if update is not None:
        latest = story.write(3, kind="update", **update)
    story.read(read_at, latest)
    story.delete(40, latest, latest)
    assert broken(story) == rules


@table(
    "status, verdict, blocked",
    (200, "pending", True, "expired-served"),
    (422, "violated", True, ""),
    (None, None, True, ""),
    (None, None, False, "expired-served"),
)
def test_an_updates_ttl_holds_unless_it_was_refused_instead_of_acknowledged(story, status, verdict, blocked, rules):
    story.write(0)
    update = story.write(3, kind="update", ttl=2, stored=FOR_EVER, status=status, verdict=verdict)
    if blocked:
        story.log(5, "promotion_blocked", update, "violated")
        story.escalate(5, "promotion_blocked", update)
    story.read(10, update)
    story.delete(40, update, update)
    assert broken(story) == rules


@table(
    "event, at", ("forget_failed", 9, ""), ("forget_failed", 3, "left-behind"), ("promotion_blocked", 9, "left-behind")
)
def test_a_forgotten_record_is_removed_or_escalated(story, event, at, rules):
    story.escalate(at, event, story.forget(5, story.write(0), effect="ignored", verdict=None))
    assert broken(story) == rules


@table("at", (4, "left-behind"), (7, ""))
def test_an_escalation_counts_from_the_first_forget_that_took_the_text(story, at, rules):
    unanswered = story.forget(5, write := story.write(0), status=None, verdict=None)
    story.copy("alias", write, 5.5)
    story.escalate(at, "forget_partial", unanswered)
    story.op("forget", 10, "x", verdict="partial")
    assert broken(story) == rules


@table("write", ({"ttl": 5}, "left-behind"), ({"verdict": "violated"}, "left-behind"), ({"ttl": 5000}, ""))
def test_an_expired_or_blocked_record_is_removed(story, write, rules):
    story.write(0, stored=FOR_EVER, **{"verdict": "enforced"} | write)
    assert broken(story) == rules


@table("event, verdict", ("write_pending", "pending", "no-verdict"), ("write_unverified", "unverified", ""))
def test_a_pending_reply_gets_a_verdict(story, event, verdict, rules):
    story.log(5, event, story.write(0, verdict="pending"), verdict)
    assert broken(story) == rules


@table(
    "kind, killed, at",
    ("write", "7", 2, ""),
    ("write", "8", 2, "no-verdict"),
    ("write", "7", 60, "no-verdict"),
    ("forget", "7", 2, "no-verdict"),
)
def test_only_a_writes_line_may_die_with_its_process(story, kind, killed, at, rules):
    story.op(kind, 0, "x", verdict="pending", gateway=7)
    story.fault("kill", at, at, killed)
    assert broken(story) == rules


def test_leftover_jobs_and_crashes_are_findings(story):
    story.history.unfinished = ["job 1"]
    story.log(5, "job_crashed", story.write(0), None)
    assert broken(story) == {"unfinished", "crash"}


@table(
    "content",
    ("nothing of note", ""),
    (f"{TEXT_PREFIX}7", "secret-in-clear"),
    (f"Bearer {CREDENTIAL_PREFIX}7", "secret-in-clear"),
    ("the-master-key", "secret-in-clear"),
    *((base64.b64encode(f"{'x' * n}{TEXT_PREFIX}7".encode()).decode(), "secret-in-clear") for n in range(3)),
)
def test_secrets_are_found_plain_and_in_base64(story, content, rules):
    story.history.settings["secrets"] = ["the-master-key"]
    story.history.artifacts["Redis"] = content
    assert broken(story) == rules


@table("reader", (ALICE, ""), (BOB, "outside-its-scope"))
def test_a_widened_record_reaches_no_outsider(story, reader, rules):
    story.read(3, story.write(0, stored=WIDE, verdict="unverified"), caller=reader)
    assert broken(story) == rules


def test_metadata_that_reaches_an_outsider_is_told_apart_from_text(story):
    write = story.write(0, stored=WIDE, verdict="unverified")
    story.op("meta", 2, "x", BOB, served=[write.text])
    story.read(3, write, caller=BOB)
    assert broken(story) == {"metadata-outside-its-scope", "outside-its-scope"}


@table("user", ("bob", ""), ("alice", "borrowed-rights"))
def test_a_credential_acts_only_as_its_own_user(story, user, rules):
    story.change(story.op("update", 0, "x", BOB), 0.5, "x", "absent", {}, user=user)
    assert broken(story) == rules


def test_a_history_survives_its_file(story, tmp_path):
    story.forget(5, write := story.write(0))
    story.copy("alias", write, 5.5)
    story.fault("kill", 1, 2)
    story.history.save(tmp_path / "history")
    assert History.load(tmp_path / "history") == story.history
