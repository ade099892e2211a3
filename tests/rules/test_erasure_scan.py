import json

import pytest

from gateway.rules.erasure_scan import Bytes, ErasedText, Rows, Searched, judge_scan, texts_in

TEXT = "the door code is 4711"
ERASED = [ErasedText(TEXT, frozenset({"memories.ann", "k"}))]


@pytest.mark.parametrize(
    ("value", "tells"),
    [
        (TEXT, True),
        ("PIN-9931", True),
        ("ann@example.com", True),
        ("住在奥斯陆", True),
        ("likes tea", False),
        (1700000000.123456, False),
        ("2027-01-01T10:00:00+00:00", False),
        ("run-123e4567-e89b-12d3-a456-426614174000-0", False),
        ("invalid_tool_calls", False),
        ("a lone surrogate \ud800", False),
    ],
    ids=ascii,
)
def test_which_values_are_looked_for(value, tells):
    content = json.dumps({"text": value, "owner": "a name of the owner"})
    assert texts_in(content, ["a name of the owner"]) == (([value], 0) if tells else ([], 1))


def in_store(*users):
    return Rows(TEXT, "store.value", len(users), {frozenset({f"memories.{user}", "k"}): user for user in users})


CACHE = Rows(TEXT, "cache.body", 2, None)


@pytest.mark.parametrize(
    ("rows", "all_are_gone", "gaps"),
    [
        ([], True, {}),
        ([CACHE], True, {"cache.body": 2}),
        ([in_store("bob")], True, {}),
        ([in_store("bob", "eve"), CACHE], True, {"cache.body": 2}),
        ([in_store("bob", "eve", "joe"), CACHE], True, {}),
        ([in_store("ann", "bob", "eve", "joe")], True, {"store.value": 1}),
        ([in_store("ann"), CACHE], False, {"cache.body": 2}),
    ],
)
def test_which_rows_are_residue(rows, all_are_gone, gaps):
    _, found = judge_scan(ERASED, 0, [Searched("a.db", 3, rows)], all_are_gone=all_are_gone)
    assert {gap.place.removeprefix("erased texts in "): gap.count for gap in found} == gaps


@pytest.mark.parametrize(("rows", "reported"), [([], [2]), ([in_store("bob")], [])])
def test_bytes_are_reported_apart_unless_a_live_row_explains_them(rows, reported):
    copies = [(TEXT, Bytes(place="log", count=2, advice=""))]
    report, gaps = judge_scan(ERASED, 0, [Searched("a.db", 3, rows, copies, True)], all_are_gone=True)
    assert gaps == [] and [each.count for each in report.in_bytes] == reported
