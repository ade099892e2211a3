"""Finding many needles in bytes at once. Hyperscan finds a short part of each, and `re` confirms the whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import hyperscan

from gateway.vendors.storage.scan.needles import BEFORE_A_NAME, Needle, Spelling

_PART = 24
"""Characters. Longer parts take longer to compile, and shorter ones are found in other texts."""


class Match(NamedTuple):
    needle: int
    start: int
    end: int


class Sieve:
    """Many patterns in one pass, at about the speed of reading. One thread may use it at a time."""

    def __init__(self, patterns: Sequence[str], flags: Sequence[int] | int = 0) -> None:
        self._database = hyperscan.Database()
        self._database.compile([each.encode() for each in patterns], ids=list(range(len(patterns))), flags=flags)

    def ends_in(self, data: bytes) -> list[tuple[int, int]]:
        """Each pattern's position in the list, with an offset at which a match of it ends."""
        ends: list[tuple[int, int]] = []
        self._database.scan(data, lambda pattern, _start, end, _flags, _context: ends.append((pattern, end)))
        return ends


class _Candidate(NamedTuple):
    needle: int
    spelling: Spelling
    lead: int
    """The bytes from its start to the end of the part that is in the sieve."""


def _parts(text: str) -> dict[int, str]:
    """By where they start. Together they cover the text."""
    last = max(len(text) - _PART, 0)
    return {start: text[start : start + _PART] for start in (*range(0, last, _PART), last)}


def _rarest_part(text: str, uses: Counter[str]) -> int:
    """Texts from one template share most of their parts, and each shared part would have them all confirmed."""
    parts = _parts(text)
    return min(parts, key=lambda start: (uses[parts[start]], -len(set(parts[start]))))


class Matcher:
    def __init__(self, needles: Sequence[Needle]) -> None:
        self.needles = needles
        self._candidates: list[_Candidate] = []
        uses = Counter(part for needle in needles for form in needle.forms for part in _parts(form).values())
        patterns, flags = [], []
        for index, needle in enumerate(needles):
            for spelling in needle.spellings():
                start = _rarest_part(spelling.form, uses)
                pattern = spelling.expression(start, start + _PART)
                # A short name is inside many words, as `ann` is in every checkpoint's `channel_values`.
                if spelling.needs_start_of_word and start == 0:
                    pattern = f"(?:^|[^A-Za-z0-9]|{'|'.join(BEFORE_A_NAME)}){pattern}"
                patterns.append(pattern)
                flags.append(hyperscan.HS_FLAG_CASELESS if needle.any_case else 0)
                self._candidates.append(_Candidate(index, spelling, spelling.length(start + _PART)))
        self.sieve = Sieve(patterns, flags)
        self.reach = 1 + max(candidate.spelling.length() for candidate in self._candidates)
        """The most bytes, from a match's start, that are needed to confirm it."""

    def matches(self, data: bytes) -> Iterator[Match]:
        """Those of one needle do not overlap."""
        confirmed = []
        for position, end in self.sieve.ends_in(data):
            needle, spelling, lead = self._candidates[position]
            if end >= lead and (found := spelling.pattern.match(data, end - lead)):
                confirmed.append(Match(needle, *found.span()))
        matched_to: dict[int, int] = {}
        for match in sorted(confirmed):
            if match.start >= matched_to.get(match.needle, 0):
                matched_to[match.needle] = match.end
                yield match
