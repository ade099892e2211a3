"""The time that the in-process guard adds to a LangGraph store. Run by `make bench-wrappers`; prints JSON."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from redis import Redis

from memwarden.langgraph import guard

USERS, ITEMS_EACH = 30, 10
CALLS: dict[str, Callable[[BaseStore, tuple[str, str], str], object]] = {
    "put": lambda store, space, key: store.put(space, key, {"text": f"Fact {key} about {space}, who likes tea."}),
    "get": lambda store, space, key: store.get(space, key),
    "search": lambda store, space, key: store.search(space),
    "delete": lambda store, space, key: store.delete(space, key),
}


def measure(store: BaseStore, name: str, cpu: Callable[[], float]) -> dict[str, dict[str, float]]:
    """Milliseconds a call: the median on the clock, and the mean CPU time."""
    figures = {}
    for call, make in CALLS.items():
        times, before = [], cpu()
        for number in range(USERS * ITEMS_EACH):
            started = time.perf_counter()
            make(store, (name, f"user{number % USERS}"), str(number))
            times.append(time.perf_counter() - started)
        figures[call] = {"clock": statistics.median(times) * 1000, "cpu": (cpu() - before) / len(times) * 1000}
    return figures


def compare(inner: BaseStore, store: BaseStore, cpu: Callable[[], float]) -> dict[str, dict[str, float]]:
    bare, guarded = measure(inner, "bare", cpu), measure(store, "guarded", cpu)
    return {
        call: {
            "bare_ms": round(bare[call]["clock"], 3),
            "added_ms": round(guarded[call]["clock"] - bare[call]["clock"], 2),
            "added_cpu_ms": round(guarded[call]["cpu"] - bare[call]["cpu"], 2),
        }
        for call in CALLS
    }


def in_memory() -> dict[str, dict[str, float]]:
    with guard(inner := InMemoryStore()) as store:
        return compare(inner, store, time.process_time)


def in_a_file(directory: Path) -> dict[str, dict[str, float]]:
    """The CPU time is that of this process and Redis together."""

    def cpu() -> float:
        used = redis.info("cpu")
        return time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]

    with (
        SqliteStore.from_conn_string(str(directory / "store.db")) as inner,
        guard(inner, data_dir=directory / "state") as store,
        Redis(unix_socket_path=f"{directory}/state/index/redis.sock") as redis,
    ):
        inner.setup()
        return compare(inner, store, cpu)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print(json.dumps({"InMemoryStore": in_memory(), "SqliteStore": in_a_file(Path(name))}, indent=1))


if __name__ == "__main__":
    main()
