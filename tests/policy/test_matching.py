import base64
import hashlib

import pytest
from multidict import CIMultiDict

from gateway.policy.tenant import Policy
from gateway.proxy.matching import Matcher

MATCHES = {
    "acme": {"api_keys": ["acme-key"], "hosts": ["acme.example"]},
    "globex": {"api_key_sha256": [hashlib.sha256(b"globex-key").hexdigest()], "hosts": ["::1"]},
    "initech": {"header": {"name": "X-Tenant", "values": ["initech"], "trusted_proxies": ["127.0.0.0/30"]}},
}


def matcher(**matches):
    return Matcher([Policy(tenant=tenant, match=match) for tenant, match in matches.items()])


@pytest.mark.parametrize(
    ("headers", "tenant"),
    [
        ([], None),
        ([("authorization", "Bearer acme-key")], "acme"),
        ([("Authorization", "Token  globex-key")], "globex"),
        ([("Authorization", "acme-key")], "acme"),
        ([("Authorization", "Basic " + base64.b64encode(b"acme-key:").decode())], "acme"),
        ([("x-api-key", "acme-key")], "acme"),
        ([("Api-Key", "globex-key")], "globex"),
        ([("Api-Key", MATCHES["globex"]["api_key_sha256"][0])], None),
        ([("Api-Key", "ACME-KEY"), ("Authorization", ""), ("Authorization", "Basic \udcff")], None),
        ([("Host", "ACME.example.:8080")], "acme"),
        ([("Host", "[::1]:8080")], "globex"),
        ([("Host", "[::1]")], "globex"),
        ([("Host", "acme.example.org"), ("X-Forwarded-Host", "acme.example")], None),
        ([("Host", "acme.example"), ("Api-Key", "acme-key")], "acme"),
        ([("Host", "acme.example"), ("Api-Key", "globex-key")], None),
        ([("Api-Key", "acme-key"), ("Api-Key", "globex-key")], None),
        ([("X-Tenant", "initech"), ("Api-Key", "acme-key")], None),
    ],
)
async def test_requests(headers, tenant):
    assert await matcher(**MATCHES).match(CIMultiDict(headers), "127.0.0.1") == tenant


@pytest.mark.parametrize(
    ("peer", "tenant"),
    [("127.0.0.2", "initech"), ("::ffff:127.0.0.2", "initech"), ("127.0.0.9", None), ("::1", None), (None, None)],
)
async def test_a_header_counts_only_from_a_trusted_proxy(peer, tenant):
    headers = CIMultiDict({"X-Tenant": "initech", "X-Forwarded-For": "127.0.0.1"})
    assert await matcher(**MATCHES).match(headers, peer) == tenant


async def test_a_sole_tenant_takes_everything_unless_it_has_a_match():
    assert await matcher(acme=None).match(CIMultiDict(), None) == "acme"
    assert await matcher(acme=MATCHES["acme"]).match(CIMultiDict(), None) is None
