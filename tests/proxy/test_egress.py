"""HTTPS_PROXY and NO_PROXY. Only the test's own proxy knows where `vendor.test` is."""

import asyncio
import base64
import contextlib
import os
import ssl
from types import SimpleNamespace

import pytest
import trustme
import uvloop
from aiohttp import web

from gateway.audit import webhooks
from gateway.policy.egress import proxy_for
from gateway.policy.settings import Limits, Timeouts
from gateway.policy.tenant import Webhook
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.wire import Request, VendorError
from tests.support.redis_server import free_port
from tests.support.stub import stub


@pytest.fixture(autouse=True)
def no_inherited_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "no_proxy", "proxied"),
    [
        ("https://api.vendor.test/v1", "", True),
        ("https://api.vendor.test", "other.test, Vendor.test", False),
        ("https://api.vendor.test", ".vendor.test", False),
        ("https://api.vendor.test", "ndor.test", True),
        ("https://api.vendor.test", "api.vendor.test:443", False),
        ("https://api.vendor.test:8443", "api.vendor.test:443", True),
        ("https://api.vendor.test", "*", False),
        ("https://192.0.2.1", "192.0.2.1", False),
        ("http://api.vendor.test", "", False),
        ("https://localhost:8443", "", False),
        ("https://[::1]", "", False),
    ],
)
def test_which_calls_take_the_proxy(monkeypatch, url, no_proxy, proxied):
    assert proxy_for(url) is None
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(url) == ("http://proxy.test:3128" if proxied else None)


async def pour(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)


@contextlib.asynccontextmanager
async def network(monkeypatch, tmp_path, answer=b"HTTP/1.1 200 Connection established\r\n\r\n"):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("vendor.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    seen = SimpleNamespace(tunnels=[], requests=[])

    async def vendor(request):
        seen.requests.append(request.headers)
        return web.Response(text="hello")

    async def tunnel(reader, writer):
        seen.tunnels.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(answer)
        if b" 200 " not in answer:
            return writer.close()
        from_vendor, to_vendor = await asyncio.open_connection("127.0.0.1", port)
        return await asyncio.gather(pour(reader, to_vendor), pour(from_vendor, writer))

    async with stub(vendor, tls) as port:
        with contextlib.closing(await asyncio.start_server(tunnel, "127.0.0.1", 0)) as proxy:
            monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter%402@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
            yield seen


async def call(tmp_path, host="vendor.test", times=1):
    transport = HttpTransport(f"https://{host}", tmp_path / "ca.pem", Timeouts(), Limits())
    try:
        return [(await transport.send(Request("GET", "/"), own=False)).body for _ in range(times)]
    finally:
        await transport.close()


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_calls_share_a_tunnel_and_the_vendor_never_sees_the_proxys_login(monkeypatch, tmp_path, run):
    async def scene():
        async with network(monkeypatch, tmp_path) as seen:
            assert await call(tmp_path, times=2) == [b"hello"] * 2
        return seen

    seen = run(scene())
    (tunnel,) = seen.tunnels
    assert tunnel.startswith(b"CONNECT vendor.test:443 ") and base64.b64encode(b"me:hunter@2") in tunnel
    assert [dict(headers) for headers in seen.requests] == [{"Host": "vendor.test"}] * 2


async def test_the_vendors_certificate_is_checked_inside_the_tunnel(monkeypatch, tmp_path):
    async with network(monkeypatch, tmp_path):
        with pytest.raises(VendorError, match="certificate"):
            await call(tmp_path, "other.test")


@pytest.mark.parametrize(
    ("answer", "proxy", "cause"),
    [
        (b"HTTP/1.1 407 Who\r\n\r\n", None, "answered 407"),
        (b"SSH-2.0\r\n\r\n", None, "does not speak HTTP"),
        (b"", None, "opened no tunnel"),
        (b"", "http://me:hunter2@127.0.0.1:{closed}", "cannot be reached"),
        (b"", "socks5://me:hunter2@127.0.0.1:{closed}", "must look like"),
        (b"", "http://me:hunter2@127.0.0.1:port", "must look like"),
    ],
)
async def test_a_failing_proxy_is_named_and_nothing_was_sent(monkeypatch, tmp_path, answer, proxy, cause):
    async with network(monkeypatch, tmp_path, answer):
        if proxy:
            monkeypatch.setenv("HTTPS_PROXY", proxy.format(closed=free_port()))
        with pytest.raises(VendorError, match=f"HTTPS_PROXY {cause}") as raised:
            await call(tmp_path)
    assert not raised.value.sent and "hunter" not in str(raised.value)


async def test_a_webhook_takes_the_proxy_too(monkeypatch, tmp_path):
    async with network(monkeypatch, tmp_path) as seen:
        monkeypatch.setattr(webhooks, "_trusted", lambda: ssl.create_default_context(cafile=tmp_path / "ca.pem"))
        assert await webhooks.post(Webhook(url="https://vendor.test/hook"), "d1", "{}", 0) is None
    assert len(seen.tunnels) == 1 and seen.requests[0]["Webhook-Id"] == "d1"
