"""One tenant's policy. The defaults are the `default` preset."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, FilePath, SecretStr, model_validator

from gateway.policy.match import TenantMatch as TenantMatch
from gateway.policy.presets import PRESETS, Preset, over_preset
from gateway.policy.privacy import FieldName, RetentionRule, StorageSurface, SubjectScope
from gateway.policy.values import (
    Count,
    Duration,
    HeaderName,
    Model,
    Name,
    PositiveDuration,
    ProfileSource,
    Secret,
    Selector,
    Text,
    UpstreamUrl,
    check_selector,
    shaped_like,
    split_http_url,
)

Owned = Annotated[
    str,
    shaped_like(r"[^*]+\*|[^*]*[^*.]", "not a value or a prefix; write it like acme, acme.eu or acme-*"),
]
Argument = Annotated[str, shaped_like(r"[^\x00]*", "holds a NUL; remove it")]
Command = Annotated[list[Argument], Field(min_length=1)]
Variable = Annotated[str, shaped_like(r"[A-Za-z_][A-Za-z0-9_]*", "not a variable's name; write it like DATA_DIR")]

DEFAULT_TENANT = "default"
"""The name of the one tenant where there is no policy file."""


def looks_like_selector(entry: str) -> bool:
    """Whether an entry of `writes.sensitive` is JMESPath (`metadata.pii`) and not a record type (`health-note`)."""
    return re.search(r"[.\[\]()=<>!|&@`'\"*{}]", entry) is not None


def _check_type_or_selector(entry: str) -> str:
    return check_selector(entry) if looks_like_selector(entry) else entry


def _check_secret_url(url: SecretStr) -> SecretStr:
    split_http_url(url.get_secret_value())
    return url


class Upstream(Model):
    url: UpstreamUrl | None = None
    """The vendor's base URL, if not the gateway's: `http` or `https`, with no user, password, query or fragment."""
    command: Command | None = None
    """In place of a URL: a local MCP server, as its program and arguments. The gateway starts it."""
    env: dict[Variable, Secret] = Field(default_factory=dict)
    """Environment variables for that command, beyond the gateway's own. The values are secrets."""
    profile: ProfileSource | None = None
    """A built-in profile or a file (any name with a `/` or a `.`), if not the gateway's."""
    ca_file: FilePath | None = None
    """A private CA for the vendor's certificate."""
    service_credential: dict[HeaderName, Secret] = Field(default_factory=dict)
    """Headers, with secret values, for expiries, rechecks and operators' commands."""
    probe_credential: dict[HeaderName, Secret] = Field(default_factory=dict)
    """Headers of a second principal, who must not see this tenant's records."""
    calls_per_minute: Count | None = None
    """A budget for the gateway's own calls, per worker process."""
    replication_bound: Duration | None = None
    """The longest that a mutation takes to show on every read: the barrier where the vendor offers none."""

    @model_validator(mode="after")
    def _one_way_to_the_vendor(self) -> Self:
        if self.command is not None and self.url is not None:
            raise ValueError("url and command are both given; remove one")
        if self.command is None and self.env:
            raise ValueError("env is given without command; add the command or remove env")
        return self


class ScopeRule(Model):
    allowed: bool = True
    """False refuses writes to this scope, with `scope_forbidden`."""
    ephemeral: bool | None = None
    """Whether a write with no TTL is refused, with `ttl_required`. Left out, the profile decides."""
    default_ttl: PositiveDuration | None = None
    """The TTL of a write that asks for none. The gateway holds it: the forwarded body is not changed, and the verdict
    is `enforced`.
    """
    max_ttl: PositiveDuration | None = None
    """A longer TTL is refused with `ttl_too_long`, and no TTL at all with `ttl_required`."""

    @model_validator(mode="after")
    def _default_within_max(self) -> Self:
        if self.default_ttl and self.max_ttl and self.default_ttl > self.max_ttl:
            raise ValueError("default_ttl is longer than max_ttl; shorten the one or lengthen the other")
        return self


class Writes(Model):
    scopes: dict[Text, ScopeRule] = Field(default_factory=dict)
    """Rules by level (`session`) or, for a path, by dotted prefix (`users.*.scratch`). Where several match a write, the
    strictest value of each field holds.
    """
    clock_skew: Duration = 2.0
    """How much later than asked the vendor's expiry may be."""
    probe: Literal["sensitive", "always", "never"] = "sensitive"
    """Which records are looked for as a principal who must not see them."""
    sensitive: list[Annotated[Text, AfterValidator(_check_type_or_selector)]] = Field(default_factory=list)
    """Record types (`health-note`), or JMESPath selectors on the written record (`metadata.pii`). An entry with a dot,
    bracket, quote or operator must be a valid selector.
    """
    allow_promote: bool = False
    """Whether a request may itself ask for a wider scope."""
    on_unverified: Literal["contain", "block"] = "contain"
    """`contain` relays the vendor's reply, and keeps the record within the requested scope. `block` answers 422 to any
    write that is not `verified` or `enforced`.
    """
    read_back: Literal["before_reply", "after_reply"] = "before_reply"
    """Whether the reply waits for the check."""


class Forgets(Model):
    at_vendor: Literal["rewrite", "delete"] = "rewrite"
    """`rewrite` overwrites the vendor's record with a marker, if the profile has a call for that. `delete` always
    deletes it.
    """
    on_unverified: Literal["escalate", "fail"] = "escalate"
    """`escalate` relays the vendor's reply, hides the record and alerts. `fail` answers 424 to any forget that is not
    `verified` or `absent`.
    """
    rechecks: list[PositiveDuration] = Field(default_factory=lambda: [30.0, 600.0, 86400.0])
    """When a forgotten record is looked for again."""
    restore_window: Duration = 72 * 3600.0
    """How long a sealed copy is kept for `restore`."""
    retention: Duration = 90 * 86400.0
    """How long a tombstone is kept in full."""
    derived: Literal["keep", "cascade"] = "keep"
    """`cascade` also forgets the records that derive from a forgotten one."""
    reanimation: Literal["flag", "reject"] = "flag"
    """What happens when an owner writes text that they had forgotten. Letter case, spacing and Unicode form are
    ignored; paraphrases are not caught.
    """
    allow_reaffirm: bool = True
    """Whether `Memwarden-Reaffirm: true` lets forgotten text be stored again."""


class References(Model):
    fields: list[Selector] = Field(default_factory=list)
    """JMESPath selectors on a record that give an id or a list of ids (`metadata.source`), beyond the profile's."""
    non_erasable: list[Text] = Field(default_factory=lambda: ["semantic", "procedural", "preference"])
    """Record types that only `erase` may remove in a cascade."""
    lazy: bool = True
    """References may appear after a forget."""
    audit: bool = True
    """Provenance queries must resolve forgotten ids."""
    content_addressed: bool | None = None
    """The store deduplicates by content. Left out, the profile decides."""
    index_complete: bool = False
    """Every record was written through the gateway, or backfilled."""


class Routes(Model):
    unknown: Literal["pass", "refuse"] = "pass"
    """For routes that the profile does not know."""
    prose: Literal["pass", "refuse"] = "pass"
    """For routes that return prose made from memories, which cannot be filtered."""


class Webhook(Model):
    url: Annotated[SecretStr, AfterValidator(_check_secret_url)]
    """Where escalations are posted. It is a secret."""
    secret: Secret | None = None
    """The key that signs each delivery."""
    format: Literal["json", "slack"] = "json"
    """The shape of the body. `slack` suits an incoming webhook."""


class Policy(Model):
    """One tenant's policy."""

    tenant: Name
    """The tenant's name: up to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit. It is
    case-sensitive and keys the index, so a renamed tenant starts without its tombstones.
    """
    customer: Name | None = None
    """Groups one customer's tenants, for `memwarden erase --customer`."""
    extends: Preset = "default"
    """The preset that fills in whatever is left out."""
    match: TenantMatch | None = None
    """Which requests are this tenant's. A sole tenant needs none. Any one of its means is enough, and a request that
    fits no tenant, or two, gets 401. No two tenants may list the same key, host or value.
    """
    upstream: Upstream = Upstream()
    """The vendor, and how the gateway makes its own calls there."""
    owns: dict[Text, Owned] = Field(default_factory=dict)
    """This tenant's part of a shared vendor account: a value (`{user_id: acme}`), a prefix (`{user_id: "acme-*"}`), or
    a path with all below it (`{namespace: acme.eu}`). Other requests get `scope_forbidden`, and unknown and prose
    routes are refused. Tenants that share an account must differ in a dimension that both name.
    """
    mode: Literal["enforce", "observe"] = "enforce"
    """`observe` judges and logs after replying, changes no status or body, and sends no mutation of its own."""
    exclusive: bool = False
    """Every read and write of this store passes through the gateway. A forgotten record that comes back is then the
    vendor's fault, and is deleted again; and nobody else can have renewed a TTL.
    """
    reply_deadline: Duration = 5.0
    """How long a reply waits for its verdict, from the vendor's answer. Then the verdict is `pending`."""
    proof_deadline: PositiveDuration = 120.0
    """How long a barrier or a late write is waited for before the verdict is `unverified`."""
    writes: Writes = Writes()
    """What may be written, and how it is checked."""
    forgets: Forgets = Forgets()
    """How records are forgotten, and stay so."""
    references: References = References()
    """How records refer to each other, which decides between a tombstone and a delete."""
    subjects: list[SubjectScope] = Field(default_factory=list)
    """Where one person's records lie: `[{namespace: "*.{subject}"}]`. Left out, the profile's one owner dimension."""
    subject_dots_as: Annotated[str, Field(pattern=r"^[^.*]*$")] | None = None
    """What your application writes for each dot of a name in a namespace, whose labels can have none: `_` or `""`."""
    subject_key: FieldName | None = None
    """The field of a LangGraph thread's metadata that names its person, if not `user_id`."""
    retention: list[RetentionRule] = Field(default_factory=list)
    """What is deleted once it is old, also if the gateway never saw it written."""
    retention_interval: PositiveDuration = 3600.0
    """How often the gateway looks for records that a `retention` rule ends."""
    storage: list[StorageSurface] = Field(default_factory=list)
    """Databases that the vendor's API cannot clean, which the gateway purges and checks."""
    erasure_scan: bool = True
    """Whether an erasure ends by searching those databases, or a wrapped store's, for the erased texts."""
    routes: Routes = Routes()
    """What happens to requests that the gateway cannot check."""
    webhook: Webhook | None = None
    """Where escalations are sent."""
    decision_retention: PositiveDuration = 7 * 86400.0
    """How long decisions are kept for `events` and `explain`. They hold ids and scopes, but no memory text, and erasing
    a subject does not remove them.
    """

    @model_validator(mode="before")
    @classmethod
    def _extend_preset(cls, data: Any) -> Any:
        if isinstance(data, dict) and (preset := data.get("extends", "default")) in PRESETS:
            return over_preset(preset, data)
        return data
