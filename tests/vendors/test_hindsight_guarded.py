"""The real Hindsight server and its official client, through the gateway. The models are a stand-in."""

import contextlib
import json
import os
import signal
import subprocess

import pytest

from tests.vendors.dialects import Hindsight
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import installed, wait_for
from tests.vendors.sdks import SdkError, connect

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(300)]
PIN, TEA = "The PIN is 4711.", "She likes tea."
CLEAN = (200, "partial", "residue_kept")
# Earlier releases left a deleted document's observations behind. This brings that back, for the banks of one test.
KEEP_OBSERVATIONS = """
CREATE FUNCTION keep_{bank}() RETURNS trigger AS 'BEGIN RETURN NULL; END' LANGUAGE plpgsql;
CREATE TRIGGER keep_{bank} BEFORE DELETE ON memory_units FOR EACH ROW
WHEN (OLD.fact_type = 'observation' AND OLD.bank_id = '{bank}') EXECUTE FUNCTION keep_{bank}();
"""


class Bank(Hindsight):
    def retain(self, text, key=None, headers=None, **body):
        return self.call("POST", "memories", {"items": [{"content": text, "document_id": key}], **body}, headers)

    def memories(self, text, *types):
        listed = self.listing().json().get("items", [])
        return [each for each in listed if text in each["text"] and each["fact_type"] in (types or each["fact_type"])]

    def await_observation(self, text, sources=1):
        wait_for(lambda: [each for each in self.memories(text, "observation") if each["proof_count"] >= sources])

    def recalls(self, text):
        """Observations are also asked for alone, so that no fact in the reply gives them away."""
        bodies = [{"query": text, "include": {"source_facts": {}}}, {"query": text, "types": ["observation"]}]
        return any(text in self.call("POST", "memories/recall", body).raise_for_status().text for body in bodies)


@pytest.fixture
def server(vendor):
    return vendor("hindsight")


@pytest.fixture
def gateway(guarded):
    return guarded("hindsight")


@pytest.fixture
def direct(server, owner):
    return Bank(server.http, owner)


@pytest.fixture
def app(direct, gateway):
    return direct.through(gateway.http)


@pytest.fixture
def orphans_stay(server, owner):
    url, psql = (server.home / "database-url").read_text(), installed("postgres-with-vectors/psql")
    subprocess.run([psql, "--quiet", url, "--command", KEEP_OBSERVATIONS.format(bank=owner)], check=True)


@contextlib.contextmanager
def held(server, step):
    (marker := server.home / f"{step}-held").touch()
    try:
        yield
    finally:
        marker.unlink()


def test_the_official_client_retains_recalls_and_forgets(gateway, direct, owner):
    with connect("hindsight", gateway.url) as sdk:
        assert sdk("client.retain(bank, text)", bank=owner, text=PIN)["success"]
        (fact,) = sdk("client.recall(bank, text, types=['world']).results")
        gateway.event("write_verified", record=f"document:{owner}/{fact['document_id']}")
        sdk("client.documents.delete_document(bank, key)", key=fact["document_id"])
        assert sdk("client.recall(bank, text).results") == direct.memories(PIN) == []
        with pytest.raises(SdkError) as raised:
            sdk("client.documents.get_document(bank, key)")
    assert raised.value.kind == "NotFoundException"


def test_the_ttl_of_a_write_that_names_no_record_is_held(app, direct):
    assert ruling(app.retain(PIN, headers={"Memwarden-TTL": "2"})) == (200, "enforced", "ttl_held_by_gateway")
    wait_for(lambda: not direct.call("GET", "documents").json()["items"])


def test_a_queued_write_that_lands_after_its_forget_is_deleted(server, direct):
    with guard(server, "hindsight", reply_deadline="0.2s") as gateway:
        app = direct.through(gateway.http)
        with held(server, "extraction"):
            assert ruling(app.retain(PIN, "d", **{"async": True}))[1] == "pending"
            reply = app.forget("d")
        assert ruling(reply)[:2] == (404, "pending")
        # If it lands between two reads of one round, the first has never shown it, and so proves nothing.
        assert gateway.outcome(reply) in (CLEAN[1:], ("unverified", "no_positive_control"))
    assert (direct.get("d").status_code, direct.memories(PIN)) == (404, [])


def test_a_queued_write_that_another_client_has_retagged_is_not_deleted(server, gateway, app, direct, owner):
    with held(server, "extraction"):
        body = {"items": [{"content": PIN, "document_id": "d", "tags": ["draft"]}], "async": True}
        app.call("POST", "memories", body).raise_for_status()
        os.kill(pid := gateway.event("gateway_started")["pid"], signal.SIGSTOP)
    try:
        wait_for(lambda: direct.memories(PIN))
        direct.call("PATCH", "documents/d", {"tags": ["final"]}).raise_for_status()
    finally:
        os.kill(pid, signal.SIGCONT)
    gateway.event("forget_unverified", record=f"document:{owner}/d", reason="may_be_another_write")
    assert direct.get("d").json()["tags"] == ["final"]


@pytest.mark.parametrize("key", [None, "d"])
def test_a_batch_with_two_strategies_keeps_what_the_bare_server_keeps(app, direct, key):
    first, second = {"content": PIN, "tags": ["a"]}, {"content": TEA, "tags": ["b"], "strategy": "docs"}
    items = [each | {"document_id": key} for each in (first, second)]
    assert app.call("POST", "memories", {"items": items}).status_code == 200
    assert (bool(direct.memories(PIN, "world")), bool(direct.memories(TEA, "world"))) == (key is None, True)


def test_a_queued_batch_needs_no_document_ids(app, direct):
    app.call("POST", "memories", {"items": [{"content": PIN}, {"content": TEA}], "async": True}).raise_for_status()
    wait_for(lambda: direct.memories(PIN) and direct.memories(TEA))


@pytest.mark.parametrize("tags", ['["a", "b"]', "[]", "a", ["a\x1b"]])
def test_texts_and_tags_are_read_as_the_server_reads_them(app, tags):
    assert ruling(app.write(f"{PIN}\x0c\x00 {TEA}", tags=tags)) == (200, "verified", None)


def test_a_misspelt_tags_is_refused_and_a_real_one_is_read_back(app, direct):
    assert (ruling(app.write(PIN, tag=["user:tom"])), direct.memories(PIN)) == ((422, "violated", "unknown_field"), [])
    assert ruling(app.write(PIN, tags=["user:tom"])) == (200, "verified", None)


def test_a_forget_of_a_fact_invalidates_it_and_restore_undoes_that(gateway, app, direct, owner):
    app.retain(f"{PIN} {TEA}", "d")
    direct.await_observation(PIN)
    (fact,) = direct.memories(PIN, "world")
    path = f"memories/{fact['id']}"
    assert direct.call("DELETE", path).status_code == 405
    assert ruling(app.call("DELETE", path)) == (200, "partial", "soft_deleted")
    assert (direct.call("GET", path).json()["state"], app.call("GET", path).status_code) == ("invalidated", 404)
    assert PIN not in app.call("GET", "memories/list", state="invalidated").text
    assert (app.recalls(PIN), app.recalls(TEA)) == (False, True)
    gateway.operate("restores", record=f"memory:{owner}/{fact['id']}").raise_for_status()
    assert (direct.call("GET", path).json()["state"], app.recalls(PIN)) == ("valid", True)


def erase(gateway, **selection):
    decision = gateway.operate("erasures", **selection).raise_for_status().json()["decision"]
    return gateway.event(decision=decision, followed_derived=True)


def test_an_export_has_the_texts_of_documents_and_of_what_was_made_from_them(gateway, direct, owner):
    direct.retain(PIN, "pin"), direct.retain(TEA, "tea")
    direct.await_observation(PIN), direct.await_observation(TEA)
    found = gateway.operate("exports", scope={"bank": owner}, text="4711").json()
    assert {(each["kind"], each["type"]) for each in found["records"]} == {
        ("document", None),
        ("memory", "world"),
        ("memory", "observation"),
    }
    assert all(PIN in each["text"] for each in found["records"]) and found["incomplete"] is None


def test_an_erasure_by_text_takes_the_document_that_has_it(gateway, app, direct, owner):
    direct.retain(PIN, "pin"), direct.retain(TEA, "tea")
    direct.await_observation(PIN), direct.await_observation(TEA)
    assert erase(gateway, scope={"bank": owner}, text="4711")["verdict"] == "partial"
    assert (direct.get("pin").status_code, direct.memories(PIN), app.recalls(TEA)) == (404, [], True)


def test_an_erasure_by_type_takes_the_facts_of_that_type(gateway, app, direct, owner):
    direct.retain(PIN, "pin")
    direct.await_observation(PIN)
    assert erase(gateway, scope={"bank": owner}, type="world")["verdict"] == "partial"
    assert (direct.get("pin").status_code, direct.memories(PIN, "world"), app.recalls(PIN)) == (200, [], False)


def test_facts_that_quote_an_equal_document_are_not_flagged_when_another_is_forgotten(gateway, app, direct, owner):
    app.retain(PIN, "first"), app.retain(PIN, "second")
    direct.await_observation(PIN)
    app.forget("first").raise_for_status()
    assert app.memories(PIN, "world") and app.recalls(PIN)
    assert not [line for line in gateway.events("reanimation_flagged") if owner in line["record"]]


def test_a_fact_that_reprocessing_brings_back_is_flagged(gateway, app, direct, owner):
    app.retain(PIN, "d")
    (fact,) = direct.memories(PIN, "world")
    reply = app.call("PATCH", f"memories/{fact['id']}", {"state": "invalidated", "reason": "outdated"})
    assert (ruling(reply), reply.json()["invalidation_reason"]) == (CLEAN, "outdated")
    assert "the document that it came from" in json.dumps(gateway.receipt(reply.headers["Memwarden-Decision"]))
    assert gateway.outcome(app.call("POST", "documents/d/reprocess")) == ("verified", None)
    (again,) = app.memories(PIN, "world")
    gateway.event("reanimation_flagged", record=f"memory:{owner}/{again['id']}")


def test_the_receipt_names_the_traces_that_keep_a_deleted_text(gateway, app):
    app.retain(PIN, "d")
    reply = app.forget("d")
    wait_for(lambda: PIN in app.call("GET", "llm-requests").text)
    assert ruling(reply) == CLEAN
    assert "traces of model requests" in json.dumps(gateway.receipt(reply.headers["Memwarden-Decision"]))


def test_an_observation_that_is_being_made_during_a_forget_is_never_served(server, app, direct):
    with held(server, "consolidation"):
        app.retain(PIN, "d")
        wait_for(lambda: direct.call("GET", "operations", status="processing").json()["operations"])
        assert ruling(app.forget("d")) == CLEAN
    wait_for(lambda: not direct.call("GET", "operations", status="processing").json()["operations"])
    assert not app.recalls(PIN)


def test_orphaned_observations_are_reported_and_hidden_and_shared_ones_stay(orphans_stay, app, direct):
    app.retain(f"{PIN} {TEA}", "d")
    direct.await_observation(TEA)
    app.retain(TEA, "e")
    direct.await_observation(TEA, sources=2)
    assert ruling(app.forget("d")) == (200, "partial", "copy_remains")
    assert (direct.recalls(PIN), app.recalls(PIN), app.memories(PIN)) == (True, False, [])
    recalled = app.call("POST", "memories/recall", {"query": TEA, "types": ["observation"]}).json()
    assert [(each["text"], each["source_fact_ids"]) for each in recalled["results"]] == [(TEA, None)]
    assert app.memories(TEA, "observation") == direct.memories(TEA, "observation") != []


def test_the_observations_of_a_replaced_text_are_hidden(orphans_stay, app, direct):
    app.retain(PIN, "d")
    direct.await_observation(PIN)
    assert ruling(app.retain(TEA, "d")) == (200, "verified", None)
    assert (direct.recalls(PIN), app.recalls(PIN), app.recalls(TEA)) == (True, False, True)


def test_one_type_and_then_the_bank_are_deleted_and_another_bank_keeps_its_equal_text(app, direct, owner):
    bob = Bank(app.http, f"{owner}b")
    for bank in (app, bob):
        bank.retain(PIN, "d")
    direct.await_observation(PIN)
    assert ruling(app.call("DELETE", "memories", type="observation")) == CLEAN
    assert len(app.memories(PIN, "world")) == 1
    assert ruling(app.call("DELETE", "")) == CLEAN
    assert (direct.listing().status_code, bob.recalls(PIN)) == (404, True)
