"""Sets, columns, references to other kinds, hits of no record, raw slashes and misspelt fields."""

import json

import pytest
import yaml

from gateway.rules.admission import refuse_dropped_fields
from gateway.rules.scope import keeps
from gateway.rules.verdicts import Refusal
from gateway.vendors.lint.readings import ExchangeReader
from gateway.vendors.profile.actions import Collection
from gateway.vendors.profile.model import Profile
from gateway.vendors.reading.collections import find_hits, remove
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.transports.wire import Reply, Request, VendorError
from tests.profiles.banks import PROFILE

BANKS = Profile.model_validate(yaml.safe_load(PROFILE))
SCOPE = BANKS.scope


def labels(*tags):
    return SCOPE.flatten({"bank": "b", "tags": list(tags)})


@pytest.mark.parametrize(
    ("stored", "kept"),
    [(["b", "a"], True), (["a", "b", "a", "c"], True), (["a"], False), (["a.b"], False), ([], False)],
)
def test_a_set_is_kept_in_any_order_and_widened_by_a_lost_member(stored, kept):
    assert keeps(labels("a", "b"), labels(*stored)) is kept


def test_an_outsider_shares_no_member_and_an_update_replaces_the_whole_set():
    outsider = SCOPE.variables(SCOPE.sibling(SCOPE.place(labels("a", "b"))))
    assert (outsider["bank"], [tag[:15] for tag in outsider["tags"]]) == ("b", ["memwarden-probe"])
    assert SCOPE.changed(labels("a", "b"), labels("c")) == labels("c")
    assert SCOPE.changed(labels("a", "b"), {"bank": "b"}) == labels("a", "b")


def read(line, body=None, reply=None):
    request = Request(*line.split(), body=b"" if body is None else json.dumps(body).encode())
    return ExchangeReader(BANKS).read(request, reply and Reply.of(200, reply))[1]


def test_a_reference_gets_its_kinds_prefix_and_the_rest_of_its_address():
    reading = read("POST /banks/b/documents", {"items": [{"id": "new", "text": "tea", "sources": ["old", "x/y"]}]})
    assert reading.asks[0].references == ["doc:b/old", "doc:b/x/y"]


def test_a_hit_of_no_record_stands_beside_those_of_one():
    hits = [{"text": "an inference"}, {"text": "tea", "document_id": "d"}]
    assert [each.id for each in read("POST /banks/b/recall", {}, {"hits": hits}).records] == ["doc:b/d"]


def test_an_id_keeps_its_raw_slashes_in_both_directions():
    assert read("GET /banks/b/documents/x/y%20z").asks[0].id == "doc:b/x/y z"
    variables = {"bank": "b", "id": "x/y z"}
    assert BANKS.kind(None).get.build(variables, {}).target == "/banks/b/documents/x/y%20z"


@pytest.mark.parametrize(
    ("name", "refused"),
    [
        ("tag", True),
        ("Tags", True),
        ("tgas", True),
        ("tagss", True),
        ("tags", False),
        ("taxes", False),
        ("bags", False),
    ],
)
@pytest.mark.parametrize("fields", [["items"], ["items", "tags"]])
def test_a_misspelt_field_that_carries_scope_is_refused(fields, name, refused):
    route = BANKS.routes[0].model_copy(update={"fields": fields})
    if refused:
        with pytest.raises(Refusal, match="did you mean 'tags'"):
            refuse_dropped_fields([name], fields, route.limiting_fields)
    else:
        refuse_dropped_fields([name], fields, route.limiting_fields)


def hits_in_columns(body):
    columns = Collection(at="body", columns={"id": "ids", "text": "texts", "score": "scores"})
    route, view = BANKS.routes[-1].model_copy(update={"collections": [columns]}), {"body": body}
    return view, find_hits(BANKS, RecordReader(BANKS, []), route, view, {"bank": "b"}, None)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"ids": ["a", "x"], "texts": ["1", "2"], "scores": None}, {"ids": ["a"], "texts": ["1"], "scores": None}),
        (
            {"ids": [["x", "a"], [], ["x"]], "scores": [[1, 2], [], [3]]},
            {"ids": [["a"], [], []], "scores": [[2], [], []]},
        ),
        ({"ids": [["x"], ["a"]], "texts": [None, ["1"]]}, {"ids": [[], ["a"]], "texts": [None, ["1"]]}),
        ({"ids": [], "include": ["texts"]}, {"ids": [], "include": ["texts"]}),
    ],
)
def test_a_hit_is_taken_out_of_every_column(before, after):
    view, hits = hits_in_columns(before)
    remove(view, [hit for hit in hits if hit.record.id == "doc:b/x"])
    assert view["body"] == after


@pytest.mark.parametrize(
    "body",
    [{"ids": ["a"], "texts": ["1", "2"]}, {"ids": "a"}, {"ids": 7}, {"texts": ["1"]}, {"ids": [None], "texts": ["1"]}],
)
def test_columns_that_do_not_line_up_are_unreadable(body):
    with pytest.raises(VendorError, match="not what the profile describes"):
        hits_in_columns(body)
