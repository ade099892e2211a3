"""`memwarden scan` on the databases of the real LangGraph and Mem0, whose models are stand-ins."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import TypedDict

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore

from gateway.vendors.storage.scan import postgres as postgres_reader
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.search import search
from memwarden.mem0 import guard
from tests.scan import support
from tests.vendors.guests.langgraph_app import embed
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.processes import ROOT, wait_for
from tests.vendors.servers import postgres

NOWHERE = "http://127.0.0.1:0"
SAID = 'Zoë said "the door code\nis 4711" in 東京'
KINDS = {"sqlite": (SqliteStore, SqliteSaver), "postgres": (PostgresStore, PostgresSaver)}


def report(target, *options):
    if target.startswith("postgresql://"):
        done = support.run(target, *options, "--json")
    else:
        # In a process of its own, since the libraries have the files open in this one.
        command = [sys.executable, "-m", "gateway", "scan", target, *options, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert done.stderr == "" and "door" not in done.stdout
    return json.loads(done.stdout)


def findings(*arguments):
    document = report(*arguments)
    assert document["unsearched"] == []
    return {each["kind"]: each for each in document["findings"]}


def live_places(*arguments):
    document = report(*arguments)
    assert document["unsearched"] == []
    return {each["place"].removeprefix("public.") for each in document["findings"] if each["kind"] == "live_rows"}


@pytest.fixture(scope="module")
def server():
    with postgres() as url:
        yield url


@pytest.fixture
def url(server):
    with psycopg.connect(server, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {(name := f'd{uuid.uuid4().hex}')}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def database(url):
    with psycopg.connect(url, autocommit=True) as database:
        yield database


@pytest.fixture(params=list(KINDS))
def agent(request):
    """A target, with the store and the checkpointer that have it open."""
    target = request.getfixturevalue("url") if request.param == "postgres" else "agent.db"
    with ExitStack() as stack:
        store, saver = (stack.enter_context(kind.from_conn_string(target)) for kind in KINDS[request.param])
        store.setup()
        saver.setup()
        yield target, store, saver


class Turn(TypedDict):
    said: list[str]


def talk(saver, thread, text, **configurable):
    graph = StateGraph(Turn).add_node("listen", lambda turn: turn).add_edge(START, "listen").compile(saver)
    graph.invoke({"said": [text]}, {"configurable": {"thread_id": thread, **configurable}})


def test_expired_items_and_ownerless_threads_are_found_until_they_are_removed(agent):
    target, store, saver = agent
    for key, minutes in (("brief", 0.001), ("long", 60), ("lasting", None)):
        store.put(("memories", "ann"), key, {"text": SAID}, ttl=minutes)
    talk(saver, "anns", SAID, user_id="ann")
    talk(saver, "anns", SAID)
    talk(saver, "nobodys", SAID, customer="eve")

    found = wait_for(lambda: len(found := findings(target)) == 2 and found)
    assert {kind: each["ids"] for kind, each in found.items()} == {
        "expired_items": ["memories.ann/brief"],
        "ownerless_threads": ["nobodys"],
    }
    assert all(0 <= each["age"] < 100 for each in found.values())
    assert findings(target, "--subject-key", "customer")["ownerless_threads"]["ids"] == ["anns"]
    wait_for(store.sweep_ttl)
    saver.delete_thread("nobodys")
    assert findings(target) == {}


def test_a_text_and_a_subject_are_found_in_items_and_checkpoints(agent):
    target, store, saver = agent
    store.put(("memories", "ann"), "k", {"text": SAID})
    talk(saver, "t", SAID, user_id="ann")
    in_checkpoints = {"checkpoints.checkpoint", "writes.value"}
    if isinstance(saver, PostgresSaver):
        in_checkpoints = {"checkpoint_blobs.blob", "checkpoint_writes.blob"}
    assert live_places(target, "--text", SAID.upper()) == {"store.value", *in_checkpoints}
    assert live_places(target, "--subject", "ann") == {"store.prefix", "checkpoints.metadata"}
    store.delete(("memories", "ann"), "k")
    saver.delete_thread("t")
    assert live_places(target, "--text", SAID) == set()


class Scrambler:
    """A stand-in for AES, which LangGraph takes from a package of its own."""

    def encrypt(self, plaintext):
        return "aes", bytes(byte ^ 0x5A for byte in plaintext)


def test_encrypted_checkpoints_are_not_called_clean(agent):
    target, _, saver = agent
    saver.serde = EncryptedSerializer(Scrambler())
    talk(saver, "t", SAID)
    document = report(target, "--text", SAID)
    assert document["result"] == "incomplete" and "encrypted" in document["unsearched"][0]["reason"]


def test_the_embedding_of_a_deleted_item_is_found():
    with SqliteStore.from_conn_string("store.db", index={"embed": embed, "dims": 64, "fields": ["text"]}) as store:
        store.setup()
        for key in ("gone", "kept"):
            store.put(("memories", "ann"), key, {"text": SAID})
        store.delete(("memories", "ann"), "gone")
        assert findings("store.db")["orphaned_embeddings"]["ids"] == ["memories.ann/gone"]
        assert live_places("store.db", "--text", SAID) == {"store.value"}


def test_mem0_keeps_a_deleted_memory_and_its_message_unless_it_is_guarded():
    memory = build_memory(NOWHERE)
    ids = {user: memory.add(f"The door is {user}s", user_id=user)["results"][0]["id"] for user in ("ann", "bob", "eve")}
    with guard(memory) as guarded:
        guarded.delete(ids["eve"])
    assert findings("history.db") == {} and live_places("history.db", "--text", "is eves") == set()

    memory.delete(ids["ann"])
    found = findings("history.db")
    (message,) = memory.db.connection.execute("SELECT id FROM messages WHERE content LIKE '%anns'").fetchone()
    assert {kind: each["ids"] for kind, each in found.items()} == {
        "deleted_memories": [ids["ann"]],
        "messages_of_deleted_memories": [message],
    }
    assert all(0 <= each["age"] < 100 for each in found.values())
    places = {"history.old_memory", "history.new_memory", "messages.content"}
    assert live_places(".", "--text", "is anns") == places
    assert live_places("qdrant", "--text", "is bobs") == {"points.point"}
    with memory.db.connection as database:
        database.execute("DELETE FROM messages WHERE id = ?", [message])
    assert list(findings("history.db")) == ["deleted_memories"], "bob's message is the next, and is not ann's"


@pytest.mark.parametrize("others", [0, 20], ids=["sieved by the server", "sent whole"])
def test_every_sort_of_postgres_column_is_searched(url, database, others):
    database.execute(
        """
        CREATE SCHEMA "other one";
        CREATE DOMAIN raw AS bytea;
        CREATE TABLE "other one"."100% $1" (
            id int, part text, t text, j json, b jsonb, a text[], r raw, rs bytea[], PRIMARY KEY (id, part)
        ) PARTITION BY LIST (id);
        CREATE TABLE "100% $1 ""x" PARTITION OF "other one"."100% $1" DEFAULT
        """
    )
    long, document = "padding " * 9000 + SAID, json.dumps({"said": SAID})
    values = (long, document, document, [SAID.replace("\n", " ")], b"\0\xff" + SAID.encode(), [SAID.encode()])
    database.execute("""INSERT INTO "other one"."100%% $1" VALUES (7, 'p', %s, %s, %s, %s, %s, %s)""", values)
    database.execute('CREATE MATERIALIZED VIEW "other one".copy AS SELECT t FROM "other one"."100% $1"')
    texts = ['ZOË said "the door code', "東京", *(f"absent {number}" for number in range(others))]
    for first in range(2):
        scan = search(url, [Needle(text) for text in (texts[first], *texts[2:])], keys=1)
        assert scan.unsearched == []
        assert [(each.table, each.column, each.keys) for each in scan.findings] == [
            ("other one.copy", "t", [{"ctid": b"(0,1)"}]),
            *(('public.100% $1 "x', name, [{"id": b"7", "part": b"p"}]) for name in ("t", "j", "b", "a", "r", "rs")),
        ]


def test_what_postgres_does_not_show_is_named(url, database, monkeypatch):
    monkeypatch.setattr(postgres_reader, "_LOCK_WAIT", "10ms")
    database.execute(
        f"""
        CREATE ROLE {(user := f"u{uuid.uuid4().hex}")} LOGIN;
        CREATE TABLE open (v text); CREATE TABLE policed (v text); CREATE TABLE locked (v text);
        CREATE TABLE zipped (v bytea); CREATE TABLE scrambled (v bytea);
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO {user};
        CREATE TABLE private (v text);
        ALTER TABLE policed ENABLE ROW LEVEL SECURITY;
        INSERT INTO open VALUES ('tea'); INSERT INTO policed VALUES ('tea');
        INSERT INTO zipped VALUES ('\\x28b52ffd00');
        INSERT INTO scrambled SELECT 'plain' FROM generate_series(1, 2000);
        INSERT INTO scrambled VALUES (sha512('a') || sha512('b'));
        SELECT lo_from_bytea(0, 'tea')
        """
    )
    with database.transaction():
        database.execute("LOCK TABLE locked")
        scan = search(url.replace("test@", f"{user}@"), [Needle("tea")])
    assert [each.place for each in scan.findings] == ["public.open.v"]
    assert {each.place.removeprefix("public."): each.reason for each in scan.unsearched} == {
        "pg_largeobject": "large objects are not searched",
        "locked": "another session keeps it locked",
        "policed": "this user may not read all of its rows",
        "private": "this user may not read all of its rows",
        "scrambled.v": "it has values that are random bytes, as if encrypted or compressed",
        "zipped.v": "1 value(s) are marked as compressed",
    }


def test_a_scan_cannot_write_to_postgres(url, database):
    with postgres_reader.open_postgres(url) as reader, pytest.raises(Exception, match="ReadOnlySqlTransaction"):
        list(reader.query("CREATE TABLE made ()"))


def test_a_refused_login_is_one_line_without_the_password(server):
    with psycopg.connect(server, autocommit=True) as database:
        database.execute("CREATE ROLE ann LOGIN PASSWORD 'right'")
        rules = Path(database.execute("SHOW hba_file").fetchone()[0])
        rules.write_text("host all ann 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        database.execute("SELECT pg_reload_conf()")
    wrong = server.replace("test@", "ann:hunter2@")
    wait_for(lambda: "refused" in support.run(wrong).stderr)
    for target, says in {
        wrong: "the login was refused",
        server.replace("test@", "test:hunter2@") + "x": "there is no such database",
        server.replace("test@", "ann:hunter2%zz@"): "the URL is malformed",
    }.items():
        result = support.run(target, "--text", "tea")
        (line,) = result.output.splitlines()
        assert result.exit_code == 2 and says in line and "hunter2" not in line
