"""A repeated `--tenant`: one request to the admin API, with a part for each."""

import time
from typing import Annotated, Any
from urllib.parse import quote

import typer

from gateway.cli.admin_client import Admin
from gateway.cli.terminal import err

TenantNames = Annotated[
    list[str] | None,
    typer.Option("--tenant", metavar="NAME", help="Needed if there are several. Repeat it for one request to all."),
]


class Tenants:
    """One tenant, or several together. The admin API has the same routes for both."""

    def __init__(self, gateway: Admin, names: list[str] | None) -> None:
        self.gateway, distinct = gateway, list(dict.fromkeys(names or ()))
        self.are_several = len(distinct) > 1
        self.path = "/v1/together" if self.are_several else gateway.path_of(next(iter(distinct), None))
        self.names = distinct or [self.path.rpartition("/")[2]]

    def call(self, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
        query = {"tenant": self.names} if self.are_several else None
        return self.gateway.call(method, f"{self.path}/{route}", json=body, params=query)

    def parts_in(self, result: dict[str, Any]) -> list[dict[str, Any]]:
        return list(result["parts"]) if self.are_several else [result]

    def follow(self, decision: str) -> dict[str, Any]:
        """Of several: their erasure, once each part is finished or stalled."""
        route = f"erasures/{quote(decision, safe='')}"
        report: dict[str, Any] = self.call("POST", f"{route}/resume")
        with err.status("Erasing"):
            while report["running"]:
                time.sleep(0.1)
                report = self.call("GET", route)
        return report
