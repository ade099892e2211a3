"""How a tenant's requests are recognised."""

import hashlib
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, FilePath, IPvAnyNetwork, SecretStr, model_validator

from gateway.policy.values import HOST_NAME, HeaderName, Model, Secret, Text, is_ip_address, shaped_like, split_http_url

# No HMAC: whoever can check such a token can also make one.
Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
Sha256 = Annotated[SecretStr, shaped_like(r"[0-9a-fA-F]{64}", "not a SHA-256 digest; give its 64 hexadecimal digits")]


def key_digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


def canonical_host(host: str) -> str:
    return host.lower().removesuffix(".").removeprefix("[").removesuffix("]")


def _check_host(text: str) -> str:
    host = canonical_host(text)
    if not (host.isascii() and (HOST_NAME.fullmatch(host) or is_ip_address(host))):
        raise ValueError("not a host name; write it in ASCII with no scheme, port or wildcard, like acme.example.com")
    return host


def _check_jwks_url(text: str) -> str:
    if "@" in split_http_url(text).netloc:
        raise ValueError("the URL cannot hold a user or password; publish the keys openly, or use jwks_file")
    return text


class JwtMatch(Model):
    jwks_url: Annotated[str, AfterValidator(_check_jwks_url)] | None = None
    """Where the issuer publishes its keys. Use `https` outside a trusted network; redirects are not followed. The set
    is refreshed once it is 5 minutes old, and for an unknown `kid` at most every 10 seconds. If that fails,
    `jwks_unavailable` is logged and the known keys serve for up to 24 hours.
    """
    jwks_file: FilePath | None = None
    """The same key set, in a file."""
    ca_file: FilePath | None = None
    """A private CA for `jwks_url`."""
    issuer: Text
    """The token's `iss`. A token also needs `exp`, and clocks may differ by 30 seconds."""
    audience: Text
    """Must be the token's `aud`, or among them."""
    claim: Text
    """The claim that names the tenant. Dots reach into nested claims."""
    values: list[Text] = Field(min_length=1)
    """The values of that claim that mean this tenant. If the claim is a list, any entry counts."""
    algorithms: list[Algorithm] = Field(default=list(get_args(Algorithm)), min_length=1)
    """The accepted signature algorithms. HMAC is never one."""

    @model_validator(mode="after")
    def _one_key_set(self) -> Self:
        if (self.jwks_url is None) == (self.jwks_file is None):
            raise ValueError("needs exactly one source of keys; give jwks_url or jwks_file")
        return self


class HeaderMatch(Model):
    name: HeaderName
    """The header that a proxy in front of the gateway sets. That proxy must drop the client's own."""
    values: list[Text] = Field(min_length=1)
    """The values that mean this tenant."""
    trusted_proxies: list[IPvAnyNetwork] = Field(min_length=1)
    """The addresses or networks from which the connection must come for the header to count."""


class TenantMatch(Model):
    """A request is the tenant's if any one of these holds."""

    api_keys: list[Secret] = Field(default_factory=list)
    """Secrets, looked for in `X-API-Key`, `Api-Key` and `Authorization` (after any scheme or none; for `Basic`, also as
    the user or password).
    """
    api_key_sha256: list[Sha256] = Field(default_factory=list)
    """SHA-256 digests of such keys, in hexadecimal."""
    jwt: JwtMatch | None = None
    """A claim of a verified token in Authorization."""
    hosts: list[Annotated[str, AfterValidator(_check_host)]] = Field(default_factory=list)
    """Exact names in `Host`, in any letter case and on any port. A client chooses its `Host`, so this routes and does
    not authenticate.
    """
    header: HeaderMatch | None = None
    """A header from a trusted proxy."""

    @model_validator(mode="after")
    def _matches_something(self) -> Self:
        if not (self.api_keys or self.api_key_sha256 or self.jwt or self.hosts or self.header):
            raise ValueError("matches no request; give api_keys, api_key_sha256, jwt, hosts or header")
        return self

    def key_digests(self) -> set[str]:
        given = {digest.get_secret_value().lower() for digest in self.api_key_sha256}
        return given | {key_digest(key.get_secret_value()) for key in self.api_keys}
