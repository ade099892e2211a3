"""Guards Mem0's `Memory` or `AsyncMemory`. Needs `memwarden[mem0]`."""

from os import PathLike
from typing import TypeVar, cast

from gateway.library.mem0 import GuardedMemory

__all__ = ["guard"]
_Memory = TypeVar("_Memory")


def guard(
    memory: _Memory,
    *,
    policy: str | PathLike[str] | None = None,
    data_dir: str | PathLike[str] | None = None,
    redis: str | None = None,
    admin_listen: str | None = None,
    moved_from: str | PathLike[str] | None = None,
) -> _Memory:
    """An object to use in place of `memory`, and a context manager. The arguments mean what the flags of `serve` do."""
    where = {"data_dir": data_dir, "redis": redis, "moved_from": moved_from}
    arguments = {"policy": policy, "admin_listen": admin_listen, **where}
    return cast(_Memory, GuardedMemory(memory, arguments))
