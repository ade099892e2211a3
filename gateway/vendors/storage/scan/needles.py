"""A value to look for, and the runs of bytes that a store may have made of it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gateway.vendors.storage.scan.writers import WRITERS, Writer

# A letter or digit before a name is no part of it if it ends an escape, or is a length in MessagePack or pickle.
BEFORE_A_NAME = (r"\\[nrtbf]", r"\\u[0-9a-fA-F]{4}", "%[0-9a-fA-F]{2}", r"[\xd9\x8c][\s\S]", r"\xda[\s\S]{2}")
_SIGMA, _FINAL_SIGMA = "\N{GREEK SMALL LETTER SIGMA}", "\N{GREEK SMALL LETTER FINAL SIGMA}"


@dataclass(frozen=True, repr=False)
class Needle:
    """It has no `repr`, so that its value reaches no log."""

    value: str
    any_case: bool = True
    whole: bool = False
    """Not as a part of a longer run of letters and digits."""

    def __post_init__(self) -> None:
        if not self.value.strip():
            raise ValueError("a value to look for cannot be blank")
        if re.search("[\ud800-\udfff]", self.value):
            raise ValueError("a value to look for must be valid UTF-8")

    @classmethod
    def subject(cls, name: str) -> "Needle":
        """As in an erasure, `ann` is neither `Ann` nor `anna`."""
        return cls(name, any_case=False, whole=True)

    @property
    def forms(self) -> list[str]:
        """The sequences of characters that read as this value."""
        text = self.value.strip()
        forms = {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
        # Only a letter that folds to several, as ß does, needs a form of its own.
        if self.any_case and len(text.casefold()) != len(text):
            forms.add(text.casefold())
        return sorted(forms)

    def spellings(self) -> Iterator["Spelling"]:
        """Most writers leave most texts alone, so there are only a few."""
        distinct = {write(form): (form, write) for form in self.forms for write in WRITERS}
        for form, write in distinct.values():
            yield Spelling(self, form, write)


@dataclass(frozen=True, repr=False)
class Spelling:
    """One form of a needle, as one writer leaves it. All its matches have the same length."""

    needle: Needle
    form: str
    write: Writer

    def length(self, characters: int | None = None) -> int:
        """The bytes of its first so many characters, or of all."""
        return len(self.write(self.form[:characters]).encode())

    def expression(self, start: int = 0, end: int | None = None) -> str:
        """For some of its characters. The case of ASCII letters is left to a flag."""
        return "".join([_character(char, self.write, self.needle.any_case) for char in self.form[start:end]])

    @property
    def needs_start_of_word(self) -> bool:
        return self.needle.whole and self.form[0].isalnum()

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        pattern = self.expression()
        if self.needs_start_of_word:
            after_other = "|".join(f"(?<={each})" for each in BEFORE_A_NAME)
            pattern = f"(?:(?<![A-Za-z0-9])|{after_other}){pattern}"
        if self.needle.whole and self.form[-1].isalnum():
            pattern += "(?![A-Za-z0-9])"
        # MessagePack has no closing quote: a string of just this length can be followed by anything.
        if self.needle.whole and (length := self.length()) < 256:
            header = [0xA0 + length] if length < 32 else [0xD9, length]
            pattern += f"|(?<={literal(bytes(header))}){self.expression()}"
        return re.compile(pattern.encode(), re.IGNORECASE if self.needle.any_case else 0)


def literal(data: bytes) -> str:
    """As both `re` and Hyperscan read it."""
    return "".join(chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in data)


@lru_cache(maxsize=2**14)
def _character(char: str, write: Writer, any_case: bool) -> str:
    written = write(char).encode()
    if char.isascii() or not any_case:
        return literal(written)
    cases = {char, char.lower(), char.upper(), char.casefold()}
    if _SIGMA in cases:
        cases.add(_FINAL_SIGMA)
    choices = {write(case).encode() for case in cases if len(case) == 1}
    # Choices that differ and are equally long give `re` nothing to try twice.
    patterns = sorted(literal(choice) for choice in choices if len(choice) == len(written))
    return patterns[0] if len(patterns) == 1 else f"(?:{'|'.join(patterns)})"
