"""The search as a gateway or a wrapper calls it."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing

import pytest

from gateway.vendors.storage.scan.child import search_in_subprocess
from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import Kind
from tests.scan.support import SECRET, connect, make

ANOTHER_WRITER = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
CACHE = """
    CREATE TABLE cache (owner, number, answer, PRIMARY KEY (owner, number));
    INSERT INTO cache VALUES ('ann', 1, 'likes tea'), ('bob', 2, 'likes tea'), ('eve', 3, 'likes tea');
    DELETE FROM notes WHERE rowid = 1
"""


async def test_many_texts_get_their_places_and_this_process_keeps_its_lock(tmp_path):
    path = make(tmp_path / "a.db", "lives in Oslo", SECRET, then=CACHE)
    needles = [Needle(text) for text in (SECRET, "likes tea", "lives in Oslo", *(f"absent {n}" for n in range(200)))]
    with closing(connect(path)) as mine:
        mine.execute("BEGIN IMMEDIATE")
        scan = await search_in_subprocess(str(path), needles, keys=2)
        other = subprocess.run([sys.executable, "-c", ANOTHER_WRITER, path], capture_output=True, text=True)
    assert "database is locked" in other.stderr
    cached = [{"owner": b"ann", "number": b"1"}, {"owner": b"bob", "number": b"2"}]
    assert [(each.needle, each.kind, each.table, each.column, each.count, each.keys) for each in scan.findings] == [
        (0, Kind.LIVE_ROWS, "notes", "body", 1, [{"rowid": b"2"}]),
        (1, Kind.LIVE_ROWS, "cache", "answer", 3, cached),
        (2, Kind.FREE_SPACE, "", "", 1, []),
    ]
    assert scan.unsearched == [] and "bob" not in repr(scan)


@pytest.mark.parametrize(("python", "says"), [("/bin/false", "status 1"), ("/missing", "could not be started")])
async def test_a_process_that_fails_is_not_a_clean_scan(tmp_path, monkeypatch, python, says):
    monkeypatch.setattr(sys, "executable", python)
    (part,) = (await search_in_subprocess(str(make(tmp_path / "a.db")), [Needle(SECRET)])).unsearched
    assert says in part.reason


async def test_cancelling_ends_the_process(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\ncat > /dev/null\necho $$ > {tmp_path}/pid\nexec sleep 30\n")
    python.chmod(0o755)
    os.mkfifo(tmp_path / "pid")
    monkeypatch.setattr(sys, "executable", str(python))
    searching = asyncio.create_task(search_in_subprocess("a.db", [Needle(SECRET)]))
    pid = int(await asyncio.to_thread((tmp_path / "pid").read_text))
    searching.cancel()
    await asyncio.wait([searching])
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
