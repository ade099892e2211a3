"""Which records an operator means, and which of them a legal hold keeps."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import field

from gateway.rules.scope import Labels, within_pattern
from gateway.rules.stored import Stored
from gateway.rules.text import normalise

ANY = "*"
"""In a scope of a selection, it stands for any one label."""
SUBJECT = "{subject}"


class Conditions(Stored, kw_only=True):
    """It may hold memory text, so it is only ever stored sealed."""

    text: str | None = None
    type: str | None = None
    before: float | None = None
    """Last written before this moment, by the vendor's own timestamp."""

    @property
    def narrows(self) -> bool:
        return (self.text, self.type, self.before) != (None, None, None)


class Criteria(Stored, kw_only=True):
    """Scopes to list, and conditions on what is listed."""

    scopes: list[Labels]
    conditions: Conditions = field(default_factory=Conditions)
    subject: str | None = None
    """The name that the scopes were made from."""


class Facts(NamedTuple):
    """What is known of a record. None is unknown, and a record that has no type has the empty one."""

    places: Sequence[Labels]
    """Every scope that it is, or may be, attributed to."""
    text: str | None = None
    type: str | None = None
    written: float | None = None
    earlier_places: Sequence[Labels] = ()
    """Those of people whose words are still in it, although it is another's now. They count only for a hold."""


class LegalHold(Stored, kw_only=True):
    id: str
    criteria: Criteria
    reason: str
    actor: str
    at: float


def covers(scope: Mapping[str, str], labels: Mapping[str, str]) -> bool:
    """Deeper labels are included."""
    return all(bool(labels.get(name)) if value == ANY else labels.get(name) == value for name, value in scope.items())


def is_within(scopes: Iterable[Labels], facts: Facts) -> bool:
    return any(covers(scope, place) for scope in scopes for place in facts.places)


def is_placed_in(scope: Mapping[str, str], stated: Mapping[str, str], *, written_there: bool) -> bool:
    """The vendor's word outranks the index's, but a record stays its writer's when the vendor only drops a label."""
    return covers({name: value for name, value in scope.items() if stated.get(name) or not written_there}, stated)


def exact_part(scope: Mapping[str, str]) -> Labels:
    return {name: value for name, value in scope.items() if value != ANY}


def for_subject(scope: Mapping[str, str], subject: str) -> Labels:
    """Label by label, so that no name can add a label."""
    return {name: value.replace(SUBJECT, subject) for name, value in scope.items()}


def owned_part(scope: Labels, owns: Mapping[str, str]) -> Labels | None:
    """None if the scope is outside a tenant's part of a shared account. A `*` may still reach beyond a prefix."""
    if not all(scope.get(name) == ANY or within_pattern(scope.get(name), owned) for name, owned in owns.items()):
        return None
    return scope | {name: owned for name, owned in owns.items() if not owned.endswith("*")}


def _texts(value: Any, names: bool) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from value if names and isinstance(value, dict) else ()
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part, names)
    elif value is not None:
        yield str(value)


def values_in(content: str, *, broadly: bool = False) -> list[str]:
    """Of content that is JSON, its values: the names of its fields are in every record. `broadly` takes all."""
    try:
        found = list(_texts(json.loads(content), broadly)) if content[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        found = None
    return [content] if found is None else [*found, content] if broadly else found


def meets(conditions: Conditions, facts: Facts, *, broadly: bool = False) -> bool | None:
    """None if what is known does not tell."""
    answers: list[bool | None] = []
    if conditions.text is not None:
        wanted, texts = normalise(conditions.text), values_in(facts.text or "", broadly=broadly)
        answers.append(None if facts.text is None else any(wanted in normalise(each) for each in texts))
    if conditions.type is not None:
        answers.append(None if facts.type is None else facts.type == conditions.type)
    if conditions.before is not None:
        answers.append(None if facts.written is None else facts.written < conditions.before)
    return False if False in answers else None if None in answers else True


def hold_on(holds: Iterable[LegalHold], facts: Facts) -> LegalHold | None:
    """A record that may be within a hold is held."""
    anywhere = Facts([*facts.places, *facts.earlier_places])
    within = (hold for hold in holds if is_within(hold.criteria.scopes, anywhere))
    return next((hold for hold in within if meets(hold.criteria.conditions, facts, broadly=True) is not False), None)
