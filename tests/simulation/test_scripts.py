"""The races that seeds have found, each as a script."""

import msgspec
import pytest

from tests.simulation.checker import check
from tests.simulation.script import FOLDER, Strike, load, replay
from tests.simulation.transcript import transcript

SCRIPTS = sorted(path.stem for path in FOLDER.glob("*.yaml"))
# The gateway still fails these. A script that passes must leave the list.
KNOWN_FAILURES = {
    "a-blocked-duplicate-deletes-a-record-that-is-back",
    "a-blocked-write-deletes-a-write-that-replaced-it-before-its-read-back",
    "a-blocked-write-deletes-another-users-record-with-its-id-and-text",
    "a-duplicate-lifts-the-deadline-of-a-record-that-is-not-named-yet",
    "a-duplicate-lifts-the-deadline-of-the-wrong-record",
    "a-duplicate-lifts-the-tombstone-of-an-erased-record-with-the-text-as-sent",
    "a-probe-blocks-a-good-write-for-the-stale-entry-of-a-blocked-one",
    "a-probe-blocks-a-good-write-for-the-stale-entry-of-an-unknown-version",
    "a-ttl-lapses-when-the-record-gets-the-text-of-a-duplicate",
    "a-ttl-lapses-when-the-record-gets-the-text-of-a-failed-write",
    "an-erasure-spares-a-record-for-an-overwrite-that-was-dropped",
    "an-expiry-deletes-a-record-although-its-write-was-never-read-back",
    "an-expiry-deletes-the-older-record-that-a-dropped-overwrite-left",
    "an-unproved-update-hides-another-users-alias-copy",
}


def replays_of(script):
    return [replay(script, timing) for timing in range(script.timings)]


def never_struck(replays):
    return set.intersection(*(each.missed for each in replays))


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_reaches_its_race_and_finds_nothing(name):
    replays = replays_of(load(name))
    judged = [(each.history, check(each.history)) for each in replays]
    failures = [transcript(history, findings, verbosity=1) for history, findings in judged if findings]
    if name in KNOWN_FAILURES:
        assert failures, "it passes, so take it out of KNOWN_FAILURES"
        pytest.xfail("a known failure")
    if failures:
        pytest.fail(failures[0], pytrace=False)
    assert not never_struck(replays), f"aim these anew:\n{transcript(replays[0].history, verbosity=1)}"


def test_every_known_failure_is_a_script():
    assert KNOWN_FAILURES.issubset(SCRIPTS)


def test_a_fault_that_hits_nothing_is_noticed():
    script = load("a-dropped-overwrite-is-verified")
    stray = Strike(script.ops[0].n, "lost_reply", "sent DELETE")
    assert never_struck(replays_of(msgspec.structs.replace(script, strikes=(*script.strikes, stray)))) == {stray}
