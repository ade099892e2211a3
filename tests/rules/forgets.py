"""Short ways to write the context and the evidence of a forget in tables."""

from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.context import Context, KindFacts, TenantFacts
from gateway.rules.forget.evidence import FirstRead, Hit, Stated, SurfaceRead
from gateway.rules.forget.modes import Graph
from gateway.rules.forget.request import Target, Terms
from gateway.rules.match import ReadOutcome
from gateway.rules.records import Edge
from gateway.rules.scope import Placement
from tests.rules.entries import ALICE, LAG, NOW, STORE

SYNC = Acknowledgement(type="synchronous", at=NOW - 1)
LAZY = Graph(referenced=False, lazy=True, audit=True, content_addressed=False, index_complete=False)


def context(cause="request", now=NOW, kind=None, **terms):
    facts = KindFacts(**{"store": STORE, "graph": LAZY, "shows_scope": True} | (kind or {}))
    tenant = TenantFacts(
        {"k": facts}, LAG, str, lambda *_: {}, lambda labels: Placement(labels=labels), non_erasable=["semantic"],
        restore_window=3600, reply_deadline=5, proof_deadline=120,
    )  # fmt: skip
    return Context("j", NOW - 2, Terms(cause=Cause(cause), decision="j", **terms), "credential", tenant, now)


def target(key="n", **fields):
    return Target(**{"id": key, "key": key, "kind": "k", "labels": ALICE.labels} | fields)


def read(*seen, outcome=None, **fields):
    hits = [Hit(each.key, each) for each in seen]
    return SurfaceRead(ReadOutcome(outcome or ("found" if hits else "absent")), NOW, hits=hits, **fields)


def found(seen, *, behind=False, references=None, **stated):
    """Gives the first read for an entry. A reference is one letter, or a name in a list."""
    if references is not None:
        stated["references"] = tuple(Edge("derived_from", name) for name in references)
        stated["reference_types"] = ["derived_from"]
    says = Stated(**{"id": seen.key, "placement": ALICE, "resolved": ALICE} | stated)
    own = {"seen": seen, "stated": says} if seen.key != "another" else {}
    return lambda entry: FirstRead(address=entry.id, entry=entry, read=read(seen), behind=behind, **own)


def missed(outcome="absent"):
    return lambda entry: FirstRead(address=entry.id, entry=entry, read=read(outcome=outcome))
