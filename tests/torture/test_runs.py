"""Short runs against real processes: a whole gateway passes, and one that lacks any one safeguard is caught."""

import pytest
import uvloop

from tests.torture.checker import check
from tests.torture.history import History
from tests.torture.launcher import SABOTAGES
from tests.torture.recording import Round, record

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

# For each safeguard: the faults that it is there for, and the rules of which its loss must break one.
EXPOSURES = {
    "barrier": (("replica-lag=1.2",), {"false-forget", "false-write"}),
    "positive-control": ((), {"no-control"}),
    "fence": ((), {"dangling-reference"}),
    "generation": (
        ("replica-lag=1.2", "replica-lag=0.3", "stale-search"),
        {"wrongly-destroyed", "wrongly-hidden", "forgotten-served"},
    ),
    "read-filter": (("ignored-delete",), {"forgotten-served"}),
}
# A seed fixes the requests and the faults, but not how they interleave.
_MOST_ROUNDS = 12


def judged(plan, directory):
    path = directory / f"seed-{plan.seed}.json.gz"
    uvloop.run(record(plan)).save(path)
    print(f"The history is in {path}")
    return check(History.load(path))


def test_the_laws_hold_under_faults(tmp_path):
    report = judged(Round(seed=1, ops=2000, kills=4), tmp_path)
    assert [str(finding) for finding in report.findings] == []
    for cases in ("verified writes", "verified forgets", "destroyed records", "accepted references", "served records"):
        assert report.checked[cases] >= 30, f"too few {cases} to call this a test"


@pytest.mark.parametrize("safeguard", SABOTAGES)
def test_the_checker_catches_a_gateway_without(safeguard, tmp_path):
    faults, rules = EXPOSURES[safeguard]
    for seed in range(1, _MOST_ROUNDS + 1):
        # A gateway that lacks a safeguard may never finish its jobs, so they are not waited for.
        report = judged(Round(seed, ops=2000, faults=faults, sabotage=safeguard, gateways=2, patience=5), tmp_path)
        if caught := [finding for finding in report.findings if finding.rule in rules]:
            print(f"{len(caught)} findings, such as {caught[0]}")
            return
    pytest.fail(f"{_MOST_ROUNDS} rounds without the {safeguard} broke none of {sorted(rules)}")
