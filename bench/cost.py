"""What a request costs through the gateway, beside other proxies; and how many round trips it adds."""

import statistics
import sys

from bench.rig import Rig, Server, index_the_search_results, load

WORKS = ("other", "search", "thinned", "write", "forget")
CONNECTIONS = 32
ROUND_TRIP = 0.02
# Rechecks would otherwise fall into the rounds of other work.
POLICY = {"forgets": {"rechecks": ["24h"]}}


def _medians(runs: list[dict]) -> dict:
    cpu = [round(statistics.median(column), 1) for column in zip(*(run["cpu_us"] for run in runs), strict=True)]
    figures = {
        name: round(statistics.median(run[name] for run in runs), 2) for name in ("per_second", "p50_ms", "p99_ms")
    }
    return {**figures, "cpu_us": cpu[0], "redis_cpu_us": cpu[1]}


def _require_verified(gateway: Server, runs: dict) -> None:
    """A gateway that gave up on its checks would look cheap."""
    for work in ("write", "forget"):
        sent = sum(
            run["requests"]
            for (name, kind, _), each in runs.items()
            for run in each
            if (name, kind) == ("memwarden", work)
        )
        if gateway.count_logged(f"{work}_verified") < sent:
            raise SystemExit(f"not every {work} was verified: see that the stub fits the profile")


def cost(rounds: int = 3, seconds: int = 1) -> dict:
    with Rig() as rig:
        vendor, (index, _) = rig.vendor(), rig.redis()
        servers = {
            "vendor": vendor,
            "relay": rig.relay(vendor),
            "nginx": rig.nginx(vendor),
            "mitmproxy": rig.mitmproxy(vendor),
        }
        servers["memwarden"] = gateway = rig.gateway(vendor, index, **POLICY)
        index_the_search_results(gateway)
        runs: dict[tuple[str, str, int], list[dict]] = {}
        for number in range(rounds):
            print(f"round {number + 1} of {rounds}", file=sys.stderr)
            for work in WORKS:
                for name, server in servers.items():
                    # Many connections give the cost; one gives the latency, with no queue in it.
                    for connections in (CONNECTIONS, 1):
                        length = seconds * (2 if connections > 1 and name in ("relay", "memwarden") else 1)
                        runs.setdefault((name, work, connections), []).append(
                            load(server, work, length, connections, (index,))
                        )
        _require_verified(gateway, runs)
        figures = {
            work: {name: {**_medians(runs[name, work, CONNECTIONS]), **_latency(runs, name, work)} for name in servers}
            for work in WORKS
        }
        return {"works": figures, "megabytes": {name: server.megabytes("VmHWM") for name, server in servers.items()}}


def _latency(runs: dict, name: str, work: str) -> dict:
    """Added to the vendor's own."""
    through, direct = _medians(runs[name, work, 1]), _medians(runs["vendor", work, 1])
    return {share: round(through[share] - direct[share], 2) for share in ("p50_ms", "p99_ms")}


def round_trips() -> dict:
    with Rig() as rig:
        vendor, (index, _) = rig.vendor(ROUND_TRIP), rig.redis()
        waiting, replying = (
            rig.gateway(vendor, index),
            rig.gateway(vendor, index, tenant="late", writes={"read_back": "after_reply"}),
        )
        cases = {
            "write": (waiting, "write"),
            "write, read_back: after_reply": (replying, "write"),
            "forget": (waiting, "forget"),
        }
        direct = load(vendor, "write", 2, 1)["p50_ms"]
        added = {name: load(server, work, 3, 1)["p50_ms"] - direct for name, (server, work) in cases.items()}
        return {
            name: {"added_ms": round(ms, 1), "added_round_trips": round(ms / direct, 2)} for name, ms in added.items()
        }
