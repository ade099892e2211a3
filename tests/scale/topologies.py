"""Real Redis servers on loopback: alone, behind Sentinel, or as a Cluster; with TLS and the documented ACL if asked."""

import random
import socket
import subprocess
from pathlib import Path

import redis
import trustme
from redis.backoff import NoBackoff
from redis.retry import Retry

from gateway.index.embedded import find_server
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
ENGINES = {
    "on-path": find_server(),
    "redis-6.2": ROOT / ".tools/scale/redis-6.2/bin/redis-server",
    "redis-8": ROOT / ".tools/scale/redis-8/bin/redis-server",
    "valkey": ROOT / ".tools/scale/valkey/bin/valkey-server",
}
_BUS_OFFSET = 10_000


def port_with_room_for_a_bus():
    while True:
        port = random.randrange(11_000, 21_000)
        try:
            with socket.create_server(("127.0.0.1", port)), socket.create_server(("127.0.0.1", port + _BUS_OFFSET)):
                return port
        except OSError:
            continue


def quietly(ask):
    """For `until`: a server that cannot answer yet says no."""

    def attempt():
        try:
            return ask()
        except redis.RedisError:
            return None

    return attempt


class Node:
    def __init__(self, topology, lines, flags=()):
        self.port = port_with_room_for_a_bus()
        self.address = f"127.0.0.1:{self.port}"
        directory = topology.directory / str(self.port)
        directory.mkdir()
        ports = ["port 0", f"tls-port {self.port}"] if topology.secure else [f"port {self.port}"]
        (directory / "conf").write_text("\n".join(["bind 127.0.0.1", "logfile log", *ports, *topology.tls, *lines, ""]))
        self.process = subprocess.Popen([topology.program, directory / "conf", *flags], cwd=directory)
        self.client = redis.Redis(
            "127.0.0.1", self.port, decode_responses=True, protocol=2, retry=Retry(NoBackoff(), 0), **topology.login
        )

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.wait()

    def has_replicas(self, count):
        links = [link for link in self.client.info("replication").values() if isinstance(link, dict)]
        return sum(link["state"] == "online" and link["offset"] > 0 for link in links) == count


class Topology:
    def __init__(self, directory, engine, *, secure):
        self.directory, self.program, self.secure = directory, ENGINES[engine], secure
        self.nodes, self.tls, self.acl, self.login = [], [], [], {}
        if secure:
            self._secure()

    def _secure(self):
        authority, ca, pem = trustme.CA(), self.directory / "ca.pem", self.directory / "node.pem"
        authority.cert_pem.write_to_path(ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        self.tls = [f"tls-ca-cert-file {ca}", f"tls-cert-file {pem}", f"tls-key-file {pem}"]
        self.tls += ["tls-replication yes", "tls-cluster yes"]
        self.acl = (ROOT / "deploy/redis.acl").read_text().replace("CHANGE-ME", "p@ss/word").splitlines()
        self.acl += ["user admin on >admin ~* &* +@all", "masteruser admin", "masterauth admin"]
        files = {"ssl_ca_certs": str(ca), "ssl_certfile": str(pem)}
        self.login = {"username": "admin", "password": "admin", "ssl": True, **files}
        self._query = "&".join(f"{name}={value}" for name, value in files.items())

    def url(self, kind, nodes, path="", query=""):
        hosts = ",".join(node.address for node in nodes)
        if self.secure:
            return f"rediss{kind}://memwarden:p%40ss%2Fword@{hosts}{path}?{self._query}{query}"
        return f"redis{kind}://{hosts}{path}"

    async def _start(self, lines, flags=()):
        self.nodes.append(node := Node(self, lines, flags))
        await until(quietly(node.client.ping))
        return node

    async def server(self, *lines):
        quick = ['save ""', "appendonly yes", "repl-diskless-sync-delay 0", "repl-ping-replica-period 1"]
        return await self._start([*quick, *self.acl, *lines])

    async def replicated(self):
        self.primary = await self.server()
        self.replica = await self.server(f"replicaof 127.0.0.1 {self.primary.port}")
        await until(lambda: self.primary.has_replicas(1), 60)
        return self.url("", [self.primary], "/3")

    async def sentinel(self):
        await self.replicated()
        lines = [f"sentinel monitor main 127.0.0.1 {self.primary.port} 2"]
        lines += ["sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 5000"]
        if self.secure:
            lines += [f"sentinel {name} admin" for name in ("auth-user main", "auth-pass main")]
            lines += ["sentinel sentinel-user admin", "sentinel sentinel-pass admin"]
            lines += ["user default off", "user admin on >admin ~* &* +@all"]
        self.sentinels = [await self._start(lines, ["--sentinel"]) for _ in range(3)]

        def knows_all(node):
            state = node.client.sentinel_master("main")
            return (state["num-other-sentinels"], state["num-slaves"]) == (2, 1)

        await until(lambda: all(map(knows_all, self.sentinels)), 60)
        return self.url("+sentinel", self.sentinels, "/main/3", "&sentinel_username=admin&sentinel_password=admin")

    async def cluster(self):
        """Three primaries, each with a replica."""
        nodes = [await self.server("cluster-enabled yes", "cluster-node-timeout 3000") for _ in range(6)]
        self.primaries, self.replicas = nodes[:3], nodes[3:]
        for number, node in enumerate(self.primaries):
            node.client.execute_command("CLUSTER SET-CONFIG-EPOCH", number + 1)
            node.client.execute_command("CLUSTER ADDSLOTS", *range(number * 5462, min(number * 5462 + 5462, 16384)))
        for node in nodes[1:]:
            node.client.execute_command("CLUSTER MEET", "127.0.0.1", nodes[0].port)
        for primary, replica in zip(self.primaries, self.replicas, strict=True):
            name = primary.client.execute_command("CLUSTER MYID")
            await until(quietly(lambda node=replica, name=name: node.client.execute_command("CLUSTER REPLICATE", name)))

        def sees_all(node):
            shards = node.client.execute_command("CLUSTER", "SLOTS")
            is_up = node.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok"
            return is_up and [len(shard) for shard in shards] == [4] * 3

        await until(lambda: all(node.has_replicas(1) for node in self.primaries) and all(map(sees_all, nodes)), 90)
        return self.url("+cluster", self.primaries)

    def close(self):
        for node in self.nodes:
            node.kill()
