"""Searching a file's bytes, a piece at a time."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from gateway.vendors.storage.scan.matcher import Match, Matcher
from gateway.vendors.storage.scan.results import Progress

_PIECE = 2**19


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    # Not mmap: a file that its application truncates would kill the process.
    return os.pread(file.fileno(), size, offset)


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def matches_in(file: BinaryIO, matcher: Matcher, progress: Progress) -> Iterator[Match]:
    size, piece = size_of(file), max(_PIECE, 4 * matcher.reach)
    for offset in range(0, size, piece):
        progress(str(file.name), offset / size)
        # A match belongs to the piece in which it starts, and needs the bytes on both sides.
        start = max(offset - 16, 0)
        for match in matcher.matches(read_at(file, start, offset - start + piece + matcher.reach)):
            if offset <= start + match.start < offset + piece:
                yield Match(match.needle, start + match.start, start + match.end)
