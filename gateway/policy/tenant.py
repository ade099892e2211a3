"""One tenant's policy. The defaults are the `default` preset."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from gateway.policy.values import Duration, Model


class Match(Model):
    api_keys: list[SecretStr] = Field(default_factory=list)


class Upstream(Model):
    url: str | None = None
    profile: str | None = None
    ca_file: Path | None = None
    service_credential: dict[str, SecretStr] = Field(default_factory=dict)
    """Headers for late work (expiry, rechecks) and operators' commands."""
    probe_credential: dict[str, SecretStr] = Field(default_factory=dict)
    """Headers of a second principal, who must not see this tenant's records."""
    calls_per_minute: int | None = None
    """A budget for the gateway's own calls, per worker process."""
    replication_bound: Duration | None = None
    """The longest that a mutation takes to show on every read: the barrier where the vendor offers none."""


class ScopeRule(Model):
    allowed: bool = True
    ephemeral: bool | None = None
    """Null takes the profile's word."""
    default_ttl: Duration | None = None
    max_ttl: Duration | None = None


class Writes(Model):
    scopes: dict[str, ScopeRule] = Field(default_factory=dict)
    """By level (`session`) or, for a path, by dotted prefix (`users.*.scratch`)."""
    clock_skew: Duration = 2.0
    probe: Literal["sensitive", "always", "never"] = "sensitive"
    sensitive: list[str] = Field(default_factory=list)
    """Record types, or JMESPath selectors on the written record (`metadata.pii`)."""
    allow_promote: bool = False
    on_unverified: Literal["contain", "block"] = "contain"
    read_back: Literal["before_reply", "after_reply"] = "before_reply"


class Forgets(Model):
    at_vendor: Literal["rewrite", "delete"] = "rewrite"
    on_unverified: Literal["escalate", "fail"] = "escalate"
    rechecks: list[Duration] = Field(default_factory=lambda: [30.0, 600.0, 86400.0])
    restore_window: Duration = 72 * 3600.0
    retention: Duration = 90 * 86400.0
    derived: Literal["keep", "cascade"] = "keep"
    reanimation: Literal["flag", "reject"] = "flag"
    allow_reaffirm: bool = True


class References(Model):
    fields: list[str] = Field(default_factory=list)
    """JMESPath selectors on a record that give an id or a list of ids (`metadata.source`)."""
    non_erasable: list[str] = Field(default_factory=lambda: ["semantic", "procedural", "preference"])
    lazy: bool = True
    audit: bool = True
    content_addressed: bool | None = None
    index_complete: bool = False


class Routes(Model):
    unknown: Literal["pass", "refuse"] = "pass"
    prose: Literal["pass", "refuse"] = "pass"


class Webhook(Model):
    url: SecretStr
    secret: SecretStr | None = None
    format: Literal["json", "slack"] = "json"


class Policy(Model):
    tenant: str
    extends: Literal["default", "strict", "observe"] = "default"
    match: Match | None = None
    upstream: Upstream = Upstream()
    owns: dict[str, str] = Field(default_factory=dict)
    """This tenant's part of a shared vendor account: `{user_id: "acme-*"}` or `{namespace: acme}`."""
    mode: Literal["enforce", "observe"] = "enforce"
    reply_deadline: Duration = 5.0
    proof_deadline: Duration = 120.0
    """How long a barrier or a late write is waited for before the verdict is `unverified`."""
    writes: Writes = Writes()
    forgets: Forgets = Forgets()
    references: References = References()
    routes: Routes = Routes()
    webhook: Webhook | None = None
    decision_retention: Duration = 7 * 86400.0
