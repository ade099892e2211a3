"""Who may delete."""

import pytest

from gateway.rules.authority import Cause, may_delete
from gateway.rules.records import Identity, Progress
from gateway.rules.verdicts import Judgement, Reason, Verdict, unverified
from tests.rules.entries import NOW, STORE, by_id, condemned, ended, in_doubt, live, record

BY_VENDOR_ID, BY_STAMP = STORE._replace(identity=Identity.VENDOR_ID), STORE._replace(identity=Identity.STAMP)
EXCLUSIVE, RENEWS = STORE._replace(exclusive=True), STORE._replace(renews_ttls=True)
SURVIVED, BACK = Judgement(Verdict.VIOLATED, Reason.STILL_PRESENT), unverified(Reason.RESURRECTED)
EXPIRED = record(condemned("a", deadline=NOW))
SLIDING = record(condemned("a", deadline=NOW, slides_by=60))
A = by_id("a")


@pytest.mark.parametrize(
    ("cause", "entry", "seen", "store", "authority"),
    [
        # A request, until its verdict.
        ("request", record(live("a")), by_id("anything"), STORE, "request"),
        ("operator", record(), None, STORE, "request"),
        ("recheck", ended(condemned("a"), judgement=None), A, STORE, "request"),
        ("recheck", ended(condemned("a"), judgement=SURVIVED), A, STORE, None),
        ("recheck", ended(condemned("a"), state="erased", judgement=SURVIVED, unlisted=True), A, BY_VENDOR_ID, None),
        # It does not cover a write that came after it.
        ("blocked", ended(condemned("a", since=1001), judgement=None), A, STORE, "blocked_write"),
        ("expiry", ended(condemned("a", since=1001, deadline=NOW), judgement=None), A, STORE, "deadline"),
        ("expiry", ended(condemned("a", since=1001, deadline=NOW, slides_by=60), judgement=None), A, RENEWS, None),
        ("expiry", ended(condemned("a", since=1001, stamp=1.5), state="erased"), by_id("a", stamp=1.5), BY_STAMP, None),
        # A deadline covers that one write.
        ("expiry", EXPIRED, A, STORE, "deadline"),
        ("expiry", EXPIRED, by_id("x"), STORE, None),
        ("expiry", record(condemned("a", whole="w")), by_id("a", whole="other metadata"), STORE, None),
        ("expiry", record(condemned("a", stamp=1)), by_id("a", stamp=2), BY_STAMP, None),
        ("expiry", record(condemned("a", progress=Progress.ACKNOWLEDGED)), A, BY_STAMP, None),
        ("expiry", record(condemned("forgotten", since=1), condemned("a")), by_id("forgotten"), STORE, None),
        ("expiry", record(condemned("a"), in_doubt("b")), A, STORE, None),
        ("expiry", record(live("a", deadline=NOW + 1)), A, STORE, None),
        ("recheck", ended(condemned("a"), state="expired"), A, STORE, None),
        ("recheck", ended(condemned("a"), state="expired", judgement=SURVIVED), A, STORE, "deadline"),
        # Where any read renews a TTL, the store's own expiry decides.
        ("expiry", SLIDING, A, RENEWS, None),
        ("expiry", SLIDING, by_id("a", expires_at=NOW + 1), RENEWS, None),
        ("expiry", SLIDING, by_id("a", expires_at=NOW), RENEWS, "deadline"),
        ("expiry", SLIDING, A, RENEWS._replace(exclusive=True), "exclusive"),
        ("expiry", SLIDING, A, STORE, "deadline"),
        # A blocked write.
        ("blocked", ended(condemned("a"), state="blocked", judgement=None), A, STORE, "blocked_write"),
        ("blocked", ended(condemned("a"), state="blocked", judgement=None), by_id("x"), STORE, None),
        ("recheck", ended(condemned("a"), state="blocked", judgement=SURVIVED), A, STORE, "blocked_write"),
        ("recheck", ended(condemned("a"), state="blocked", judgement=SURVIVED, later_decisions=("e",)), A, STORE, None),
        # What is back after its forget has settled.
        ("recheck", ended(condemned("a")), A, STORE, None),
        ("recheck", ended(condemned("a")), A, BY_VENDOR_ID, None),
        ("recheck", ended(condemned("a")), A, EXCLUSIVE, "exclusive"),
        ("recheck", ended(condemned("a")), by_id("x"), EXCLUSIVE, None),
        ("recheck", ended(condemned("a"), state="erased"), A, STORE, None),
        ("recheck", ended(condemned("a"), state="erased"), A, BY_VENDOR_ID, "settled_erasure"),
        (
            "recheck",
            ended(condemned("a", stamp=0.5), state="erased"),
            by_id("a", stamp=0.5),
            BY_STAMP,
            "settled_erasure",
        ),
        # Two writes can share a stamp in whole seconds.
        ("recheck", ended(condemned("a", stamp=1), state="erased"), by_id("a", stamp=1), BY_STAMP, None),
        ("recheck", ended(condemned("a", stamp=1), state="erased"), by_id("a", stamp=2), BY_STAMP, None),
        ("retry", ended(condemned("a"), judgement=BACK), A, STORE, "request"),
        ("retention", ended(condemned("a"), judgement=BACK), A, STORE, "retention"),
        # What the gateway itself has left.
        ("purge", ended(condemned("a")), by_id("m", marker=True), STORE, "own_work"),
        ("purge", ended(condemned("a"), at_vendor="soft"), A, STORE, "own_work"),
        ("purge", ended(condemned("a"), at_vendor="soft", judgement=BACK), A, STORE, None),
    ],
)
def test_the_authorities(cause, entry, seen, store, authority):
    assert may_delete(Cause(cause), entry, seen, store, NOW) == authority


def test_a_request_does_not_cover_what_the_vendor_has_not_selected():
    assert may_delete(Cause.REQUEST, record(live("a")), A, STORE, NOW, selected=False) is None
