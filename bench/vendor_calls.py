"""What work costs at the vendor, directly and through the gateway, at a usual size and at ten times it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tests.vendors import costs
from tests.vendors.dialects import DIALECTS
from tests.vendors.gateways import guard, profile_of
from tests.vendors.meter import metered
from tests.vendors.servers import serve

# Rechecks would otherwise fall into the counts of other work.
_NO_RECHECKS = {"forgets": {"rechecks": ["24h"]}}


@contextmanager
def _ways(name: str, **policy: object) -> Iterator[tuple]:
    with serve(name) as server, metered(server) as meter, guard(meter.server, name, **policy) as gateway:
        yield meter, gateway


def _both(meter, gateway, work: Callable) -> dict:
    figures = {"direct": work(meter, meter.server), "memwarden": work(meter, gateway)}
    print(figures, file=sys.stderr)
    return figures


def operations() -> dict:
    figures = {}
    for name in (name for name in DIALECTS if name == profile_of(name)):
        with _ways(name, **_NO_RECHECKS) as (meter, gateway):
            figures[name] = costs.operations(meter, gateway, DIALECTS[name])
    return figures


def langgraph() -> dict:
    figures = {}
    with _ways("langgraph", reply_deadline="5s", **_NO_RECHECKS) as (meter, gateway):
        for items, size in ((200, 200), (2000, 200), (20_000, 200), (70, 100_000), (700, 100_000)):
            owner, keys = costs.fill_langgraph(meter.server, items, size), iter(range(items))
            for count in (1, 10) if size == 200 else (1,):

                def work(meter, way, owner=owner, keys=keys, count=count) -> dict:
                    return costs.langgraph_deletes(meter, way, owner, [next(keys) for _ in range(count)])

                figures[f"{count} deleted among {items} of {size} bytes"] = _both(meter, gateway, work)
    return figures


def expiries() -> dict:
    """With the default rechecks, so those that fall due meanwhile are counted. Directly, nothing expires at all."""
    figures = {}
    for count in (500, 5000):
        with _ways("langgraph") as (meter, gateway):
            figures[f"{count} due at once"] = costs.langgraph_expiries(meter, gateway, count)
            print(figures, file=sys.stderr)
    return figures


def erasures() -> dict:
    figures = {}
    for people in (10, 100):
        with _ways("langgraph", subjects=[{"namespace": "*.{subject}"}], **_NO_RECHECKS) as (meter, gateway):
            figures[f"1000 erased among {1000 * people}"] = costs.langgraph_erasure(meter, gateway, 1000, people)
            print(figures, file=sys.stderr)
    return figures


def chroma() -> dict:
    with _ways("chroma", **_NO_RECHECKS) as (meter, gateway):
        return {
            f"a batch of {records}": _both(meter, gateway, partial(costs.chroma_batch, records=records))
            for records in (1, 200, 5461)
        }


def mem0() -> dict:
    works = {"one deleted among": costs.mem0_delete, "delete-all of": costs.mem0_delete_all}
    with _ways("mem0-oss", **_NO_RECHECKS) as (meter, gateway):
        return {
            f"{name} {memories}": _both(meter, gateway, partial(work, memories=memories))
            for name, work in works.items()
            for memories in (20, 200)
        }


def zep() -> dict:
    with _ways("zep", **_NO_RECHECKS) as (meter, gateway):
        return {
            f"an add that takes {seconds} s": _both(meter, gateway, partial(costs.zep_add, seconds=seconds))
            for seconds in (3, 30)
        }


PARTS = {
    "operation-calls": operations,
    "langgraph-calls": langgraph,
    "expiry-calls": expiries,
    "erasure-calls": erasures,
    "chroma-calls": chroma,
    "mem0-calls": mem0,
    "zep-calls": zep,
}
