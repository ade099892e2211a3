"""No delete or overwrite of the gateway's own goes round `may_delete`."""

import ast
import sys
from pathlib import Path

import pytest

import gateway
from gateway.rules import authority
from tests.guards.support import SERVICE, erase, restore
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual

SOURCE = Path(gateway.__file__).parent
# `inspect` deletes its own throwaway records, with no gateway running. The others only describe or carry out a call.
NOT_THE_GATEWAY = ("tools/", "simulator/", "vendors/", "cli/demo")


def uses(path, is_it):
    return [
        f"{path.relative_to(SOURCE)}:{node.lineno}" for node in ast.walk(ast.parse(path.read_text())) if is_it(node)
    ]


def sources(but):
    paths = (path for path in SOURCE.rglob("*.py") if path != SOURCE / but)
    return [path for path in paths if not str(path.relative_to(SOURCE)).startswith(NOT_THE_GATEWAY)]


def is_a_destroying_call(node):
    """A purge of storage, or a request that is built from a kind's delete, tombstone or restore call."""
    if isinstance(node, ast.Attribute) and node.attr in ("purge", "purge_rows"):
        return True
    if not isinstance(node, ast.Call) or getattr(node.func, "attr", "") != "build":
        return False
    return any(getattr(part, "attr", "") in ("delete", "tombstone", "restore") for part in ast.walk(node))


def test_one_module_makes_them_all():
    assert len(uses(SOURCE / "guards/deletes.py", is_a_destroying_call)) == 6
    assert [use for path in sources(but="guards/deletes.py") for use in uses(path, is_a_destroying_call)] == []


def test_only_may_delete_gives_an_authority():
    def names_one(node):
        return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "Authority"

    elsewhere = {use.partition(":")[0] for path in sources(but="rules/authority.py") for use in uses(path, names_one)}
    # These compare one, carry over what an earlier release had decided, or only watch a caller's own delete.
    assert elsewhere == {"guards/forget/send.py", "migrations/format2_jobs.py", "rules/forget/observed.py"}


async def expire(stack):
    await stack.alice.write("brief", id="x", headers={"Memwarden-TTL": "0.2"})
    await stack.event("record_expired")


async def block(stack):
    stack.sim.set_faults(["widening"])
    await stack.alice.write("wide", id="x")


async def bring_back(stack):
    await stack.direct("alice").write("earlier", id="gone")
    assert not await stack.alice.sees("gone")
    await until(lambda: stack.events("resurrection_detected"))


async def retry(stack):
    await bring_back(stack)
    for escalation in (await stack.operate("GET", "escalations")).json["escalations"]:
        await stack.operate("POST", f"escalations/{escalation['id']}/retry", json={})


async def retain(stack):
    await stack.set_policy(
        **SERVICE, retention=[{"scope": {"user_id": "alice"}, "max_age": 0.01}], retention_interval=1
    )
    await stack.event("retention_applied")


PATHS = {
    "rewrite": ({}, lambda stack: stack.alice.forget("n")),
    "cascade": ({"forgets": {"derived": "cascade"}}, lambda stack: stack.alice.forget("n")),
    "erasure of a record": ({}, lambda stack: erase(stack, record="n")),
    "expiry": ({}, expire),
    "blocked write": ({}, block),
    "recheck": ({"exclusive": True}, bring_back),
    "retry": ({}, retry),
    "retention": ({}, retain),
    "restore": ({}, lambda stack: restore(stack, "gone")),
    "purge of a marker": (
        {"references": QUIESCENT, "forgets": {"retention": 2, "rechecks": [], "restore_window": 1}},
        None,
    ),
}


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize("name", PATHS)
async def test_each_path_sends_nothing_unless_may_delete_allows_it(start, monkeypatch, name, allowed):
    policy, act = PATHS[name]
    stack = await start(policy=SERVICE | policy)
    await stack.alice.write("earlier", id="gone")
    await stack.alice.forget("gone", "tombstone")
    await stack.alice.write("note", id="n")
    await stack.alice.write("what follows", id="m", derived_from=["n"])
    real, before, began = authority.may_delete, len(stack.mutations()), stack.tenant.now()
    for module in [] if allowed else list(sys.modules.values()):
        if getattr(module, "__name__", "").startswith("gateway.") and getattr(module, "may_delete", None) is real:
            monkeypatch.setattr(module, "may_delete", lambda *_, **__: None)
    if act is not None:
        await act(stack)
    await until(lambda: stack.tenant.now() > began + 5)
    sent = [method for method, _ in stack.mutations()[before:] if method != "POST" or name == "restore"]
    assert bool(sent) is allowed
