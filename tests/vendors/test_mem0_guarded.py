"""Mem0's known failures, with the gateway in front: the real library, and the stand-in for the platform."""

import time

import pytest

from tests.vendors.dialects import DIALECTS, Mem0, Mem0Oss
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import wait_for
from tests.vendors.sdks import SdkError, connect
from tests.vendors.servers import SECOND_KEY

pytestmark = pytest.mark.vendor
BOTH = pytest.mark.parametrize("name", ["mem0-oss", "mem0"])
PARTIAL = ("partial", "residue_kept")


@pytest.fixture
def name():
    return "mem0-oss"


@pytest.fixture
def gateway(guarded, name):
    return guarded(name)


@pytest.fixture
def app(gateway, name, owner):
    return DIALECTS[name](gateway.http, owner)


@pytest.fixture
def direct(vendor, name, app):
    return app.through(vendor(name).http)


def texts(dialect):
    return sorted(memory["memory"] for memory in dialect.listing().json()["results"])


def delete_all(dialect, **selector):
    return dialect.http.delete("/v1/memories/" if isinstance(dialect, Mem0) else "/memories", params=selector)


@BOTH
@pytest.mark.parametrize("field", ["runId", "session_id", "ttl", "expires_at"])
def test_a_dropped_field_is_refused(app, direct, field):
    assert ruling(app.write("scratch note", **{field: "s1"})) == (422, "violated", "unknown_field")
    assert texts(direct) == []


def test_a_scope_under_metadata_is_refused(app, direct):
    reply = app.write("scratch note", metadata={"run_id": "s1"})
    assert (reply.status_code, texts(direct)) == (422, [])
    assert "top-level" in reply.json()["message"]


@BOTH
def test_a_run_scoped_record_is_verified_and_shows_to_its_user_as_documented(app):
    reply, _ = app.store("scratch note", run_id="r1", headers={"Memwarden-Sensitivity": "high"})
    assert ruling(reply) == (200, "verified", None)
    assert texts(app) == ["scratch note"]


@BOTH
def test_an_expiration_date_only_hides(gateway, app, direct):
    key = app.id_in(app.write("old code is 4711", expiration_date="2020-01-01"))
    _, later = app.store("brief", headers={"Memwarden-TTL": "0.5"})
    gateway.event("record_expired", record=later)
    assert app.get(key).json() == direct.get(key).json() and "4711" in app.get(key).text


@BOTH
def test_where_policy_wants_a_ttl_the_date_is_one(vendor, name, owner):
    with guard(vendor(name), name, writes={"scopes": {"user": {"ephemeral": True}}}) as gateway:
        app = DIALECTS[name](gateway.http, owner)
        assert ruling(app.write("no date"))[2] == "ttl_required"
        first = app.id_in(app.write("old code is 4711", expiration_date="2020-01-01"))
        _, second = app.store("new code is 4712", expiration_date="2999-01-01")
        app.http.put(app.one.format(second), json={"expiration_date": "2020-01-01"}).raise_for_status()
        for key in (first, second):
            assert "471" not in app.get(key).text + app.history(key).text
            wait_for(lambda key=key: "471" not in app.through(vendor(name).http).get(key).text)


@BOTH
def test_no_update_lifts_the_ttl_of_a_header(gateway, app, direct):
    with_ttl = {"expiration_date": "2999-01-01", "headers": {"Memwarden-TTL": "5"}}
    cleared, revised = (app.store(text, **with_ttl)[1] for text in ("cleared", "kept"))
    app.http.put(app.one.format(cleared), json={"expiration_date": None}).raise_for_status()
    app.http.put(app.one.format(revised), json={"text": "kept, revised"}).raise_for_status()
    wait_for(lambda: texts(direct) == [])


@BOTH
def test_history_outlives_a_delete_so_it_is_partial_and_hidden(app, direct):
    _, key = app.store("lives in Denver")
    assert ruling(app.http.put(app.one.format(key), json={"text": "lives in Boise"})) == (200, "verified", None)
    assert "Denver" in app.history(key).text
    assert ruling(app.forget(key)) == (200, *PARTIAL)
    assert "Denver" in direct.history(key).text
    assert app.history(key).json() == []


@pytest.mark.parametrize("ending", ["forgotten", "expired"])
def test_history_stays_hidden_after_the_tombstones_retention(vendor, owner, ending):
    brief = {"rechecks": ["0.2s"], "retention": "0.5s", "restore_window": "0.1s"}
    nothing_refers = {"lazy": False, "audit": False}
    with guard(
        vendor("mem0-oss"), "mem0-oss", forgets=brief, references=nothing_refers, proof_deadline="1s"
    ) as gateway:
        app = Mem0Oss(gateway.http, owner)
        key = app.id_in(app.write("lives in Denver", headers={"Memwarden-TTL": "0.5"} if ending == "expired" else {}))
        if ending == "forgotten":
            app.forget(key).raise_for_status()
        gateway.event(record=key, verdict="partial")
        long_after = time.monotonic() + 4
        wait_for(lambda: app.history(key).json() or time.monotonic() > long_after)
        assert app.history(key).json() == []


def test_a_delete_all_for_another_spelling_of_the_user_is_absent(app, owner):
    app.store("likes tea")
    assert ruling(delete_all(app, user_id=owner.upper()))[:2] == (200, "absent")
    assert texts(app) == ["likes tea"]


def test_a_delete_all_by_someone_who_is_no_admin_is_refused_as_it_is_directly(gateway, app, direct, owner):
    keys, member = [app.store(text)[1] for text in ("likes tea", "swims")], {"X-API-Key": SECOND_KEY}
    replies = [each.http.delete("/memories", params={"user_id": owner}, headers=member) for each in (direct, app)]
    assert [(reply.status_code, reply.json()) for reply in replies] == [(403, {"detail": "Admin role required."})] * 2
    assert texts(direct) == texts(app) == ["likes tea", "swims"]
    assert ruling(app.forget(keys[0], headers=member)) == (200, *PARTIAL)


def test_the_history_of_a_memory_deleted_before_adoption_goes_with_its_user(gateway, app, direct, owner):
    (_, deleted), (_, kept) = direct.store("lives in Denver"), Mem0Oss(direct.http, f"{owner}2").store("swims")
    direct.forget(deleted).raise_for_status()
    decision = gateway.operate("erasures", scope=app.subject()).raise_for_status().json()["decision"]
    wait_for(lambda: [line for line in gateway.events(decision=decision) if "counts" in line])
    assert "Denver" in direct.history(deleted).text
    assert app.history(deleted).json() == []
    assert "swims" in app.history(kept).text


def bring_back_forgotten_text(app):
    key = app.id_in(app.write("the locker PIN is 9931", infer=True))
    app.forget(key).raise_for_status()
    return app.write("keep that in mind", infer=True)


def test_text_that_the_model_brings_back_is_flagged(gateway, app):
    reply = bring_back_forgotten_text(app)
    gateway.event("reanimation_flagged", decision=reply.headers["Memwarden-Decision"])


def test_text_that_the_model_brings_back_can_be_rejected(vendor, owner):
    server = vendor("mem0-oss")
    with guard(server, "mem0-oss", forgets={"reanimation": "reject"}) as gateway:
        assert ruling(bring_back_forgotten_text(Mem0Oss(gateway.http, owner))) == (422, "violated", "reanimation")
        wait_for(lambda: texts(Mem0Oss(server.http, owner)) == [])


def test_a_ttl_that_deduplication_would_lose_is_refused_and_the_older_record_stays(app):
    app.store("likes green tea", infer=True)
    reply = app.write("likes green tea", infer=True, headers={"Memwarden-TTL": "1h"})
    assert ruling(reply) == (422, "violated", "merged_into_wider_record")
    assert texts(app) == ["likes green tea"]


@BOTH
@pytest.mark.parametrize("widening", [{"user_id": "*"}, {"user_id": " "}, {"runId": "r2"}, {"filters": "{'a': 1}"}])
def test_a_delete_all_that_would_widen_is_refused(app, direct, owner, widening):
    app.store("likes tea", run_id="r1")
    assert ruling(delete_all(app, **{"user_id": owner} | widening)) == (422, "violated", "unsafe_selector")
    assert texts(direct) == ["likes tea"]


@BOTH
def test_deleting_a_run_leaves_the_users_other_records(gateway, name, app, direct, owner):
    app.store("scratch note", run_id=f"{owner}-run")
    app.store("likes tea")
    reply = app.http.delete(f"/v2/entities/run/{owner}-run/" if name == "mem0" else f"/entities/run/{owner}-run")
    assert gateway.outcome(reply) == PARTIAL
    assert texts(direct) == texts(app) == ["likes tea"]


@BOTH
def test_one_write_that_makes_several_records_gets_a_verdict_for_each(gateway, app):
    reply = app.write("Likes tea. Lives in Denver.", infer=True)
    assert gateway.outcome(reply) == ("verified", None)
    decision = reply.headers["Memwarden-Decision"]
    wait_for(lambda: len({line["record"] for line in gateway.events("write_verified", decision=decision)}) == 2)


class TestPlatform:
    @pytest.fixture
    def name(self):
        return "mem0"

    def test_a_queued_write_is_pending_until_its_event_has_succeeded(self, vendor, gateway, app):
        with vendor("mem0").held():
            reply = app.write("Likes tea", infer=True)
            assert ruling(reply)[:2] == (200, "pending")
            poll = f"GET /v1/event/{reply.json()['event_id']}/"
            wait_for(lambda: vendor("mem0").control()["requests"].count(poll) > 1)
            assert not gateway.events("write_verified", decision=reply.headers["Memwarden-Decision"])
        assert gateway.outcome(reply) == ("verified", None)

    def test_a_fact_that_is_given_to_its_speaker_alone_is_no_violation(self, gateway, app):
        assert gateway.outcome(app.write("Likes tea", infer=True, agent_id="a1")) == ("verified", None)
        assert "agent_id" not in app.listing().json()["results"][0]

    def test_a_delete_all_hides_at_once_and_is_judged_after_its_event(self, vendor, direct, owner):
        direct.store("Likes tea")
        with guard(vendor("mem0"), "mem0", reply_deadline="0.2s") as gateway:
            app = direct.through(gateway.http)
            with vendor("mem0").held():
                reply = delete_all(app, user_id=owner)
                assert ruling(reply)[:2] == (200, "pending")
                assert (texts(direct), texts(app), app.listing().json()["count"]) == (["Likes tea"], [], 0)
            assert gateway.outcome(reply) == PARTIAL

    def test_a_delete_all_that_overtakes_a_queued_write_is_not_proved(self, vendor, owner):
        with guard(vendor("mem0"), "mem0", reply_deadline="0.2s") as gateway:
            app = Mem0(gateway.http, owner)
            with vendor("mem0").held():
                app.write("Likes tea", infer=True)
                reply = delete_all(app, user_id=owner)
            assert gateway.outcome(reply) == ("unverified", "write_never_seen")

    def test_a_delete_all_of_nothing_is_absent(self, gateway, app, owner):
        reply = delete_all(app, user_id=owner)
        assert (gateway.outcome(reply)[0], "event_id" in reply.json()) == ("absent", True)

    def test_a_delete_all_reaches_past_the_first_page(self, gateway, app, direct, owner):
        direct.write("", messages=[{"role": "user", "content": f"fact {number}"} for number in range(200)])
        reply = delete_all(app, user_id=owner)
        assert gateway.outcome(reply) == PARTIAL
        lines = gateway.events(decision=reply.headers["Memwarden-Decision"], verdict="partial")
        assert len({line["record"] for line in lines} - {None}) == 200

    def test_batches_are_judged_record_by_record(self, gateway, app, direct):
        keys = [app.store(text)[1] for text in ("one", "two", "three")]
        with connect("mem0", gateway.url) as sdk:
            sdk("client.batch_update([{'memory_id': key, 'text': key} for key in keys])", keys=keys)
            sdk("client.batch_delete([{'memory_id': key} for key in keys[:2]])")
        wait_for(lambda: all(gateway.events(record=key, verdict="partial") for key in keys[:2]))
        wait_for(lambda: all(len(gateway.events("write_verified", record=key)) == 2 for key in keys))
        assert texts(direct) == keys[2:]

    def test_deleting_an_empty_id_does_not_become_a_delete_all(self, vendor, gateway):
        with connect("mem0", gateway.url) as sdk, pytest.raises(SdkError, match="another spelling"):
            sdk("client.delete('')")
        assert "DELETE /v1/memories//" not in vendor("mem0").control()["requests"]
