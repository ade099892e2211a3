"""A step before each sweep of a wrapped store's expired items. The store's own sweeper calls its `sweep_ttl` too."""

import asyncio
import inspect
import weakref
from typing import Any

from gateway.guards.bulk.expiring_copies import prepare_for_the_sweeper
from gateway.library.wrapper import Guard, refusing
from gateway.vendors.transports.libraries.connections import missing_lock


def copy_before_each_sweep(store: Any, guard: Guard) -> None:
    """Sets `sweep_ttl` on this one object. It keeps neither the store nor a guard alive."""
    if (sweep := getattr(type(store), "sweep_ttl", None)) is None or not hasattr(store, "__dict__"):
        return
    # One store may have several guards.
    guards: weakref.WeakSet[Guard] = weakref.WeakSet([*getattr(store.sweep_ttl, "guards", ()), guard])
    itself = weakref.ref(store)

    def open_guards() -> list[Guard]:
        return [each for each in guards if not each.is_closed]

    def sweep_ttl(*args: Any, **kwargs: Any) -> Any:
        with refusing():
            for each in open_guards():
                each.operate(prepare_for_the_sweeper).result()
        with missing_lock(itself()):
            return sweep(itself(), *args, **kwargs)

    async def async_sweep_ttl(*args: Any, **kwargs: Any) -> Any:
        with refusing():
            for each in open_guards():
                await each.until_started()
                await asyncio.wrap_future(each.operate(prepare_for_the_sweeper))
        return await sweep(itself(), *args, **kwargs)

    method: Any = async_sweep_ttl if inspect.iscoroutinefunction(sweep) else sweep_ttl
    method.guards, store.sweep_ttl = guards, method
