import re
import sys
from pathlib import Path

import pytest
import yaml

from gateway.cli.check import examine
from gateway.policy.cases import Cases
from gateway.policy.documents import load_model
from gateway.vendors.profile.model import profile_path
from tests.support.processes import memwarden

ROOT = Path(__file__).parents[2]
WITHOUT_SOCKETS = (
    sys.executable,
    "-c",
    "import os, sys; from gateway.cli.main import main\n"
    "sys.modules['fakeredis'] = None\n"
    "sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(99)); main()",
)


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    for path in [*ROOT.glob("policies/**/*.yaml"), *ROOT.glob("config/*.yaml")]:
        for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
            monkeypatch.setenv(name, "redis://127.0.0.1:1" if name == "REDIS_URL" else name.lower())


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


async def test_the_local_example_passes_its_tests_and_no_socket_is_opened():
    report = (await memwarden("check", "--config", ROOT / "config/local.yaml", "--json", command=WITHOUT_SOCKETS)).json
    assert report.items() >= {"ok": True, "errors": [], "warnings": [], "tenants": ["acme"], "tests_passed": 6}.items()


@pytest.mark.parametrize("source", sorted(path.name for path in ROOT.glob("policies/*/")))
def test_every_example_directory_is_sound(source):
    assert examine(None, str(ROOT / "policies" / source), None).errors == []


async def test_faults_in_every_file_are_reported_at_once(write):
    config = write("settings.yaml", "policy: tenants\nprofile: reference\nworkers: many\n")
    write("tenants/a.yaml", "tenant: a\nmatch: {api_keys: [a]}\nmod: observe\nreply_deadline: soon\n")
    write("tenants/b.yaml", "tenant: b\nmatch: {api_keys: [b]}\nwrites:\n  scopes:\n    sesion: {allowed: false}\n")
    write("tenants/b.test.yaml", "cases:\n  - {name: hope, request: DELETE /v1/memories, expect: admitted}\n")
    write("tenants/c.yaml", "tenant: c\nmatch: {api_keys: [c]}\nupstream: {profile: ../broken.yaml}\n")
    write("broken.yaml", profile_path("reference").read_text().replace("name: reference", "name: x\nnme: y"))
    finished = await memwarden("check", "--config", config)
    assert finished.code == 1 and "Traceback" not in finished.err
    for place in (
        "settings.yaml:3: workers",
        "a.yaml:3: mod: unknown key; did you mean mode?",
        "a.yaml:4: reply_deadline",
        "b.yaml:5: writes.scopes.sesion",
        "b.test.yaml:2: cases[0]: hope: expected admitted, got unsafe_selector",
        ": nme: unknown key",
    ):
        assert place in finished.err


@pytest.mark.parametrize(
    ("case", "complaint"),
    [
        ("body: {content: x, scope: user}, expect: ttl_required", "expected ttl_required, but it is admitted"),
        ("body: {content: x, scope: user, ttl: 60}, expect: admitted, ttl: 5m", "expected a TTL of 300 s, got 60 s"),
        ("body: {content: x, scope: user}, expect: admitted, ttl: 5m", "got none"),
        ("body: {content: x, scope: session}, expect: ttl_too_long", "got ttl_required"),
        ("expect: ttl_requierd", "did you mean ttl_required?"),
    ],
)
def test_a_wrong_expectation_fails(write, case, complaint):
    write("a.test.yaml", f"cases: [{{name: n, request: POST /v1/memories, {case}}}]")
    [problem] = examine(None, str(write("a.yaml", "tenant: a")), "reference").errors
    assert complaint in problem.message


def test_a_command_needs_an_mcp_profile(write):
    policy = str(write("a.yaml", "tenant: a\nupstream: {command: [server]}"))
    assert ["MCP profile" in problem.message for problem in examine(None, policy, "reference").errors] == [True]
    assert examine(None, policy, "mcp-server-memory").errors == []


def test_tests_that_cannot_run_are_an_error(write):
    tests = write("tenants/b.test.yaml", "cases: [{name: n, request: GET /, expect: admitted}]")
    write("tenants/a.yaml", "tenant: a")
    assert [problem.file for problem in examine(None, str(tests.parent), "reference").errors] == [tests]


@pytest.mark.parametrize("path", sorted(ROOT.glob("policies/**/*.test.yaml")), ids=lambda path: path.name)
async def test_a_running_gateway_gives_the_admissions_that_the_examples_expect(start, path):
    policy = yaml.safe_load(path.with_name(path.name.replace(".test", "")).read_text())
    stack = await start(policy={key: policy[key] for key in ("writes", "owns") if key in policy})
    cases = load_model(path, Cases)
    for case in cases.cases:
        headers = {"Authorization": "Bearer key"} | cases.headers | case.headers
        result = await stack.http.request(*case.request.split(), headers, json=case.body)
        assert ("admitted" if result.status < 300 else result.json["error"]["code"]) == case.expect
        if case.ttl:
            assert (await stack.event("write_verified", decision=result.decision))["requested"]["ttl"] == case.ttl


@pytest.mark.parametrize(
    ("policy", "kind", "keys"),
    [
        ("extends: strict", {}, []),
        ("extends: strict", {"probes": []}, ["writes.probe"]),
        ("writes: {sensitive: [health]}", {"probes": []}, ["writes.sensitive"]),
        ("extends: default", {"probes": [], "residue": ["a history"]}, []),
        ("forgets: {on_unverified: fail}", {"residue": ["a history"]}, ["forgets.on_unverified"]),
        ("extends: strict", {"get": {"call": "GET /{{ id }}"}}, ["forgets.on_unverified"]),
        ("extends: default", {"forget_barrier": {"type": "none"}}, ["upstream.replication_bound"]),
        ("upstream: {replication_bound: 1s}", {"forget_barrier": {"type": "none"}}, []),
        ("writes: {read_back: after_reply, on_unverified: block}", {}, ["writes.read_back"]),
        ("references: {content_addressed: false}", {"content_addressed": True}, ["references.content_addressed"]),
        ("mode: observe\nowns: {user_id: a*}", {}, ["owns"]),
        ("webhook: {url: 'http://127.0.0.1:1/'}", {}, ["webhook.secret"]),
    ],
)
def test_a_policy_that_the_profile_cannot_satisfy_gets_a_warning(write, policy, kind, keys):
    profile = yaml.safe_load(profile_path("reference").read_text())
    profile["kinds"]["memory"] |= kind
    report = examine(None, str(write("a.yaml", f"tenant: a\n{policy}")), str(write("p.yaml", yaml.safe_dump(profile))))
    assert (report.errors, [warning.key for warning in report.warnings]) == ([], keys)
