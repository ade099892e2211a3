"""A profile: all that the gateway knows about one vendor."""

from collections.abc import Collection, Mapping
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import field_validator

from gateway.policy.documents import Document
from gateway.policy.problems import ConfigError, Problem
from gateway.policy.values import Model
from gateway.rules.records import Identity
from gateway.rules.scope import Labels
from gateway.vendors.lint.slips import slips_in
from gateway.vendors.profile.contexts import Sees
from gateway.vendors.profile.examples import Example
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.routes import Action, Route
from gateway.vendors.profile.scopes import ScopeModel
from gateway.vendors.transports.mcp.spec import Mcp

_SHIPPED = Path(str(files("gateway.vendors") / "profiles"))


class Profile(Model):
    """All that the gateway knows about one vendor."""

    name: str
    """For logs and receipts."""
    description: str = ""
    """For people."""
    credential_headers: list[str] = ["authorization", "x-api-key", "api-key", "cookie"]
    """The headers that a service or probe credential replaces."""
    scope: ScopeModel = ScopeModel()
    """The vendor's scope model."""
    kinds: dict[str, Kind]
    """The kinds of record, by name. The first is the default."""
    routes: Annotated[list[Route], Sees.ITEM]
    """The routes that clients call."""
    mcp: Annotated[Mcp | None, Sees.REPLY] = None
    """Set for a vendor that is reached by MCP. Its routes are `TOOL /name`, `RESOURCE /uri` and `PROMPT /name`."""
    examples: list[Example] = []
    """Exchanges that `memwarden check` runs. They may also be in `NAME.examples.yaml`, beside `NAME.yaml`."""

    @field_validator("kinds")
    @classmethod
    def _name_the_kinds(cls, kinds: dict[str, Kind]) -> dict[str, Kind]:
        if not kinds or len({kind.prefix for kind in kinds.values()}) < len(kinds):
            raise ValueError("give at least one kind, and each a prefix of its own")
        return {name: kind.model_copy(update={"name": name}) for name, kind in kinds.items()}

    def kind(self, name: str | None) -> Kind:
        """The first kind is the default."""
        return self.kinds[name] if name else next(iter(self.kinds.values()))

    @cached_property
    def identities(self) -> dict[str, Identity]:
        """By kind."""
        return {name: kind.identity or self._derived_identity(kind) for name, kind in self.kinds.items()}

    def _derived_identity(self, kind: Kind) -> Identity:
        writes = [each for each in self.routes if each.action is Action.WRITE and self.kind(each.kind) is kind]
        last_part = list(kind.record.address)[-1]
        callers_name_it = kind.content_addressed or kind.restore or any(last_part in each.address for each in writes)
        if writes and not callers_name_it:
            return Identity.VENDOR_ID
        return Identity.WHOLE_RECORD if kind.record.stamp is None else Identity.STAMP

    def given_storage(self, names: Collection[str]) -> Self:
        """As it applies where these storage surfaces are configured."""
        purged = {name: kind.without_sampling() for name, kind in self.kinds.items() if kind.storage.keys() & names}
        return self.model_copy(update={"kinds": self.kinds | purged}) if purged else self

    def can_lie_in(self, kind: Kind, scope: Labels, *, with_derived: bool = False) -> bool:
        """False if records of this kind state their scope, and it lacks one of these dimensions."""
        lies_with_its_sources = bool(kind.record.derived_from) and {*kind.lies_in} <= {*self.scope.filters}
        if kind.lies_outside(scope) and not (with_derived and lies_with_its_sources):
            return False
        known = {*kind.record.scope, *self.scope.fixed, *self.scope.filters}
        names = self.left_to_records(kind, scope)
        return not kind.record.scope or all(name in known or name.partition(".")[0] in known for name in names)

    def left_to_records(self, kind: Kind, scope: Labels) -> Labels:
        """The scope without what only the listing can select by: its filters, and the dimensions in its path."""
        if kind.listing is None:
            return scope
        listing = kind.surfaces[kind.listing]
        selected = listing.dimensions_in_path | listing.dimensions.intersection(self.scope.filters)
        return {name: value for name, value in scope.items() if name in kind.record.scope or name not in selected}

    @cached_property
    def _by_prefix(self) -> list[Kind]:
        return sorted(self.kinds.values(), key=lambda kind: -len(kind.prefix))

    def kind_of(self, record_id: str) -> Kind:
        for kind in self._by_prefix:
            if kind.may_have(record_id):
                break
        return kind

    def key_of(self, record_id: str) -> str:
        return self.kind_of(record_id).key_of(record_id)

    def id_from(self, kind: Kind, parts: Mapping[str, Any], labels: Mapping[str, str]) -> str | None:
        """None if a part is missing. Raises a ValueError that names a part which is no id."""
        texts = []
        for name in kind.record.address:
            value = parts.get(name)
            if value is None and (value := labels.get(name)) is None:
                return None
            if name == self.scope.path:
                value = self.scope.joined(value)
            if type(value) not in (str, int):
                raise ValueError(f"{name} must be one text value")
            texts.append(str(value))
        return kind.id_of(texts)

    def found_under(self, kind: Kind, labels: Labels) -> Labels:
        """The part of a caller's scope that a record has shown to be its own, by being found by that caller."""
        return {label: value for label, value in labels.items() if label.partition(".")[0] in kind.found_under}

    def labels_in(self, kind: Kind, record_id: str) -> Labels:
        """The part of a record's scope that its id gives away."""
        if kind.record.address.keys().isdisjoint(self.scope.dimensions):
            return dict(self.scope.fixed)
        address = kind.address_of(record_id)
        return self.scope.flatten({name: value for name, value in address.items() if name in self.scope.dimensions})


def shipped_profiles() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml") if "." not in path.stem)


def profile_path(source: str) -> Path:
    if source.lower() in shipped_profiles():
        return _SHIPPED / f"{source.lower()}.yaml"
    if not Path(source).is_file():
        advice = f"no such profile or file; the profiles are {', '.join(shipped_profiles())}"
        raise ConfigError([Problem(Path(source), None, "", advice)])
    return Path(source)


def read_profile(source: str) -> tuple[Profile, Document[Profile]]:
    """By name, or from a file. The document knows the line of each key."""
    document = Document(profile_path(source), Profile, substitute=False)
    profile = document.validate()
    if problems := [document.problem(slip.at, slip.message) for slip in slips_in(profile)]:
        raise ConfigError(problems)
    return profile, document


def load_profile(source: str) -> Profile:
    return read_profile(source)[0]
