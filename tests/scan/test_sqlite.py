import base64
import bz2
import gzip
import json
import lzma
import random
import struct
import subprocess
import sys
import tracemalloc
import zlib
from contextlib import closing, contextmanager

import msgspec
import pytest
from cryptography.fernet import Fernet

from gateway.vendors.storage.scan import sqlite
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import Kind
from gateway.vendors.storage.scan.search import search
from tests.scan.support import SECRET, connect, found, make, report, unsearched

TEXT = ("--text", SECRET)
LIVE = ("live_rows", "notes.body")
APPLICATION = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
database.executescript("PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF")
for line in sys.stdin:
    database.executescript(line)
    print("done", flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a b?#%.db"


@contextmanager
def application(path):
    """In a process of its own, since locks are between processes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", APPLICATION, path], **pipes) as process:

        def execute(script):
            print(script, file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        yield execute


def test_text_json_and_blobs_are_searched(path):
    values = [SECRET, json.dumps({"said": SECRET}), b"\0\xff" + msgspec.msgpack.encode([0, SECRET])]
    (finding,) = report(make(path, "other", *values, None, 1.5, b""), *TEXT)["findings"]
    assert (finding["kind"], finding["place"], finding["ids"]) == (*LIVE, ["rowid 2", "rowid 3", "rowid 4"])


def test_a_number_is_searched_as_its_digits(path):
    assert found(make(path, 90210, 902101), "--subject", "90210") == {LIVE: 1}


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ('CREATE TABLE "a ""b" ("c ? %s"); INSERT INTO "a ""b" VALUES ({})', 'a "b.c ? %s'),
        ("CREATE TABLE t (k PRIMARY KEY) WITHOUT ROWID; INSERT INTO t VALUES ({})", "t.k"),
        ("CREATE TABLE t (rowid, oid); INSERT INTO t VALUES ({}, NULL)", "t.rowid"),
        ("CREATE TABLE t (rowid, _rowid_, oid); INSERT INTO t VALUES (NULL, NULL, {})", "t.oid"),
        (
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (-5e18, 0), (9223372036854775807, {})",
            "t.v",
        ),
        ("CREATE VIRTUAL TABLE t USING fts5(v); INSERT INTO t VALUES ({})", "t_content.c0"),
        ("CREATE TABLE t (v TEXT); INSERT INTO t VALUES (CAST(x'ff00' AS TEXT) || {})", "t.v"),
        ("CREATE VIEW v AS SELECT {}", "sqlite_master.sql"),
    ],
)
def test_every_sort_of_table_is_searched(path, script, place):
    make(path, then=script.format(f"'{SECRET}'"))
    assert found(path, *TEXT) == {("live_rows", place): 1}
    assert "4711" not in json.dumps(report(path, *TEXT)["findings"][0]["ids"])


def test_each_row_of_a_large_table_counts_once(path):
    make(path, *(f"{SECRET}, {SECRET} " * (number % 3 == 0) + "x" * 200 for number in range(6000)))
    assert found(path, *TEXT)[LIVE] == 2000


def test_a_match_does_not_span_two_columns(path):
    make(path, then="CREATE TABLE t (a, b); INSERT INTO t VALUES ('the door code', ' is 4711')")
    assert ("live_rows", "t.a") not in found(path, *TEXT)


@pytest.mark.parametrize("others", [0, 1, 300])
def test_a_deleted_row_is_in_free_space_until_a_vacuum(path, others):
    make(path, *["x" * 99] * others, f"note: {SECRET}", *["y" * 99] * others, then="DELETE FROM notes WHERE body < 'x'")
    assert found(path, *TEXT) == {("free_space", ""): 1}
    with closing(connect(path)) as database:
        database.execute("VACUUM")
    assert found(path, *TEXT) == {}


def test_the_log_is_told_from_the_file(path):
    with application(path) as execute:
        execute(f"PRAGMA journal_mode = WAL; CREATE TABLE notes (body); INSERT INTO notes VALUES ('{SECRET}')")
        assert found(path, *TEXT) == {LIVE: 1, ("write_ahead_log", ""): 1}
        execute("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA secure_delete = ON; DELETE FROM notes")
        assert found(path.parent, *TEXT) == {("replaced_pages", ""): 1}
        execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert found(path, *TEXT) == {}


def test_a_journal_that_is_kept_is_searched(path):
    make(path, SECRET, pragmas=["journal_mode = PERSIST", "secure_delete = ON"], then="DELETE FROM notes")
    assert found(path, *TEXT) == {("journal", ""): 1}


@pytest.mark.parametrize("where", ["live_rows", "free_space", "write_ahead_log"])
def test_a_text_that_spans_two_pages_is_found(path, where):
    """At each place in a value of several pages. A row that is deleted first takes the free list's own page."""
    texts = {at: f"secret number {at} of the long value" for at in range(8, 1500, 23)}
    log = ["journal_mode = WAL", "wal_autocheckpoint = 0"] * (where == "write_ahead_log")
    with closing(connect(path.with_name("live"), "page_size = 512", *log)) as database:
        database.execute("CREATE TABLE notes (body)")
        database.execute("INSERT INTO notes VALUES (?)", ["-" * 2000])
        for at, text in texts.items():
            database.execute(f"CREATE TABLE t{at} (body)")
            database.execute(f"INSERT INTO t{at} VALUES (?)", [("." * at + text).ljust(1700, ".")])
        database.execute("DELETE FROM notes")
        for at in texts if where != "live_rows" else ():
            database.execute(f"DELETE FROM t{at}")
        for suffix in ("", "-wal")[: 1 + bool(log)]:
            path.with_name(path.name + suffix).write_bytes(path.with_name("live" + suffix).read_bytes())
    stored = b"".join(each.read_bytes() for each in path.parent.glob("a b*"))
    cut = [text for text in texts.values() if text.encode() not in stored]
    assert len(cut) >= 3
    scan = search(str(path), [*map(Needle, cut), Needle("secret number 8 of the long valve")])
    assert {(each.kind.value, each.needle) for each in scan.findings} == {(where, n) for n in range(len(cut))}


def test_a_name_that_runs_into_the_next_deleted_column_is_not_called_clean(path):
    make(path, then="CREATE TABLE t (prefix, key); INSERT INTO t VALUES ('memories.ann', 'door'), ('anna', 'k')")
    assert found(path, "--subject", "ann") == {("live_rows", "t.prefix"): 1}
    with closing(connect(path)) as database:
        database.execute("DELETE FROM t WHERE key = 'door'")
        assert "run VACUUM" in unsearched(path, "--subject", "ann")["free space and logs"]
        database.execute("VACUUM")
    assert found(path, "--subject", "ann") == {}


@pytest.mark.parametrize(
    ("hide", "says"),
    [
        (gzip.compress, "compressed"),
        (zlib.compress, "compressed"),
        (bz2.compress, "compressed"),
        (lzma.compress, "compressed"),
        (lambda data: Fernet(Fernet.generate_key()).encrypt(data).decode(), "encrypted"),
    ],
)
def test_one_value_that_cannot_be_searched_is_named(path, hide, says):
    make(path, *["plain"] * 3000, hide(SECRET.encode() * 9))
    assert unsearched(path, *TEXT) == {"notes.body": f"1 value(s) are marked as {says}"}


@pytest.mark.parametrize("rows", [1, 5, 300])
def test_ciphertext_with_no_signature_is_named(path, rows):
    make(path, *(b"\x01" + random.Random(seed).randbytes(48) for seed in range(rows)))
    assert "random bytes" in unsearched(path, *TEXT)["notes.body"]


@pytest.mark.parametrize(
    ("value", "says"),
    [
        (random.Random(1).randbytes(200), "random bytes"),
        (base64.b64encode(SECRET.encode() * 2).decode(), "in base64"),
        ((SECRET.encode() * 2).hex(), "in hexadecimal"),
    ],
)
def test_a_newest_value_that_is_unreadable_is_named_among_plain_ones(path, value, says):
    make(path, *(f"plain value number {number}".encode() * 9 for number in range(500)), value)
    assert says in unsearched(path, *TEXT)["notes.body"]


@pytest.mark.parametrize(
    "value",
    ["他们昨天在北京买了三本很有意思的书", msgspec.msgpack.encode({"said": "The quick brown fox jumps, Lazy!"})],
)
def test_a_short_text_with_few_repeats_is_not_taken_for_ciphertext(path, value):
    assert found(make(path, value), *TEXT) == {}


def test_embeddings_and_digests_are_not_taken_for_ciphertext(path):
    rng = random.Random(1)
    vectors = [struct.pack("64f", *(rng.gauss(0, 0.1) for _ in range(64))) for _ in range(50)]
    assert found(make(path, *vectors, *(b"\x78\x9c" + each[2:] for each in vectors)), *TEXT) == {}
    assert found(make(path.with_name("digests"), *(rng.randbytes(32) for _ in range(50))), *TEXT) == {}


def test_a_database_in_utf16_has_only_its_rows_searched(path):
    document = report(make(path, SECRET, SECRET.encode(), pragmas=["encoding = 'UTF-16'"]), *TEXT)
    assert [each["count"] for each in document["findings"]] == [2]
    assert [each["place"] for each in document["unsearched"]] == ["free space and logs"]


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
@pytest.mark.parametrize("looked_for", [(), TEXT])
def test_a_scan_changes_no_file_and_makes_none(path, mode, looked_for):
    def files():
        return {each: (each.read_bytes(), each.stat().st_mtime_ns) for each in path.parent.iterdir()}

    make(path, SECRET, pragmas=[f"journal_mode = {mode}"])
    before = files()
    assert report(path, *looked_for)["targets"][0]["files"] == 1
    assert files() == before


def test_a_writer_that_never_waits_gets_in_during_a_scan(path):
    make(path, *["x"] * 5000)
    with application(path) as execute:

        def write(place, fraction):
            if place == "notes":
                execute(f"INSERT INTO notes VALUES ('{SECRET}')")

        (finding,) = search(str(path), [Needle(SECRET)], write).findings
    assert finding.kind is Kind.LIVE_ROWS and finding.count >= 5


def test_a_vacuum_during_the_scan_is_not_called_clean(path):
    """It numbers the rows anew, which moves the last one behind the scan."""
    make(path, *["x"] * 2000, SECRET, then="DELETE FROM notes WHERE rowid BETWEEN 2 AND 1000")
    with application(path) as execute:

        def vacuum(place, fraction):
            if place == "notes" and fraction > 0:
                execute("VACUUM")

        (part,) = search(str(path), [Needle(SECRET)], vacuum).unsearched
    assert "vacuumed" in part.reason


def test_a_database_that_is_woken_during_the_scan_is_not_called_clean(path):
    make(path, "x", pragmas=["journal_mode = WAL"])

    def write(place, fraction):
        if place == "sqlite_master":
            with application(path) as execute:
                execute("UPDATE notes SET body = 'y'")

    (part,) = search(str(path), [Needle(SECRET)], write).unsearched
    assert "changed during the scan" in part.reason


@pytest.mark.parametrize("looked_for", [(), TEXT])
def test_a_locked_file_is_one_line(path, monkeypatch, looked_for):
    monkeypatch.setattr(sqlite, "_LOCK_WAIT", 0.01)
    with application(make(path, "x")) as execute:
        execute("BEGIN EXCLUSIVE")
        assert unsearched(path, *looked_for) == {"": "another process keeps it locked"}


def test_the_bytes_of_a_damaged_file_are_still_searched(path):
    path.write_bytes(make(path, SECRET, *["x" * 500] * 100).read_bytes()[:20_000])
    document = report(path, *TEXT)
    assert [each["reason"] for each in document["unsearched"]] == ["it is damaged or cut short"]
    assert "file_bytes" in [each["kind"] for each in document["findings"]]


def test_no_damage_crashes_a_scan(path):
    whole = make(path, *[SECRET * 40] * 12, pragmas=["page_size = 512"], then="DELETE FROM notes WHERE rowid % 2")
    whole, rng = whole.read_bytes(), random.Random(1)
    for _ in range(60):
        damaged = bytearray(whole[: rng.choice([17, 99, 700, None, None, None, None])])
        for _ in range(8):
            at = rng.choice([rng.randrange(16, 512), rng.randrange(1, 30) * 512 + rng.randrange(12)])
            damaged[at : at + 1] = rng.randbytes(1)
        path.write_bytes(damaged)
        scan = search(str(path), [Needle(SECRET)])
        assert scan.findings or scan.unsearched


def test_memory_does_not_grow_with_the_file(path):
    make(path, *[f"{SECRET} {'x' * 20_000}"] * 1500)
    tracemalloc.start()
    try:
        (finding,) = search(str(path), [Needle(SECRET)]).findings
        assert finding.count == 1500 and tracemalloc.get_traced_memory()[1] < path.stat().st_size / 8
    finally:
        tracemalloc.stop()
