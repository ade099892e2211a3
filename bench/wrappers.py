"""The CPU time of calls through the in-process guard, beside the same calls on the bare store. Prints JSON.

`python -m bench.wrappers [STORE...]`, in the environment that `make bench-wrappers` makes. Needs Linux's /proc.
"""

import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from langgraph.store.base import BaseStore, GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from redis import Redis

import memwarden
from memwarden.langgraph import guard
from tests.vendors.processes import NO_TELEMETRY
from tests.vendors.servers import postgres

TURNS, USERS, CALLS_A_TURN, BATCH = 4, 5, 50, 500
# Rechecks would otherwise fall into the turns of other work.
POLICY = {"tenant": "bench", "reply_deadline": "60s", "forgets": {"rechecks": ["24h"]}}
Work = Iterator[tuple[str, int]]
"""Does one piece at each step, and gives its name and how many calls or items it had."""


class Bench(NamedTuple):
    bare: Any
    guarded: Any
    work: Callable[[Any, str], Work]
    servers: list[int]
    """The processes whose CPU time counts besides this one's."""


def _addresses(name: str, count: int) -> list[tuple[tuple[str, str], str]]:
    return [((name, f"user{number % USERS}"), str(number)) for number in range(count)]


def _fact(space: object, key: str) -> dict[str, str]:
    return {"text": f"Fact {key} about {space}, who likes tea."}


def langgraph_work(store: BaseStore, name: str) -> Work:
    calls = {
        "put": lambda space, key: store.put(space, key, _fact(space, key)),
        "get": store.get,
        "search": lambda space, _: store.search(space),
        "delete": store.delete,
    }
    for call, make in calls.items():
        for address in _addresses(name, CALLS_A_TURN):
            make(*address)
        yield call, CALLS_A_TURN
    ops = {
        "put": lambda space, key: PutOp(space, key, _fact(space, key)),
        "get": GetOp,
        "delete": lambda space, key: PutOp(space, key, None),
    }
    for call, make in ops.items():
        store.batch([make(*address) for address in _addresses(f"batch of {name}", BATCH)])
        yield f"{call}, an item of a batch", BATCH


def mem0_work(memory: Any, name: str) -> Work:
    texts = [f"Fact {number} about {name}, who likes tea." for number in range(10)]
    ids = [memory.add(text, user_id=name, infer=False)["results"][0]["id"] for text in texts]
    yield "add", len(ids)
    calls = {
        "get": memory.get,
        "search": lambda _: memory.search("tea", filters={"user_id": name}),
        "delete": memory.delete,
    }
    for call, make in calls.items():
        for memory_id in ids:
            make(memory_id)
        yield call, len(ids)


def _redis_in(home: Path) -> int:
    with Redis(unix_socket_path=f"{home}/state/index/redis.sock") as redis:
        return redis.info("server")["process_id"]


def _arguments(home: Path) -> dict[str, Path]:
    (home / "policy.yaml").write_text(json.dumps(POLICY))
    return {"policy": home / "policy.yaml", "data_dir": home / "state"}


@contextmanager
def in_memory(home: Path) -> Iterator[Bench]:
    with guard(inner := InMemoryStore(), policy=_arguments(home)["policy"]) as store:
        yield Bench(inner, store, langgraph_work, [])


@contextmanager
def in_sqlite(home: Path) -> Iterator[Bench]:
    with SqliteStore.from_conn_string(str(home / "store.db")) as inner, guard(inner, **_arguments(home)) as store:
        inner.setup()
        yield Bench(inner, store, langgraph_work, [_redis_in(home)])


@contextmanager
def in_postgres(home: Path) -> Iterator[Bench]:
    with postgres() as url, PostgresStore.from_conn_string(url) as inner, guard(inner, **_arguments(home)) as store:
        inner.setup()
        yield Bench(inner, store, langgraph_work, [_redis_in(home), inner.conn.info.backend_pid])


@contextmanager
def in_mem0(home: Path) -> Iterator[Bench]:
    """On a local Qdrant, with a stand-in for the embedder that costs next to nothing."""
    # Mem0 reads these as it is imported.
    os.environ.update(NO_TELEMETRY, MEM0_DIR=str(home / "mem0"))
    from memwarden.mem0 import guard
    from tests.vendors.guests.mem0_models import build_memory

    with guard(inner := build_memory("http://127.0.0.1:0", home=home), **_arguments(home)) as memory:
        yield Bench(inner, memory, mem0_work, [_redis_in(home)])


def _cpu_seconds(servers: list[int]) -> float:
    nanoseconds = sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in servers)
    return time.process_time() + nanoseconds / 1e9


def _take_a_turn(bench: Bench, store: Any, name: str) -> Counter[str]:
    """Seconds for each call or item."""
    spent, before = Counter[str](), _cpu_seconds(bench.servers)
    for piece, count in bench.work(store, name):
        after = _cpu_seconds(bench.servers)
        spent[piece], before = (after - before) / count, after
    return spent


def compare(bench: Bench) -> dict[str, dict[str, float]]:
    """The two take turns, since a shared machine's speed drifts."""
    bare, guarded = Counter[str](), Counter[str]()
    with memwarden.options() as outcomes:
        for turn in range(TURNS):
            bare += _take_a_turn(bench, bench.bare, f"bare{turn}")
            guarded += _take_a_turn(bench, bench.guarded, f"guarded{turn}")
    if {outcome.verdict for outcome in outcomes} != {"verified"}:
        raise SystemExit("not every write and forget was verified, and a guard that gives up would look cheap")
    return {
        piece: {
            "bare_us": round(bare[piece] / TURNS * 1e6),
            "guarded_us": round(guarded[piece] / TURNS * 1e6),
            "times_bare": round(guarded[piece] / bare[piece], 1),
        }
        for piece in bare
    }


STORES = {"memory": in_memory, "sqlite": in_sqlite, "postgres": in_postgres, "mem0": in_mem0}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(STORES):
        raise SystemExit(f"there is no store {min(unknown)}; the stores are {', '.join(STORES)}")
    for name in names or STORES:
        with tempfile.TemporaryDirectory() as home, STORES[name](Path(home)) as bench:
            print(json.dumps({name: compare(bench)}, indent=1), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
