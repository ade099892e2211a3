"""The processes of a benchmark, all on loopback, and reading what they cost. Needs Linux's /proc."""

import base64
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
import redis

from bench.stub import TEXT

MASTER_KEY = base64.b64encode(secrets.token_bytes(32)).decode()
HERE = Path(__file__).parent
CALLER = {"Authorization": "Bearer bench", "X-User-Id": "alice"}
NGINX = """daemon off; master_process off; pid {home}/nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; client_body_temp_path {home}; proxy_temp_path {home};
  fastcgi_temp_path {home}; uwsgi_temp_path {home}; scgi_temp_path {home}; keepalive_requests 1000000;
  upstream vendor {{ server {vendor}; keepalive 64; keepalive_requests 1000000; }}
  server {{
    listen 127.0.0.1:{port};
    location / {{ proxy_pass http://vendor; proxy_http_version 1.1; proxy_set_header Connection ""; }}
  }}
}}"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log: Path
    admin: httpx.Client | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return round(next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6, 1)

    def count_logged(self, event: str) -> int:
        with self.log.open("rb") as lines:
            return sum(f'"event":"{event}"'.encode() in line for line in lines)


class Rig(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="memwarden-bench-")))

    def spawn(self, port: int, *command: object, env: dict[str, str] | None = None) -> Server:
        log = self.home / f"{port}.log"
        with log.open("w") as output:
            process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output, env=os.environ | (env or {}))
        self.callback(process.wait)
        self.callback(process.kill)
        for _ in range(1200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return Server(process, port, log)
            if process.poll() is not None:
                break
            time.sleep(0.05)
        raise SystemExit(f"{command[0]} did not start: {log.read_text()}")

    def reserve_a_core(self, server: Server) -> None:
        """For the server's main thread. This process, and those that it starts from now on, keep to the others."""
        cores = os.sched_getaffinity(0)
        if len(cores) > 1:
            os.sched_setaffinity(server.process.pid, {max(cores)})
            os.sched_setaffinity(0, cores - {max(cores)})
            self.callback(os.sched_setaffinity, 0, cores)

    def vendor(self, round_trip: float = 0.0, subject: int = 0) -> Server:
        return self.spawn(
            port := free_port(), sys.executable, HERE / "stub.py", port, round_trip, env={"STUB_SUBJECT": str(subject)}
        )

    def relay(self, vendor: Server) -> Server:
        return self.spawn(port := free_port(), sys.executable, HERE / "relay.py", port, vendor.url)

    def nginx(self, vendor: Server) -> Server:
        port, config = free_port(), self.home / "nginx.conf"
        config.write_text(NGINX.format(home=self.home, port=port, vendor=f"127.0.0.1:{vendor.port}"))
        return self.spawn(port, shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-c", config)

    def mitmproxy(self, vendor: Server) -> Server:
        program, port = HERE.parent / ".tools/mitmproxy/bin/mitmdump", free_port()
        mode = f"reverse:{vendor.url}@127.0.0.1:{port}"
        return self.spawn(port, program, "--quiet", "--mode", mode, "--set", f"confdir={self.home / 'mitmproxy'}")

    def redis(self) -> tuple[Server, redis.Redis]:
        """With an append-only file that is synced every second."""
        port = free_port()
        (directory := self.home / f"redis-{port}").mkdir()
        options = ["--bind", "127.0.0.1", "--port", port, "--dir", directory, "--save", "", "--appendonly", "yes"]
        server = self.spawn(port, shutil.which("redis-server") or "valkey-server", *options)
        return server, redis.Redis("127.0.0.1", port, socket_timeout=120)

    def gateway(self, vendor: Server, index: Server, **policy: object) -> Server:
        port, admin, token = free_port(), f"127.0.0.1:{free_port()}", secrets.token_hex(8)
        (path := self.home / f"policy-{port}.yaml").write_text(json.dumps({"tenant": "bench", **policy}))
        flags = [
            "--upstream",
            vendor.url,
            "--profile",
            "reference",
            "--policy",
            path,
            "--data-dir",
            self.home / str(port),
        ]
        flags += [
            "--redis",
            f"redis://127.0.0.1:{index.port}",
            "--listen",
            f"127.0.0.1:{port}",
            "--admin-listen",
            admin,
        ]
        keys = {"MEMWARDEN_ADMIN_TOKEN": token, "MEMWARDEN_MASTER_KEY": MASTER_KEY}
        server = self.spawn(port, sys.executable, "-m", "gateway", "serve", *flags, env=keys)
        headers = {"Authorization": f"Bearer {token}"}
        server.admin = httpx.Client(
            base_url=f"http://{admin}/v1/tenants/bench/", headers=headers, timeout=120, trust_env=False
        )
        return server


def client(server: Server) -> httpx.Client:
    return httpx.Client(base_url=server.url, headers=CALLER, timeout=120, trust_env=False)


def index_the_search_results(gateway: Server) -> None:
    """The twenty records of the two searches are written through the gateway, and one of the second's is forgotten."""
    with client(gateway) as http:
        for name in (f"k{search}{number}" for search in "ab" for number in range(10)):
            http.post("/v1/memories", json={"id": name, "content": TEXT + name, "scope": "user"}).raise_for_status()
        http.delete("/v1/memories/kb3").raise_for_status()
        counts = [len(http.post("/v1/search", json={"query": search}).json()["results"]) for search in "ab"]
    if counts != [10, 9]:
        raise SystemExit(f"the searches give {counts} results, not 10 and 9")
