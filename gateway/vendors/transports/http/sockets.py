"""Opening a socket to a vendor: directly, or through an egress proxy's tunnel."""

import asyncio
import base64
import re
import socket

import aiohappyeyeballs
from yarl import URL

from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import VendorError

_NEXT_ADDRESS_AFTER = 0.25
_LONGEST_REPLY = 2**16


async def open_socket(vendor: URL, proxy: str | None) -> socket.socket:
    if proxy is None:
        return await _connect(vendor)
    url = _parse(proxy)
    try:
        sock = await _connect(url)
    except OSError:
        raise _failed("cannot be reached") from None
    try:
        await _open_tunnel(sock, vendor, url)
    except BaseException:
        sock.close()
        raise
    return sock


async def _connect(url: URL) -> socket.socket:
    addresses = await asyncio.get_running_loop().getaddrinfo(url.raw_host, url.port, type=socket.SOCK_STREAM)
    return await aiohappyeyeballs.start_connection(addresses, happy_eyeballs_delay=_NEXT_ADDRESS_AFTER)


def _parse(proxy: str) -> URL:
    try:
        if (url := URL(proxy)).scheme == "http" and url.raw_host:
            return url
    except ValueError:
        pass
    raise _failed("must look like http://HOST:PORT")


async def _open_tunnel(sock: socket.socket, vendor: URL, proxy: URL) -> None:
    loop, target = asyncio.get_running_loop(), f"{vendor.host_subcomponent}:{vendor.port}"
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.user is not None:
        login = base64.b64encode(f"{proxy.user}:{proxy.password or ''}".encode()).decode()
        lines.append(f"Proxy-Authorization: Basic {login}")
    await loop.sock_sendall(sock, "\r\n".join([*lines, "", ""]).encode())
    # In TLS the client speaks first, so nothing of the vendor's can follow the proxy's head.
    head = b""
    while not re.search(rb"\n\r?\n", head):
        if len(head) > _LONGEST_REPLY or not (piece := await loop.sock_recv(sock, 4096)):
            raise _failed("opened no tunnel")
        head += piece
    status = re.match(rb"HTTP/1\.[01] (\d{3})", head)
    if status is None or not status[1].startswith(b"2"):
        raise _failed(f"answered {status[1].decode()}" if status else "does not speak HTTP")


def _failed(how: str) -> VendorError:
    """It never quotes the proxy's URL, which may hold a password."""
    return VendorError(Reason.VENDOR_UNREACHABLE, f"The proxy in HTTPS_PROXY {how}.", sent=False)
