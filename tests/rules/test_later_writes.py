"""What a bulk forget leaves because it was written after the vendor had taken the request."""

import pytest

from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.evidence import IndexView
from gateway.rules.forget.fences import spare
from gateway.rules.forget.first_reads import has_moved_on
from gateway.rules.forget.phases import Skipped
from gateway.rules.forget.request import Source, Target, Terms
from gateway.rules.records import Entry, Identity, Progress, Version
from gateway.rules.verdicts import Reason
from tests.rules.entries import NOW, STORE, condemned, live, record
from tests.rules.forgets import context, target

FORWARDED = 100.0
ANSWERED = Acknowledgement(type="synchronous", at=FORWARDED + 2)


@pytest.mark.parametrize(
    ("version", "is_left"),
    [
        pytest.param({}, True, id="read back"),
        pytest.param({"progress": Progress.IN_DOUBT}, True, id="named in the reply to a batch"),
        pytest.param({"progress": Progress.IN_DOUBT, "acknowledgement": None}, False, id="never answered"),
        pytest.param({"progress": Progress.IN_DOUBT, "continues_foreign": True}, False, id="merged into an older one"),
        pytest.param({"progress": Progress.IN_DOUBT, "since": FORWARDED - 1}, False, id="begun before"),
    ],
)
def test_a_later_write_is_left(version, is_left):
    written = Version(**{"write": "w", "since": FORWARDED + 1, "acknowledgement": ANSWERED, **version})
    terms = Terms(cause=Cause.REQUEST, decision="d", actor="", reason="", written_by=FORWARDED)
    target = Target(id="n", key="n", kind="note", source=Source.SELECTED)
    assert has_moved_on(target, Entry(id="n", kind="note", versions=[written]), terms, FORWARDED + 3) is is_left


@pytest.mark.parametrize(("earlier", "in_doubt"), [([condemned("a", "first")], True), ([], False)])
def test_an_erasure_is_in_doubt_if_a_later_write_was_given_an_older_record(earlier, in_doubt):
    entry = record(*earlier, live("a", "later", since=NOW - 1))
    erasure = context("operator", kind={"store": STORE._replace(identity=Identity.VENDOR_ID)}, written_by=NOW - 2)
    left, _ = spare(Skipped(target=target(listed="a")), IndexView(entry=entry), erasure)
    assert (left.judgement.reason is Reason.OTHER_CONTENT) is in_doubt
