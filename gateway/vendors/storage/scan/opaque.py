"""Telling that a value is compressed, encrypted or encoded, so that a search of its bytes proves nothing."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

_ZLIB = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_COMPRESSED = (
    b"\x1f\x8b\x08",  # gzip
    b"\x28\xb5\x2f\xfd",  # Zstandard
    b"\x04\x22\x4d\x18",  # LZ4
    b"\xfd7zXZ\x00",
    b"BZh91AY",
    b"\xff\x06\x00\x00sNaPpY",
    b"PK\x03\x04",
    b"7z\xbc\xaf",
    b"%PDF-",
    b"PAR1\x15",
)
_ENCRYPTED = (
    b"gAAAAA",  # Fernet
    b"Salted__",  # OpenSSL
    b"U2FsdGVkX1",  # The same in base64
    b"-----BEGIN PGP MESSAGE",
    b"age-encryption.org/",
    # LangGraph's EncryptedSerializer adds its cipher's name to the type, in the column beside the value.
    b"msgpack+",
    b"json+",
    b"pickle+",
    b"bytes+",
)
SIGNATURES = (*_ZLIB, *_COMPRESSED, *_ENCRYPTED)
RANDOM = "random bytes, as if encrypted or compressed"
# A digit and letters of each case tell these from a long word or number. The lengths leave out ids and digests.
_BASE64 = re.compile(rb"(?=.*[0-9])(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/_-]{44,}={0,2}")
_HEXADECIMAL = re.compile(rb"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{66,}", re.IGNORECASE)
_SHA_256, _SHA_512 = 32, 64
_JUDGED_ALONE = 128
"""Among many shorter values, one would look random by chance."""


def opacity_of(value: bytes) -> str | None:
    """By the signature that it starts with."""
    if value.startswith(_ENCRYPTED):
        return "encrypted"
    if value.startswith(_COMPRESSED) or (value.startswith(_ZLIB) and _inflates(value[:4096])):
        return "compressed"
    return None


def _inflates(head: bytes) -> bool:
    """Two bytes are too weak a signature: among a million embeddings, dozens start with them."""
    stream = zlib.decompressobj()
    try:
        stream.decompress(head)
    except zlib.error:
        return False
    return stream.eof or len(head) == 4096


def opacity_of_sample(values: Sequence[bytes]) -> str | None:
    """Of some values of one column, which have no signature."""
    # Ids and digests are random too, and hide no text.
    binary = [value for value in values if len(value) > _SHA_256 and len(value) != _SHA_512 and not _is_text(value)]
    if looks_random(b"".join(binary)) or any(looks_random(value) for value in binary if len(value) >= _JUDGED_ALONE):
        return RANDOM
    if any(_BASE64.fullmatch(value) for value in values):
        return "in base64"
    if any(_HEXADECIMAL.fullmatch(value) and len(value) != 2 * _SHA_512 for value in values):
        return "in hexadecimal"
    return None


def _is_text(value: bytes) -> bool:
    return value.decode(errors="ignore").encode() == value


def looks_random(data: bytes) -> bool:
    """Ciphertext uses all bytes equally often. Text, MessagePack and embeddings do not."""
    size, counts = len(data), Counter(data)
    if size <= _SHA_256 or sum(count for byte, count in counts.items() if byte >= 128) < size / 4:
        return False
    chi_squared = 256 * sum(count * count for count in counts.values()) / size - size
    # Random bytes give 255, give or take 23. The share of the size allows for a header on each value.
    return chi_squared < 360 + size / 10
