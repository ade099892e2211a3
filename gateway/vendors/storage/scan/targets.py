"""What a target stands for: a Postgres database, or some files."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gateway.vendors.storage.scan.postgres import name_of
from gateway.vendors.storage.scan.results import Scan, Unreadable
from gateway.vendors.storage.scan.sqlite import MAGIC

_HEAD = 4096


def is_postgres(target: str) -> bool:
    return target.startswith(("postgresql://", "postgres://"))


def _is_connection_string(target: str) -> bool:
    return re.search(r":/|:.*@|password\s*=", target, re.IGNORECASE) is not None and not os.path.lexists(target)


def new_scan(target: str) -> Scan:
    """Under a name that has no password in it."""
    if is_postgres(target):
        return Scan(name_of(target))
    return Scan("(a connection string)" if _is_connection_string(target) else target)


@contextmanager
def noting_failure(scan: Scan, source: str | Path) -> Iterator[None]:
    """What cannot be read is reported, and the scan goes on with the rest."""
    try:
        yield
    except Unreadable as error:
        scan.skip(str(source), "", str(error))
    except OSError as error:
        scan.skip(str(source), "", (error.strerror or "it cannot be read").lower())


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def files_of(target: str, scan: Scan) -> Iterator[Path]:
    """Without the logs and journals of SQLite databases, which are read with their database."""
    if _is_connection_string(target):
        raise Unreadable("a target is a file, a directory or a URL that starts with postgresql://")
    mode = os.stat(target).st_mode
    if stat.S_ISDIR(mode):
        yield from _files_under(Path(target), Path(target).resolve(), scan)
    elif stat.S_ISREG(mode):
        yield Path(target)
    else:
        raise Unreadable("it is neither a file nor a directory")


def _files_under(directory: Path, root: Path, scan: Scan) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        with noting_failure(scan, path):
            if path.is_symlink():
                if not Path(os.path.realpath(path)).is_relative_to(root):
                    raise Unreadable("a link that leads out of the directory; give it as a target of its own")
            elif path.is_dir():
                yield from _files_under(path, root, scan)
            elif path.is_file() and not _belongs_to_a_database(path):
                yield path


def _belongs_to_a_database(path: Path) -> bool:
    name, _, suffix = path.name.rpartition("-")
    database = path.parent / name
    if suffix not in ("wal", "shm", "journal") or database.is_symlink() or not database.is_file():
        return False
    return head_of(database).startswith(MAGIC)
