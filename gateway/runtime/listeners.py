"""The two listening sockets, and their TLS."""

import os
import socket
import ssl
from typing import NamedTuple

from gateway.policy.problems import ConfigError, Problem
from gateway.policy.settings import Settings, Tls
from gateway.policy.values import split_address


class Listeners(NamedTuple):
    proxy: socket.socket
    admin: socket.socket


def listen_on(flag: str, address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0] if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise ConfigError([Problem(None, None, flag, f"cannot listen on {address}: {cause}")]) from None


def _drop_clients_that_stop_reading(listener: socket.socket, timeout: float) -> None:
    """Connections inherit the option. Only Linux has it."""
    if (option := getattr(socket, "TCP_USER_TIMEOUT", None)) is not None:
        listener.setsockopt(socket.IPPROTO_TCP, option, min(int(timeout * 1000), 2**31 - 1))


def bind(settings: Settings) -> Listeners:
    for tls in (settings.tls, settings.admin_tls):
        tls_context(tls)
    proxy = listen_on("--listen", settings.listen)
    _drop_clients_that_stop_reading(proxy, settings.timeouts.client)
    try:
        return Listeners(proxy, listen_on("--admin-listen", settings.admin_listen))
    except ConfigError:
        proxy.close()
        raise


def url_of(listener: socket.socket, tls: Tls | None) -> str:
    host, port = listener.getsockname()[:2]
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def tls_context(tls: Tls | None) -> ssl.SSLContext | None:
    if tls is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(tls.cert_file, tls.key_file, password="")
    except OSError:
        message = f"is not a PEM certificate that goes with the unencrypted key in {tls.key_file}"
        raise ConfigError([Problem(tls.cert_file, None, "", message)]) from None
    return context
