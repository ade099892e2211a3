"""Guards a LangGraph store. Needs `memwarden[langgraph]`."""

from os import PathLike

from langgraph.store.base import BaseStore

from gateway.library.langgraph import GuardedStore

__all__ = ["GuardedStore", "guard"]


def guard(
    store: BaseStore,
    *,
    policy: str | PathLike[str] | None = None,
    data_dir: str | PathLike[str] | None = None,
    redis: str | None = None,
    admin_listen: str | None = None,
    moved_from: str | PathLike[str] | None = None,
    checkpointer: object = None,
) -> GuardedStore:
    """A store to use in place of `store`, and a context manager. The arguments mean what the flags of `serve` do.

    `checkpointer` lets `find` and `erase` reach a subject's threads, if they are not in the store's own database.
    """
    where = {"data_dir": data_dir, "redis": redis, "moved_from": moved_from}
    arguments = {"policy": policy, "admin_listen": admin_listen, **where}
    return GuardedStore(store, arguments, checkpointer)
