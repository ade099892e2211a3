import asyncio
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import aiohttp
import pytest
import yaml
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from gateway.audit import tracing
from gateway.simulator import Simulator
from tests.operations.support import metric, scrape
from tests.support.clients import Client, Http
from tests.support.processes import serving
from tests.support.served import processes
from tests.support.stub import stub
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
ALERTS = yaml.safe_load((ROOT / "deploy/monitoring/alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/monitoring/dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]
TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TRACED = {"traceparent": f"00-{TRACE}-{PARENT}-01"}


async def test_verdicts_are_counted_by_tenant_and_reason(fleet):
    both = await fleet(globex={"mode": "observe"})
    for tenant in (both.acme, both.globex):
        tenant.sim.set_faults(["dropped-ttl"])
        await tenant.alice.write("note", "session", ttl=300)
    await both.stack.event("promotion_observed")
    for tenant, mode, open_ones in ((both.acme, "enforce", 1), (both.globex, "observe", 0)):
        labels = {"tenant": tenant.name, "mode": mode, "verdict": "violated", "reason": "ttl_dropped"}
        assert await metric(both.stack.admin, "decisions_total", **labels) == 1
        assert await metric(both.stack.admin, "open_escalations", tenant=tenant.name) == open_ones
        assert await metric(both.stack.admin, "escalations_total", tenant=tenant.name) == open_ones


@pytest.mark.parametrize(("fault", "slow"), [("slow=1", "vendor"), ("replica-lag=2", "barrier_wait")])
async def test_waiting_for_the_vendor_is_not_overhead(start, fault, slow):
    stack = await start(fault)
    began = time.monotonic()
    assert (await stack.alice.write("note")).ruling == (201, "verified", None)
    spent = {
        part: await metric(stack.admin, f"{part}_seconds_sum", tenant=stack.name, action="write")
        for part in ("overhead", "vendor", "barrier_wait")
    }
    # A wait that also counted as overhead would make the parts more than the whole.
    assert spent[slow] > 0.2 and 0 < spent["overhead"] < time.monotonic() - began - spent[slow]


async def test_callers_cannot_add_series(start):
    stack = await start()

    async def series_after(name):
        caller = stack.client(name)
        await caller.write(name, id=name)
        await caller.write(name, name)
        await caller.forget(name, forget_reason=name, actor=name)
        await caller.request("GET", f"/{name}")
        return {(s.name, *s.labels.values()) for s in await scrape(stack.admin) if s.labels.get("tenant") == stack.name}

    assert await series_after("one") == await series_after("another")


async def test_the_backlog_and_its_age_show_and_an_outage_does_not_end_the_scrape(start, own_redis):
    stack = await start(redis=own_redis.url)
    await stack.alice.write("note", "session", ttl=300)
    await stack.gateway.tenants.close(0)
    own_redis.client.zadd(stack.tenant.index.keys.due, {"late": int((stack.tenant.now() - 600) * 1000)})
    assert [await metric(stack.admin, name) for name in ("index_up", "jobs", "jobs_overdue")] == [1, 2, 1]
    assert 600 <= await metric(stack.admin, "oldest_overdue_job_seconds") < 700
    own_redis.stop()
    assert [s.value for s in await scrape(stack.admin) if s.name == "memwarden_index_up"] == [0]
    own_redis.start()


@pytest.mark.slow
async def test_workers_add_up_and_a_dead_workers_counts_stay(tmp_path, own_redis):
    connector = aiohttp.TCPConnector(force_close=True)
    async with Simulator() as sim, aiohttp.ClientSession(connector=connector) as session:
        flags = ("--upstream", sim.url, "--profile", "reference", "--redis", own_redis.url, "--workers", 2)
        async with serving(tmp_path, *flags) as served:
            alice, admin = Client(session, served.url, "alice"), Http(session, served.admin_url)

            async def write_and_count(total):
                await asyncio.gather(*(alice.write("note") for _ in range(20)))
                for name in ("decisions_total", "requests_total", "overhead_seconds_count") * 3:
                    assert await metric(admin, name) == total

            await write_and_count(20)
            for pid, parent, line in processes():
                if parent == served.process.pid and "spawn_main" in line:
                    os.kill(pid, signal.SIGKILL)
            await until(lambda: len(served.events("worker_restarting")) == 2, 60)
            await write_and_count(40)
            assert await metric(admin, "errors_total", event="worker_restarting") == 2


async def test_alerts_dashboard_and_docs_name_exactly_the_metrics_that_exist(start):
    text = (await (await start()).admin.request("GET", "/metrics")).body.decode()
    families = text_string_to_metric_families(text)
    served = {family.name + ("_total" if family.type == "counter" else "") for family in families}

    def named(text):
        return {name.removesuffix("_bucket") for name in re.findall(r"memwarden_\w+", text)}

    assert set() < named(" ".join(rule["expr"] for rule in ALERTS)) <= served
    assert named(" ".join(QUERIES)) == named((ROOT / "docs/reference/metrics.md").read_text()) == served
    assert all(rule["annotations"]["runbook"] for rule in ALERTS)


@pytest.mark.slow
async def test_promtool_accepts_the_rules_the_queries_and_a_scrape(start, tmp_path):
    stack = await start("widening")
    await stack.alice.write("note", "session", ttl=300)
    scraped = (await stack.admin.request("GET", "/metrics")).body
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "5m")} for n, query in enumerate(QUERIES)]
    (tmp_path / "queries.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    for arguments in (
        ["check", "rules", "alerts.yaml", tmp_path / "queries.yaml"],
        ["test", "rules", "alerts.test.yaml"],
        ["check", "metrics"],
    ):
        subprocess.run(["promtool", *arguments], cwd=ROOT / "deploy/monitoring", input=scraped, check=True)


async def traced_write_and_forget(start, meddler):
    stack, parents = await start(upstream=meddler.url, simulator=meddler.simulator), []
    meddler.meddle = lambda request, _: parents.append(request.headers.get("traceparent"))
    written = await stack.alice.write("the door code is 4711", headers=TRACED, id="private-id")
    await stack.alice.request("DELETE", "/v1/memories/private-id", TRACED)
    return written, parents


async def test_the_gateways_own_calls_carry_traceparent(start, meddler):
    _, parents = await traced_write_and_forget(start, meddler)
    assert len(parents) > 4 and set(parents) == {TRACED["traceparent"]}
    assert tracing.spans is None


@pytest.fixture
async def collector(monkeypatch):
    bodies = []

    async def collect(request):
        bodies.append(await request.read())
        return web.Response()

    async with stub(collect) as port:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield bodies


async def test_spans_reach_a_collector_and_hold_no_text_id_or_key(collector, start, meddler):
    written, parents = await traced_write_and_forget(start, meddler)

    def spans():
        exports = map(ExportTraceServiceRequest.FromString, collector)
        found = [span for e in exports for r in e.resource_spans for scope in r.scope_spans for span in scope.spans]
        return found if any(span.name.startswith("DELETE") for span in found) else None

    found = await until(spans)
    assert {span.trace_id.hex() for span in found} == {TRACE}
    [write] = [span for span in found if span.name == "POST /v1/memories"]
    attributes = {pair.key: pair.value.string_value for pair in write.attributes}
    assert write.parent_span_id.hex() == PARENT
    assert (attributes["memwarden.verdict"], attributes["memwarden.decision"]) == ("verified", written.decision)
    forward, check = (span for span in found if span.parent_span_id == write.span_id)
    assert (forward.name, check.name) == ("vendor forward", "vendor check")
    assert parents[:2] == [TRACED["traceparent"], f"00-{TRACE}-{check.span_id.hex()}-01"]
    assert not re.search(rb"door code|private-id|test-key|alice", b"".join(collector))
