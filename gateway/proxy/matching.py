"""Finds the tenant that a request belongs to."""

import base64
import ipaddress
import re
from collections.abc import Iterator, Sequence

from multidict import CIMultiDict, CIMultiDictProxy

from gateway.policy.match import HeaderMatch, canonical_host, key_digest
from gateway.policy.tenant import Policy
from gateway.proxy.tokens import TokenMatcher

Headers = CIMultiDictProxy[str] | CIMultiDict[str]


class Matcher:
    def __init__(self, policies: Sequence[Policy], *, previous: "Matcher | None" = None) -> None:
        """With `previous`, a reload keeps the signing keys already fetched, and so needs no issuer to be up."""
        matches = {policy.tenant: policy.match for policy in policies if policy.match}
        self._sole = policies[0].tenant if len(policies) == 1 and not matches else None
        self._by_digest = {digest: tenant for tenant, match in matches.items() for digest in match.key_digests()}
        self._by_host = {host: tenant for tenant, match in matches.items() for host in match.hosts}
        self._by_header: dict[str, dict[str, list[tuple[str, HeaderMatch]]]] = {}
        for tenant, match in matches.items():
            if rule := match.header:
                for value in rule.values:
                    self._by_header.setdefault(rule.name.lower(), {}).setdefault(value, []).append((tenant, rule))
        rules = {tenant: match.jwt for tenant, match in matches.items() if match.jwt}
        self._tokens: TokenMatcher = TokenMatcher(rules, previous._tokens if previous else None)

    async def match(self, headers: Headers, peer_ip: str | None) -> str | None:
        """The tenant's name. A request that points to two tenants belongs to neither."""
        if self._sole is not None:
            return self._sole
        # A look-up by digest takes no longer for a nearly right key.
        found = {self._by_digest.get(key_digest(key)) for key in _keys(headers)}
        found |= {self._by_host.get(canonical_host(re.sub(r":\d*$", "", host))) for host in headers.getall("Host", ())}
        found.update(self._vouched_for(headers, peer_ip))
        for value in headers.getall("Authorization", ()):
            found |= await self._tokens.tenants(_split_scheme(value)[1])
        found.discard(None)
        return found.pop() if len(found) == 1 else None

    async def close(self) -> None:
        await self._tokens.close()

    def _vouched_for(self, headers: Headers, peer_ip: str | None) -> Iterator[str]:
        for name, by_value in self._by_header.items():
            for value in headers.getall(name, ()):
                yield from (tenant for tenant, rule in by_value.get(value.strip(), ()) if _trusts(rule, peer_ip))


def _keys(headers: Headers) -> Iterator[str]:
    for name in ("X-API-Key", "Api-Key"):
        yield from (value.strip() for value in headers.getall(name, ()))
    for value in headers.getall("Authorization", ()):
        scheme, credential = _split_scheme(value)
        yield credential
        if scheme.lower() == "basic":
            yield from _user_and_password(credential)


def _split_scheme(authorization: str) -> tuple[str, str]:
    parts = authorization.strip().split(maxsplit=1)
    return (parts[0], parts[1]) if len(parts) == 2 else ("", authorization.strip())


def _user_and_password(credential: str) -> list[str]:
    try:
        return base64.b64decode(credential, validate=True).decode().split(":", 1)
    except ValueError:
        return []


def _trusts(rule: HeaderMatch, peer_ip: str | None) -> bool:
    try:
        peer = ipaddress.ip_address(peer_ip or "")
    except ValueError:
        return False
    # A dual-stack listener shows IPv4 peers as ::ffff:a.b.c.d.
    peer = getattr(peer, "ipv4_mapped", None) or peer
    return any(peer in network for network in rule.trusted_proxies)
