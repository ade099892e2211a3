"""Who is giving a command, and with which credential for the vendor."""

from collections.abc import Mapping
from dataclasses import dataclass

from gateway.guards.tenant import Tenant
from gateway.vendors.calls.caller import Caller


@dataclass(frozen=True)
class Operator:
    name: str
    """Of the admin token. Empty for the application itself, in process."""
    credential: Mapping[str, str]
    """Headers for the vendor, where the tenant has no service credential or another is wanted."""
    actor: str | None = None

    @property
    def signature(self) -> str:
        way_in = f"admin token {self.name}" if self.name else "in process"
        return f"{self.actor} ({way_in})" if self.actor else way_in

    def caller(self, tenant: Tenant, fallback: Caller | None = None) -> Caller:
        caller = fallback or Caller()
        return tenant.vendor.with_credential(caller, self.credential) if self.credential else tenant.late(caller)
