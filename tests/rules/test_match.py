"""Which write a hit is, who is served it, and whether it may be destroyed."""

import pytest

from gateway.rules.authority import Cause, may_delete
from gateway.rules.barriers import Acknowledgement
from gateway.rules.batches import Result, SentItem, attribute, distinct
from gateway.rules.match import match
from gateway.rules.records import ForgottenText, Identity, Intent, Progress
from gateway.rules.scope import may_see
from gateway.rules.visibility import (
    index_update_for,
    is_being_written,
    is_copy,
    joined_forgotten_text,
    may_be_newer,
    why_former_alias_is_hidden,
    why_hidden,
)
from tests.rules.entries import ALICE, LAG, NOW, STORE, at, by_id, condemned, ended, hit, in_doubt, live, record

NO_BARRIER = Acknowledgement(type="none", at=NOW - 5)
MATCHES = {
    "its text": (hit("a"), record(live("a")), "EXACTLY a"),
    "other text in a search may be old": (hit("x"), record(live("a")), "UNKNOWN"),
    "other text by id is new": (by_id("x"), record(live("a")), "FOREIGN"),
    "unless the replica is behind": (by_id("x", position=4), record(live("a", acknowledgement=at(5))), "UNKNOWN"),
    "or may be": (by_id("x"), record(live("a", acknowledgement=NO_BARRIER)), "UNKNOWN"),
    "which does not last": (by_id("x", started=NOW + 200), record(live("a", acknowledgement=NO_BARRIER)), "FOREIGN"),
    "a read before a write is not that write": (
        hit("a", position=4),
        record(live("a", acknowledgement=at(5))),
        "UNKNOWN",
    ),
    "a replaced text in a search": (hit("a"), record(live("a"), live("b")), "EXACTLY a"),
    "by id it was written again": (by_id("a"), record(live("a"), live("b")), "FOREIGN"),
    "or the overwrite was dropped": (
        by_id("a"),
        record(live("a"), live("b", progress=Progress.ACKNOWLEDGED)),
        "EXACTLY a",
    ),
    "forgotten text by id has come back": (by_id("a"), ended(condemned("a")), "EXACTLY a"),
    "until it is no longer kept": (by_id("a"), record(condemned("a", kept_until=NOW), live("b")), "FOREIGN"),
    "the same text saved again": (hit("a"), record(condemned("a", "w1"), live("a", "w2")), "EXACTLY w2"),
    "from before that": (
        hit("a", position=4),
        record(condemned("a", "w1"), live("a", "w2", acknowledgement=at(5))),
        "EXACTLY w1",
    ),
    "a write in doubt with the same text": (by_id("a"), record(live("a", "w1"), in_doubt("a", "w2")), "ONE_OF w1 w2"),
    "no text, past the barrier": (
        hit(None, position=5),
        record(condemned("a"), live("b", acknowledgement=at(5))),
        "EXACTLY b",
    ),
    "no text, and no barrier": (hit(None), record(condemned("a"), live("b", acknowledgement=NO_BARRIER)), "ONE_OF a b"),
    "the same stamp": (hit("a", stamp=1), ended(condemned("a", stamp=1)), "EXACTLY a"),
    "the same whole record": (by_id("a", whole="w"), ended(condemned("a", whole="w")), "EXACTLY a"),
    "the same text with other metadata": (by_id("a", whole="v"), ended(condemned("a", whole="w")), "FOREIGN"),
    "a version that the release stored has only its text": (by_id("a", whole="v"), record(live("a")), "EXACTLY a"),
    "an edited value under its own stamp": (by_id("x", stamp=1.5), record(live("a", stamp=1.5)), "EXACTLY a"),
    "another value within the same second": (by_id("x", stamp=1), record(live("a", stamp=1)), "FOREIGN"),
    "a later stamp outranks text": (hit("a", stamp=2), ended(condemned("a", stamp=1)), "FOREIGN"),
    "also that of a replaced version": (hit("a", stamp=3), ended(condemned("a"), condemned("b", stamp=2)), "FOREIGN"),
    "an earlier stamp": (hit("x", stamp=1), ended(condemned("a", stamp=2)), "UNKNOWN"),
    "a later stamp may be a write in doubt": (
        hit("a", stamp=2),
        ended(condemned("a", stamp=1), in_doubt("a", "w")),
        "EXACTLY w",
    ),
    "extracted text": (hit("x"), record(live("a", text_unknown=True)), "EXACTLY a"),
    "not in a search beside a condemned one": (
        hit("x"),
        record(condemned("a"), live("b", text_unknown=True)),
        "UNKNOWN",
    ),
    "forgotten unseen": (by_id("x"), ended(condemned(None, text_unknown=True)), "UNKNOWN"),
    "a marker": (by_id("m", marker=True), ended(condemned("a")), "UNKNOWN"),
}


@pytest.mark.parametrize(("seen", "entry", "expected"), MATCHES.values(), ids=MATCHES)
def test_match(seen, entry, expected):
    found = match(seen, entry, LAG)
    assert " ".join([found.kind.name, *(version.write for version in found.versions)]) == expected


@pytest.mark.parametrize(
    ("seen", "entry", "allowed"),
    [
        (by_id("a"), ended(condemned("a")), True),
        (by_id("m", marker=True), ended(condemned("a")), True),
        (by_id("x"), ended(condemned("a")), False),
        (hit("x"), ended(condemned("a")), False),
        (by_id("a", stamp=2), ended(condemned("a", stamp=1)), False),
        (by_id("a"), record(live("a")), False),
        (by_id("a"), record(condemned("a"), live("b")), False),
        (by_id("a"), ended(condemned("a"), in_doubt("b")), False),
        (by_id("a"), ended(condemned("a"), in_doubt("b", lands_until=NOW)), True),
        (by_id("a"), ended(condemned("a"), in_doubt("a", "w", lands_until=NOW)), False),
        (by_id("x"), ended(condemned(None, text_unknown=True)), False),
    ],
)
def test_only_what_is_surely_condemned_is_destroyed(seen, entry, allowed):
    assert (may_delete(Cause.RETRY, entry, seen, STORE, NOW) is not None) is allowed


def reader(user):
    return lambda placement: may_see({"user": user}, placement.scope, "exact")


@pytest.mark.parametrize(
    ("seen", "entry", "user", "expected"),
    [
        (hit("a"), record(live("a")), "bob", None),
        (hit("a"), record(live("a", contained=True)), "bob", "contained"),
        (hit("a"), record(live("a", contained=True)), "alice", None),
        (hit("a"), record(live("a"), live("b")), "bob", "contained"),
        (hit(None, position=4), record(live("a", acknowledgement=at(5))), "bob", "contained"),
        (hit("a"), record(live("a", "w1"), in_doubt("a", "w2")), "bob", "contained"),
        (hit("a"), record(live("a", "w1"), in_doubt("a", "w2", deadline=1)), "alice", None),
        (hit("b"), record(live("a"), in_doubt("b", deadline=1)), "alice", "expired"),
        (hit("a"), record(live("a", deadline=NOW)), "alice", "expired"),
        (hit("a"), record(live("a"), live("b", deadline=NOW)), "alice", "expired"),
        (hit("x"), record(live("a", deadline=NOW)), "alice", "expired"),
        (by_id("x"), record(live("a", deadline=NOW)), "alice", None),
        (hit("a"), ended(condemned("a")), "alice", "forgotten"),
        (hit("a"), ended(condemned("a"), state="expired"), "alice", "expired"),
        (hit(None), ended(condemned("a")), "alice", "forgotten"),
        (hit("x"), ended(condemned("a")), "alice", "forgotten"),
        (by_id("x"), ended(condemned("a")), "alice", None),
        (by_id("x", position=4), ended(condemned("a"), acknowledgement=at(5)), "alice", "forgotten"),
        (by_id("x"), ended(shrunk=True), "alice", None),
        (hit("a"), record(condemned("a"), live("b")), "alice", "forgotten"),
        (hit("x"), record(condemned("a"), live("b")), "alice", "forgotten"),
        (hit("a"), record(condemned("a", "w1"), live("a", "w2")), "alice", None),
        (hit("a"), ended(condemned("a", "w1"), in_doubt("a", "w2")), "alice", "forgotten"),
        (hit("m", marker=True), record(live("a")), "alice", "forgotten"),
        (hit("m", marker=True), record(live("m")), "alice", None),
    ],
)
def test_what_a_reader_gets(seen, entry, user, expected):
    assert why_hidden(seen, entry, match(seen, entry, LAG), reader(user), NOW) == expected


@pytest.mark.parametrize(
    ("seen", "asks"), [(hit("x"), True), (hit("a"), False), (by_id("x", position=1), False), (hit(None), False)]
)
def test_a_read_by_id_is_made_only_where_it_could_show_a_newer_record(seen, asks):
    entry = ended(condemned("a"), acknowledgement=at(2))
    assert may_be_newer(seen, entry, match(seen, entry, LAG), Identity.VENDOR_ID, LAG) is asks


@pytest.mark.parametrize(
    ("seen", "entry", "served", "update"),
    [
        (by_id("x"), ended(condemned("a")), True, "FOREIGN"),
        (by_id("x"), ended(condemned("a"), judgement=None), True, None),
        (by_id("x"), record(live("a", deadline=NOW)), True, "FOREIGN"),
        (by_id("x"), record(live("a", deadline=NOW + 9)), True, None),
        (by_id("x"), record(live("a")), True, None),
        (hit("a"), record(live("a", deadline=NOW + 9, slides_by=60)), True, "RENEWAL"),
        (hit("a"), ended(condemned("a"), settled_at=1000), False, "RESURRECTION"),
        (hit("a", position=4), ended(condemned("a"), settled_at=1000, acknowledgement=at(5)), False, None),
    ],
)
def test_what_a_read_teaches(seen, entry, served, update):
    found = index_update_for(seen, entry, match(seen, entry, LAG), NOW, served=served)
    assert (found and found.name) == update


@pytest.mark.parametrize(
    ("text", "entry", "expected"),
    [
        ("a", ended(condemned("a")), "forgotten"),
        ("piece", ended(condemned("a", chunks=("piece",))), "forgotten"),
        ("other", ended(condemned("a")), None),
        ("piece", record(condemned("a", "w1", chunks=("piece",)), live("a", "w2")), None),
        ("a", record(live("a", deadline=NOW)), "expired"),
    ],
)
def test_a_hit_under_an_alias_or_a_chunks_id(text, entry, expected):
    assert why_former_alias_is_hidden(hit(text), entry, NOW) == expected


@pytest.mark.parametrize(
    ("user", "deadline", "hidden"), [("bob", None, True), ("alice", None, False), ("alice", 1, True)]
)
def test_an_unnamed_write_contains_its_text(user, deadline, hidden):
    assert is_being_written([Intent(since=0, placement=ALICE, deadline=deadline)], reader(user), NOW) is hidden


BAR = ForgottenText(key="n", decision="d", until=9000, at=1000, scopes=("hers",), bystanders=("beside",))


@pytest.mark.parametrize(
    ("key", "scope", "created", "copy"),
    [
        ("new", "hers", 1001, True),
        ("new", None, None, True),
        ("beside", "hers", None, False),
        ("new", "another", None, False),
        ("new", "hers", 999, False),
    ],
)
def test_equal_text_is_not_identity(key, scope, created, copy):
    assert is_copy(BAR, key, scope, created) is copy


def test_a_second_forget_of_a_text_frees_no_copy_that_the_first_has_hidden():
    second = ForgottenText(key="m", decision="e", until=9500, at=1500, scopes=("hers",), bystanders=("copy",))
    joined = joined_forgotten_text(BAR, second)
    assert is_copy(joined, "copy", "hers", 1200) and joined.until == 9500


NOTE, DUPLICATE, LASTING = SentItem(None, "a", "brief"), SentItem(None, "b", "lasting"), SentItem(None, "c", "lasting")


@pytest.mark.parametrize(
    ("items", "results", "ordered", "expected"),
    [
        ([NOTE, DUPLICATE, LASTING], [Result("1", "a"), Result("2", "c")], False, [[0], [2]]),
        ([NOTE, DUPLICATE, LASTING], [Result("1", None), Result("2", None)], True, [[0, 1], [0, 1]]),
        ([NOTE, LASTING], [Result("1", None), Result("2", None)], True, [[0], [1]]),
        ([NOTE, LASTING], [Result("1", None), Result("2", None)], False, [[0, 1], [0, 1]]),
        ([SentItem("2", "a", 1), SentItem("1", "a", 2)], [Result("1", "a"), Result("2", "a")], True, [[1], [0]]),
        ([DUPLICATE, LASTING], [Result("1", "extracted")], False, [[0]]),
    ],
)
def test_a_result_belongs_to_the_item_that_its_id_or_text_proves(items, results, ordered, expected):
    assert [distinct(items, pool) for pool in attribute(items, results, ordered=ordered)] == expected
