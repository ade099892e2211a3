"""Stored fingerprints and signed ledgers must keep matching. The expected values were made by release 0.1.0."""

import random
import tracemalloc

import pytest

from gateway.audit.keys import Fingerprints, Keyring
from gateway.audit.ledger import GENESIS, link
from gateway.rules.text import normalise, normalised_pieces
from gateway.vendors.reading.bodies import text_of

KEYRING = Keyring([b"k" * 32])
FINGERPRINTS = Fingerprints(KEYRING, "acme")


def nested(levels):
    return [nested(levels - 1)] if levels else "é"


VECTORS = [
    ("  \uff34\uff48\uff45  Straße\n", "8mpQHGyLnrLkFcWJ"),
    ("\ufdfa e\u0301\u1100\u1161\u11a8 " * 9000, "00ZunagtxzNd1MbR"),
    ([1e16, 1.5e300, 1e15, 1e-7, 1e-5, -0.0, 0.1, "1e16"], "DM5hIUCpYpBOSsNi"),
    ({"😀": 1, "\uffff": 2, "a": {"z": None, "B": True}, "": []}, "ynZZv0H8B_kshuxQ"),
    (["é\0\x7f\u2028", 2**64 - 1, -(2**63)], "hEfoDzj-Wlvop13G"),
    (["é", 1e-7, 2**64], "dNPVsIUS7PA_ugUn"),
    (["é", "\ud800"], "OxEwAhzetg1t5hXN"),
    ([float("nan")], "g7hlEXV3ELPJFrH-"),
    (nested(254), "Rvttk-64TlK6F_Sy"),
    (nested(255), "QXiZgXal7XUM22qF"),
]


@pytest.mark.parametrize(("content", "fingerprint"), VECTORS, ids=range(len(VECTORS)))
def test_the_fingerprint_of_a_content(content, fingerprint):
    assert FINGERPRINTS.of_text(text_of(content)) == fingerprint


def test_the_fingerprint_of_a_scope():
    assert FINGERPRINTS.of_map({"user": "é"}) == "Ad5KvxdZk2fb4osN"


def test_a_link_of_the_ledger():
    entry = {"time": "t", "ttl": 1e16, "skew": 1e-7, "by": {"é": 1, "Z": [0.1, None, "3e4"]}}
    assert link(GENESIS, entry) == "a22440d49c2c557deac0cb23493d30fede90a83f771f14e4e4627c3a99d9bed3"


def test_a_signature():
    signature = KEYRING.sign("receipt", {"record": "é", "iat": 1}).rpartition(".")[2]
    assert signature == "6ABGcDlzqu9OK3gpklXk-8Ef9yVsfP384FWGNKUQNkgY6oUbj1Dt5WKrJ8-GPcAxYDNBFGmMfXHDuBJZ1OGNDg"


def test_a_text_is_normalised_alike_wherever_it_is_cut():
    # Spaces, marks that reorder, jamo and vowel signs that compose, and characters that expand or fold.
    alphabet = " \t\xa0\u3000aeAΣßİ\u0301\u0323\u0345\u0344\xa8\u1100\u1161\u11a8\uac00\u0cc6\u0cc2\u0cd5\u0f73"
    alphabet += "\uff76\uff9e\ufdfa\u1e9b\u212b\ud800"
    chance = random.Random(1)
    for _ in range(5000):
        text = "".join(chance.choices(alphabet, k=chance.randrange(14)))
        assert "".join(normalised_pieces(text, chance.randint(1, 4))) == normalise(text), ascii(text)


def test_a_text_that_grows_when_normalised_is_not_held_whole():
    text = "\ufdfa" * 150_000
    tracemalloc.start()
    FINGERPRINTS.of_text(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * 2**20  # Whole, it takes over 50 MB.
