"""Pieces of work, and what each costs at the vendor. The benchmark prints these figures, and tests assert the counts.

Each takes a meter and `way`, which is the meter's own server or a gateway in front of it.
"""

import base64
import random
import statistics
import time
import uuid
from array import array
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.vendors.dialects import Chroma, Mem0Oss, Zep
from tests.vendors.processes import wait_for


def _new_owner():
    return f"u{uuid.uuid4().hex[:12]}"


def _at_once(work, items, threads):
    with ThreadPoolExecutor(threads) as pool:
        return [reply.raise_for_status() for reply in pool.map(work, items)]


def _figures(exchanges, replies=()):
    figures = {"calls": len(exchanges), "kilobytes": round(sum(each.size for each in exchanges) / 1000, 1)}
    if replies:
        figures["seconds"] = round(max(reply.elapsed.total_seconds() for reply in replies), 2)
        figures["verdicts"] = dict(Counter(reply.headers.get("Memwarden-Verdict", "none") for reply in replies))
    return figures


def operations(meter, gateway, dialect):
    """The calls for one record through the gateway, the client's own included, until each has its verdict."""

    def calls(work):
        meter.take()
        if "Memwarden-Verdict" in (reply := work().raise_for_status()).headers:
            gateway.outcome(reply)
        return reply, len(meter.take())

    app = dialect(gateway.http, _new_owner())
    written, write = calls(lambda: app.write("Alice likes tea"))
    key = app.id_in(written)
    return {"write": write, "search": calls(lambda: app.search("tea"))[1], "forget": calls(lambda: app.forget(key))[1]}


# Chroma


def chroma_batch(meter, way, records, dimensions=384):
    """The vectors are sent as Chroma's client sends them."""
    app = Chroma(meter.server.http, _new_owner()).through(way.http)
    ids, noise = [f"note-{number}" for number in range(records)], random.Random(0)
    vectors = (array("f", [noise.random() for _ in range(dimensions)]) for _ in ids)
    columns = {
        "embeddings": [base64.b64encode(vector).decode() for vector in vectors],
        "documents": [f"Alice has told of {name}, and of much else." for name in ids],
        "metadatas": [{"user_id": f"user{number % 20}"} for number in range(records)],
    }
    figures = {}
    for verb, fields in (("add", columns), ("delete", {})):
        meter.take()
        reply = app.call(verb, ids=ids, **fields).raise_for_status()
        figures[verb] = _figures(meter.take(), [reply])
    return figures


# LangGraph


def fill_langgraph(server, items, size=200, under=()):
    """A new namespace with the keys 0, 1, 2 and so on."""
    note = {"namespace": [*under, owner := _new_owner()], "key": "", "value": {"text": "x" * size}, "copies": items}
    server.http.post("/runs/wait", json={"assistant_id": "remember", "input": note}, timeout=300).raise_for_status()
    return owner


def _put(way, owner, key, **fields):
    return way.http.put("/store/items", json={"namespace": [owner], "key": key, "value": {"text": key}, **fields})


def _delete(way, owner, key):
    return way.http.request("DELETE", "/store/items", json={"namespace": [owner], "key": str(key)})


def _search(way, owner):
    return way.http.post("/store/items/search", json={"namespace_prefix": [owner], "refresh_ttl": False})


def langgraph_deletes(meter, way, owner, keys):
    meter.take()
    replies = _at_once(lambda key: _delete(way, owner, key), keys, len(keys))
    return _figures(meter.take(), replies)


def _bystanders_latency(way, until):
    """The median milliseconds of another caller's writes, ten a second."""
    owner, seconds = _new_owner(), []
    while not (seconds and until()):
        seconds.append(_put(way, owner, f"k{len(seconds) % 10}").raise_for_status().elapsed.total_seconds())
        time.sleep(0.1)
    return round(statistics.median(seconds) * 1000, 1)


def langgraph_expiries(meter, gateway, count, quiet_seconds=3):
    """All fall due at one moment, soon after the last can have been written."""
    owner, trial, began = _new_owner(), min(count, 200), time.monotonic()
    _at_once(lambda key: _put(gateway, f"trial-{trial}", str(key), ttl=1440), range(trial), 8)
    due = time.monotonic() + 2 * (time.monotonic() - began) * count / trial + quiet_seconds + 1
    _at_once(lambda key: _put(gateway, owner, str(key), ttl=max(due - time.monotonic(), 1) / 60), range(count), 8)
    written, give_up_at = time.monotonic(), due + 60 + count / 5
    quiet = _bystanders_latency(gateway, lambda: time.monotonic() > written + quiet_seconds)
    time.sleep(max(due - time.monotonic(), 0))
    # A TTL runs from its write's arrival, a little after it was worked out.
    time.sleep(max(written + 1 - time.monotonic(), 0) + 0.5)
    search = _search(gateway, owner).raise_for_status()

    def expired():
        return gateway.log().count('"event":"record_expired"')

    busy = _bystanders_latency(gateway, lambda: expired() >= count or time.monotonic() > give_up_at)
    seconds, about_them = time.monotonic() - due, [each for each in meter.take() if owner in repr(each)]
    # Each write and its read-back came before, and the search's own reads are among the rest.
    figures = _figures(about_them[2 * count :])
    return figures | {
        "calls_each": round(figures["calls"] / count, 2),
        "verdicts": dict(Counter(line["verdict"] for line in gateway.events("record_expired"))),
        "seconds": round(seconds),
        "served_when_due": len(search.json()["items"]),
        "search_seconds": round(search.elapsed.total_seconds(), 2),
        "left_at_the_vendor": len(_search(meter.server, owner).json()["items"]),
        "others_median_ms": {"quiet": quiet, "meanwhile": busy},
    }


def langgraph_erasure(meter, gateway, count, people):
    """Of one of so many people, under the subjects `*.{subject}`. As the command does it: a preview comes first."""
    subject, *_ = [fill_langgraph(meter.server, count, under=["memories"]) for _ in range(people)]
    meter.take()
    began = time.monotonic()
    gateway.operate("erasures", subject=subject, preview=True).raise_for_status()
    decision = gateway.operate("erasures", subject=subject).raise_for_status().json()["decision"]
    (ended,) = wait_for(lambda: gateway.events(decision=decision, followed_derived=True), timeout=60 + count / 2)
    figures = _figures(exchanges := meter.take())
    return figures | {
        "calls_each": round(figures["calls"] / count, 2),
        "by_route": dict(Counter(each.line.partition("?")[0] for each in exchanges)),
        "verdicts": ended["counts"],
        "seconds": round(time.monotonic() - began),
    }


# Self-hosted Mem0


def _fill_mem0(meter, memories):
    app = Mem0Oss(meter.server.http, _new_owner())
    messages = [{"role": "user", "content": f"Fact number {number}"} for number in range(memories)]
    added = app.write("", messages=messages).raise_for_status().json()["results"]
    meter.take()
    return app, added[0]["id"]


def _with_embeddings(exchanges, reply):
    """Of these calls, only a search embeds a text."""
    return _figures(exchanges, [reply]) | {"embeddings": sum(each.line == "POST /search" for each in exchanges)}


def mem0_delete(meter, way, memories):
    app, first = _fill_mem0(meter, memories)
    reply = app.through(way.http).forget(first).raise_for_status()
    return _with_embeddings(meter.take(), reply)


def mem0_delete_all(meter, way, memories):
    app, _ = _fill_mem0(meter, memories)
    reply = way.http.delete("/memories", params={"user_id": app.owner}, timeout=300).raise_for_status()
    if way is not meter.server:
        way.outcome(reply)
    return _with_embeddings(meter.take(), reply)


# Zep's stand-in


def zep_add(meter, way, seconds):
    """The vendor takes that long to process it."""
    app = Zep(way.http, _new_owner())
    with meter.server.held():
        meter.take()
        reply = app.write("Alice likes tea").raise_for_status()
        time.sleep(seconds)
    if way is not meter.server:
        wait_for(lambda: way.outcome(reply))
    exchanges = [each for each in meter.take() if "_standin" not in each.line]
    return _figures(exchanges) | {"polls": sum("/tasks/" in each.line for each in exchanges)}
