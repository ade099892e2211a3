"""The `memwarden` command, as a user runs it."""

import asyncio
import contextlib
import json
import os
import sys
from dataclasses import dataclass

from tests.support.waiting import until

COMMAND = (sys.executable, "-m", "gateway")
ANY_PORTS = ("--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def _environment(extra):
    return {name: value for name, value in os.environ.items() if not name.startswith("MEMWARDEN_")} | (extra or {})


async def memwarden(*arguments, env=None, cwd=None, command=COMMAND):
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(
        *command, *map(str, arguments), env=_environment(env), cwd=cwd, **pipes
    )
    try:
        out, err = await process.communicate()
    finally:
        if process.returncode is None:
            process.terminate()
    return Finished(process.returncode, out.decode(), err.decode())


class Served:
    def __init__(self, process, log_file):
        self.process, self.log_file = process, log_file

    def events(self, event=None, **fields):
        lines = map(json.loads, self.log_file.read_text().split("\n")[:-1])
        return [line for line in lines if event in (None, line["event"]) and fields.items() <= line.items()]

    async def event(self, event, **fields):
        return (await until(lambda: self.events(event, **fields), 60))[-1]

    async def kill(self):
        self.process.kill()
        await self.process.wait()


@contextlib.asynccontextmanager
async def serving(directory, *arguments, env=None, command=COMMAND):
    """`memwarden serve` in `directory`. Its standard output and error must be nothing but JSON lines."""
    log_file = directory / f"gateway-{os.urandom(3).hex()}.log"
    with log_file.open("w") as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            "serve",
            *ANY_PORTS,
            *map(str, arguments),
            stdout=log,
            stderr=log,
            cwd=directory,
            env=_environment(env),
        )
    served = Served(process, log_file)
    try:
        await until(lambda: process.returncode is not None or "gateway_started" in log_file.read_text(), 90)
        assert process.returncode is None, log_file.read_text()
        started = await served.event("gateway_started")
        served.url, served.admin_url = started["listen"], started["admin"]
        yield served
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
