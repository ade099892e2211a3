"""The stores of one request. In process each has a thread of its own, so a tenant is reached only through `run`."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, NamedTuple, TypeVar

from gateway.guards.tenant import Tenant
from gateway.operations.privacy.survey import VendorDown
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.storage.databases import StorageError
from gateway.vendors.transports.wire import VendorError

T = TypeVar("T")
Work = Callable[[Tenant], Coroutine[Any, Any, T]]
Runner = Callable[[Work[Any]], Awaitable[Any]]


class Part(NamedTuple):
    name: str
    """The tenant's, with the profile's where that is needed to tell the stores apart."""
    runner: Runner

    async def run(self, work: Work[T]) -> T:
        try:
            result: T = await self.runner(work)
        except Refusal as refusal:
            refusal.args = (f"Store {self.name}: {refusal}",)
            raise
        return result


async def parts_of(runners: Sequence[Runner]) -> list[Part]:
    async def identify(tenant: Tenant) -> tuple[str, str, object]:
        return tenant.name, tenant.profile.name, (tenant.index.keys.prefix, tenant.fingerprints.of_nothing)

    found = [await runner(identify) for runner in runners]
    if len({index for _, _, index in found}) < max(len(found), 2):
        raise Refusal(Reason.MALFORMED_REQUEST, "Name two or more stores, each once.")
    tenants = Counter(tenant for tenant, _, _ in found)
    names = [tenant if tenants[tenant] == 1 else f"{tenant} ({profile})" for tenant, profile, _ in found]
    numbered = [name if names.count(name) == 1 else f"{name} no. {at}" for at, name in enumerate(names, 1)]
    return [*map(Part, numbered, runners)]


async def on_each(parts: Sequence[Part], work: Work[T]) -> list[T]:
    """All at once. A failure is raised only when the others have ended."""
    outcomes = await asyncio.gather(*(part.run(work) for part in parts), return_exceptions=True)
    results = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


def labelled(parts: Sequence[Part], results: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"store": part.name, **result} for part, result in zip(parts, results, strict=True)]


async def unless_down(work: Awaitable[dict[str, Any]]) -> dict[str, Any]:
    """Its result, with `unreachable` as None. If the store does not answer there is only that, with the cause."""
    try:
        return await work | {"unreachable": None}
    except (VendorError, VendorDown) as outage:
        return {"unreachable": str(outage)}
    except StorageError as error:
        if not error.may_pass:
            raise
        return {"unreachable": str(error)}
