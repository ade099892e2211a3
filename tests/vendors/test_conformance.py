"""What holds for every profile, whatever its vendor."""

import asyncio
import contextlib
import time

import httpx
import pytest
from aiohttp import web

from gateway.vendors.profile.model import load_profile, shipped_profiles
from tests.support.stub import Meddler
from tests.vendors.dialects import DIALECTS
from tests.vendors.gateways import profile_of, ruling
from tests.vendors.processes import wait_for
from tests.vendors.programs import run_program


@pytest.fixture(
    params=[pytest.param(name, marks=[] if name == "reference" else pytest.mark.vendor) for name in DIALECTS]
)
def name(request):
    return request.param


@pytest.fixture
def gateway(guarded, name):
    return guarded(name)


@pytest.fixture
def direct(vendor, name, owner):
    return DIALECTS[name](vendor(name).http, owner)


@pytest.fixture
def app(direct, gateway):
    return direct.through(gateway.http)


@pytest.fixture
def text(owner):
    return f"the door code of {owner} is 4711"


def test_every_http_profile_is_in_this_suite():
    assert set(map(profile_of, DIALECTS)) == {name for name in shipped_profiles() if load_profile(name).mcp is None}


def test_an_ordinary_program_gets_what_it_gets_directly(vendor, direct_results, gateway, name, owner):
    assert run_program(name, gateway.url, owner, upstream=vendor(name).url) == direct_results(name)


def test_a_write_gets_the_strongest_verdict_that_its_vendor_allows(gateway, app, text):
    reply, key = app.store(text)
    assert gateway.outcome(reply) == app.written
    assert all(text in read.text for read in (app.get(key), app.listing(), app.search(text)))


def test_a_forget_gets_the_strongest_verdict_that_its_vendor_allows(gateway, app, direct, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    _, other = app.store("likes green tea " + app.owner)
    assert gateway.outcome(app.forget(key).raise_for_status()) == app.forgotten
    assert not app.shows(key, text)
    assert not direct.shows(key, text)
    assert app.shows(other, "likes green tea")
    assert "door code" not in gateway.log()


def test_a_record_older_than_the_gateway_is_forgotten_as_well(gateway, app, direct, text):
    _, key = direct.store(text)
    assert gateway.outcome(app.forget(key).raise_for_status()) == app.forgotten
    assert not app.shows(key, text)


def test_a_forgotten_record_reads_like_one_that_never_was(gateway, app, direct, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    app.forget(key).raise_for_status()
    assert app.get(key).status_code == direct.get(app.unused_id()).status_code
    assert app.get(key).headers["Memwarden-Tombstone"]


def test_a_repeated_forget_gives_the_same_tombstone(gateway, app, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    first, second = (app.forget(key).raise_for_status() for _ in range(2))
    assert first.headers["Memwarden-Decision"] == second.headers["Memwarden-Decision"]


def test_forgetting_nothing_proves_nothing(app, direct):
    reply = app.forget(app.unused_id())
    assert reply.status_code == direct.forget(app.unused_id()).status_code
    assert ruling(reply)[1] == ("absent" if reply.is_success else None)


def test_the_gateway_holds_a_ttl_that_the_vendor_never_heard_of(gateway, app, direct, text):
    reply = app.write(text, headers={"Memwarden-TTL": "3"})
    key, deadline = app.id_in(reply), time.monotonic() + 3
    assert gateway.outcome(reply)[0] == "enforced"
    wait_for(lambda: time.monotonic() > deadline)
    assert text not in app.get(key).text + app.listing().text
    wait_for(lambda: not direct.shows(key, text))


def test_forgotten_text_is_flagged_when_it_is_written_again(gateway, app, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    app.forget(key).raise_for_status()
    again, key = app.store(text)
    gateway.event("reanimation_flagged", decision=again.headers["Memwarden-Decision"])
    assert app.shows(key, text)


@pytest.mark.parametrize("field", ["userId", "expires_in"])
def test_a_scope_or_ttl_that_the_vendor_would_drop_is_refused(app, direct, text, field):
    reply = app.write(text, **{field: "300"})
    assert ruling(reply) == (422, "violated", "unknown_field")
    assert field in reply.json()["message"]
    assert text not in direct.listing().text


def test_a_caller_hides_only_what_the_vendor_lets_it_delete(vendor, name, gateway, app, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    reply = app.forget(key, headers=dict.fromkeys(vendor(name).headers, "wrong"))
    assert (reply.status_code == 401) == app.shows(key, text) == app.checks_credentials


def test_a_forgotten_record_is_restored_if_it_can_keep_its_id(gateway, app, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    app.forget(key).raise_for_status()
    restored = gateway.operate("restores", record=app.record.format(owner=app.owner, key=key))
    assert restored.is_success == app.shows(key, text) == app.can_restore
    assert app.can_restore or "not_restorable" in restored.text


def test_erasing_an_owner_takes_all_their_records_and_nobody_elses(gateway, app, direct, text):
    neighbour = type(app)(app.http, f"{app.owner}2")
    (reply, known), (_, older), (_, kept) = (
        app.store(text),
        direct.store(f"{app.owner} swims"),
        neighbour.store(f"{text}0"),
    )
    gateway.outcome(reply)
    decision = gateway.operate("erasures", scope=app.subject()).raise_for_status().json()["decision"]
    (summary,) = wait_for(lambda: [line for line in gateway.events(decision=decision) if "counts" in line])
    assert (summary["verdict"], summary["reason"]) == app.forgotten
    assert not direct.shows(known, text)
    assert not direct.shows(older, "swims")
    assert neighbour.shows(kept, f"{text}0")


@pytest.fixture
async def meddled(start, vendor, name, direct, text):
    """A stored record, and a gateway that reaches its vendor through a meddler."""
    async with Meddler(vendor(name)).serving() as meddler:
        policy = {"reply_deadline": "20s", "proof_deadline": "1s", "forgets": {"at_vendor": "delete"}}
        stack = await start(upstream=meddler.url, profile=profile_of(name), policy=policy)
        with contextlib.closing(
            httpx.Client(base_url=stack.gateway.url, headers=vendor(name).headers, timeout=60)
        ) as http:
            _, key = await asyncio.to_thread(direct.store, text)
            yield meddler, direct.through(http), key


async def test_a_delete_that_the_vendor_ignores_is_not_proved_and_the_record_is_hidden(meddled, direct, text):
    meddler, app, key = meddled
    meddler.meddle = lambda request, _: web.json_response({"success": True}) if app.is_delete(request) else None
    reply = await asyncio.to_thread(app.forget, key)
    assert ruling(reply) == (424, "violated", "still_present")
    assert text in direct.get(key).text
    reads = await asyncio.to_thread(lambda: app.get(key).text + app.listing().text)
    assert text not in reads


@pytest.mark.parametrize(("status", "body"), [(404, {"detail": "Not Found"}), (200, {}), (500, {})])
async def test_a_check_that_shows_nothing_is_no_proof(meddled, status, body):
    meddler, app, key = meddled

    def break_after_the_delete(request, forward):
        if app.is_delete(request):
            meddler.meddle = lambda *_: web.json_response(body, status=status)
        return forward()

    meddler.meddle = break_after_the_delete
    assert ruling(await asyncio.to_thread(app.forget, key))[1] == "unverified"
