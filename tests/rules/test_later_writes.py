"""What a bulk forget leaves because it was written after the vendor had taken the request."""

import pytest

from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.first_reads import has_moved_on
from gateway.rules.forget.request import Source, Target, Terms
from gateway.rules.records import Entry, Progress, Version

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
