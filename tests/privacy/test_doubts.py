"""Settling a doubt from the command line, on a stand-in for LangGraph's server."""

import pytest

from tests.privacy.stand_ins import LangGraph
from tests.support.stub import stub
from tests.tools.commands import operate


@pytest.mark.slow
async def test_an_operator_answers_once_for_the_threads_with_no_owner(serve):
    store = LangGraph()
    for thread, user in (("hers", "ann"), ("his", "bob"), ("[b]nightly", None)):
        store.add_thread(thread, user)
    async with stub(store.handle) as port:
        policy = {"subjects": [{"namespace": "users.{subject}"}]}
        stack = await serve(upstream=f"http://127.0.0.1:{port}", profile="langgraph", policy=policy)
        for command in (["find"], ["erase", "--yes"]):
            ended = await operate(stack, *command, "--subject", "ann")
            assert ended.code == 1 and "Not covered: threads with no known owner (1)" in ended.err
        assert "[b]nightly" in (await operate(stack, "settle")).out
        answer = ["settle", "ownerless_threads", "--reason", "reports"]
        assert "nothing was settled" in (await operate(stack, *answer)).err
        assert (await operate(stack, *answer, "--yes", "--json")).json["count"] == 1
        assert (await operate(stack, "erase", "--yes", "--subject", "bob")).code == 0
    ledger = (await stack.admin.request("GET", f"/v1/tenants/{stack.tenant.name}/ledger")).body.decode()
    assert "doubt_settled" in ledger and list(store.threads) == ["[b]nightly"]
