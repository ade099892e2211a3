"""Settings of one gateway process."""

from pathlib import Path

from gateway.policy.values import Duration, Model


class Timeouts(Model):
    connect: Duration = 5.0
    first_byte: Duration = 60.0
    idle: Duration = 300.0
    """The longest silence within a vendor's reply."""
    check: Duration = 10.0
    """For the whole of one call that the gateway makes itself."""
    client: Duration = 30.0
    """For a client to send the body of a guarded request."""
    index: Duration = 2.0
    lease: Duration = 10.0
    drain: Duration = 20.0


class Limits(Model):
    request_bytes: int = 8 * 2**20
    reply_bytes: int = 64 * 2**20
    nesting: int = 100
    batch: int = 1000
    references: int = 1000
    connections: int = 256
    """To the vendor, per tenant and worker."""
    in_flight: int = 1024
    """Requests in progress, per tenant and worker."""


class Settings(Model):
    upstream: str | None = None
    profile: str | None = None
    upstream_ca: Path | None = None
    policy: str | None = None
    listen: str = "127.0.0.1:8080"
    admin_listen: str = "127.0.0.1:9090"
    redis: str | None = None
    data_dir: Path = Path(".memwarden")
    workers: int = 1
    ephemeral: bool = False
    timeouts: Timeouts = Timeouts()
    limits: Limits = Limits()
