"""What names suggest: which resource holds the memories, and which fields are its text, scope and lifetime."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gateway.tools.drafting.openapi import Operation, Schema

TEXT = r"content|text|memory|documents?|fact|value|body|note|data"
TTL = r"ttl.*|expir.*|time_?to_?live"
_SCOPE = r"(tenant|org|project|app|bank|user|agent|run|session|thread|owner|group)(_?(id|uuid))?|namespace|store"
_MEMORIES = r"memor|note|document|fact|item|record|store|collection"


def is_plain(name: str) -> bool:
    """Whether a selector can hold it without quotes."""
    return name.isidentifier() and name.isascii()


def named(pattern: str, names: Iterable[str]) -> str | None:
    """The first name that fits the earliest alternative."""
    names = list(names)
    found = (name for choice in pattern.split("|") for name in names if re.fullmatch(choice, name, re.IGNORECASE))
    return next(found, None)


def _generic(path: str) -> str:
    return re.sub(r"\{\w+\}", "{}", path).rstrip("/")


@dataclass
class Resource:
    """The records that can be both read and deleted at one path."""

    operations: list[Operation]
    get: Operation

    @cached_property
    def base(self) -> str:
        return _generic(self.get.path).removesuffix("/{}")

    def is_at_record(self, operation: Operation) -> bool:
        return _generic(operation.path) == _generic(self.get.path)

    def is_at_base(self, operation: Operation) -> bool:
        return _generic(operation.path) == self.base

    def is_below(self, operation: Operation) -> bool:
        return f"{_generic(operation.path)}/".startswith(f"{self.base}/")

    @cached_property
    def delete(self) -> Operation | None:
        return next((each for each in self.operations if each.method == "DELETE" and self.is_at_record(each)), None)

    @cached_property
    def create(self) -> Operation | None:
        return next(
            (each for each in self.operations if each.method in ("POST", "PUT") and self.is_at_base(each)), None
        )

    @cached_property
    def address(self) -> list[str]:
        """The parameters that name a record: those of the path, or else those of the query that a delete has too."""
        shared = [name for name in self.get.query if self.delete and name in self.delete.inputs and is_plain(name)]
        widest_first = sorted(shared, key=lambda name: not re.fullmatch(_SCOPE, name, re.IGNORECASE))
        return self.get.parameters or widest_first or ["id"]

    @cached_property
    def fields(self) -> list[str]:
        """Those of a record. Where replies have no schema, those of a write."""
        return list(self.get.reply.fields or (self.create.body.fields if self.create else ()))

    @cached_property
    def text(self) -> str | None:
        return named(TEXT, self.fields)

    def id_in(self, names: Iterable[str]) -> str | None:
        return named(rf"{self.address[-1]}|id|uuid|.*hash|key", names)

    @cached_property
    def dimensions(self) -> list[str]:
        stated = [name for name in (self.create or self.get).inputs if re.fullmatch(_SCOPE, name, re.IGNORECASE)]
        return list(dict.fromkeys([*self.address[:-1], *(name for name in stated if name != self.address[-1])]))

    def is_record(self, schema: Schema) -> bool:
        return self.text in schema.fields and self.id_in(schema.fields) is not None

    def hits_in(self, reply: Schema) -> tuple[str, str | None] | None:
        """Where a reply lists records, and the field of each hit that holds one."""
        places = {"body": reply, **{f"body.{name}": part for name, part in reply.fields.items() if is_plain(name)}}
        for at, hit in ((at, part.item) for at, part in places.items() if part.item):
            for field, schema in ((None, hit), *hit.fields.items()):
                if self.is_record(schema):
                    return at, field
        return None

    @property
    def score(self) -> tuple[bool, ...]:
        last = self.base.rpartition("/")[2].lower()
        fits = (self.delete is not None, "memor" in last, bool(re.search(_MEMORIES, last)))
        return *fits, self.text is not None, self.create is not None


def resources(operations: list[Operation]) -> list[Resource]:
    """The likeliest first."""
    found = [Resource(operations, each) for each in operations if each.method == "GET"]
    return sorted(found, key=lambda each: (*each.score, each.get.path.rstrip("/").endswith("}")), reverse=True)
