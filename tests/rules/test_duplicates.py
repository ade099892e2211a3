"""Which older records a dropped duplicate keeps alive, and which messages a fact was made from."""

from types import SimpleNamespace

import pytest

from gateway.rules.duplicates import Neighbour, is_kept_elsewhere, statements_in
from gateway.rules.items import Item, Written
from gateway.rules.unnamed_records import may_have_stored_some
from gateway.rules.writes import Asked, Origin
from gateway.vendors.storage.mem0_sources import Extraction, Fact, Message, sources_of
from tests.rules.entries import ALICE, NOW, condemned, ended, live, record


def item(content="tea", ttl=None, **fields):
    return Item(asked=Asked(placement=ALICE, ttl=ttl), content=content, **fields)


@pytest.mark.parametrize(
    ("message", "is_stated"),
    [
        ("Likes tea", True),
        ("Has a cat. Likes tea! Swims.", True),
        ("Has a cat\nLikes tea", True),
        ("Likes tea?", False),
        ("Nobody says that she Likes tea", False),
    ],
)
def test_only_a_whole_sentence_states_a_fact(message, is_stated):
    assert ({"Likes tea", "Likes tea."} <= statements_in([item(message)], [0]).keys()) is is_stated


@pytest.mark.parametrize(
    ("origin", "other", "is_kept"),
    [
        # In a record of the write's own.
        (Origin.CREATED, Neighbour("She likes tea."), True),
        (Origin.CREATED, Neighbour("She likes tea.", served_for=5), True),
        (Origin.CREATED, Neighbour("She dislikes teachers"), False),
        (Origin.MERGED, Neighbour("Swims and likes tea"), True),
        (Origin.MERGED, Neighbour("Likes tea", served_for=5), False),
        (Origin.MERGED, Neighbour("Likes tea", record(live("a", deadline=NOW + 1))), True),
        # In an equal record.
        (None, Neighbour("Likes tea"), True),
        (None, Neighbour("likes  TEA!"), False),
        (None, Neighbour("She likes tea."), False),
        (None, Neighbour("Likes tea", served_for=5), False),
        (None, Neighbour("Likes tea", record(live("a"))), True),
        (None, Neighbour("Likes tea", record(live("a", deadline=NOW + 61))), True),
        (None, Neighbour("Likes tea", record(live("a", deadline=NOW + 59))), False),
        (None, Neighbour("Likes tea", ended(condemned("a"))), False),
    ],
)
def test_a_restated_fact_keeps_its_deadline_only_if_another_record_outlasts_it(origin, other, is_kept):
    own = [Written(item=0, id="other", key="other", origin=origin)] if origin else []
    write = SimpleNamespace(items=[item("Likes tea", ttl=60)], written=own)
    duplicate = Written(item=0, id="expiring", key="expiring", origin=Origin.MERGED)
    assert is_kept_elsewhere(write, duplicate, {"expiring": Neighbour("Likes tea"), "other": other}, NOW) is is_kept


@pytest.mark.parametrize("duplicate", [Neighbour("likes  TEA"), Neighbour("Likes tea", served_for=5)])
def test_a_record_that_the_vendor_will_hide_counts_if_the_duplicate_would_do_no_better(duplicate):
    write = SimpleNamespace(items=[item("Likes tea")], written=[])
    shown = {"expiring": duplicate, "other": Neighbour("Likes tea", served_for=5)}
    assert is_kept_elsewhere(write, Written(item=0, id="expiring", key="expiring", origin=Origin.MERGED), shown, NOW)


def test_the_work_on_a_long_conversation_is_bounded():
    assert len(statements_in([item(". ".join(map(str, range(5000))))], [0])) == 200


@pytest.mark.parametrize(
    ("status", "items", "is_looked_for"),
    [
        (400, [item(ttl=5), item(ttl=5)], True),
        (400, [item(ttl=5)], False),
        (400, [item(), item()], False),
        (400, [item(ttl=5, id="a"), item(ttl=5, id="b")], False),
        (401, [item(ttl=5), item(ttl=5)], False),
    ],
)
def test_a_refused_batch_is_looked_for_only_if_a_ttl_could_be_lost(status, items, is_looked_for):
    assert may_have_stored_some(status, items) is is_looked_for


@pytest.mark.parametrize(
    ("extracted_at", "messages", "taken"),
    [
        (10, {"before": 9, "I enjoy it": 11, "so much": 11, "after": 12}, ["I enjoy it", "so much"]),
        (10, {"She likes tea.": 11, "She swims.": 11}, ["She likes tea."]),
        (10, {"much later": 100}, []),
        (None, {"next": 11, "LIKES  TEA!": 500, "dislikes teachers": 11}, ["LIKES  TEA!"]),
    ],
)
def test_a_fact_was_made_from_the_messages_of_its_add(extracted_at, messages, taken):
    fact = Fact(["Likes tea"], extracted_at and Extraction("Likes tea", extracted_at), [])
    assert [each.id for each in sources_of(fact, [Message(text, text, at) for text, at in messages.items()])] == taken


def test_the_message_of_an_equal_fact_that_stays_is_left():
    equal = Fact(["Likes tea"], Extraction("Likes tea", 10), [])
    messages = [Message("its", "Likes tea", 11), Message("later", "Likes tea", 500)]
    assert [each.id for each in sources_of(Fact(["Likes tea"], None, []), messages, [equal])] == ["later"]


@pytest.mark.parametrize(
    ("answered_at", "message", "is_taken"),
    [
        (11, "I enjoy it", True),
        (10.5, "I enjoy it", False),
        (10.5, "Tea is what I enjoy", True),
        (10.5, "What is the weather?", False),
        (None, "So do I", True),
    ],
)
def test_a_message_from_after_its_add_is_taken_only_if_it_speaks_of_the_fact(answered_at, message, is_taken):
    fact = Fact(["Likes the tea"], Extraction("Likes the tea", 10), [], answered_at)
    assert bool(sources_of(fact, [Message("m", message, 11)])) is is_taken


@pytest.mark.parametrize(
    ("answered_at", "messages", "taken"),
    [
        (11, {"Is tea from India?": 20}, []),
        # The gateway's clock is behind.
        (0, {"Tea is what I enjoy": 11}, ["Tea is what I enjoy"]),
        # Adds side by side.
        (13, {"I swim": 11, "Tea is what I enjoy": 12}, ["Tea is what I enjoy"]),
        (13, {"I swim": 11, "Likes tea": 12}, ["Likes tea"]),
        (13, {"I swim": 11, "I enjoy it": 12}, []),
    ],
)
def test_the_messages_of_other_adds_are_left(answered_at, messages, taken):
    fact = Fact(["Likes tea"], Extraction("Likes tea", 10), [], answered_at)
    assert [each.id for each in sources_of(fact, [Message(text, text, at) for text, at in messages.items()])] == taken
