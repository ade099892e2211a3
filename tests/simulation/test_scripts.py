"""The races that seeds have found, each as a script."""

import msgspec
import pytest

from tests.simulation.checker import check
from tests.simulation.script import FOLDER, Strike, load, replay
from tests.simulation.transcript import transcript

SCRIPTS = sorted(path.stem for path in FOLDER.glob("*.yaml"))


def replays_of(script):
    return [replay(script, timing) for timing in range(script.timings)]


def never_struck(replays):
    return set.intersection(*(each.missed for each in replays))


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_reaches_its_race_and_finds_nothing(name):
    replays = replays_of(load(name))
    judged = [(each.history, check(each.history)) for each in replays]
    failures = [transcript(history, findings, verbosity=1) for history, findings in judged if findings]
    if failures:
        pytest.fail(failures[0], pytrace=False)
    assert not never_struck(replays), f"aim these anew:\n{transcript(replays[0].history, verbosity=1)}"


def test_a_fault_that_hits_nothing_is_noticed():
    script = load("a-dropped-overwrite-is-verified")
    stray = Strike(script.ops[0].n, "lost_reply", "sent DELETE")
    assert never_struck(replays_of(msgspec.structs.replace(script, strikes=(*script.strikes, stray)))) == {stray}
