"""A vendor's scope model: its dimensions, its levels, and how a caller says who it is."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any

from gateway import ambient
from gateway.policy.values import Model
from gateway.rules.scope import Isolation, Labels, Placement
from gateway.vendors.profile.contexts import NamesOf, Sees
from gateway.vendors.profile.selectors import Predicate, Selector, as_list, usual_uuid
from gateway.vendors.profile.templates import RequestTemplate, Template


def _members(name: str, value: Any) -> list[str]:
    members = as_list(value)
    if not all(type(member) in (str, int) for member in members):
        raise ValueError(f"{name} must be a list of texts")
    return sorted({str(member) for member in members})


class SynonymLookup(RequestTemplate):
    """A read that tells which scope a name stands for. The answer is remembered, so it must never change."""

    name: Annotated[Selector, Sees.REPLY]
    """The name that the scope's records state."""
    absent: Annotated[Predicate | None, Sees.REPLY] = None
    """There is no such scope. Any other failure is given to the client, and its request is not sent."""


class ScopeModel(Model):
    """Whose a record is, and who may see it."""

    dimensions: list[str] = []
    """Their names, widest first."""
    fixed: Annotated[dict[str, str], NamesOf.DIMENSIONS] = {}
    """Dimensions that have one value for the whole vendor account."""
    filters: Annotated[list[str], NamesOf.DIMENSIONS] = []
    """Dimensions that select records, such as a tag, and are no part of any record's scope."""
    path: Annotated[str | None, NamesOf.DIMENSIONS] = None
    """The dimension, if any, whose value is a list of labels. Each label becomes a dimension: `namespace.1`, …"""
    separator: str = "."
    """What joins the labels of the path."""
    sets: Annotated[list[str], NamesOf.DIMENSIONS] = []
    """Dimensions whose value is a list in no order, such as tags. A record that loses a member is wider."""
    uuids: Annotated[list[str], NamesOf.DIMENSIONS] = []
    """Dimensions whose value is a UUID that the vendor takes in any spelling, such as in capitals."""
    isolation: Isolation = "conflict"
    """`exact`: a reader must match every dimension of a record's scope. `conflict`: only another value shuts it out."""
    levels: dict[str, Annotated[list[str], NamesOf.DIMENSIONS]] = {}
    """Names for sets of dimensions, narrowest first. Policies use them under `writes.scopes`."""
    ephemeral: Annotated[list[str], NamesOf.LEVELS] = []
    """The levels in which a write needs a TTL."""
    owner: Annotated[list[str] | None, NamesOf.DIMENSIONS] = None
    """The dimensions that say whose a record is; all of them if left out."""
    caller: Annotated[dict[str, Selector], NamesOf.DIMENSIONS, Sees.REQUEST] = {}
    """Dimensions that every request states."""
    caller_headers: Annotated[dict[str, Template], Sees.SCOPE] = {}
    """The headers by which the gateway's own calls state them."""
    synonyms: Annotated[dict[str, SynonymLookup], NamesOf.DIMENSIONS, Sees.SCOPE] = {}
    """For a dimension that a route's `scope` may give under another name than records state."""

    def flatten(self, values: Mapping[str, Any]) -> Labels:
        """Raises a ValueError that names the dimension."""
        labels, path = dict(self.fixed), self.path
        for name, value in values.items():
            if value is None:
                continue
            if name == path:
                labels.update({f"{name}.{depth}": label for depth, label in enumerate(self._labels_of(value), 1)})
            elif name in self.sets:
                labels.update({f"{name}.{member}": member for member in _members(name, value)})
            elif type(value) in (str, int):
                labels[name] = self.usual_spelling(name, str(value))
            else:
                raise ValueError(f"{name} must be one text value")
        return labels

    def usual_spelling(self, name: str, value: str) -> str:
        return usual_uuid(value) or value if name in self.uuids else value

    def not_uuids(self, labels: Labels) -> list[str]:
        """The dimensions that need a UUID, and have something else."""
        return [name for name in self.uuids if name in labels and usual_uuid(labels[name]) is None]

    def complete(self, labels: Labels) -> Labels:
        """Under exact isolation, saying nothing is a value of its own."""
        if self.isolation != "exact" or list(labels) == self.dimensions:
            return labels
        members = {label: value for label, value in labels.items() if self.dimension_of(label) in self.sets}
        return {name: labels.get(name, "") for name in self.dimensions if name not in self.sets} | members

    def dimension_of(self, label: str) -> str:
        """A set has a label for each member: `tags.red`."""
        name = label.partition(".")[0]
        return name if name in self.sets else label

    def changed(self, labels: Labels, stated: Labels) -> Labels:
        """After an update that states some dimensions. Each of those is replaced whole."""
        replaced = set(map(self.dimension_of, stated))
        return {label: value for label, value in labels.items() if self.dimension_of(label) not in replaced} | stated

    def _labels_of(self, value: Any) -> list[str]:
        labels = (value.split(self.separator) if value else []) if isinstance(value, str) else value
        if not isinstance(labels, list) or not all(
            isinstance(label, str) and self.separator not in label for label in labels
        ):
            raise ValueError(f"{self.path} must be a list of texts without {self.separator!r}")
        return labels

    def joined(self, value: Any) -> str:
        return self.separator.join(self._labels_of(value))

    def path_of(self, labels: Mapping[str, str]) -> list[str]:
        return (
            [] if self.path is None else [value for name, value in labels.items() if name.startswith(f"{self.path}.")]
        )

    def variables(self, labels: Mapping[str, str]) -> dict[str, Any]:
        """Labels as templates see them."""
        values: dict[str, Any] = {name: value for name, value in labels.items() if value}
        if self.path is not None:
            values[self.path] = self.path_of(labels)
        for name in self.sets:
            if members := [value for label, value in labels.items() if self.dimension_of(label) == name]:
                values[name] = members
        return values

    def place(self, labels: Labels, level: object = None) -> Placement:
        """A stated level says which labels restrict readers. Otherwise all do, and the level is only a name."""
        labels = self.complete(labels)
        if level is None:
            given = {self.dimension_of(label) for label, value in labels.items() if value}
            name = next((name for name, needed in self.levels.items() if given.issuperset(needed)), None)
            return Placement(labels=labels, level=name)
        if not isinstance(level, str) or level not in self.levels:
            raise ValueError(f"the scope must be one of: {', '.join(self.levels)}")
        shared = tuple(label for label in labels if self.dimension_of(label) not in self.levels[level])
        return Placement(labels=labels, level=level, shared=shared)

    def name_of(self, placement: Placement) -> str:
        return placement.level or self.separator.join(self.path_of(placement.labels))

    def is_named(self, placement: Placement, pattern: str) -> bool:
        """Whether a policy's key means this scope: a level, or a path prefix in which `*` stands within one label."""
        if self.path is None:
            return pattern in (placement.level, "*")
        wanted, labels = pattern.split(self.separator), self.path_of(placement.labels)
        return len(wanted) <= len(labels) and all(map(fnmatchcase, labels, wanted))

    def without_filters(self, labels: Labels) -> Labels:
        return {name: value for name, value in labels.items() if self.dimension_of(name) not in self.filters}

    def for_logs(self, labels: Labels) -> Labels:
        """A filter can quote memory text."""
        return self.without_filters(labels) | {name: "(withheld)" for name in self.filters if name in labels}

    def owner_of(self, labels: Mapping[str, str]) -> Labels:
        names = list(labels if self.owner is None else self.owner)
        names += [label for label in labels if self.dimension_of(label) in names] if self.sets else []
        return {name: labels[name] for name in names if labels.get(name) and name not in self.fixed}

    def sibling(self, placement: Placement) -> Labels | None:
        """The nearest principal who must not see a record: the same in all but its narrowest dimension."""
        names = [name for name in placement.scope if name not in self.fixed]
        if not names:
            return None
        stranger = f"memwarden-probe-{ambient.unique_hex(4)}"
        if self.path is not None:
            return {**placement.labels, names[-1]: stranger}
        narrowest = max(map(self.dimension_of, names), key=self.dimensions.index)
        return self.changed(placement.labels, self.flatten({narrowest: stranger}))

    def has_other_labels(self, record: Mapping[str, str], write: Mapping[str, str]) -> bool:
        """Whether that write cannot have made the record. A vendor that widens a scope drops labels, and adds none."""
        return self.contradicts(record, write) or (self.path is None and not record.keys() <= write.keys())

    def contradicts(self, record: Mapping[str, str], query: Mapping[str, str]) -> bool:
        """Whether a record's own scope fields show that it is no answer to the query."""
        if self.path is None:
            return any(record.get(name, value) != value for name, value in query.items())
        # Anywhere in the path, since a vendor's auth hook may put labels in front.
        asked, actual = self.path_of(query), self.path_of(record)
        return not any(actual[at : at + len(asked)] == asked for at in range(len(actual) + 1))
