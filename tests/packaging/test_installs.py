"""Each way of getting memwarden gives a program that works with no checkout at hand."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from gateway.index.embedded import find_server
from tests.docs.pages import ROOT
from tests.docs.reader import ADMIN, PROXY, VENDOR, Reader

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
LOCAL = ROOT / "config/local.yaml"
UV = shutil.which("uv")
WRAPPER = """
import gateway, memwarden
from langgraph.store.memory import InMemoryStore
from memwarden.langgraph import guard

with guard(InMemoryStore(), data_dir="wrapper") as store, memwarden.options() as outcomes:
    store.put(("memories", "ann"), "door", {"code": 4711})
    store.delete(("memories", "ann"), "door")
print([outcome.verdict for outcome in outcomes], gateway.__file__)
"""


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a repository of its own, so that changes are tested before they are committed."""
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init", "--quiet"), ("add", "."), (*identity, "commit", "--quiet", "--message", "All")):
        run("git", *command, cwd=copy)
    return copy


def wheel(repository):
    dist = repository.parent / "dist"
    build = (UV, "build", "--out-dir") if UV else (sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir")
    run(*build, dist, repository)
    return (dist / f"memwarden-{VERSION}-py3-none-any.whl").as_uri()


def git_url(repository):
    # The pip that comes with Python 3.11 refuses a named requirement whose URL has no host.
    return repository.as_uri().replace("file://", "git+file://localhost", 1)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_runs_the_demo_the_proxy_and_a_wrapper(source, repository, tmp_path):
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    pip = (
        (UV, "pip", "install", "--python", python)
        if UV
        else (sys.executable, "-m", "pip", "--python", python, "install")
    )
    run(*pip, f"memwarden[langgraph] @ {source(repository)}")
    shutil.rmtree(repository)

    with Reader(tmp_path, python.parent) as reader:
        reader.type("unset PYTHONPATH")
        assert reader.type("memwarden --version") == f"memwarden {VERSION}\n"
        assert "422 violated, scope_widened" in reader.type("memwarden demo")
        assert "The index is fakeredis" in reader.type(f"PATH={python.parent} memwarden demo")
        assert json.loads(reader.type(f"memwarden check --config {LOCAL} --json"))["tests_passed"]
        reader.save("wrapper.py", WRAPPER)
        assert f"['verified', 'verified'] {tmp_path}/env/" in reader.type(f"PATH={python.parent} python wrapper.py")
        reader.type(f"memwarden simulate --listen {VENDOR}")
        reader.type(f"memwarden serve --upstream http://{VENDOR} --profile reference")
        write = (
            f"""curl -si {PROXY}/v1/memories -H 'Authorization: Bearer k' -d '{{"content": "x", "scope": "tenant"}}'"""
        )
        assert "Memwarden-Verdict: verified" in reader.type(write)
        assert "</form>" in reader.type(f"curl -s {ADMIN}/console -H 'Accept: text/html'")


def test_make_demo_leaves_what_the_gateway_needs_and_no_development_tool(repository, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # As the download of a Redis would leave it.
    (repository / ".tools/bin").mkdir(parents=True)
    (repository / ".tools/bin/redis-server").symlink_to(find_server())
    assert "422 violated, scope_widened" in run("make", "demo", f"PYTHON={sys.executable}", cwd=repository)
    programs = {each.name for each in (repository / ".venv/bin").iterdir() if each.exists()}
    assert {"memwarden", "redis-server"} <= programs and not {"pytest", "mypy", "ruff", "playwright"} & programs
