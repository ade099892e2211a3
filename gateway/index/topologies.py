"""From a URL to a client: one server, a primary that Sentinel names, or a Cluster."""

import re
import ssl
from typing import Any, cast
from urllib.parse import unquote

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff
from redis.exceptions import TryAgainError

from gateway.policy.values import split_address

_LONGEST_SILENCE_IN_TIMEOUTS = 15
# A tenant uses at most two connections at once.
_POOL_SIZE = 512
_SEVERAL_HOSTS = re.compile(
    r"(?P<scheme>rediss?)\+(?P<topology>sentinel|cluster)://(?P<user>[^/?]*@)?(?P<hosts>[^/?]+)"
    r"(?P<path>[^?]*)(?P<query>\?.*)?"
)
_TLS_OPTIONS = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_check_hostname", "ssl_cert_reqs"}
_OPTIONS = {"host", "port", "path", "db", "username", "password", "connection_class", "client_name"}
_SENTINEL_LOGIN = {"sentinel_username", "sentinel_password"}


class BadUrl(Exception):
    """The message never quotes the URL, which may hold a password."""


class _SentinelPool(SentinelConnectionPool):
    async def aclose(self) -> None:
        await super().aclose()
        await self.sentinel_manager.aclose()


class _Cluster(RedisCluster):
    def get_node(self, host: str | None = None, port: int | None = None, node_name: str | None = None) -> ClusterNode:
        """redis-py crashes on a redirect to a node that owns no slot yet. It learns of it when the move is complete."""
        if (node := super().get_node(host, port, node_name)) is None:
            raise TryAgainError("the slot is moving to a new node")
        return node


def client_for(url: str, timeout: float) -> Redis:
    """Opens no connection yet."""
    common: dict[str, Any] = {
        "decode_responses": True,
        "protocol": 2,
        "max_connections": _POOL_SIZE,
        "socket_connect_timeout": timeout,
        "socket_timeout": timeout,
        # No retries down here: a script whose reply was lost may have run, and only its caller can tell.
        "retry": Retry(NoBackoff(), 0),
    }
    several = _SEVERAL_HOSTS.fullmatch(url)
    if several is None:
        # There is no other host to turn to, so a step's own timeout decides, and that of a large step is longer.
        common["socket_timeout"] = timeout * _LONGEST_SILENCE_IN_TIMEOUTS
        return Redis.from_pool(BlockingConnectionPool(**common, **_options(url), timeout=timeout))
    is_sentinel = several["topology"] == "sentinel"
    plain_url = f"{several['scheme']}://{several['user'] or ''}{several['query'] or ''}"
    options = common | _options(plain_url, _SENTINEL_LOGIN if is_sentinel else set())
    options["ssl"] = options.pop("connection_class", None) is not None
    try:
        hosts = [split_address(address) for address in several["hosts"].split(",")]
    except ValueError:
        raise BadUrl("needs its hosts as HOST:PORT,HOST:PORT") from None
    return (_through_sentinel if is_sentinel else _cluster)(hosts, several["path"].strip("/"), options)


def _options(url: str, also_known: set[str] | None = None) -> dict[str, Any]:
    try:
        options = dict(parse_url(url))
    except ValueError:
        raise BadUrl("must look like redis://HOST:PORT/DB; percent-encode / ? # and @ in a password") from None
    known = _OPTIONS | (_TLS_OPTIONS if url.startswith("rediss") else set()) | (also_known or set())
    if options.keys() - known:
        names = sorted(known - {"host", "port", "path", "connection_class"})
        raise BadUrl(f"has an unknown option after the ?; this kind of URL takes {', '.join(names)}")
    if "ssl_certfile" in options:
        # One PEM file may hold both the certificate and its key.
        options.setdefault("ssl_keyfile", options["ssl_certfile"])
    _check_tls_files(options)
    return options


def _check_tls_files(options: dict[str, Any]) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if "ssl_ca_certs" in options:
            context.load_verify_locations(options["ssl_ca_certs"])
        if "ssl_certfile" in options:
            context.load_cert_chain(options["ssl_certfile"], options["ssl_keyfile"], password="")
    except OSError:
        raise BadUrl("names an ssl_ca_certs, ssl_certfile or ssl_keyfile that is no readable PEM file") from None


def _through_sentinel(hosts: list[tuple[str, int]], path: str, options: dict[str, Any]) -> Redis:
    named = re.fullmatch(r"([^/]+)(?:/([0-9]+))?", path)
    if named is None:
        raise BadUrl("must name the primary, as in redis+sentinel://HOST:PORT,HOST:PORT/NAME")
    login = {name.removeprefix("sentinel_"): options.pop(name, None) for name in _SENTINEL_LOGIN}
    # A silent sentinel must leave time to ask the next.
    timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), options["socket_timeout"] / (len(hosts) + 1))
    sentinels = Sentinel(hosts, sentinel_kwargs=options | login | timeouts | {"db": 0})
    if not options["ssl"]:
        del options["ssl"]
    options = {"db": int(named[2] or 0)} | options
    pool = _SentinelPool(unquote(named[1]), sentinels, **options)  # type: ignore[no-untyped-call]
    return Redis.from_pool(pool)


def _cluster(hosts: list[tuple[str, int]], path: str, options: dict[str, Any]) -> Redis:
    if path not in ("", "0") or options.pop("db", 0):
        raise BadUrl("names a database, and a Cluster has only one")
    nodes = [ClusterNode(host, port) for host, port in hosts]
    # The given names stay, so that the cluster is found again after all of its addresses have changed.
    cluster = _Cluster(startup_nodes=nodes, require_full_coverage=False, dynamic_startup_nodes=False, **options)
    # It has the same commands, though no common base class.
    return cast(Redis, cluster)
