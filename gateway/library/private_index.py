"""The index of a store that lives in memory. It ends with the store, and so outlasts a guard that is closed."""

import os
import threading
import weakref

from fakeredis import FakeRedis, FakeServer

from gateway.policy.secrets import Secrets


class PrivateIndex:
    def __init__(self, holder: object, secrets: Secrets) -> None:
        self.server = FakeServer()
        self.secrets = secrets
        # While this is kept, no other object can have its id. None where it is the wrapped object, which must be free.
        self._holder = holder


# A connection or a dict can have no weak reference, so it is the wrapped objects that keep an index alive.
_BY_HOLDER: weakref.WeakValueDictionary[int, PrivateIndex] = weakref.WeakValueDictionary()
_LOCK = threading.Lock()
_PAUSED: list[PrivateIndex] = []


def private_index(owner: object, holder: object, secrets: Secrets) -> PrivateIndex:
    """The keys are those of the first guard."""
    with _LOCK:
        if (index := _BY_HOLDER.get(id(holder))) is None:
            index = _BY_HOLDER[id(holder)] = PrivateIndex(None if holder is owner else holder, secrets)
    weakref.finalize(owner, _let_go, index, id(owner))
    return index


def copy_private_index(holder: object, new_owner: object, new_holder: object) -> None:
    """For the copy of a store, before it is guarded."""
    source = _BY_HOLDER[id(holder)]
    target = private_index(new_owner, new_holder, source.secrets)
    with FakeRedis(server=source.server) as old, FakeRedis(server=target.server) as new:
        for key in old.scan_iter():
            value, milliseconds = old.pipeline().dump(key).pttl(key).execute()
            if value is not None:
                new.restore(key, max(milliseconds, 0), value)


def _let_go(_index: PrivateIndex, owner: int) -> None:
    """Until it is called, its finalizer holds the index. From then on a new object may have the owner's id."""
    _BY_HOLDER.pop(owner, None)


def _pause() -> None:
    """A forked child gets a copy of the store, and must get a whole, unlocked copy of its index."""
    _LOCK.acquire()
    _PAUSED.extend(_BY_HOLDER.values())
    for index in _PAUSED:
        index.server.lock.acquire()


def _resume() -> None:
    while _PAUSED:
        _PAUSED.pop().server.lock.release()
    _LOCK.release()


os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)
