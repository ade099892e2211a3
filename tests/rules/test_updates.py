"""Completing a record that only updates had reached."""

import pytest

from gateway.rules.records import Entry, State, Stated
from gateway.rules.updates import complete_updates


def entry(prints, buried="", **fields):
    return Entry(
        state=State.LIVE, id="r", generation="g", since=1, kind="k", prints=(*prints,), buried=(*buried,), **fields
    )


@pytest.mark.parametrize(
    ("updated", "buried", "written", "buried_by_a_forget", "stays_buried"),
    [
        ("u", "w", "w", "", ""),
        ("u", "x", "w", "", "x"),
        ("u", "v", "vw", "v", "v"),
        ("v", "v", "vw", "v", ""),
    ],
    ids=["the overtaken write", "another life's text", "a text that a bulk forget meant", "that text, written again"],
)
def test_which_texts_stay_buried(updated, buried, written, buried_by_a_forget, stays_buried):
    record = entry(updated, buried, only_updated=Stated())
    complete_updates(record, entry(written, buried_by_a_forget))
    assert record.buried == (*stays_buried,)
