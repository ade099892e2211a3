"""Small databases, and the scan's report as the tests compare it."""

import json
import sqlite3
from contextlib import closing

from typer.testing import CliRunner

from gateway.cli.main import app

SECRET = "the door code is 4711"


def connect(path, *pragmas):
    """As upstream SQLite behaves. Debian's build overwrites deleted rows, which would hide what is tested."""
    database = sqlite3.connect(path, isolation_level=None)
    for pragma in ("secure_delete = OFF", "synchronous = OFF", *pragmas):
        database.execute(f"PRAGMA {pragma}")
    return database


def make(path, *values, pragmas=(), then=""):
    """A table `notes`, with each value as the `body` of a row."""
    with closing(connect(path, *pragmas)) as database:
        database.executescript("BEGIN; CREATE TABLE notes (body)")
        database.executemany("INSERT INTO notes VALUES (?)", [(value,) for value in values])
        database.executescript(then)
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["scan", *map(str, arguments)], catch_exceptions=False)


def report(*arguments):
    result = run(*arguments, "--json")
    document = json.loads(result.stdout)
    assert result.exit_code == (2 if document["unsearched"] else 1 if document["findings"] else 0)
    return document


def found(*arguments):
    """Of a scan that must be complete: the count of each kind in each place."""
    document = report(*arguments)
    assert document["unsearched"] == []
    return {(each["kind"], each["place"]): each["count"] for each in document["findings"]}


def unsearched(*arguments):
    return {each["place"]: each["reason"] for each in report(*arguments)["unsearched"]}
