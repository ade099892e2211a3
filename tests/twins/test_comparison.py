"""The twins notice a guard that is worse than the bare store. The store here is a dict, and the guard a stand-in."""

import contextlib
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.twins.differences import Intended
from tests.twins.program import DIRECT, GUARDED, Finding, Step, Twins
from tests.twins.stores.base import Copy, Record, Reply, Row


class Notes(Copy):
    def __init__(self, servers, home, exits):
        self.direct, self.hidden, self.log = {}, set(), ""

    def guard(self):
        return contextlib.nullcontext(SimpleNamespace(client=self.direct, log=lambda: self.log))

    def put(self, notes, id, text, ttl=None):
        return Reply(notes.update({id: text}))

    def delete(self, notes, id):
        return Reply(notes.pop(id))

    def get(self, notes, id):
        return Reply(rows=[Row((id,), notes[id])] if id in notes.keys() - self.hidden else [])

    def records(self):
        return {id: Record(text, text, text) for id, text in self.direct.items()}

    def remove(self, id):
        del self.direct[id]


@pytest.fixture
def used():
    return Counter()


@pytest.fixture
def twins(used):
    with contextlib.ExitStack() as exits:
        yield Twins(Notes, None, ["bare", "guarded"], exits, used)


def play(twins, who, name, **arguments):
    twins.call(Step(who, name, {"id": "a", **arguments}), minute=0)
    twins.compare(minute=0)


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (lambda copy: copy.hidden.add("a"), "a record is hidden"),
        (lambda copy: copy.direct.update(a="Other text"), "a record is hidden"),
        (lambda copy: copy.direct.pop("b"), "a record is lost"),
        (lambda copy: copy.direct.update(c="Never written"), "the contents differ"),
        (lambda copy: setattr(copy, "get", None), "get gives another result"),
        (lambda copy: setattr(copy, "log", "where: Likes tea"), "the log has memory text"),
    ],
)
def test_a_fault_is_found(twins, fault, finding):
    play(twins, GUARDED, "put", text="Likes tea")
    play(twins, DIRECT, "put", id="b", text="Likes tea")
    play(twins, GUARDED, "get")
    fault(twins.guarded)
    with pytest.raises(Finding, match=finding):
        play(twins, GUARDED, "get")


def test_a_ttl_must_be_held(twins):
    play(twins, GUARDED, "put", text="Likes tea", ttl=5)
    twins.compare(minute=4)
    with pytest.raises(Finding, match="outlives its TTL"):
        twins.compare(minute=6)


@pytest.mark.parametrize(("minute", "text"), [(4, "Likes tea"), (6, "Written by the other client")])
def test_a_ttl_excuses_only_its_own_write_at_its_deadline(twins, minute, text):
    play(twins, GUARDED, "put", text="Likes tea", ttl=5)
    play(twins, DIRECT, "put", text=text)
    twins.guarded.remove("a")
    with pytest.raises(Finding, match="a record is lost"):
        twins.compare(minute)


def test_a_record_that_is_brought_back_may_be_hidden_and_not_deleted(twins, used):
    play(twins, GUARDED, "put", text="Likes tea")
    play(twins, GUARDED, "delete")
    play(twins, DIRECT, "put", text="Likes tea")
    twins.guarded.hidden.add("a")
    play(twins, GUARDED, "get")
    assert used == {Intended.BROUGHT_BACK: 1}
    twins.guarded.remove("a")
    with pytest.raises(Finding, match="a record is lost"):
        twins.compare(minute=0)


def test_another_record_under_a_forgotten_id_may_not_be_hidden(twins):
    play(twins, GUARDED, "put", text="Likes tea")
    play(twins, GUARDED, "delete")
    play(twins, DIRECT, "put", text="Reply in English")
    twins.guarded.hidden.add("a")
    with pytest.raises(Finding, match="a record is hidden"):
        play(twins, GUARDED, "get")
