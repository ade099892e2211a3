"""One round of reads after a forget: its verdict, and what is deleted again."""

import pytest

from gateway.rules.authority import Authority, StoreFacts
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.checks import check
from gateway.rules.forget.evidence import Rivals, Round
from gateway.rules.forget.hits import Scene
from gateway.rules.forget.phases import Accepted, Before, Method
from gateway.rules.forget.request import Source
from gateway.rules.records import Identity
from tests.rules.entries import LAG, NOW, by_id, condemned, ended, hit, in_doubt, live, record
from tests.rules.forgets import SYNC, context, read, target

KIND = {"surfaces": ["search"], "searches": ["search"], "listing": "list"}


def round_of(own=None, search=None, alias=None, later=(), taken=(), searched=("a",), **given):
    entry = ended(condemned("a"), *later, judgement=None)
    entry.spellings = ("alias",)
    acknowledgement = given.get("acknowledgement", SYNC)
    accepted = Accepted(
        target=target(source=given.get("source", Source.NAMED)),
        before=Before(entry=entry, controls=given.get("controls", ("by_id", "search")), texts=("a",)),
        method=Method(tombstone="d"),
        authority=Authority.REQUEST,
        acknowledgement=acknowledgement,
        attempts=given.get("attempts", 1),
    )
    addresses, surfaces = {"n": own or read(), "alias": alias or read()}, {"search": [search or read()]}
    reads = Round(addresses=addresses, surfaces=surfaces, searched=searched, acknowledgement=acknowledgement)
    rivals = {name: Rivals(with_that_id=record(live("a"))) for name in taken}
    kind = KIND | {"store": StoreFacts(LAG, **given.get("store", {}))}
    checked = check(Scene(accepted, entry, reads, rivals, context(kind=kind), is_last=False))
    return " ".join(filter(None, checked.judgement)), tuple(checked.survivors)


@pytest.mark.parametrize(
    ("given", "verdict", "deleted_again"),
    [
        ({}, "verified", ()),
        ({"controls": ("by_id",)}, "unverified no_positive_control", ()),
        ({"searched": ["an older text"]}, "unverified no_positive_control", ()),
        ({"acknowledgement": Acknowledgement(type="none", at=NOW - 1)}, "unverified no_barrier", ()),
        ({"own": read(outcome="denied")}, "unverified check_denied", ()),
        ({"search": read(outcome="outage")}, "pending check_failed", ()),
        ({"own": read(by_id("a"))}, "violated still_present", ("n",)),
        ({"own": read(by_id("a")), "attempts": 3}, "violated still_present", ()),
        ({"own": read(by_id("a")), "later": [in_doubt("b")]}, "violated still_present", ()),
        ({"own": read(by_id("a")), "source": Source.UNLISTED}, "violated still_present", ()),
        ({"own": read(by_id("a")), "source": Source.UNLISTED, "controls": ("list",)}, "violated still_present", ("n",)),
        ({"own": read(by_id("written around"))}, "unverified other_content", ()),
        ({"own": read(by_id("b")), "later": [in_doubt("b")]}, "unverified superseded", ()),
        ({"later": [in_doubt("b", condemned=True)]}, "pending write_never_seen", ()),
        ({"search": read(hit("a"))}, "pending still_checking", ()),
        ({"search": read(hit("a")), "attempts": 3}, "partial copy_remains", ()),
        ({"search": read(hit("an older text")), "attempts": 3}, "partial copy_remains", ()),
        ({"search": read(chunks={"n#1": "piece"}), "attempts": 3}, "partial copy_remains", ()),
        ({"search": read(hit("a")), "store": {"identity": Identity.VENDOR_ID}}, "partial copy_remains", ("n",)),
        ({"search": read(hit("a")), "store": {"exclusive": True}}, "partial copy_remains", ("n",)),
        ({"alias": read(hit("a", key="alias"))}, "partial alias_remains", ("alias",)),
        ({"alias": read(hit("a", key="alias")), "taken": ["alias"]}, "partial alias_remains", ()),
        ({"alias": read(hit("a", key="another record"))}, "verified", ()),
    ],
)
def test_the_verdict_of_a_round(given, verdict, deleted_again):
    assert round_of(**given) == (verdict, deleted_again)
