"""The parts of a SQLite database's files that no query shows. The format is at sqlite.org/fileformat2.html."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from gateway.vendors.storage.scan.files import read_at, size_of
from gateway.vendors.storage.scan.results import Kind, Unreadable

_FILE_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
# By the type of a b-tree page. Any other page that is in use continues a long value.
_PAGE_HEADERS = {2: 12, 5: 12, 10: 8, 13: 8}
_POINTER = 4
# A page's number, in a database of fewer than 2**24 pages: 64 GB at the usual size.
_POINTERS = re.compile(rb"\0(?!\0\0\0)(?=(...))", re.DOTALL)


class Region(NamedTuple):
    """Bytes that may be of deleted rows."""

    kind: Kind
    offset: int
    data: bytes
    is_overflow: bool = False
    """A whole page of a long value. It starts with the number of the next."""


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")


class Pages:
    """Memory grows by a byte for each page of the file, and by an entry for each page of the log."""

    def __init__(self, file: BinaryIO, log: BinaryIO | None) -> None:
        self._file, self._log = file, log
        header = read_at(file, 0, _FILE_HEADER)
        size = _number(header[16:18])
        self._size = 65536 if size == 1 else size
        if len(header) < _FILE_HEADER or self._size < 512 or self._size.bit_count() != 1:
            raise Unreadable("its header is damaged")
        self.is_utf8 = _number(header[56:60]) <= 1
        self._usable = self._size - header[20]
        self._count = size_of(file) // self._size
        self._is_free = self._free_list(_number(header[32:36]))
        self._frames: dict[int, list[int]] = defaultdict(list)
        """Where the log has each page. Frames from before its last restart count too: they still hold their bytes."""
        self._replaced: set[int] = set()
        if log is not None:
            self._read_log(log)

    def _page(self, number: int) -> bytes:
        return read_at(self._file, (number - 1) * self._size, self._usable)

    def _free_list(self, trunk: int) -> bytearray:
        is_free = bytearray(self._count + 1)
        while 1 < trunk <= self._count and not is_free[trunk]:
            page = self._page(trunk).ljust(self._usable, b"\0")
            is_free[trunk] = True
            following, count, *leaves = struct.unpack_from(f">{self._usable // 4}I", page)
            for leaf in leaves[:count]:
                if leaf <= self._count:
                    is_free[leaf] = True
            trunk = following
        return is_free

    def _read_log(self, log: BinaryIO) -> None:
        salt = read_at(log, 16, 8)
        for offset in range(_LOG_HEADER, size_of(log) - _FRAME_HEADER, _FRAME_HEADER + self._size):
            header = read_at(log, offset, _FRAME_HEADER)
            self._frames[_number(header[:4])].append(offset + _FRAME_HEADER)
            if header[8:16] == salt:
                self._replaced.add(_number(header[:4]))

    def _whole_page_kind(self, number: int) -> Kind | None:
        if number <= self._count and self._is_free[number]:
            return Kind.FREE_SPACE
        return Kind.REPLACED_PAGES if number in self._replaced else None

    def kind_at(self, offset: int) -> Kind | None:
        """None for a byte of the file that is in use, as far as its page tells."""
        number, within = offset // self._size + 1, offset % self._size
        if kind := self._whole_page_kind(number):
            return kind
        return Kind.FREE_SPACE if any(a <= within < b for a, b in _gaps(self._page(number), number)) else None

    def regions(self) -> Iterator[Region]:
        for number in range(1, self._count + 1):
            page, offset = self._page(number), (number - 1) * self._size
            if kind := self._whole_page_kind(number):
                yield Region(kind, offset, page, is_overflow=page[:1] == b"\0")
                continue
            for start, end in _gaps(page, number):
                if page.count(0, start, end) < end - start:
                    yield Region(Kind.FREE_SPACE, offset + start, page[start:end])
        if self._log is not None:
            for offset in (offset for offsets in self._frames.values() for offset in offsets):
                page = read_at(self._log, offset, self._usable)
                yield Region(Kind.WRITE_AHEAD_LOG, offset, page, is_overflow=page[:1] == b"\0")

    @property
    def may_have_cut_values(self) -> bool:
        return bool(self._frames) or True in self._is_free

    def cuts(self, region: Region, reach: int) -> Iterator[tuple[int, bytes]]:
        """Each place at which a deleted value may go on in another page, with its next `reach` bytes."""
        pointers = [(found.start(), found[1]) for found in _POINTERS.finditer(region.data)]
        if region.is_overflow:
            pointers.append((len(region.data), region.data[:_POINTER]))
        for at, pointer in pointers:
            for page in self._overflow_pages(_number(pointer)) if at else ():
                rest = page[_POINTER:]
                while len(rest) < reach and (page := next(self._overflow_pages(_number(page[:_POINTER])), b"")):
                    rest += page[_POINTER:]
                yield at, rest[:reach]

    def _overflow_pages(self, number: int) -> Iterator[bytes]:
        """The versions of a page that are not in use, and may be a part of a long value."""
        pages = [self._page(number)] if number > 1 and self._whole_page_kind(number) else []
        if self._log is not None:
            pages += [read_at(self._log, offset, self._usable) for offset in self._frames.get(number, ())]
        return (page for page in pages if len(page) == self._usable and page[0] == 0)


def _gaps(page: bytes, number: int) -> Iterator[tuple[int, int]]:
    """Of a b-tree page: the space before its cells, and the blocks that deleted cells have left among them."""
    start = _FILE_HEADER if number == 1 else 0
    if len(page) < start + 8 or page[start] not in _PAGE_HEADERS:
        return
    kind, block, cells, content = struct.unpack_from(">BHHH", page, start)
    yield start + _PAGE_HEADERS[kind] + 2 * cells, min(content or 65536, len(page))
    while 0 < block <= len(page) - 4:
        following, size = struct.unpack_from(">HH", page, block)
        yield block, min(block + size, len(page))
        block = following if following > block else 0
