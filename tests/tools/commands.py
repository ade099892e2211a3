"""The real command line, in a process of its own."""

import asyncio
import json
import os
import sys
from dataclasses import dataclass

from tests.support.clients import API_KEY
from tests.support.stack import SECRETS

CREDENTIAL = {"Authorization": f"Bearer {API_KEY}"}
HEADER = f"Authorization: Bearer {API_KEY}"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


async def launch(*arguments, cwd=None, **variables):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MEMWARDEN_")}
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "gateway", *map(str, arguments), env=clean | variables, cwd=cwd,
        stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE,
    )  # fmt: skip


async def finish(process):
    out, err = await process.communicate()
    return Ran(process.returncode, out.decode(), err.decode())


async def run(*arguments, **options):
    return await finish(await launch(*arguments, **options))


async def launch_on(stack, *arguments):
    return await launch(*arguments, "--admin", stack.gateway.admin_url, MEMWARDEN_ADMIN_TOKEN=SECRETS.admin_token)


async def operate(stack, *arguments):
    return await finish(await launch_on(stack, *arguments))
