"""A route of the vendor's API, and where its request and reply keep what the guards need."""

import re
from functools import cached_property
from typing import cast, get_args

from pydantic import field_validator

from gateway.rules.writes import IfExists
from gateway.vendors.profile import actions
from gateway.vendors.profile.actions import Action as Action
from gateway.vendors.profile.actions import Collection as Collection
from gateway.vendors.profile.selectors import paths_in
from gateway.vendors.profile.templates import filler
from gateway.vendors.transports.wire import Reply, View

WRITES = (Action.WRITE, Action.UPDATE)
FORGETS = (Action.FORGET, Action.BULK_FORGET, Action.CONTAINER_FORGET)
GUARDED = frozenset({*WRITES, *FORGETS, Action.READ, Action.REFUSE})
PARAMETER = re.compile(r"\{(\w+)(\*?)\}")


class Route(
    actions.WriteRoute,
    actions.UpdateRoute,
    actions.ForgetRoute,
    actions.ContainerForgetRoute,
    actions.ReadRoute,
    actions.UnguardedRoute,
    actions.RefuseRoute,
):
    """The first route that fits is taken. It may set only the keys of its action."""

    @field_validator("match")
    @classmethod
    def _check_parameters(cls, match: str) -> str:
        names = [name for name, _ in PARAMETER.findall(match)]
        if len(set(names)) < len(names) or not all(name.isidentifier() for name in names):
            raise ValueError("each parameter of the path needs a name of its own")
        if re.search(r"[{}?]", PARAMETER.sub("", match)):
            raise ValueError("write a parameter as {name} or {name*}, and test the query under when")
        return match

    @cached_property
    def parameters(self) -> list[str]:
        return [name for name, _ in PARAMETER.findall(self.match)]

    def on_existing(self, view: View) -> IfExists | None:
        """Where a slot gives something else, `append`, under which nothing is ever deleted."""
        if self.if_exists is None:
            return "replace" if self.replaces else None
        chosen = filler(self.if_exists)(view)
        return cast(IfExists, chosen) if chosen in get_args(IfExists) else "append"

    def accepts(self, reply: Reply) -> bool:
        """A failure counts only where the profile names its status, as for one that has stored a part."""
        if self.accepted is None:
            return reply.ok
        return (reply.ok or bool(self.accepted.status)) and self.accepted.holds(reply.view)

    @cached_property
    def takes_batches(self) -> bool:
        return "items" in self.model_fields_set

    @cached_property
    def builds_items(self) -> bool:
        """Its items are objects of the profile's own making, as rows are."""
        return "{" in self.items

    @cached_property
    def parts_with_fields(self) -> tuple[str, ...]:
        """The parts of a request in which the client names fields."""
        return ("query", "body") if self.builds_items else ("query", "body", "item")

    @cached_property
    def limiting_fields(self) -> list[str]:
        """The fields that carry a scope or a TTL."""
        selectors = [*self.scope.values(), *self.address.values(), self.level, self.ttl and self.ttl.at]
        selectors += [self.items] if self.builds_items else []
        paths = [path for selector in selectors if selector for path in paths_in(selector)]
        read = [path[1] for path in paths if len(path) > 1 and path[0] in self.parts_with_fields]
        named = [name for name in self.fields or () if any(name in path[1:] for path in paths)]
        return [name for name in dict.fromkeys(named + read) if name != "id"]
