"""A page that ends in a signature of its own words, so that what a person reads is what was signed."""

import hashlib
import re

_SEAL = re.compile(r"<!-- seal: (\S+) -->")


def digest_of(page: str) -> str:
    """Whatever its line endings."""
    return hashlib.sha256(" ".join(page.split()).encode(errors="replace")).hexdigest()


def with_seal(page: str, seal: str) -> str:
    return f"{page}<!-- seal: {seal} -->\n"


def split_seals(text: str) -> tuple[str, list[str]]:
    """A page about several stores has a seal of each."""
    return _SEAL.sub("", text), _SEAL.findall(text)
