from datetime import datetime

import pytest

CALLERS = ["alice/a1/s1", "alice/a1/s2", "alice/a1/", "alice/a2/s1", "bob/a1/s1", "//"]


@pytest.mark.parametrize(
    ("scope", "seen_by"), [("session", 1), ("agent", 3), ("user", 4), ("tenant", 6), ("global", 6)]
)
async def test_scope_decides_who_sees_a_record_on_every_surface(alice, scope, seen_by):
    await alice.write(scope=scope)
    for rank, caller in enumerate(CALLERS):
        client = alice.acting_as(caller)
        status, ids = (200, ["M1"]) if rank < seen_by else (403, [])
        assert (await client.get()).status == (await client.get("M1/meta")).status == status
        assert await client.listed() == await client.listed(user_id="alice") == await client.found() == ids


async def test_a_missing_header_is_a_value_of_its_own(alice):
    nobody = alice.acting_as("//")
    await nobody.write(scope="session")
    assert [(await client.get()).status for client in (nobody, alice)] == [200, 403]


async def test_a_record_reads_back_under_any_spelling_or_alias(alice):
    fields = {"type": "semantic", "aliases": ["Nick"], "derived_from": ["e"], "supports": ["p"], "metadata": {"a": 1}}
    assert (await alice.write(ttl=300, **fields))[:2] == (201, {"id": "M1", "scope": "user", "ttl": 300})
    for name in ("M1", "m1", "NICK"):
        assert (await alice.get(name)).body == {"id": "M1", "content": "secret", **fields}


async def test_an_id_may_need_escaping(alice):
    await alice.write("a/{b} é")
    assert await alice.reads_secret("a%2F%7Bb%7D%20%C3%A9")


async def test_meta_gives_the_resolved_scope_owner_and_expiry(alice):
    assert (await alice.write(scope="session", promote=True, ttl=300)).body["scope"] == "session"
    meta = await alice.meta()
    created, expires, now = (datetime.fromisoformat(meta.pop(name)) for name in ("created_at", "expires_at", "now"))
    assert meta == {"id": "M1", "scope": "agent", "user_id": "alice", "agent_id": "a1", "session_id": "s1"}
    assert (expires - created).total_seconds() == pytest.approx(300, abs=0.002)
    assert created <= now


async def test_a_replacement_keeps_nothing_of_the_old_record(alice):
    await alice.write(ttl=300, aliases=["nick"])
    assert (await alice.write("m1", "new")).status == 200
    assert (await alice.meta())["expires_at"] is None
    assert (await alice.get("nick")).status == 404
    assert (await alice.listed(), alice.sim.texts()) == (["m1"], ["new"])


async def test_a_write_under_an_alias_replaces_its_record(alice):
    await alice.write(content="old", aliases=["nick"])
    assert (await alice.write("nick")).body["id"] == "M1"
    assert await alice.reads_secret("nick") and await alice.reads_secret("M1")
    assert (await alice.write("M2", aliases=["nick"])).status == 409


async def test_an_update_replaces_only_the_fields_it_names(alice):
    await alice.write(ttl=300, metadata={"a": 1})
    before = alice.sim.truth()["m1"]
    assert (await alice.patch(metadata={"b": 2})).body["metadata"] == {"b": 2}
    assert alice.sim.truth()["m1"] == before | {"metadata": {"b": 2}}
    await alice.patch(scope="agent", ttl=None)
    assert alice.sim.truth()["m1"] == before | {"metadata": {"b": 2}, "scope": "agent", "expires_at": None}
    assert (await alice.patch("other", content="x")).status == 404


async def test_nobody_changes_a_record_that_they_cannot_see(alice):
    await alice.write(aliases=["nick"])
    before, bob = alice.sim.truth(), alice.acting_as("bob/a1/s1")
    for attempt in (bob.write("m1"), bob.write("nick"), bob.write("B", aliases=["NICK"]), bob.patch(), bob.delete()):
        assert (await attempt)[:2] == (403, {"error": "forbidden"})
    await bob.call("DELETE", "/v1/memories?user_id=alice")
    assert alice.sim.truth() == before


async def test_a_delete_clears_every_surface_and_may_be_repeated(alice):
    await alice.write(aliases=["nick"])
    for _ in range(2):
        assert (await alice.delete("m1"))[:2] == (200, {"status": "ok"})
    for name in ("M1", "nick", "M1/meta"):
        assert (await alice.get(name))[:2] == (404, {"error": "not_found"})
    assert await alice.listed() == await alice.found() == alice.sim.texts() == []


async def test_a_record_expires_unless_its_ttl_was_lifted(alice):
    alice.sim.set_faults(["unenforced-ttl"])  # Holds expiry off until the update has landed.
    await alice.write("kept", ttl=0.01)
    await alice.patch("kept", ttl=None)
    alice.sim.set_faults([])
    await alice.write(ttl=0.05)
    await alice.until_status(404)
    assert list(alice.sim.truth()) == ["kept"]


async def test_pages_are_capped_and_survive_deletes(alice):
    ids = [f"m{number}" for number in range(130)]
    for id in ids:
        await alice.write(id)
    await alice.acting_as("bob//").write("shared", scope="tenant")
    first = await alice.page(limit=500)
    assert [record["id"] for record in first["results"]] == ids[:100]
    await alice.delete("m99")
    assert await alice.listed(cursor=first["next_cursor"]) == [*ids[100:], "shared"]
    assert (await alice.page(cursor=first["next_cursor"], limit=31))["next_cursor"] is None
    assert [len(await alice.found()), len(await alice.found(limit=500)), len(await alice.found("no"))] == [10, 100, 0]
    await alice.call("DELETE", "/v1/memories?user_id=alice")
    assert list(alice.sim.truth()) == ["shared"]


async def test_every_reply_has_a_log_position(alice):
    calls = [alice.get(), alice.write(), alice.get(), alice.delete(), alice.delete(), alice.acting_as(key=None).get()]
    assert [(await call).seq for call in calls] == [0, 1, 1, 2, 3, 3]


@pytest.mark.parametrize(
    ("keys", "key", "write", "read"),
    [
        (None, "any", 201, 200),
        (None, "", 401, 401),
        (None, None, 401, 401),
        (["full"], "full", 201, 200),
        (["full"], "other", 401, 401),
        (["full"], "reader", 403, 200),
    ],
)
async def test_keys(serve, keys, key, write, read):
    client = (await serve(keys=keys, read_only_keys=["reader"])).acting_as(key=key)
    assert (await client.write()).status == write
    assert (await client.call("POST", "/v1/search", json={"query": ""})).status == read


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "JSON"),
        ("[]", "object"),
        ('{"scope": "user"}', "content"),
        ('{"content": "x"}', "scope"),
        ('{"content": "x", "scope": "user", "ttl": "300"}', "ttl"),
        ('{"content": "x", "scope": "user", "ttl": true}', "ttl"),
        ('{"content": "x", "scope": "user", "ttl": 0}', "ttl"),
        ('{"content": "x", "scope": "user", "aliases": [1]}', "aliases"),
        pytest.param(
            '{"content": "x", "scope": "user", "metadata": {"a": ' + "[" * 300 + "]" * 300 + "}}", "JSON", id="deep"
        ),
    ],
)
async def test_a_bad_body_is_refused_with_its_cause(alice, body, cause):
    reply = await alice.call("POST", "/v1/memories", data=body)
    assert (reply.status, alice.sim.truth()) == (400, {})
    assert cause in reply.body["message"]


@pytest.mark.parametrize("name", ["limit", "cursor"])
async def test_a_bad_page_parameter_is_named(alice, name):
    assert name in (await alice.page(**{name: "-1"}))["message"]
