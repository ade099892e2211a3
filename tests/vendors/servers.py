"""Every vendor's server, real or stand-in, behind one call: `with serve(name) as server`."""

import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.vendors.processes import GUESTS, ROOT, bare_environment, free_port, installed, running
from tests.vendors.standins.models import models

KEY = "vendor-test-key"
SECOND_KEY = "second-test-key"
"""Another user's on LangGraph with its auth hook, and on self-hosted Mem0 that of someone who is no admin."""


class Recipe(NamedTuple):
    launch: Callable  # (home, port, ready) -> a context manager
    health: str
    headers: dict


@dataclass(frozen=True)
class Server:
    url: str
    headers: dict
    http: httpx.Client  # Goes straight to the server, with the credential.
    home: Path  # Its data and output.log.

    def control(self, **switches):
        """Sets a stand-in's switches, and returns them with its `backlog` and the `requests` it has seen."""
        return self.http.patch("/_standin", json=switches).raise_for_status().json()

    @contextlib.contextmanager
    def held(self):
        """Stops a stand-in's background work for the length of the block, and then lets all of it finish."""
        self.control(held=False)
        self.control(held=True)
        try:
            yield
        finally:
            self.control(held=False)


@contextlib.contextmanager
def serve(name, data=None):
    """`data` is a directory that outlasts the server."""
    launch, health, headers = SERVERS[name]
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        contextlib.nullcontext(data) if data else tempfile.TemporaryDirectory(prefix=f"{name}-") as home,
        httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=False) as http,
        launch(Path(home), port, partial(answers, http, health)),
    ):
        yield Server(url, headers, http, Path(home))


def answers(http, path):
    try:
        return http.get(path).is_success
    except httpx.TransportError:
        return False


def _langgraph(home, port, ready, store=None, env=None, **more):
    shutil.copy(GUESTS / "langgraph_app.py", home / "app.py")
    store = store or {"index": {"embed": "./app.py:embed", "dims": 64, "fields": ["text"]}}
    config = {"dependencies": ["."], "graphs": {"remember": "./app.py:graph"}, "store": store, **more}
    (home / "langgraph.json").write_text(json.dumps(config))
    command = [installed("langgraph/bin/langgraph"), "dev", "--host", "127.0.0.1", "--port", port]
    return running([*command, "--no-browser", "--no-reload"], home, ready, env)


def _langgraph_with_auth(home, port, ready):
    shutil.copy(GUESTS / "langgraph_auth.py", home / "hook.py")
    return _langgraph(home, port, ready, auth={"path": "./hook.py:auth"})


@contextlib.contextmanager
def _langgraph_on_postgres(home, port, ready):
    store, saver = {"path": "./app.py:postgres_store"}, {"backend": "custom", "path": "./app.py:postgres_saver"}
    with postgres() as url, _langgraph(home, port, ready, store, {"STORE_URL": url}, checkpointer=saver):
        (home / "database-url").write_text(url)
        yield


@contextlib.contextmanager
def postgres(env=None, build="postgres"):
    programs, port = installed(build).resolve(), str(free_port())
    # Postgres refuses to run as root, and another user may be unable to enter root's TMPDIR.
    nobody = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if nobody else {}
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp" if nobody else None) as name:
        home = Path(name)
        if nobody:
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
        run = partial(subprocess.run, cwd=home, env=bare_environment(home), stdout=subprocess.DEVNULL, **user)
        run([programs / "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"], check=True)
        address = ["-h", "127.0.0.1", "-p", port]

        def ready():
            return run([programs / "pg_isready", *address, "-U", "test", "-d", "postgres"]).returncode == 0

        command = [programs / "postgres", "-D", "data", *address, "-k", "", "-F"]
        with running(command, home, ready, env, stop=signal.SIGINT, **user):
            yield f"postgresql://test@127.0.0.1:{port}/postgres"


def _mcp_memory_service(home, port, ready):
    model = home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    model.mkdir(parents=True)
    (model / "model.onnx").symlink_to(installed("model/onnx/model.onnx"))
    (model / "tokenizer.json").symlink_to(installed("model/tokenizer.json"))
    env = {
        "MCP_API_KEY": KEY,
        "MCP_MEMORY_BASE_DIR": str(home),
        "MCP_MEMORY_SQLITE_PATH": str(home / "memory.db"),
        "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_MEMORY_OFFLINE": "1",
        "MCP_MDNS_ENABLED": "false",
        "MCP_QUALITY_SYSTEM_ENABLED": "false",
        "MCP_BACKUP_ENABLED": "false",
        # As on its hybrid backend. A longer text is split.
        "MCP_SQLITEVEC_MAX_CONTENT_LENGTH": "800",
    }
    command = [installed("mcp-memory-service/bin/memory"), "server", "--http"]
    return running([*command, "--http-host", "127.0.0.1", "--http-port", port], home, ready, env)


def _mem0_oss(home, port, ready):
    return running([installed("mem0/bin/python"), GUESTS / "mem0_server.py", port, KEY, SECOND_KEY], home, ready)


def _chroma(home, port, ready):
    # Chroma's own tests begin with a reset.
    settings = {"listen_address": "127.0.0.1", "port": port, "persist_path": "data", "allow_reset": True}
    (home / "chroma.yaml").write_text(json.dumps(settings))
    return running([installed("chroma/bin/chroma"), "run", "chroma.yaml"], home, ready)


@contextlib.contextmanager
def _hindsight(home, port, ready):
    with postgres(build="postgres-with-vectors") as url, models(home) as models_url:
        settings = {
            "DATABASE_URL": url,
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "LLM_PROVIDER": "openai",
            "LLM_BASE_URL": models_url,
            "LLM_API_KEY": "unused",
            "LLM_MODEL": "stand-in",
            "EMBEDDINGS_PROVIDER": "openai",
            "EMBEDDINGS_OPENAI_BASE_URL": models_url,
            "EMBEDDINGS_OPENAI_API_KEY": "unused",
            "EMBEDDINGS_OPENAI_MODEL": "stand-in",
            "RERANKER_PROVIDER": "rrf",
            "OTEL_TRACES_ENABLED": "false",
            "MCP_ENABLED": "false",
            "WORKER_POLL_INTERVAL_MS": "200",
        }
        env = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
        env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "FASTMCP_CHECK_FOR_UPDATES": "off"}
        (home / "database-url").write_text(url)
        with running([installed("hindsight/bin/hindsight-api")], home, ready, env):
            yield


def _reference(home, port, ready):
    command = [sys.executable, "-m", "gateway", "simulate", "--listen", f"127.0.0.1:{port}", "--key", KEY]
    return running(command, home, ready, {"PYTHONPATH": str(ROOT)})


def _standin(name, scheme=None):
    headers = {"Authorization": f"{scheme} {KEY}"} if scheme else {}

    def launch(home, port, ready):
        command = [sys.executable, "-m", "tests.vendors.standins", name, port, *headers.values()]
        return running(command, home, ready, {"PYTHONPATH": str(ROOT)})

    return Recipe(launch, "/_standin", headers)


SERVERS = {
    "reference": Recipe(_reference, "/v1/memories", {"Authorization": f"Bearer {KEY}"}),
    "langgraph": Recipe(_langgraph, "/ok", {"x-api-key": KEY}),
    "langgraph-auth": Recipe(_langgraph_with_auth, "/ok", {"x-api-key": KEY}),
    "langgraph-postgres": Recipe(_langgraph_on_postgres, "/ok", {"x-api-key": KEY}),
    "mcp-memory-service": Recipe(_mcp_memory_service, "/api/health", {"Authorization": f"Bearer {KEY}"}),
    "mem0-oss": Recipe(_mem0_oss, "/entities", {"X-API-Key": KEY}),
    "chroma": Recipe(_chroma, "/api/v2/heartbeat", {"X-Chroma-Token": KEY}),
    "hindsight": Recipe(_hindsight, "/health", {"Authorization": f"Bearer {KEY}"}),
    "mem0": _standin("mem0", "Token"),
    "zep": _standin("zep", "Api-Key"),
    "supermemory": _standin("supermemory", "Bearer"),
    "redis-agent-memory": _standin("redis-agent-memory"),
}
