"""Deleting the samples, one by one and by id, and keeping account of those that are not known to be gone."""

import asyncio
from dataclasses import dataclass

from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.scope import Labels
from gateway.tools.inspection.bench import Bench, answer
from gateway.tools.inspection.card import Untestable
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.routes import Action, Route
from gateway.vendors.transports.wire import VendorError

_MOST_PAGES = 5


@dataclass(frozen=True, slots=True)
class Leftover:
    kind: str
    id: str | None
    scope: Labels
    why: str


class Cleanup:
    def __init__(self, bench: Bench, requests: Requests) -> None:
        self._bench, self._requests = bench, requests
        self._containers_left: list[Leftover] = []
        self._outcomes: dict[Sample, str | None] = {}

    @property
    def leftovers(self) -> list[Leftover]:
        """True at every moment, so that a clean-up that is cut short can still say what it leaves."""
        found = {
            sample.id or sample.token: Leftover(sample.kind.name, sample.id or None, sample.labels, why)
            for sample in self._bench.samples
            if (why := self._outcomes.get(sample, "The clean-up was interrupted."))
        }
        return [*found.values(), *self._containers_left]

    @property
    def traces(self) -> list[str]:
        """What the profile says that no delete removes."""
        kinds = {sample.kind.name: sample.kind for sample in self._bench.samples}.values()
        archives = [name for kind in kinds for name, surface in kind.surfaces.items() if surface.archive]
        return [*(f"the surface {name}" for name in archives), *(kept for kind in kinds for kept in kind.residue)]

    async def run(self) -> None:
        bench = self._bench
        await asyncio.gather(*bench.writes, return_exceptions=True)
        await asyncio.gather(*map(self._remove, bench.samples))
        await self._remove_copies()
        if bench.returns_after is not None:
            self._outcomes.clear()
            await asyncio.sleep(bench.returns_after * 1.5)
            await asyncio.gather(*map(self._remove, bench.samples))
        if await self._remove_containers():
            await asyncio.gather(*(self._remove(each) for each in bench.samples if each.ours and self._outcomes[each]))

    async def _remove_containers(self) -> bool:
        """A write may have made its owner's bank or namespace. One that is named in a path can be nobody else's.

        True if there were any, since they may have taken with them what a delete had left.
        """
        bench, deletes = self._bench, {}
        for route in filter(_names_its_container_in_the_path, bench.vendor.profile.routes):
            for sample in (sample for sample in bench.samples if sample.id):
                scope = {name: sample.labels.get(name, "") for name in route.scope}
                request = self._requests.by_path(route, route.match.split()[0], sample)
                if request is not None and all(value.startswith(bench.run) for value in scope.values()):
                    deletes[request.target] = request, scope
        for request, scope in deletes.values():
            try:
                reply = await bench.send(request)
                why = None if reply.ok or reply.status == 404 else f"The vendor answered {reply.status} to its delete."
            except VendorError as error:
                why = str(error)
            if why is not None:
                self._containers_left.append(Leftover("container", request.target, scope, why))
        return bool(deletes)

    async def _remove(self, sample: Sample) -> None:
        try:
            if not sample.ours:
                await self._bench.identify(sample)
            self._outcomes[sample] = await self._delete(sample)
        except (Untestable, VendorError) as why:
            self._outcomes[sample] = str(why) if sample.ours or sample.merged else f"It may have been stored. {why}"

    async def _delete(self, sample: Sample) -> str | None:
        bench, names = self._bench, [sample.id, *sample.other_names]
        for name in names:
            mark = await bench.mutate(sample, sample.kind.delete, name)
        surfaces = [name for name, surface in sample.kind.surfaces.items() if not surface.archive]
        places = [*((BY_ID, name) for name in names), *((where, sample.id) for where in surfaces)]
        watched = await asyncio.gather(
            *(bench.watch(sample, at, mark, present=False, name=name) for at, name in places)
        )
        if showing := {where: None for (where, _), each in zip(places, watched, strict=True) if each.look.records}:
            return f"Deleted, and still shown on {', '.join(showing)}."
        return None if watched[0].after is not None else f"Deleted, but not seen to be gone: {answer(watched[0].look)}."

    async def _remove_copies(self) -> None:
        """A vendor may have made records of its own from a sample. Those that quote it are this inspection's too."""
        bench = self._bench
        owners = {tuple(sample.labels.items()): sample.labels for sample in bench.samples}.values()
        kinds = [kind for kind in bench.vendor.profile.kinds.values() if kind.listing and kind.delete and kind.copies]
        found = await asyncio.gather(*(self._listed(kind, labels) for kind in kinds for labels in owners))
        known = {sample.id for sample in bench.samples}
        copies = {copy.id: copy for some in found for copy in some if copy.id not in known}.values()
        bench.samples += copies
        await asyncio.gather(*map(self._remove, copies))

    async def _listed(self, kind: Kind, labels: Labels) -> list[Sample]:
        bench = self._bench
        address = {name: value for name, value in labels.items() if name in kind.record.address}
        variables, caller = bench.vendor.variables(kind, None, labels) | address, bench.caller.acting_as(labels)
        look = await bench.vendor.lists.scan(
            kind, kind.surfaces[kind.listing or ""], variables, caller, None, max_pages=_MOST_PAGES
        )
        return [
            Sample(kind, labels, None, sample.token, hit.content or "", id=hit.id, ours=True)
            for hit in look.records
            for sample in bench.samples
            if sample.ours and sample.token in (hit.content or "").lower()
        ]


def _names_its_container_in_the_path(route: Route) -> bool:
    in_path = {f"path.{name}" for name in route.parameters}
    is_plain = route.when is None and route.lookup is None and not route.match.startswith("*")
    return route.action is Action.CONTAINER_FORGET and is_plain and set(route.scope.values()) == in_path
