"""Fixed seeds. A change to the workload gives each seed another plan; search again for those that found a breach."""

import hashlib
import os
import re
import subprocess
import sys

import pytest

from tests.simulation.explain import explain, findings_of, replay_command
from tests.simulation.shapes import SHAPES
from tests.simulation.shrink import shrink
from tests.simulation.transcript import transcript
from tests.simulation.workload import plan_for
from tests.simulation.world import run

# These have no script: shrinking needs a gateway that fails on them.
FOUND_BY_SEED = {
    "a recheck takes a held record for its id's earlier owner's": ("private-linked", 171, "held-destroyed"),
    "a write in doubt puts another's sealed copy in an export": ("private-linked", 317, "export-of-another"),
    "a release does not resume the delete of a record that came back": ("private-linked", 13046, "too-old"),
}


@pytest.mark.parametrize("case", FOUND_BY_SEED)
def test_a_seed_no_longer_finds_that(case):
    shape, seed, kind = FOUND_BY_SEED[case]
    plan = plan_for(seed, shape, "default")
    assert findings_of(plan, kind) == [], replay_command(plan, kind)


def test_the_first_seeds_find_nothing():
    for plan in (plan_for(seed, shape) for shape in SHAPES for seed in range(4)):
        findings = findings_of(plan)
        assert not findings, explain(plan, findings[0].kind)


def digest():
    """Of a run of three shapes, with faults on the network, down to each call and log line."""
    seeds, shapes = range(1000), ("reference", "keyvalue", "queued-extracting")
    plans = [next(plan for seed in seeds if "lost_reply" in (plan := plan_for(seed, shape)).faults) for shape in shapes]
    return hashlib.sha256("".join(transcript(run(plan), verbosity=2) for plan in plans).encode()).hexdigest()


def test_a_seed_replays_to_the_same_history_in_another_process():
    command = [sys.executable, "-c", "from tests.simulation.test_seeds import digest; print(digest())"]
    other = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True, text=True)
    assert other.stdout.strip() == digest(), other.stderr


def test_shrinking_keeps_only_what_matters():
    def fails(plan):
        return {11, 40} <= {op.n for op in plan.ops} and "lost_reply" in plan.faults

    plan = next(plan for plan in map(plan_for, range(1000)) if len(plan.faults) > 2 and fails(plan))
    smallest = shrink(plan, fails)
    assert ([op.n for op in smallest.ops], smallest.faults) == ([11, 40], {"lost_reply"})


def test_several_processes_find_what_one_does():
    command = [sys.executable, "-m", "tests.simulation", "--ops", "200", "--explain", "0", "--jobs"]
    one, two = (subprocess.run([*command, jobs], capture_output=True, text=True).stdout for jobs in "12")
    assert re.search(r"seeds, 2\d\d operations", one)
    assert re.sub(r"\d+ per CPU", "", two) == re.sub(r"\d+ per CPU", "", one)
