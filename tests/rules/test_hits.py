"""Which evidence decides a hit: its id, an alias, a write in flight or its text."""

import pytest

from gateway.rules.match import UNKNOWN, match
from gateway.rules.records import ForgottenText, Intent
from gateway.rules.visibility import Indexed, Reader, judge_hit
from tests.rules.entries import ALICE, LAG, NOW, by_id, condemned, ended, hit, live, record

BAR, WRITING = ForgottenText(key="other", decision="d", until=NOW + 1), {"w": Intent(since=NOW, placement=ALICE)}
FORGOTTEN_THEN_WRITTEN = record(condemned("old"), live("a"))


@pytest.mark.parametrize(
    ("seen", "indexed", "reader", "hidden"),
    [
        (hit("a"), Indexed(), {}, None),
        (hit("a", marker=True), Indexed(), {}, "forgotten"),
        (hit("a"), Indexed(forgotten_text=BAR), {}, "forgotten_text"),
        (hit("a"), Indexed(record(live("a")), forgotten_text=BAR, intents=WRITING), {}, None),
        (hit("a"), Indexed(intents=WRITING), {}, "being_written"),
        (hit("a"), Indexed(aliased=ended(condemned("a"))), {}, "forgotten"),
        (hit("b"), Indexed(aliased=ended(condemned("a"))), {}, None),
        (hit("a"), Indexed(record(live("a", contained=True))), {}, "contained"),
        (by_id("a", stamp=2), Indexed(ended(condemned("a", stamp=1))), {}, None),
        (by_id("a", stamp=2), Indexed(ended(condemned("a", stamp=1))), {"rejects_reanimation": True}, "forgotten"),
        (hit(None), Indexed(FORGOTTEN_THEN_WRITTEN), {"may_see": bool, "by_former_alias": True}, "forgotten"),
        (hit(None), Indexed(FORGOTTEN_THEN_WRITTEN), {"may_see": bool}, None),
    ],
)
def test_what_a_stranger_is_not_shown(seen, indexed, reader, hidden):
    found = match(seen, indexed.entry, LAG) if indexed.entry else UNKNOWN
    assert judge_hit(seen, indexed, found, Reader(**{"may_see": lambda _: False, "now": NOW} | reader)) == hidden
