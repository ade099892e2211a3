"""Each slip that a profile's author has really made is put into a good profile, and `check` or `inspect` names it."""

import asyncio

import pytest

from gateway.vendors.lint.review import examples_path, review_profile
from tests.profiles.facts import Facts
from tests.profiles.test_derived import edited
from tests.support import virtual
from tests.support.stub import stub
from tests.tools.inspecting import inspected

pytestmark = pytest.mark.slow
SUPPLY = """    supplies_id:
      field: document_id
      # A queued batch may not give two items one id, and the items of each strategy would replace those of the last.
      shared: "!(body.items[?document_id]) && !(body.async) && length(groups(body.items, 'strategy')) == `1`"
      # The vendor refuses to append to no document.
      unless: body.items[?update_mode == 'append' && !document_id]
"""
NO_PARENT = ("        - {at: source_memory_ids || source_fact_ids, kind: memory}\n", "")
ONE_OWNER = ("owner: [bank]", "owner: []")
RECALL = "POST /v1/default/banks/{bank}/memories/recall"


def inspect(tmp_path, *changes, **faults):
    """The findings that blame somebody, by row; and the stand-in afterwards."""
    profile, api = edited(tmp_path, *changes), Facts()
    vars(api).update(faults)
    examples = examples_path("hindsight").read_text()
    profile.with_suffix(".examples.yaml").write_text(examples)

    async def run():
        with virtual.clocks_and_redis_of(asyncio.get_running_loop()):
            async with stub(api.handle) as port:
                return await inspected(f"http://127.0.0.1:{port}", profile, {}, 1)

    with asyncio.Runner(loop_factory=virtual.LoopWithPipes) as runner:
        inspection = runner.run(run())
    assert (api.banks, inspection.cleanup.leftovers) == ({}, [])
    return inspection.findings


def blamed(findings, whose):
    return {f"{each.check} {each.result}": each.profile_error for each in findings if each.whose == whose}


def test_the_good_profile_has_no_fault_and_the_text_in_prose_is_found(tmp_path):
    findings = inspect(tmp_path)
    assert blamed(findings, "profile") == blamed(findings, "vendor") == {}
    in_prose = {each.check: each.detail for each in findings if each.result == "in_prose"}
    assert in_prose.keys() == {"after_delete", "after_replacement"}
    assert all("/llm-requests" in detail for detail in in_prose.values())


@pytest.mark.parametrize(
    ("slip", "row", "words"),
    [
        ((SUPPLY, ""), "route POST /v1/default/banks/{bank}/memories unnamed", "supplies_id"),
        (NO_PARENT, "ignored_delete served", "derived_from"),
        (ONE_OWNER, "replies refused", "forgotten"),
        ((', {at: "body.source_facts.*"}', ""), "ignored_delete served", RECALL),
        (('llm-requests", action: prose', 'llm-requests", action: pass'), "pass_routes show_text", "llm-requests"),
        (("[{at: body.results}", "[{at: body.results, address: {id: key}}"), "replies unreadable", "has no id at key"),
    ],
)
def test_inspect_names_a_slip_although_the_vendor_is_honest(tmp_path, slip, row, words):
    findings = inspect(tmp_path, slip)
    assert (words in blamed(findings, "profile")[row], blamed(findings, "vendor")) == (True, {})


def test_orphans_that_do_not_name_their_sources_are_reported(tmp_path):
    never_asks = ("unless: type(body.include", "unless: body || type(body.include")
    findings = inspect(tmp_path, never_asks, keeps_observations=True)
    (finding,) = [each for each in findings if (each.check, each.result) == ("after_replacement", "survives")]
    assert (RECALL in finding.detail, "also_asks" in finding.detail) == (True, True)


def test_orphans_are_the_vendors_fault_and_serving_them_is_the_profiles(tmp_path):
    contained = inspect(tmp_path, keeps_observations=True)
    assert (blamed(contained, "profile"), "delete.observations survives" in blamed(contained, "vendor")) == ({}, True)
    assert {each.check for each in contained if each.result == "hidden"} >= {"after_delete", "after_replacement"}
    served = blamed(inspect(tmp_path, NO_PARENT, keeps_observations=True), "profile")
    assert all("/memories/list" in served[f"{row} served"] for row in ("after_delete", "after_replacement"))


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (('{type: "{{ scope.type }}", limit', "{limit"), "is not passed on to the kind's listing"),
        ((", type: query.type}", "}"), "type becomes no dimension"),
    ],
)
def test_check_names_a_filter_that_does_not_reach_the_vendors_list(tmp_path, slip, message):
    (warning,) = review_profile(str(edited(tmp_path, slip))).warnings
    assert message in warning.message
