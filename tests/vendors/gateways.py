"""A real `memwarden serve` process in front of a vendor's server: `with guard(server, profile) as gateway`."""

import contextlib
import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx
import jwt
import yaml

from tests.vendors.processes import ROOT, free_port, running, wait_for
from tests.vendors.servers import answers

ADMIN_TOKEN = "admin-token-for-vendor-tests"
CREDENTIALS = ("Authorization", "X-API-Key")


@dataclass(frozen=True)
class Gateway:
    url: str
    http: httpx.Client  # Goes through the gateway, with the vendor's credential.
    home: Path
    admin_url: str

    def operate(self, path, **body):
        """An operator's command, with the vendor's credential."""
        body["vendor_headers"] = {name: self.http.headers[name] for name in CREDENTIALS if name in self.http.headers}
        url = f"{self.admin_url}/v1/tenants/default/{path}"
        return self.http.post(url, json=body, headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})

    def receipt(self, decision):
        """Its claims."""
        url = f"{self.admin_url}/v1/tenants/default/receipts/{decision}"
        signed = self.http.get(url, headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}).json()["receipt"]
        return jwt.decode(signed, options={"verify_signature": False})

    def log(self):
        return (self.home / "output.log").read_text()

    def events(self, event=None, **fields):
        *lines, _unfinished = self.log().split("\n")
        logged = [json.loads(line) for line in lines if line.startswith("{")]
        return [line for line in logged if event in (None, line["event"]) and fields.items() <= line.items()]

    def event(self, event=None, **fields):
        return wait_for(lambda: self.events(event, **fields))[-1]

    def outcome(self, reply):
        """The verdict and reason that a request ends with, which for a `pending` one come later, in the log."""
        if reply.headers["Memwarden-Verdict"] != "pending":
            return ruling(reply)[1:]

        def settled():
            lines = self.events(decision=reply.headers["Memwarden-Decision"])
            return [line for line in lines if line.get("verdict") not in (None, "pending")]

        line = wait_for(settled, timeout=60)[-1]
        return line["verdict"], line["reason"]


def profile_of(name):
    """For a server, or a generation of an SDK."""
    return re.sub(r"-(auth|postgres|cloud|npm|\d)$", "", name)


def ruling(reply):
    return reply.status_code, reply.headers.get("Memwarden-Verdict"), reply.headers.get("Memwarden-Reason")


@contextlib.contextmanager
def guard(server, profile, python=sys.executable, **policy):
    """Fails if anything in the gateway crashed, since a crash is otherwise turned into a verdict."""
    listen, admin = (f"127.0.0.1:{free_port()}" for _ in range(2))
    with (
        tempfile.TemporaryDirectory(prefix="gateway-") as directory,
        httpx.Client(base_url=f"http://{listen}", headers=server.headers, timeout=60, trust_env=False) as http,
    ):
        home = Path(directory)
        # A loaded machine must not turn a verdict into `pending`.
        (home / "policy.yaml").write_text(yaml.safe_dump({"tenant": "default", "reply_deadline": "20s", **policy}))
        # A gateway that is killed while it drains leaves its embedded Redis running.
        (home / "settings.yaml").write_text(yaml.safe_dump({"timeouts": {"drain": "2s"}}))
        flags = ["--upstream", server.url, "--profile", profile, "--listen", listen, "--admin-listen", admin]
        flags += ["--policy", "policy.yaml", "--config", "settings.yaml"]
        command = [python, "-m", "gateway", "serve", *flags]
        env = {"PYTHONPATH": str(ROOT), "MEMWARDEN_ADMIN_TOKEN": ADMIN_TOKEN}
        with running(command, home, lambda: answers(http, f"http://{admin}/readyz"), env):
            gateway = Gateway(f"http://{listen}", http, home, f"http://{admin}")
            yield gateway
            assert [line for line in gateway.events() if line["event"].endswith("_crashed")] == []
        assert gateway.events("gateway_stopped")


def guard_chroma_with_its_file(server, **policy):
    storage = [{"type": "chroma_queue", "sqlite": str(server.home / "data/chroma.sqlite3")}]
    return guard(server, "chroma", storage=storage, **policy)
