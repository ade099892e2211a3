import pytest

from gateway.rules.records import VERSIONS_KEPT, Entry, Landing, State, as_one_landing, each_landing
from gateway.rules.scope import Placement


def entry(**fields):
    return Entry(**{"state": State.LIVE, "id": "n", "generation": "g", "since": 10, "kind": "memory"} | fields)


def landing(until):
    return Landing(job=f"j{until}", fingerprint=None, placement=Placement(), until=until)


@pytest.mark.parametrize(
    ("fields", "written"),
    [
        ({}, True),
        ({"since": 5}, False),
        ({"born": 4}, False),
        ({"born": 6}, True),
        ({"generation": ""}, False),
        ({"state": State.TOMBSTONED}, False),
    ],
)
def test_only_a_whole_write_through_the_gateway_counts_as_later(fields, written):
    assert entry(**fields).written_after(5) is written


@pytest.mark.parametrize(
    ("state", "accounted"),
    [(State.LIVE, ["new"]), (State.BLOCKED, ["new"]), (State.TOMBSTONED, ["old", "new"])],
)
def test_an_earlier_text_is_news_unless_a_forget_has_taken_it(state, accounted):
    record = entry(state=state, prints=("old", "new"))
    assert [text for text in ("old", "new", "other", None) if record.accounts_for(text)] == accounted


def test_a_burial_is_never_shortened():
    record = entry(buried=("a",), buried_until=50)
    record.bury(["b"], 20)
    assert (record.buried, record.buried_until) == (("a", "b"), 50)


@pytest.mark.parametrize(("now", "left"), [(0, [3, 9, 1]), (1, [3, 9]), (5, [9]), (9, [])])
def test_each_lost_write_of_an_id_ends_by_itself(now, left):
    stored = Landing.load(as_one_landing(map(landing, [3, 9, 1])).dump())
    assert each_landing(stored, now) == [*map(landing, left)]


def test_the_newest_lost_writes_are_kept():
    newest_first = [landing(until) for until in range(20, 0, -1)]
    assert each_landing(as_one_landing(newest_first)) == newest_first[:VERSIONS_KEPT]
    assert as_one_landing([]) is None
