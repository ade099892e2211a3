"""Searching the bytes of a SQLite database's files for what its rows no longer show."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from gateway.vendors.storage.scan.files import matches_in
from gateway.vendors.storage.scan.matcher import Matcher
from gateway.vendors.storage.scan.pages import Pages
from gateway.vendors.storage.scan.results import FREE_BYTES, Finding, Kind, Progress, Scan
from gateway.vendors.storage.scan.sqlite import beside

_SUFFIXES = {Kind.WRITE_AHEAD_LOG: "-wal", Kind.JOURNAL: "-journal"}
_UNDECIDED = (
    "the subject's name is in deleted bytes, between other letters or digits; "
    "nothing there shows where a value ends, so run VACUUM and scan again"
)


def search_free_space(
    path: Path, matcher: Matcher, live: Collection[int | None], scan: Scan, progress: Progress, *, rows_read: bool
) -> None:
    """`live` has the needles that were found in its rows, and `rows_read` says whether all of those were read."""
    findings: dict[tuple[Kind, int], Finding] = {}
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        others: dict[Kind, BinaryIO] = {}
        for each, suffix in _SUFFIXES.items():
            with suppress(FileNotFoundError):
                others[each] = stack.enter_context(beside(path, suffix).open("rb"))
        scan.files += len(others)
        pages = Pages(file, others.get(Kind.WRITE_AHEAD_LOG))
        for kind, needle, offset in chain(_whole(file, others, pages, matcher, progress), _cut(pages, matcher)):
            if kind is None and needle in live:
                continue
            kind = kind or (Kind.OUTSIDE_ROWS if rows_read else Kind.FILE_BYTES)
            source = str(others[kind].name if kind in others else path)
            findings.setdefault((kind, needle), Finding(kind, source, needle=needle)).add(f"byte {offset}")
        scan.findings += findings.values()

        if not pages.is_utf8:
            scan.skip(str(path), FREE_BYTES, "the database keeps its text in UTF-16")
        found = {*live, *(needle for _, needle in findings)}
        names = [each for index, each in enumerate(matcher.needles) if each.whole and index not in found]
        if names and _has_any(pages, others, Matcher([replace(name, whole=False) for name in names]), progress):
            scan.skip(str(path), FREE_BYTES, _UNDECIDED)


def _whole(
    file: BinaryIO, others: dict[Kind, BinaryIO], pages: Pages, matcher: Matcher, progress: Progress
) -> Iterator[tuple[Kind | None, int, int]]:
    for match in matches_in(file, matcher, progress):
        yield pages.kind_at(match.start), match.needle, match.start
    for kind, other in others.items():
        for match in matches_in(other, matcher, progress):
            yield kind, match.needle, match.start


def _cut(pages: Pages, matcher: Matcher) -> Iterator[tuple[Kind, int, int]]:
    """A long value is spread over pages that lie anywhere in the file, so grep misses a text that spans two."""
    if not pages.may_have_cut_values:
        return
    for region in pages.regions():
        found = set()
        for at, rest in pages.cuts(region, matcher.reach):
            start = max(at - matcher.reach, 0)
            for match in matcher.matches(region.data[start:at] + rest):
                if match.start < at - start < match.end:
                    found.add((region.kind, match.needle, region.offset + start + match.start))
        yield from sorted(found, key=lambda each: each[1:])


def _has_any(pages: Pages, others: dict[Kind, BinaryIO], matcher: Matcher, progress: Progress) -> bool:
    if Kind.JOURNAL in others and any(matches_in(others[Kind.JOURNAL], matcher, progress)):
        return True
    return any(any(matcher.matches(region.data)) for region in pages.regions())
