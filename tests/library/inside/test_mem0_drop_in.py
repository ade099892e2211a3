"""What bare Mem0 keeps, the guard keeps. The library and Qdrant are real; the models are stand-ins."""

import enum
import itertools
import json

import jwt
import pytest
from mem0 import AsyncMemory, Memory

import memwarden
from memwarden.mem0 import guard
from tests.library.inside.test_mem0 import NOWHERE, result
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.processes import wait_for


@pytest.fixture
def inner():
    return build_memory(NOWHERE)


@pytest.fixture
def memory(inner):
    with guard(inner) as memory:
        yield memory


def add(memory, messages, **fields):
    """Gives the ids."""
    return [row["id"] for row in memory.add(messages, **{"user_id": "ann"} | fields)["results"]]


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def texts(memory, **scope):
    return sorted(row["memory"] for row in memory.get_all(filters={"user_id": "ann", **scope})["results"])


def extracting(inner, *facts):
    inner.llm.generate_response = lambda **_: json.dumps({"memory": [{"text": fact} for fact in facts]})


def messages(inner):
    return sorted(text for (text,) in inner.db.connection.execute("SELECT content FROM messages"))


def let_a_deadline_pass(memory, inner, ttl=0.3):
    with memwarden.options(ttl=ttl):
        (brief,) = add(memory, "Brief", user_id="clock", infer=False)
    wait_for(lambda: inner.get(brief) is None)


def test_a_scope_is_read_as_mem0_reads_it(memory):
    agents = enum.Enum("Agent", {"SUPPORT": "support"}, type=str)
    with memwarden.options() as outcomes:
        add(memory, "Likes tea", agent_id=agents.SUPPORT, infer=False)
        add(memory, "Likes rice", user_id=991, metadata={"user_id": 991}, infer=False)
        assert texts(memory, agent_id="support") == ["Likes tea"]
        memory.delete_all(agent_id=agents.SUPPORT)
    assert [each.verdict for each in outcomes] == ["verified"] * 3


def test_a_past_expiration_date_only_hides_and_can_be_undone(memory, inner):
    (tea,) = add(memory, "Likes tea")
    memory.update(tea, expiration_date="2020-01-01")
    let_a_deadline_pass(memory, inner)
    assert (texts(memory), memory.get(tea)["memory"]) == ([], "Likes tea")
    assert [row["event"] for row in memory.history(tea)] == ["ADD", "UPDATE"]
    memory.update(tea, expiration_date=None)
    assert texts(memory) == ["Likes tea"]
    assert add(memory, "Likes tea", expiration_date="2999-01-01") == []


@pytest.mark.parametrize("again", ["Likes tea", "Likes tea.", "Lives in Oslo. Likes tea."])
def test_a_fact_that_is_stated_again_without_a_ttl_lasts(memory, inner, again):
    with memwarden.options(ttl=1):
        tea, code = add(memory, "Likes tea. The code is 4711.")
    add(memory, again)
    wait_for(lambda: inner.get(code) is None)
    assert memory.get(tea)["memory"] == "Likes tea"


def test_a_fact_that_a_later_write_stores_anew_lasts_there_and_the_first_keeps_its_ttl(memory, inner):
    with memwarden.options(ttl=1):
        (tea,) = add(memory, "Likes tea")
    add(memory, "Lives in Oslo. Likes tea!")
    wait_for(lambda: inner.get(tea) is None)
    assert texts(memory) == ["Likes tea!", "Lives in Oslo"]


def test_a_paraphrased_fact_lasts_as_long_as_the_same_request_asks(memory, inner):
    extracting(inner, "User enjoys tea")
    with memwarden.options(ttl=1):
        (tea,) = add(memory, said("ok", "I like tea"))
        (bobs,) = add(memory, said("ok", "I like tea"), user_id="bob")
    with memwarden.options(ttl=3):
        assert add(memory, said("ok", "I like tea")) == []
    extracting(inner)
    add(memory, "ok", user_id="bob")
    wait_for(lambda: inner.get(bobs) is None)
    assert memory.get(tea)
    wait_for(lambda: inner.get(tea) is None)


def test_a_second_record_with_the_same_text_lifts_no_ttl(memory, inner):
    with memwarden.options(ttl=1):
        (brief,) = add(memory, "Likes tea")
    add(memory, "Likes tea", infer=False)
    add(memory, "Likes tea", run_id="r1")
    wait_for(lambda: inner.get(brief) is None)
    assert texts(memory) == ["Likes tea"] * 2


@pytest.mark.parametrize("error", [ValueError("too long"), ConnectionError("down")])
def test_an_add_that_raises_midway_leaves_nothing_without_its_ttl(inner, policy, error):
    add(inner, "Second", user_id="bob", infer=False)
    (older,), embed, calls = add(inner, "First", infer=False), inner.embedding_model.embed, itertools.count()

    def embed_once(*arguments):
        if next(calls):
            raise error
        return embed(*arguments)

    inner.embedding_model.embed = embed_once
    with guard(inner, policy=policy(proof_deadline="2s")) as memory:
        with memwarden.options(ttl=1), pytest.raises(type(error)):
            add(memory, said("First", "Second"), infer=False)
        assert (texts(inner), texts(memory, user_id="bob")) == (["First"] * 2, ["Second"])
        wait_for(lambda: texts(inner) == ["First"])
        assert memory.get(older)


def test_one_agents_delete_leaves_anothers_equal_text(memory, inner):
    add(inner, "Reply in English", agent_id="older")
    (sales,) = add(memory, "Reply in English", agent_id="sales")
    add(memory, "Reply in English", agent_id="support")
    memory.delete(sales)
    add(inner, "Reply in English", agent_id="newer")
    assert [texts(memory, agent_id=name) for name in ("older", "support", "newer")] == [["Reply in English"]] * 3
    assert messages(inner) == ["Reply in English"] * 3


def test_a_forget_takes_the_messages_that_quote_the_fact_and_says_what_is_left(memory, inner):
    tea, _ = add(memory, said("Likes tea.", "Lives in Oslo."))
    add(memory, "Has a cat. Likes tea.")
    (verbatim,) = add(memory, "Swims", infer=False)
    add(memory, "Plays chess.")
    with memwarden.options() as outcomes:
        memory.delete(tea)
        memory.delete(verbatim)
    assert [outcome.verdict for outcome in outcomes] == ["verified"] * 2
    assert messages(inner) == ["Lives in Oslo.", "Plays chess."]
    claims = jwt.decode(outcomes[0].receipt, options={"verify_signature": False})
    assert any("paraphrase" in line for line in claims["not_checked"])


def test_a_forget_takes_the_messages_that_a_paraphrase_was_made_from(memory, inner):
    ids = []
    for text, facts in [
        ("Good morning", []),
        ("I can't eat peanuts, and I'm always thirsty", ["Has a nut allergy", "User likes water"]),
        ("I like coffee", ["User likes coffee"]),
        ("Me gusta el té", ["User likes tea"]),
    ]:
        extracting(inner, *facts)
        ids += add(memory, text)
    allergy, water, _, tea = ids
    # The second fact of that message no longer has one, and must not take the next.
    for each in (allergy, water, tea):
        memory.delete(each)
    assert messages(inner) == ["Good morning", "I like coffee"]


class Swallowing:
    """A stand-in for adapters such as MongoDB's, which log an error and answer that there is nothing."""

    def __init__(self, adapter):
        self.adapter, self.is_down, self.fails_at_delete = adapter, False, False

    def __getattr__(self, name):
        return getattr(self.adapter, name)

    def get(self, vector_id):
        return None if self.is_down else self.adapter.get(vector_id)

    def list(self, filters=None, top_k=100):
        return [[]] if self.is_down else self.adapter.list(filters, top_k)

    def search(self, **query):
        return [] if self.is_down else self.adapter.search(**query)

    def delete(self, vector_id):
        self.is_down |= self.fails_at_delete
        if not self.is_down:
            self.adapter.delete(vector_id)


@pytest.mark.parametrize("kind", [Memory, AsyncMemory])
async def test_an_outage_that_the_adapter_swallows_proves_no_absence(kind, policy):
    inner = build_memory(NOWHERE, kind)
    inner.vector_store = adapter = Swallowing(inner.vector_store)
    async with guard(inner, policy=policy(proof_deadline="1s")) as memory:
        first, second, _ = [row["id"] for row in (await result(memory.add("A. B. C.", user_id="ann")))["results"]]
        with memwarden.options() as outcomes:
            await result(memory.delete(first))
            adapter.fails_at_delete = True
            await result(memory.delete(second))
    assert [outcome.verdict for outcome in outcomes] == ["verified", "unverified"]
    assert adapter.adapter.get(second) is not None


def test_an_erasure_that_meets_such_an_outage_is_not_verified(inner, policy):
    inner.vector_store = adapter = Swallowing(inner.vector_store)
    with guard(inner, policy=policy(proof_deadline="1s")) as memory:
        add(inner, "Likes tea")
        adapter.is_down = True
        with pytest.raises(memwarden.Refused, match="may be incomplete"):
            memory.erase(subject="ann")
        adapter.is_down, adapter.fails_at_delete = False, True
        assert memory.erase(subject="ann")["verdict"] == "unverified"


def test_an_adapter_that_raises_for_a_missing_id_gives_verdicts(inner):
    class Raising(Swallowing):
        """A stand-in for Valkey's."""

        def get(self, vector_id):
            if (found := super().get(vector_id)) is None:
                raise KeyError(f"Vector with ID {vector_id} not found")
            return found

    inner.vector_store = Raising(inner.vector_store)
    with guard(inner) as memory:
        add(memory, "Swims", user_id="bob")
        tea, _ = add(memory, "Likes tea. Lives in Oslo.")
        with memwarden.options() as outcomes:
            memory.delete(tea)
        assert (outcomes[0].verdict, memory.erase(subject="ann")["verdict"]) == ("verified", "verified")
        for call in (memory.get, memory.delete):
            with pytest.raises(KeyError):
                call("00000000-0000-4000-8000-000000000000")


def test_a_delete_all_whose_list_ignores_the_user_is_refused(inner):
    class IgnoresFilters(Swallowing):
        def list(self, filters=None, top_k=100):
            return super().list(None, top_k)

    inner.vector_store = IgnoresFilters(inner.vector_store)
    with guard(inner) as memory:
        ids = [*add(memory, "Likes tea"), *add(inner, "Swims", user_id="bob")]
        with pytest.raises(memwarden.Refused, match="unsafe_selector"):
            memory.delete_all(user_id="ann")
        assert all(memory.get(each) for each in ids)
