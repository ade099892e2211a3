"""Settings of one gateway process."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    FilePath,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    field_serializer,
    model_validator,
)

from gateway.policy.presets import PRESETS
from gateway.policy.tenant import Command
from gateway.policy.values import (
    Address,
    Count,
    Duration,
    HoldsSecret,
    Model,
    Name,
    NameOrPath,
    NeverBlank,
    PositiveDuration,
    ProfileSource,
    Secret,
    Text,
    UpstreamUrl,
    shaped_like,
    split_address,
)

_BYTE_SIZE = TypeAdapter(ByteSize)


def redact_url(url: str) -> str:
    """The URL without its user, password and query, where Redis also takes a password."""
    if re.search(r"(?s)\?.*@", url):  # Either side of the @ could be the password.
        return url.partition("://")[0] + "://***"
    return re.sub(r"(?s)(?<=://).*@", "***@", url).partition("?")[0]


def _parse_size(value: object) -> int:
    # The library reads a prefix and ignores the rest, which would make 1,000 one byte.
    if re.fullmatch(r"[0-9]+(\.[0-9]+(?= ?[A-Za-z]))? ?[A-Za-z]*", text := str(value).replace("_", "")):
        try:
            return int(_BYTE_SIZE.validate_python(text))
        except (ValidationError, OverflowError):
            pass
    raise ValueError("not a size; write bytes (1048576) or a unit (512KiB, 8MiB)")


Size = Annotated[
    Count,
    BeforeValidator(_parse_size),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "string", "pattern": "^[0-9]"}]}),
]
RedisUrl = Annotated[
    str,
    HoldsSecret,
    shaped_like(
        r"(rediss?(\+sentinel|\+cluster)?|unix)://\S+", "not a Redis URL; write it like redis://127.0.0.1:6379/0"
    ),
    Field(json_schema_extra={"format": "password"}),
]


class Timeouts(Model):
    connect: PositiveDuration = 5.0
    """For a connection to the vendor."""
    first_byte: PositiveDuration = 60.0
    """For the vendor to begin its reply."""
    idle: PositiveDuration = 300.0
    """The longest silence within a vendor's reply."""
    check: PositiveDuration = 10.0
    """For the whole of one call that the gateway makes itself."""
    client: PositiveDuration = 30.0
    """For a client to send the body of a guarded request or, on Linux, to take any more of a reply."""
    keep_alive: PositiveDuration = 75.0
    """For a connection's next request to arrive, with all of its headers. Keep it above your load balancer's idle
    timeout.
    """
    index: PositiveDuration = 2.0
    """For one call to Redis. The step of a batch of thousands of records gets a few times as long."""
    lease: PositiveDuration = 10.0
    """How long a silent worker keeps a job before another takes it."""
    drain: Duration = 20.0
    """For requests and jobs in progress to finish at shutdown."""


class Limits(Model):
    request_bytes: Size = 16 * 2**20
    """The body of a guarded request, once decompressed. A larger one gets 413."""
    reply_bytes: Size = 64 * 2**20
    """A reply that the gateway has to read, once decompressed. A larger one gives 502."""
    nesting: Count = 100
    """The depth of JSON in a guarded request. A deeper one gets 400."""
    batch: Count = 10_000
    """Records in one request. A request with more gets 413."""
    references: Count = 1000
    """References from one record. A write with more gets 413."""
    buffered_bytes: Size = 32 * 2**20
    """The bodies of all guarded requests in progress, per tenant and worker. One that is alone always fits; past the
    limit, the others get 503 `overloaded`. The vendor's replies to their reads get as much again: past that, a request
    that reads over 256 KiB waits for up to `timeouts.check`, and then gets the same 503. A forget counts four times
    what it reads. A job is counted until its client is answered or has left.
    """
    connections: Count = 1024
    """Connections to the vendor, per tenant and worker. If it is below `in_flight`, requests queue for up to
    `timeouts.connect`.
    """
    in_flight: Count = 1024
    """Requests in progress, per tenant and worker. Past it, or past twice as many running jobs plus 256, a request gets
    503 `overloaded`.
    """


class Tls(Model):
    cert_file: FilePath
    """The certificate and its chain, in PEM."""
    key_file: FilePath
    """Its private key, in PEM."""


class AdminToken(Model):
    name: Annotated[
        Text, shaped_like(r"[^\x00-\x1f\x7f-\x9f]{1,64}", "not a name; use up to 64 characters, on one line")
    ]
    """Who acts with this token, as the ledger records it."""
    token: Secret
    """The bearer token."""
    read_only: bool = False
    """Whether it may only use GET and HEAD. Anything else gets 403."""
    tenant: Annotated[Name | None, NeverBlank] = None
    """The one tenant that it covers; any other gets 404. Left out, it covers all. A blank is an error, not "all"."""


def _check_distinct(tokens: list[AdminToken]) -> list[AdminToken]:
    if len({token.name for token in tokens}) < len(tokens):
        raise ValueError("two tokens have the same name; give each its own")
    if len({token.token for token in tokens}) < len(tokens):
        raise ValueError("two names have the same token; give each its own")
    return tokens


class Settings(Model):
    """Settings of one gateway process."""

    upstream: UpstreamUrl | None = None
    """The vendor's base URL, for tenants that name none: `http` or `https`, with no user, password, query or fragment.
    """
    command: Command | None = None
    """In place of `upstream`: a local MCP server, as its program and arguments. The gateway starts it."""
    profile: ProfileSource | None = None
    """A built-in profile or a profile file, for tenants that name none."""
    upstream_ca: FilePath | None = None
    """A private CA for the vendor's certificate."""
    policy: Annotated[Text, NameOrPath("(?i)" + "|".join(PRESETS))] | None = None
    """A preset, a policy file, or a directory of them. Left out, it is the preset `default`. Write `./strict` for a
    directory with a preset's name.
    """
    listen: Address = "127.0.0.1:8080"
    """Where the proxy listens, as `HOST:PORT` or `[::1]:PORT`. Port 0 takes any free one."""
    admin_listen: Address = "127.0.0.1:9090"
    """Where health, metrics and the admin API listen."""
    tls: Tls | None = None
    """Serves the proxy over TLS."""
    admin_tls: Tls | None = None
    """Serves the admin listener over TLS."""
    admin_tokens: Annotated[list[AdminToken], AfterValidator(_check_distinct)] = Field(default_factory=list)
    """Named tokens for the admin API, beside the one that the ledger calls `default`."""
    redis: RedisUrl | None = Field(default=None, repr=False)
    """The URL of the index's Redis: one server, Sentinel or Cluster. Left out, the gateway runs its own. Other local
    users can read a flag, so put a password in the variable or a file.
    """
    wait_for_replicas: Annotated[int, Field(ge=0, le=100)] = 0
    """How many Redis replicas must have a forget before it is acknowledged."""
    data_dir: Path = Path(".memwarden")
    """Holds the embedded server's files, the generated keys, and the index's last known revisions."""
    moved_from: Text | None = None
    """Confirms that a store has moved, and keeps its index. The value is its earlier address, as the gateway's message
    gives it.
    """
    workers: Annotated[Count, Field(le=256)] = 1
    """Worker processes, up to 256. One that dies is replaced, and its jobs move on after `timeouts.lease`."""
    ephemeral: bool = False
    """Allows an index in memory, lost at exit, where there is no Redis."""
    timeouts: Timeouts = Timeouts()
    """How long the gateway waits."""
    limits: Limits = Limits()
    """How much the gateway takes on."""

    @field_serializer("redis", when_used="json-unless-none")
    def _redact_redis(self, url: str) -> str:
        return redact_url(url)

    @model_validator(mode="after")
    def _separate_listeners(self) -> Self:
        address = split_address(self.listen)
        if address[1] != 0 and address == split_address(self.admin_listen):
            raise ValueError("listen and admin_listen are the same address; give them different ports")
        return self

    @model_validator(mode="after")
    def _one_vendor(self) -> Self:
        if self.command and self.upstream:
            raise ValueError("upstream and command are both given; remove one")
        return self
