import signal

import aiohttp
import pytest

from gateway.policy.loading import load_policies
from gateway.simulator import Simulator
from gateway.vendors.lint.review import review_profile
from tests.support.clients import API_KEY, Client
from tests.support.waiting import until
from tests.tools.commands import HEADER, finish, launch, run
from tests.tools.inspecting import altered

pytestmark = pytest.mark.slow


def inspect(sim, *more, profile="reference"):
    return "inspect", "--upstream", sim.url, "--profile", profile, *more


async def test_an_honest_store_passes_with_a_card_for_people():
    async with Simulator(keys=[API_KEY]) as sim:
        ran = await run(*inspect(sim, "--wait", "3s"), MEMWARDEN_VENDOR_HEADER=HEADER)
    assert ran.code == 0
    assert ["scope", "ok", "strict"] in [line.split()[:3] for line in ran.out.splitlines()]
    assert "0 fault" in ran.out and "No throwaway record is left." in ran.out
    assert API_KEY not in ran.out + ran.err


async def test_a_fault_fails_the_run_and_the_policy_in_the_json_loads(tmp_path):
    async with Simulator(["deduplication"]) as sim:
        ran = await run(*inspect(sim, "--wait", "3s", "--vendor-header", HEADER, "--json"))
    assert (ran.code, ran.json["passed"], ran.json["left_behind"]) == (3, False, [])
    assert ran.json["profile_errors"] == [{"kind": "memory", "message": "content_addressed must be true"}]
    (tmp_path / "policy.yaml").write_text(ran.json["policy"])
    assert load_policies(str(tmp_path / "policy.yaml"))[0].policy.references.content_addressed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_an_interruption_cleans_up_even_writes_that_are_not_answered_yet(number):
    async with Simulator(["slow=0.5"]) as sim:
        process = await launch(*inspect(sim, "--wait", "60s", "--vendor-header", HEADER, "--json"))
        await until(lambda: len(sim.truth()) > 5, 60)
        process.send_signal(number)
        ran = await finish(process)
        assert (ran.code, ran.json["interrupted"], ran.json["left_behind"], sim.texts()) == (130, True, [], [])


async def test_a_second_interruption_names_what_it_leaves():
    async with Simulator(["ignored-delete"]) as sim:
        process = await launch(*inspect(sim, "--wait", "600s", "--vendor-header", HEADER))
        await until(lambda: len(sim.truth()) > 5, 60)
        process.send_signal(signal.SIGINT)
        await process.stderr.readuntil(b"Cleaning up")
        process.send_signal(signal.SIGINT)
        ran = await finish(process)
        assert (ran.code, [record for record in sim.truth() if record not in ran.out]) == (130, [])


async def test_a_run_that_tests_nothing_is_an_error_that_says_why(tmp_path):
    async with Simulator() as sim:
        no_create = altered(tmp_path, "reference", lambda kind: kind.pop("create"))
        for arguments, cause in [
            (inspect(sim), "401 to the write. Pass a credential with --vendor-header"),
            (inspect(sim, profile=no_create), "no create call"),
            (inspect(sim, profile="nonesuch"), "no such profile"),
            (inspect(sim, "--scope", "collection=notes", profile="chroma"), "the UUID of an empty collection"),
            (inspect(sim, "--wait", "soon"), "--wait: not a duration"),
            (inspect(sim, "--vendor-header", "Bad Name: x"), "--vendor-header: not a header name"),
            (("inspect", "--upstream", "nowhere", "--profile", "reference"), "--upstream: not an http"),
        ]:
            ran = await run(*arguments)
            assert (ran.code, cause in ran.err) == (1, True), ran.err
        assert sim.truth() == {}


async def test_recorded_examples_pass_check_and_hold_nothing_of_the_store(tmp_path):
    profile = altered(tmp_path, "reference", lambda kind: kind["create"]["body"].update(type="{{ scope.user_id }}"))
    (recorded := tmp_path / "altered.examples.yaml").unlink()
    async with Simulator(keys=[API_KEY]) as sim, aiohttp.ClientSession() as session:
        await Client(session, sim.url, "zoe").write("The vault opens at nine", "global", id="real-7")
        arguments = inspect(sim, "--wait", "2s", "--vendor-header", HEADER, "--record", recorded, profile=profile)
        assert (await run(*arguments)).code == 0
        again = await run(*arguments)
    assert (again.code, "must be a new file" in again.err) == (1, True)
    text, review = recorded.read_text(), review_profile(str(profile))
    assert [
        word for word in (API_KEY, "vault", "real-7", "zoe", "memwarden-inspect", "memwardeninspect") if word in text
    ] == []
    assert (review.errors, review.passed) == ([], 6)
