"""The wrappers beside the real libraries, which have environments of their own."""

import json
import re
import shutil
import subprocess
from functools import partial

import httpx
import pytest

from tests.vendors.processes import ROOT, bare_environment, free_port, installed, running, wait_for
from tests.vendors.servers import answers

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(600)]
INSIDE = ROOT / "tests/library/inside"
# What leans hardest on each dependency.
ON_THE_LOWEST = [
    "audit",
    "cli/test_commands.py",
    "policy/test_documents.py",
    "policy/test_settings.py",
    "policy/test_tokens.py",
    "index/test_connection.py",
    "proxy/test_transparency.py",
    "proxy/test_vendor_connections.py",
]


@pytest.fixture
def run(tmp_path):
    def run(program, *arguments, cwd=tmp_path):
        environment = bare_environment(tmp_path) | {"PYTHONPATH": f"{ROOT}:{INSIDE}"}
        done = subprocess.run(
            [installed(program), *arguments], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
        return done.stdout

    return run


@pytest.mark.parametrize("name", sorted(path.name for path in INSIDE.glob("test_*.py")))
def test_the_wrappers(run, name):
    run("in-process/bin/pytest", "-q", "--tb=short", INSIDE / name)


def test_the_wrappers_on_the_lowest_versions(run):
    run("lowest/bin/pytest", "-q", "--tb=short", *(INSIDE / f"test_{name}.py" for name in ("stores", "ttls", "mem0")))


def test_the_gateway_on_the_lowest_versions(run):
    run("lowest/bin/pytest", "-q", "--tb=short", *(f"tests/{name}" for name in ON_THE_LOWEST), cwd=ROOT)


@pytest.mark.parametrize("package", ["langgraph_checkpoint", "langgraph_checkpoint_sqlite"])
def test_langgraphs_own_store_tests(run, package):
    (source,) = installed("langgraph-sources").glob(f"{package}-*/")
    # SQLite's would run twice, in memory and on a file.
    tests = ["-k", "not file", *source.glob("tests/test*_store.py")]
    out = run("in-process/bin/pytest", "-q", "-p", "guarded_stores", *tests, cwd=source)
    assert int(re.search(r"(\d+) stores were guarded", out)[1]) > 20


@pytest.mark.parametrize(
    ("example", "says"),
    [
        ("langgraph_agent.py", "write: enforced, forget: verified, receipt: ey"),
        ("mem0_memory.py", "write: enforced, forget: verified, history: 0 rows kept and 0 served"),
    ],
)
def test_the_examples(run, example, says):
    assert says in run("in-process/bin/python", ROOT / "examples" / example)


def test_the_agent_servers_example(tmp_path):
    home, port = shutil.copytree(ROOT / "examples/agent_server", tmp_path / "server"), free_port()
    command = [installed("in-process/bin/langgraph"), "dev", "--host", "127.0.0.1", "--port", port]
    command += ["--no-browser", "--allow-blocking"]

    def logged(event):
        # The server has set up logging, and puts its own words around each line.
        lines = re.findall(r'\{"timestamp".*\}', (home / "output.log").read_text())
        return [line["record"] for line in map(json.loads, lines) if line["event"] == event]

    with (
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
        running(
            command,
            home,
            partial(answers, http, "/ok"),
            {"PYTHONPATH": str(ROOT)},
        ),
    ):
        turn = {"user": "alice", "fact": "likes tea"}
        assert http.post("/runs/wait", json={"assistant_id": "remember", "input": turn}).json() == turn
        address = {"namespace": ["memories", "alice"], "key": "fact"}
        http.request("DELETE", "/store/items", json=address).raise_for_status()
        assert logged("write_verified") == logged("forget_verified") == ["memories.alice/fact"]
        http.put("/store/items", json={**address, "value": {"text": "brief"}, "ttl": 0.01}).raise_for_status()
        assert wait_for(lambda: logged("record_expired")) == ["memories.alice/fact"]
