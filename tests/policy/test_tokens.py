"""Tokens are made with jwcrypto, which shares no code with the library that verifies them."""

import asyncio
import json
import ssl
import time

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer
from jwcrypto import jwk, jwt
from multidict import CIMultiDict

from gateway.policy.match import JwtMatch
from gateway.policy.tenant import Policy
from gateway.proxy.matching import Matcher
from gateway.proxy.tokens import FRESH_FOR, REFETCH_EVERY, USABLE_FOR, KeySet

EC = jwk.JWK.generate(kty="EC", crv="P-256", kid="ec")
RSA = jwk.JWK.generate(kty="RSA", size=2048, kid="rsa")
ED = jwk.JWK.generate(kty="OKP", crv="Ed25519", kid="ed")
SHARED = jwk.JWK.generate(kty="oct", size=256, kid="shared")
STRANGER = jwk.JWK.generate(kty="EC", crv="P-256", kid="ec")
RULE = {"issuer": "issuer", "audience": "memory", "claim": "org"}


class Issuer:
    """A stand-in for an identity provider."""

    def __init__(self):
        self.keys = [{"kty": "unheard-of"}, dict(SHARED), *(key.export_public(as_dict=True) for key in (EC, RSA, ED))]
        self.fetches = 0
        self.broken = None
        self.asked, self.answers = asyncio.Event(), asyncio.Event()
        self.answers.set()
        app = web.Application()
        app.router.add_get("/", self.publish)
        self.server = TestServer(app, host="127.0.0.1")

    @property
    def url(self):
        return str(self.server.make_url("/"))

    async def publish(self, request):
        self.fetches += 1
        self.asked.set()
        await self.answers.wait()
        return web.Response(**self.broken) if self.broken else web.json_response({"keys": self.keys})


@pytest.fixture
async def issuer():
    issuer = Issuer()
    async with issuer.server:
        yield issuer


def bearer(key=EC, alg="ES256", kid=None, lifetime=600, **changes):
    claims = {"iss": "issuer", "aud": "memory", "org": "acme", "exp": int(time.time()) + lifetime} | changes
    token = jwt.JWT({"alg": alg, "kid": kid or key["kid"]}, {k: v for k, v in claims.items() if v is not None})
    token.make_signed_token(key)
    return CIMultiDict(Authorization=f"Bearer {token.serialize()}")


def matcher(previous=None, **rule):
    policies = [Policy(tenant=name, match={"jwt": RULE | rule | {"values": [name]}}) for name in ("acme", "globex")]
    return Matcher(policies, previous=previous)


@pytest.mark.parametrize(
    ("token", "tenant"),
    [
        ({}, "acme"),
        ({"key": RSA, "alg": "RS256", "org": "globex"}, "globex"),
        ({"key": RSA, "alg": "PS384"}, "acme"),
        ({"key": ED, "alg": "EdDSA"}, "acme"),
        ({"org": ["other", "acme"], "aud": ["mail", "memory"]}, "acme"),
        ({"org": ["acme", "globex"]}, None),
        ({"org": {"acme": True}}, None),
        ({"org": None}, None),
        ({"iss": "other"}, None),
        ({"aud": "mail"}, None),
        ({"aud": None}, None),
        ({"lifetime": -600}, None),
        ({"exp": None}, None),
        ({"nbf": 2**40}, None),
        ({"key": STRANGER}, None),
        ({"kid": "rsa"}, None),
        ({"key": SHARED, "alg": "HS256"}, None),
        ({"key": SHARED, "alg": "HS256", "kid": "rsa"}, None),
    ],
)
async def test_tokens(issuer, token, tenant):
    assert await matcher(jwks_url=issuer.url).match(bearer(**token), None) == tenant


async def test_what_is_no_token_causes_no_fetch(issuer):
    for text in ("key", "a.b.c", "e30.W10.", "e30.e30.", "\udcff.."):
        assert await matcher(jwks_url=issuer.url).match(CIMultiDict(Authorization=f"Bearer {text}"), None) is None
    assert issuer.fetches == 0


@pytest.mark.parametrize("claims", [{"app": {"org": "globex"}}, {"app.org": "globex"}])
async def test_keys_from_a_file_and_claims_with_dots(write, claims):
    path = write(json.dumps({"keys": [EC.export_public(as_dict=True)]}), "keys.json")
    assert await matcher(jwks_file=path, claim="app.org").match(bearer(**claims), None) == "globex"


async def test_only_the_listed_algorithms_count(issuer):
    assert await matcher(jwks_url=issuer.url, algorithms=["RS256"]).match(bearer(), None) is None


async def test_the_issuers_certificate_is_verified(write):
    authority, context, issuer = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Issuer()
    authority.issue_cert("127.0.0.1").configure_cert(context)
    ca_file = write(authority.cert_pem.bytes(), "ca.pem")
    await issuer.server.start_server(ssl=context)
    try:
        assert await matcher(jwks_url=issuer.url).match(bearer(), None) is None
        assert await matcher(jwks_url=issuer.url, ca_file=ca_file).match(bearer(), None) == "acme"
    finally:
        await issuer.server.close()


async def test_waiting_requests_share_one_fetch_that_outlives_a_cancellation_and_a_reload(issuer):
    old = matcher(jwks_url=issuer.url)
    issuer.answers.clear()
    first, *others = [asyncio.create_task(old.match(bearer(), None)) for _ in range(5)]
    await issuer.asked.wait()
    first.cancel()
    new, closing = matcher(old, jwks_url=issuer.url), asyncio.create_task(old.close())
    issuer.answers.set()
    assert await asyncio.gather(*others, new.match(bearer(), None), closing) == ["acme"] * 5 + [None]
    assert issuer.fetches == 1


async def test_an_unknown_kid_refetches_at_a_bounded_rate(issuer):
    now = 0
    keys = KeySet(JwtMatch(**RULE, values=["acme"], jwks_url=issuer.url), lambda: now)
    assert [await keys.find(f"new{n}") for n in range(20)] == [[]] * 20
    issuer.keys = [EC.export_public(as_dict=True) | {"kid": "new0"}]
    now = REFETCH_EVERY
    assert await keys.find("new0")
    assert (await keys.find("ec"), issuer.fetches) == ([], 2)


@pytest.mark.parametrize("broken", [{"status": 503}, {"text": "<html>"}, {"text": "[]"}, {"body": b" " * 2**21}])
async def test_known_keys_outlast_an_outage_but_not_for_ever(issuer, broken):
    now = 0
    keys = KeySet(JwtMatch(**RULE, values=["acme"], jwks_url=issuer.url), lambda: now)
    await keys.find("ec")
    issuer.broken, now = broken, FRESH_FOR + 1
    assert await keys.find("ec")
    await keys.settle()
    assert await keys.find("ec")
    assert issuer.fetches == 2
    now = USABLE_FOR + 1
    assert await keys.find("ec") == []
