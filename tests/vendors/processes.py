"""Starts a vendor's process with a bare environment, waits for it, and stops it by its id."""

import contextlib
import os
import secrets
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUESTS = Path(__file__).with_name("guests")

NO_TELEMETRY = {
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "MEM0_TELEMETRY": "false",  # The npm client knows only this spelling.
    "ORT_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}


def installed(path):
    """The full path of something that `make install-vendors` provides."""
    full = ROOT / ".tools" / "vendors" / path
    if not full.exists():
        raise FileNotFoundError(f"{full} is missing: run `make install-vendors`")
    return full


def bare_environment(home):
    """Only PATH is inherited, so that a developer's own keys and endpoints never reach a vendor's code."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **NO_TELEMETRY}


def free_port():
    """Below the system's own range, from which any connection could take it before its server has started."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_for(condition, timeout=30):
    """Polls until `condition()` is truthy, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition.__qualname__} was still false after {timeout} s")
        time.sleep(0.05)
    return value


@contextlib.contextmanager
def running(command, home, ready, env=None, stop=signal.SIGTERM, **popen):
    """Runs `command` in `home` for the length of the block. If it never gets ready, the error quotes its output."""
    log = home / "output.log"
    with log.open("ab") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=home,
            env=bare_environment(home) | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **popen,
        )
    try:
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: process.poll() is not None or ready(), timeout=100)
        if not ready():
            raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-4000:]}")
        yield process
    finally:
        process.send_signal(stop)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(timeout=10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
