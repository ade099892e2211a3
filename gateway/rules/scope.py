"""Scopes as maps of dimensions, and who may see what."""

from collections.abc import Mapping
from typing import Literal

from gateway.rules.stored import Stored
from gateway.rules.verdicts import Reason, Refusal

Labels = dict[str, str]
Isolation = Literal["exact", "conflict"]


class Placement(Stored, kw_only=True):
    """Whose a record is, and who may see it."""

    labels: Labels = {}
    """Every dimension that the record is attributed to."""
    shared: tuple[str, ...] = ()
    """The labels that do not restrict its readers: a user's tenant-wide note is still that user's."""
    level: str | None = None

    @property
    def scope(self) -> Labels:
        scope = self.labels.copy()
        for name in self.shared:
            scope.pop(name, None)
        return scope


def keeps(requested: Mapping[str, str], resolved: Mapping[str, str]) -> bool:
    """Whether the resolved scope is the requested one, or narrower."""
    return requested.items() <= resolved.items()


def may_see(reader: Mapping[str, str], scope: Mapping[str, str], isolation: Isolation) -> bool:
    """Under `exact` a reader must state every dimension; under `conflict` only another value shuts it out."""
    if not reader:
        return True
    if isolation == "exact":
        return keeps(scope, reader)
    return all(reader.get(name, value) == value for name, value in scope.items())


def within_pattern(value: str | None, pattern: str) -> bool:
    """A pattern is an exact value, or a prefix that ends in `*`."""
    if value is None:
        return False
    return value.startswith(pattern[:-1]) if pattern.endswith("*") else value == pattern


def is_owned(scope: Mapping[str, str], owns: Mapping[str, str]) -> bool:
    """Whether a scope lies inside a tenant's part of a shared vendor account."""
    return not owns or all(within_pattern(scope.get(name), pattern) for name, pattern in owns.items())


def require_owned(scope: Mapping[str, str], owns: Mapping[str, str]) -> None:
    if not is_owned(scope, owns):
        raise Refusal(Reason.SCOPE_FORBIDDEN, "It is outside this tenant's part of the vendor account.")


def has_labels_in_front(path: list[str], asked: list[str]) -> bool:
    """Whether a path is the one asked for, after labels of the vendor's own."""
    return bool(asked) and len(path) > len(asked) and path[-len(asked) :] == asked


def is_at(found: str, asked: str, separator: str) -> bool:
    """Whether a listed id is the one asked for, but for labels that the vendor has put in front of its path."""
    path = asked.partition("/")[0]
    places = ((separator + found).find(separator + path + end) for end in (separator, "/"))
    return found[min((at for at in places if at >= 0), default=0) :] == asked
