"""The console over a real LangGraph store, whose SQLite file the test reads and tampers with."""

import asyncio
import contextlib
import sqlite3
from pathlib import Path

import aiohttp
import pytest
import yaml
from playwright.async_api import expect

from tests.support.clients import Http
from tests.support.stack import SECRETS
from tests.tools.commands import run
from tests.vendors.processes import ROOT, bare_environment, free_port, installed

pytestmark = pytest.mark.vendor
POLICY = {"tenant": "default", "subjects": [{"namespace": "*.{subject}"}], "forgets": {"rechecks": []}}


class Application:
    def __init__(self, process, database, admin, admin_url):
        self._process, self.database, self.admin, self.admin_url = process, database, admin, admin_url

    def operate(self, path, **body):
        return self.admin.request("POST", f"/v1/tenants/default/{path}", json=body)

    async def read_all(self):
        """How many memories it is served."""
        self._process.stdin.write(b"\n")
        return int(await self._process.stdout.readline())

    def rows_of(self, person):
        return self.database.execute("SELECT * FROM store WHERE prefix = ?", [f"memories.{person}"]).fetchall()

    def restore(self, row):
        self.database.execute(f"INSERT INTO store VALUES ({', '.join('?' * len(row))})", row)


@pytest.fixture
async def application(tmp_path):
    (tmp_path / "policy.yaml").write_text(yaml.safe_dump(POLICY))
    address = f"127.0.0.1:{free_port()}"
    variables = bare_environment(tmp_path) | {"PYTHONPATH": str(ROOT), "MEMWARDEN_ADMIN_TOKEN": SECRETS.admin_token}
    process = await asyncio.create_subprocess_exec(
        installed("in-process/bin/python"), Path(__file__).with_name("langgraph_app.py"), address,
        cwd=tmp_path, env=variables, stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE,
    )  # fmt: skip
    try:
        assert await process.stdout.readline() == b"ready\n"
        async with aiohttp.ClientSession() as session:
            admin = Http(session, f"http://{address}", {"Authorization": f"Bearer {SECRETS.admin_token}"})
            with contextlib.closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as database:
                yield Application(process, database, admin, f"http://{address}")
    finally:
        process.stdin.close()
        await process.wait()


@pytest.mark.parametrize("console", ["laptop"], indirect=True)
async def test_an_erasure_stalls_ends_and_loses_its_verdict(application, console, tmp_path):
    database, backup = application.database, application.rows_of("ann")
    (tmp_path / "keys").write_bytes((await application.admin.request("GET", "/.well-known/jwks.json")).body)
    row = console.panel("Erasures").get_by_role("listitem")

    async def leads_with(verdict):
        await console.refresh_until(expect(row.locator(".badge").first).to_have_text(verdict))

    async def verify(panel):
        await console.download(console.panel(panel).get_by_role("button", name="Certificate"), tmp_path / "page.html")
        return await run("verify", tmp_path / "page.html", "--jwks", tmp_path / "keys")

    database.execute("CREATE TRIGGER down BEFORE DELETE ON store BEGIN SELECT RAISE(ABORT, 'down'); END")
    await application.operate("erasures", subject="ann", actor="privacy desk", reason="ticket 4711")
    await console.open(application.admin_url)
    await expect(console.panel("Guarded traffic")).to_contain_text("of 6 requests")
    await leads_with("stalled")
    await expect(row).to_contain_text("The vendor answered 500. The gateway keeps trying.")
    await expect(row.get_by_role("progressbar")).to_have_count(0)

    database.execute("DROP TRIGGER down")
    await leads_with("verified")
    assert application.rows_of("ann") == [] and len(application.rows_of("bob")) == 3

    # The hold keeps the gateway from deleting the record again at once.
    await application.operate("holds", subject="ann", reason="case 2291")
    application.restore(backup[0])
    assert await application.read_all() == 3
    await leads_with("unverified")
    await expect(row).to_contain_text("Signed as verified")
    await row.get_by_role("link", name="Evidence").click()
    await expect(console.panel("Evidence")).to_contain_text("Subject: ann")
    checked = await verify("Evidence")
    assert checked.code == 3 and checked.out.startswith("Valid certificate, whose verdict is unverified")
    await console.escalation("resurrected").get_by_role("link", name="memories.ann/").click()
    await expect(console.panel("Lineage")).to_contain_text("legal hold case 2291")

    nothing = (await application.operate("exports", subject="Bob")).json["decision"]
    await console.enter("Decision id", nothing)
    await expect(console.panel("Evidence")).to_contain_text("This search found nothing.")
    checked = await verify("Evidence")
    assert checked.code == 0 and "<li>bob</li>" in (tmp_path / "page.html").read_text()
