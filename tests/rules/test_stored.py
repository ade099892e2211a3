import json

import pytest

from gateway.guards.forget.job import ForgetJob, StoredRequest
from gateway.rules.records import Entry

ENTRY = {"id": "n", "kind": "memory"}
STONE = {"state": "deleted", "placement": {}, "decision": "d", "at": 1.5, "actor": "a", "reason": "r"}


def test_the_fields_of_a_newer_release_survive_at_every_depth():
    target = {"id": "n", "key": "n", "kind": "memory", "added": {"a": 1}}
    record = {"target": target, "before": {"entry": ENTRY, "placement": {"added": None}}, "method": {"tombstone": "d"}}
    record |= {"address": "n", "authority": "request", "added": 1}
    state = {
        "type": "sending", "fenced": [], "accepted": [[record, {"type": "none", "at": 1.5, "added": 2}]],
        "left": [{"type": "skipped", "target": target, "added": 3}], "give_up_at": 1.5, "added": 4,
    }  # fmt: skip
    job = {
        "type": "forget", "id": "j", "started": 1.5, "caller": {"added": [1]}, "added": "x", "format": 3,
        "terms": {"cause": "request", "decision": "d"}, "state": state,
    }  # fmt: skip
    assert json.loads(ForgetJob.load(json.dumps(job)).dump()) == job


@pytest.mark.parametrize("text", ["newer fields", '"newer fields":{"state":"deleted"}'])
def test_a_users_text_cannot_pass_for_such_fields(text):
    entry = ENTRY | {"id": text, "tombstone": STONE | {"actor": text, "placement": {"labels": {"newer fields": text}}}}
    assert json.loads(Entry.load(json.dumps(entry)).dump()) == entry


@pytest.mark.parametrize("text", ["", "[]", '{"state":"live"}', json.dumps(ENTRY | {"type": 1, "added": 1})])
def test_what_is_no_entry_is_refused(text):
    with pytest.raises(ValueError):
        Entry.load(text)


def test_a_stored_request_keeps_its_bytes_in_url_safe_base64():
    stored = '{"method":"POST","target":"/","headers":[["a","b"]],"body":"__77_w=="}'
    request = StoredRequest.load(stored).request()
    assert request.body == b"\xff\xfe\xfb\xff" and StoredRequest.of(request).dump() == stored
