"""Where two tenants' policies cannot both be in force."""

from collections.abc import Iterator, Mapping
from itertools import product

from gateway.policy.match import HeaderMatch, JwtMatch, TenantMatch, canonical_host
from gateway.policy.reader import Location
from gateway.policy.tenant import Policy
from gateway.policy.values import split_http_url


def conflicts(policy: Policy, other: Policy, default_upstream: str | None) -> Iterator[tuple[Location, str]]:
    """The keys of `policy` that clash with `other`, each with its advice."""
    if policy.tenant == other.tenant:
        yield ("tenant",), "give each tenant its own name"
    if policy.match and other.match:
        for key in _shared_means(policy.match, other.match):
            yield ("match", key), "a request must belong to one tenant, so remove the shared value from one"
    if _owns_overlap(policy.owns, other.owns) and _vendor(policy, default_upstream) == _vendor(other, default_upstream):
        yield ("owns",), "on one upstream, give each tenant its own values of the same dimension"


def _shared_means(match: TenantMatch, other: TenantMatch) -> Iterator[str]:
    if shared := match.key_digests() & other.key_digests():
        as_digest = any(digest.get_secret_value().lower() in shared for digest in match.api_key_sha256)
        yield "api_key_sha256" if as_digest else "api_keys"
    if set(match.hosts) & set(other.hosts):
        yield "hosts"
    if match.jwt and other.jwt and _tokens_overlap(match.jwt, other.jwt):
        yield "jwt"
    if match.header and other.header and _headers_overlap(match.header, other.header):
        yield "header"


def _tokens_overlap(a: JwtMatch, b: JwtMatch) -> bool:
    return (a.issuer, a.audience, a.claim) == (b.issuer, b.audience, b.claim) and bool(set(a.values) & set(b.values))


def _headers_overlap(a: HeaderMatch, b: HeaderMatch) -> bool:
    pairs = product(a.trusted_proxies, b.trusted_proxies)
    same_proxy = any(one.network_address in two or two.network_address in one for one, two in pairs)
    return a.name.lower() == b.name.lower() and bool(set(a.values) & set(b.values)) and same_proxy


def _owns_overlap(a: Mapping[str, str], b: Mapping[str, str]) -> bool:
    """A record has all dimensions at once, so only one that both tenants name can keep them apart."""
    stems = [(_stem(a[dimension]), _stem(b[dimension])) for dimension in a.keys() & b.keys()]
    return bool(a and b) and all(one.startswith(two) or two.startswith(one) for one, two in stems)


def _stem(owned: str) -> str:
    return owned[:-1] if owned.endswith("*") else owned + "."


def _vendor(policy: Policy, default_upstream: str | None) -> tuple[str, int, str] | None:
    if (text := policy.upstream.url or default_upstream) is None:
        return None
    url = split_http_url(text)
    return canonical_host(url.hostname or ""), url.port or {"http": 80, "https": 443}[url.scheme], url.path.rstrip("/")
