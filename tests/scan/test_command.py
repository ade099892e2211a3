import gzip
import os
import random
import subprocess
import sys

import pytest

from gateway.vendors.storage.scan import files
from gateway.vendors.storage.scan.postgres import name_of
from tests.scan.support import SECRET, found, make, report, run

TEXT = ("--text", SECRET)


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_exit_code_says_clean_found_or_incomplete():
    make("a.db", SECRET)
    assert run("a.db", "--text", "absent").exit_code == 0
    assert run("a.db", *TEXT).exit_code == 1
    assert run("a.db", "missing.db", *TEXT).exit_code == 2


def test_no_output_has_the_text_or_the_subject(tmp_path):
    make("a.db", then=f"CREATE TABLE cache (prompt PRIMARY KEY); INSERT INTO cache VALUES ('zelda: {SECRET}')")
    arguments = ("a.db", *TEXT, "--subject", "zelda")
    outputs = [run(*arguments, "-o", "r.html").output, run(*arguments, "--json").output]
    for output in [*outputs, (tmp_path / "r.html").read_text()]:
        assert "cache.prompt" in output and "rowid 1" in output
        assert "door" not in output and "zelda" not in output


def test_each_text_has_its_own_findings():
    document = report(make("a.db", "one", "three", "three"), "--text", "one", "--text", "two", "--text", "three")
    assert [(each["value"], each["count"]) for each in document["findings"]] == [("text 1", 1), ("text 3", 2)]


def test_names_from_the_database_stay_text(tmp_path):
    name = "<b>[red]\x1b[2J"
    make(path := "<i>\udcff.db", then=f'CREATE TABLE "{name}" (v); INSERT INTO "{name}" VALUES (\'{SECRET}\')')
    assert "<b>[red]\\x1b[2J.v" in run(path, *TEXT, "-o", "r.html").output
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page


def test_a_directory_is_searched_to_its_depths(tmp_path):
    (deep := tmp_path / "data/deep").mkdir(parents=True)
    make(deep / "no-extension", SECRET)
    (deep / "log.jsonl").write_text(f'{{"said": "{SECRET}"}}\n' * 2)
    (deep / "orphan.db-wal").write_text(SECRET)
    (deep / "empty").touch()
    (deep / "loop").symlink_to("..")
    os.mkfifo(deep / "pipe")
    document = report("data", *TEXT)
    assert document["unsearched"] == []
    assert [(each["source"], each["kind"], each["count"]) for each in document["findings"]] == [
        ("data/deep/log.jsonl", "file_bytes", 2),
        ("data/deep/no-extension", "live_rows", 1),
        ("data/deep/orphan.db-wal", "file_bytes", 1),
    ]


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (gzip.compress(SECRET.encode() * 9), "it is compressed"),
        (random.Random(1).randbytes(8192), "it is random bytes"),
        (SECRET.encode("utf-16"), "its text is in UTF-16"),
    ],
    ids=["gzip", "encrypted", "UTF-16"],
)
def test_a_file_that_cannot_be_searched_is_not_called_clean(tmp_path, data, says):
    (tmp_path / "file").write_bytes(data)
    result = run(".", *TEXT)
    assert result.exit_code == 2 and f"not searched: file: {says}" in result.stderr


def test_a_link_out_of_the_directory_is_named_and_not_followed(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/link").symlink_to(make(tmp_path / "a.db", SECRET))
    document = report("data", *TEXT)
    assert not document["findings"] and [each["source"] for each in document["unsearched"]] == ["data/link"]
    assert found("data/link", *TEXT) == {("live_rows", "notes.body"): 1}


@pytest.mark.parametrize("before", [0, 1, 10, 20, 21])
def test_a_text_at_the_edge_of_a_piece_counts_once(tmp_path, before):
    (tmp_path / "file").write_text("." * (files._PIECE - before) + SECRET + "." * 50)
    assert found("file", *TEXT) == {("file_bytes", ""): 1}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["missing.db"], "missing.db: no such file or directory"),
        (["missing.db", *TEXT], "missing.db: no such file or directory"),
        (["", *TEXT], "no such file or directory"),
        (["a.db"], "it has no tables of LangGraph, Mem0 or Chroma"),
        ([__file__], "it is not a SQLite database"),
        (["a.db", "--text", " "], "cannot be blank"),
        (["a.db", "--subject", "\udcff"], "must be valid UTF-8"),
        (["a.db", "--subject-key", "a'b"], "is a field's name"),
        (["a.db", *TEXT, "-o", "a.db"], "a.db exists and is not an HTML page"),
        (["a.db", *TEXT, "-o", "missing/r.html"], "cannot write missing/r.html"),
        (["postgresql+psycopg://ann:hunter2@127.0.0.1:1/db"], "a URL that starts with postgresql://"),
        (["host=127.0.0.1 port=1 password=hunter2"], "a URL that starts with postgresql://"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, says):
    before = make(tmp_path / "a.db", SECRET).read_bytes()
    result = run(*arguments)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2 and says in line and "hunter2" not in result.output
    assert (tmp_path / "a.db").read_bytes() == before and not (tmp_path / "missing.db").exists()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("postgresql://ann:hunter2@db:5432/app", "postgresql://db:5432/app"),
        ("postgres://db/app?password=hunter2", "postgres://db/app"),
        ("postgresql://[::1]/app", "postgresql://[::1]/app"),
        ("postgresql://ann:hun@ter2@db/app", "postgresql://..."),
        ("postgresql://ann:hun/ter2@db/app", "postgresql://..."),
        ("postgresql://ann:hunter2/app", "postgresql://..."),
        ("postgresql://db?password=hun@ter2", "postgresql://..."),
    ],
)
def test_a_urls_name_has_no_part_of_its_password(url, name):
    assert name_of(url) == name


def test_a_terminal_is_shown_progress():
    make("a.db", SECRET)
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "gateway", "scan", "a.db", *TEXT]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"Reading a.db" in shown and b"Reading" not in done.stdout and b"notes.body" in done.stdout
