"""Finding the index that belongs to a store, or giving the store a new one. No two stores get the same."""

from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace
from redis.asyncio import Redis

from gateway.audit.logs import log
from gateway.index.connection import REDIS_ERRORS, IndexUnusable, cause_of
from gateway.index.stores import FIRST_INDEX, Access, Binding, Store, StoreRegister
from gateway.index.watch import revision_file
from gateway.policy.settings import Settings
from gateway.runtime.stores import digest_of, earlier_wrapper


async def bind_store(redis: Redis, tenant: str, store: Store, settings: Settings) -> str:
    """Gives the name of the store's index. Raises IndexUnusable."""
    register = StoreRegister(redis, tenant)
    try:
        while True:
            before = await register.read()
            binder = _Binder(tenant, store, settings, before, await register.indexes_in_use(before))
            if await register.write(after := binder.bind()):
                break
    except REDIS_ERRORS as error:
        raise IndexUnusable(f"cannot find the index of tenant {tenant}: {cause_of(error)}") from None
    (index,) = (each.index for each in after if each.store.name == store.name)
    binder.report(index)
    return index


@dataclass
class _Binder:
    tenant: str
    store: Store
    settings: Settings
    bindings: list[Binding]
    in_use: Collection[str]
    """The indexes that hold anything."""

    def __post_init__(self) -> None:
        self.own = next((each for each in self.bindings if each.store.name == self.store.name), None)
        self.others = [each for each in self.bindings if each is not self.own]
        self.is_library = self.store.access is Access.LIBRARY

    def bind(self) -> list[Binding]:
        """The bindings as they should be now, with one for this store."""
        if (earlier := self._confirmed_origin()) is not None:
            moved = Binding(index=earlier.index, store=self.store, moved_from=self.settings.moved_from)
            return [*(each for each in self.others if each is not earlier), moved]
        self._refuse_a_changed_upstream()
        if self.own is not None:
            return [replace(each, store=self.store) if each is self.own else each for each in self.bindings]
        for known in self.others:
            if self.store.place is not None and known.store.place == self.store.place:
                return [replace(each, store=self.store) if each is known else each for each in self.others]
        return [*self.others, Binding(index=self._index_for_a_newcomer(), store=self.store)]

    def report(self, index: str) -> None:
        """Warns where the choice of an index may have to be corrected."""
        about = {"tenant": self.tenant, "store": self.store.description}
        is_new = all(each.index != index for each in self.bindings)
        others = sorted({each.store.description for each in self.others if each.index in self.in_use})
        if self._confirmed_origin() is not None:
            log.warning("store_moved", **about, moved_from=self.settings.moved_from)
        elif is_new and index == FIRST_INDEX and self._was_this_librarys():
            remedy = f"if the index is another store's, guard that one with {self._confirmation(about['store'])}"
            log.warning("index_adopted", **about, data_dir=str(self.settings.data_dir), remedy=remedy)
        elif is_new and others:
            remedy = f"if it is one of the others and has moved, confirm that with {self._confirmation('THAT ONE')}"
            log.warning("store_is_new", **about, others=others, remedy=remedy)

    def _confirmation(self, earlier: str) -> str:
        return f"moved_from={earlier!r}" if self.is_library else f"--moved-from {earlier}"

    def _confirmed_origin(self) -> Binding | None:
        """The binding that `moved_from` names."""
        earlier = self.settings.moved_from
        # A confirmation that is left in the settings must not take the index of the next store at the old place.
        if earlier is None or (self.own is not None and self.own.moved_from == earlier):
            return None
        known = [each.store.description for each in self.bindings]
        # A proxy's setting is for all of its tenants, of which one may have moved.
        if self.is_library and earlier not in known:
            stores = ", ".join(known) or "none"
            raise IndexUnusable(f"moved_from: no index here belongs to {earlier}; the known stores are: {stores}")
        return next((each for each in self.others if each.store.description == earlier), None)

    def _refuse_a_changed_upstream(self) -> None:
        """A new URL or command may lead to the same store, whose forgotten records a new index would serve."""
        if self.is_library or (self.own is not None and self.own.index in self.in_use):
            return
        for other in self.others:
            is_another_store = other.store.is_certain and self.store.is_certain
            if other.store.access is not Access.LIBRARY and other.index in self.in_use and not is_another_store:
                earlier = other.store.description
                raise IndexUnusable(
                    f"the upstream of tenant {self.tenant} has changed: its index belongs to {earlier}, not to "
                    f"{self.store.description}. If the same store has moved, start once with "
                    f"{self._confirmation(earlier)}. If this is another store, give it another tenant, or a "
                    "--data-dir or --redis of its own"
                )

    def _index_for_a_newcomer(self) -> str:
        for known in self.others:
            if self.store.server is not None and known.store.server == self.store.server:
                return known.index
        fresh = self._fresh_index()
        if revision_file(self.tenant, self.settings, fresh).exists():
            # Redis was wiped, with its list of stores. Only a gateway that returns to its own index will notice.
            return fresh
        if (shared := self._index_to_join()) is not None:
            return shared
        # The first index may be one that an earlier release left, and then it goes to the first store that fits.
        may_be_first = not self.is_library or self.settings.redis is not None or self._was_this_librarys()
        if may_be_first and all(each.index != FIRST_INDEX for each in self.bindings):
            return FIRST_INDEX
        return fresh

    def _was_this_librarys(self) -> bool:
        return self.is_library and earlier_wrapper(self.settings.data_dir, self.tenant) == self.store.profile

    def _fresh_index(self) -> str:
        """The name does not depend on the order of starts. A store that has moved away may have taken it along."""
        index = self.store.name
        while any(each.index == index for each in self.bindings):
            index = digest_of(index)
        return index

    def _index_to_join(self) -> str | None:
        """To give a proxy and a wrapper the same Redis, tenant and profile is to say that both reach one store."""
        if self.settings.redis is None:
            return None
        wrapped = {each.index for each in self.others if each.store.access is Access.LIBRARY}
        fitting = {each.index for each in self.others if each.store.profile == self.store.profile}
        candidates = fitting - wrapped if self.is_library else fitting & wrapped
        if len(candidates) > 1:
            raise IndexUnusable(
                f"tenant {self.tenant} has several stores in this Redis, and nothing shows which of them is "
                f"{self.store.description}: give each store a tenant of its own"
            )
        return next(iter(candidates), None)
