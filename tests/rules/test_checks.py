"""One round of reads after a forget: its verdict, and what is deleted again."""

import pytest

from gateway.rules.barriers import Acknowledgement
from gateway.rules.checks import Check, Hit, Reading, Round, Surfaces
from gateway.rules.match import ReadOutcome
from gateway.rules.targets import Target
from tests.rules.entries import LAG, NOW, by_id, condemned, ended, hit, in_doubt

SYNC = Acknowledgement(type="synchronous", at=NOW - 1)


def read(*seen, outcome=None, **fields):
    hits = [Hit(each.key, each, each.fingerprint) for each in seen]
    return Reading(ReadOutcome(outcome or ("found" if hits else "absent")), NOW, hits=hits, **fields)


def check(own=None, search=None, alias=None, later=(), taken=(), searched=("a",), **fields):
    entry = ended(condemned("a"), *later, judgement=None)
    known = {"controls": ("by_id", "search"), "texts": ("a",), "acknowledgement": SYNC, "sent": 1, "hidden": True}
    target = Target(id="n", key="n", kind="k", **known | fields)
    addresses = {"n": own or read(), "alias": alias or read()}
    reads = Round(now=NOW, addresses=addresses, surfaces={"search": [search or read()]}, searched=searched)
    Check(target, entry, reads, LAG, Surfaces(searches=["search"]), {"alias"}, lambda name, _: name in taken).judge()
    return " ".join(filter(None, target.judgement)), target.doomed


@pytest.mark.parametrize(
    ("given", "verdict", "doomed"),
    [
        ({}, "verified", ()),
        ({"controls": ("by_id",)}, "unverified no_positive_control", ()),
        ({"searched": ["an older text"]}, "unverified no_positive_control", ()),
        ({"acknowledgement": Acknowledgement(type="none", at=NOW - 1)}, "unverified no_barrier", ()),
        ({"own": read(outcome="denied")}, "unverified check_denied", ()),
        ({"search": read(outcome="outage")}, "pending check_failed", ()),
        ({"own": read(by_id("a"))}, "violated still_present", ("n",)),
        ({"own": read(by_id("a")), "sent": 3}, "violated still_present", ()),
        ({"own": read(by_id("a")), "later": [in_doubt("b")]}, "violated still_present", ()),
        ({"own": read(by_id("written around"))}, "unverified other_content", ()),
        ({"own": read(by_id("b")), "later": [in_doubt("b")]}, "unverified superseded", ()),
        ({"later": [in_doubt("b", condemned=True)]}, "pending write_never_seen", ()),
        ({"search": read(hit("a"))}, "partial copy_remains", ("n",)),
        ({"search": read(hit("an older text"))}, "partial copy_remains", ("n",)),
        ({"search": read(chunks={"n#1": "piece"})}, "partial copy_remains", ("n",)),
        ({"alias": read(hit("a", key="alias"))}, "partial alias_remains", ("alias",)),
        ({"alias": read(hit("a", key="alias")), "taken": ["alias"]}, "verified", ()),
        ({"alias": read(hit("a", key="another record"))}, "verified", ()),
    ],
)
def test_the_verdict_of_a_round(given, verdict, doomed):
    assert check(**given) == (verdict, doomed)
