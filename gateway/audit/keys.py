"""Signing, sealing and fingerprint keys.

Each master key derives one generation. The generations live in Redis, wrapped by the current master key, so that a
retired master key can be destroyed while its receipts, sealed copies and fingerprints stay usable.
"""

import base64
import hashlib
import os
from binascii import b2a_base64
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from jwt import PyJWS
from jwt.algorithms import OKPAlgorithm

from gateway.index.connection import IndexUnusable
from gateway.index.keyring import KeyringStore
from gateway.rules.canonical_json import canonical_json
from gateway.rules.text import normalised_pieces

_NONCE_BYTES = 12
_JWS = PyJWS(algorithms=["EdDSA"])
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


class CannotUnseal(Exception):
    pass


def _derive(secret: bytes, purpose: str) -> bytes:
    return HKDF(hashes.SHA256(), 32, salt=None, info=f"memwarden {purpose}".encode()).derive(secret)


def _encrypt(cipher: AESGCM, plain: bytes, context: str) -> str:
    nonce = os.urandom(_NONCE_BYTES)
    return b2a_base64(nonce + cipher.encrypt(nonce, plain, context.encode()), newline=False).decode()


def _decrypt(cipher: AESGCM, sealed: str, context: str) -> bytes:
    try:
        raw = base64.b64decode(sealed)
        return cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], context.encode())
    except (InvalidTag, ValueError):
        raise CannotUnseal from None


class _Generation:
    def __init__(self, seed: bytes) -> None:
        self.signer = Ed25519PrivateKey.from_private_bytes(_derive(seed, "signing"))
        self.cipher = AESGCM(_derive(seed, "sealing"))
        self.id = hashlib.sha256(self.signer.public_key().public_bytes_raw()).hexdigest()[:16]


class Keyring:
    def __init__(self, seeds: Sequence[bytes]) -> None:
        """Oldest first. Fingerprints always use the oldest, since text that is gone cannot be hashed again."""
        self.seeds = list(seeds)
        generations = [_Generation(seed) for seed in seeds]
        self._generations = {generation.id: generation for generation in generations}
        self._current = generations[-1]

    def seal(self, plain: str, context: str) -> str:
        """`context` ties the result to its place, so that it cannot be moved to another tenant or record."""
        return f"{self._current.id}.{_encrypt(self._current.cipher, plain.encode(), context)}"

    def unseal(self, sealed: str, context: str) -> bytes:
        generation, _, payload = sealed.partition(".")
        if generation not in self._generations:
            raise CannotUnseal
        return _decrypt(self._generations[generation].cipher, payload, context)

    def sign(self, kind: str, claims: Mapping[str, Any]) -> str:
        """A compact JWS. Its `typ` keeps a receipt, a tombstone and a checkpoint from standing in for each other."""
        header = {"kid": self._current.id, "typ": f"memwarden-{kind}+jwt"}
        return _JWS.encode(msgspec.json.encode(claims), self._current.signer, "EdDSA", header)

    def jwks(self) -> dict[str, Any]:
        return {
            "keys": [
                {
                    **OKPAlgorithm.to_jwk(generation.signer.public_key(), as_dict=True),
                    "kid": kid,
                    "use": "sig",
                    "alg": "EdDSA",
                }
                for kid, generation in self._generations.items()
            ]
        }


class Fingerprints:
    """Keyed hashes for one tenant: without the key, a guess at a text cannot be confirmed."""

    def __init__(self, keyring: Keyring, tenant: str) -> None:
        self._keyed = hashlib.blake2b(key=_derive(keyring.seeds[0], f"fingerprints {tenant}"), digest_size=12)
        self.of_nothing = self.of_text("")

    def _hash(self, kind: bytes, pieces: Iterable[str]) -> str:
        digest = self._keyed.copy()
        digest.update(kind)
        for piece in pieces:
            digest.update(piece.encode("utf-8", "replace"))
        return b2a_base64(digest.digest(), newline=False).translate(_URL_SAFE).decode()

    def of_text(self, text: str | None) -> str | None:
        return None if text is None else self._hash(b"t", normalised_pieces(text))

    def of_json(self, value: object) -> str:
        """Exact, where the fingerprint of a text ignores letter case and spacing."""
        return self._hash(b"j", [canonical_json(value).decode()])

    def of_map(self, values: Mapping[str, str]) -> str:
        return self._hash(b"m", [ascii(sorted(values.items()))])


async def open_keyring(store: KeyringStore, master: bytes, previous: bytes | None = None) -> Keyring:
    """Create the keyring, open it, or rotate it from the previous master key to this one."""
    seed = _derive(master, "generation")
    while True:
        wrapped = await store.read()
        seeds = [] if wrapped is None else _unwrap(wrapped, [master, previous])
        if seeds[-1:] == [seed]:
            return Keyring(seeds)
        keyring = Keyring([*seeds, seed])
        if await store.swap(wrapped, wrap(keyring, master)):
            return keyring


def wrap(keyring: Keyring, master: bytes) -> str:
    return _encrypt(AESGCM(_derive(master, "wrapping")), b"".join(keyring.seeds), "keyring")


def _unwrap(wrapped: str, masters: Sequence[bytes | None]) -> list[bytes]:
    for master in filter(None, masters):
        try:
            joined = _decrypt(AESGCM(_derive(master, "wrapping")), wrapped, "keyring")
        except CannotUnseal:
            continue
        return [joined[at : at + 32] for at in range(0, len(joined), 32)]
    raise IndexUnusable(
        "this index was made with another master key: set MEMWARDEN_MASTER_KEY to it "
        "(or, to rotate, MEMWARDEN_PREVIOUS_MASTER_KEY)"
    )
