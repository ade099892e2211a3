"""`memwarden scan` beside `grep -c` on a SQLite file, and beside `pg_dump | grep` on Postgres.

Run it in the wrappers' environment, as `make bench-scan` does. It takes a size in megabytes, and removes its data.
"""

import json
import os
import random
import shlex
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore

from tests.vendors.processes import installed
from tests.vendors.servers import postgres

TEXT = "the door code is 4711"
ROUNDS = 3
# A process starts with its parent's peak of memory, so the commands get a small parent.
METER = """
import os, resource, sys
os.system(sys.argv[1])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
"""
READ_ROWS = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
print(sum(1 for table in ("store", "checkpoints") for _ in database.execute(f"SELECT * FROM {table}")), "rows")
"""
COMMON = "the is a of to and in code door user likes".split()  # noqa: SIM905


def prose(rng, words, count):
    return " ".join(rng.choices(words, k=count))


def rows(megabytes):
    """Pairs of a store's item of about 0.5 kB and a checkpoint's value of 1 to 12 kB. One pair has the text."""
    rng, serde = random.Random(1), JsonPlusSerializer()
    words = ["".join(rng.choices("etaoinshrdlucmfwypvbgk", k=rng.randint(2, 9))) for _ in range(5000)] + COMMON * 150
    sentences = [prose(rng, words, 40) for _ in range(20_000)]
    number = size = 0
    while size < megabytes * 10**6:
        said = rng.choices(sentences, k=rng.randint(4, 50)) + [TEXT] * (number == 50)
        item, value = json.dumps({"text": " ".join(said[-2:])}), serde.dumps_typed({"messages": said})[1]
        yield str(number), item, value
        number, size = number + 1, size + len(item) + len(value)


def fill_sqlite(path, megabytes):
    with SqliteStore.from_conn_string(str(path)) as store, SqliteSaver.from_conn_string(str(path)) as saver:
        store.setup()
        saver.setup()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = OFF")
        for id, item, value in rows(megabytes):
            database.execute("INSERT INTO store (prefix, key, value) VALUES ('memories', ?, ?)", (id, item.encode()))
            database.execute("INSERT INTO checkpoints VALUES (?, '', '1', NULL, 'msgpack', ?, '{}')", (id, value))
        database.commit()


def fill_postgres(url, megabytes):
    with PostgresStore.from_conn_string(url) as store, PostgresSaver.from_conn_string(url) as saver:
        store.setup()
        saver.setup()
    with (
        psycopg.connect(url) as one,
        psycopg.connect(url) as other,
        one.cursor().copy("COPY store (prefix, key, value) FROM STDIN") as items,
        other.cursor().copy("COPY checkpoint_blobs FROM STDIN") as blobs,
    ):
        for id, item, value in rows(megabytes):
            items.write_row(("memories", id, item))
            blobs.write_row((id, "", "messages", "1", "msgpack", value))
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("VACUUM")
        database.execute("CHECKPOINT")
        return database.execute("SELECT pg_database_size(current_database())").fetchone()[0]


def server_cpu(url):
    """Of the backends that have ended, which the kernel adds to their parent."""
    with psycopg.connect(url, autocommit=True) as database:
        while database.execute("SELECT count(*) FROM pg_stat_activity WHERE client_port > 0").fetchone()[0] > 1:
            time.sleep(0.01)
        parent = Path(f"/proc/{database.info.backend_pid}/stat").read_text().split()[3]
    time.sleep(0.5)  # For the parent to collect them.
    return sum(map(int, Path(f"/proc/{parent}/stat").read_text().split()[15:17])) / os.sysconf("SC_CLK_TCK")


def timed(command, expected, url):
    """Wall and CPU seconds, the server's included, and the most memory that a process of the command held."""
    server, start = server_cpu(url) if url else 0, time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", METER, command], capture_output=True, text=True)
    wall = time.perf_counter() - start
    assert expected in done.stdout, done.stdout + done.stderr
    cpu, kilobytes = map(float, done.stderr.split())
    server = server_cpu(url) - server if url else 0
    return {"wall": wall, "cpu": cpu + server, "peak_mb": kilobytes / 1024}


def compare(commands, url=None):
    """They take turns, since the machine's speed drifts. The first is the one to compare with."""
    runs = [{name: timed(*command, url) for name, command in commands.items()} for _ in range(ROUNDS)]
    medians = {
        name: {figure: round(statistics.median(run[name][figure] for run in runs), 2) for figure in figures}
        for name, figures in runs[0].items()
    }
    first = next(iter(medians.values()))
    return {name: each | {"cpu_ratio": round(each["cpu"] / first["cpu"], 2)} for name, each in medians.items()}


def scans(target):
    scan = [sys.executable, "-m", "gateway", "scan", str(target), "--text", TEXT]
    more = [word for number in range(99) for word in ("--text", f"user {number} likes a door of oak")]
    return {"scan": (shlex.join(scan), "2 findings."), "scan, 100 texts": (shlex.join(scan + more), "2 findings.")}


def main(megabytes):
    with tempfile.TemporaryDirectory(prefix="bench-scan-") as home:
        fill_sqlite(path := Path(home) / "agent.db", megabytes)
        grep = f"grep -c {shlex.quote(TEXT)} {path}"
        read = shlex.join([sys.executable, "-c", READ_ROWS, str(path)])
        figures = compare({"grep -c": (grep, "2\n"), "reading the rows": (read, "rows"), **scans(path)})
        print(json.dumps({"sqlite": {"megabytes": path.stat().st_size // 10**6, **figures}}, indent=1), flush=True)
    with postgres() as url:
        size = fill_postgres(url, megabytes)
        # It finds only the item: a dump has the checkpoint in hexadecimal.
        dump = f"{installed('postgres/pg_dump')} {url} | grep -c {shlex.quote(TEXT)}"
        figures = compare({"pg_dump | grep -c": (dump, "1\n"), **scans(url)}, url)
        print(json.dumps({"postgres": {"megabytes": size // 10**6, **figures}}, indent=1))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
