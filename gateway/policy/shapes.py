"""What a model expects at one place in a document. It decides whether `007` is a name and `no` a word."""

import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, JsonValue, RootModel, SecretStr
from pydantic.fields import FieldInfo

from gateway.policy.values import HoldsSecret, NameOrPath

T = TypeVar("T")


class AnnotationShape:
    """The alternatives of some annotations, with their `Annotated` markers. With none, it takes any JSON value."""

    def __init__(self, *annotations: Any) -> None:
        self._options = [option for annotation in annotations or [Any] for option in _flatten(annotation)]

    def takes(self, *kinds: Any) -> bool:
        """Whether one of these very types is an alternative."""
        return any(option is kind for option in self._options for kind in kinds)

    def marker(self, kind: type[T]) -> T | None:
        return next((option for option in self._options if isinstance(option, kind)), None)

    @property
    def nullable(self) -> bool:
        return self.takes(Any, NoneType) or None in self.choices

    @property
    def secret(self) -> bool:
        return self.takes(SecretStr, HoldsSecret)

    @property
    def choices(self) -> list[Any]:
        literals = [value for option in self._options if get_origin(option) is Literal for value in get_args(option)]
        members = [member for enum in self._subclasses(Enum) for member in enum]
        return [value.value if isinstance(value, Enum) else value for value in literals + members]

    @property
    def models(self) -> list[type[BaseModel]]:
        return self._subclasses(BaseModel)

    @property
    def fields(self) -> list[tuple[str, FieldInfo]]:
        """The fields of every model here, under the names that a file uses."""
        found = [pair for model in self.models for pair in model.model_fields.items()]
        return [(key, field) for name, field in found for key in _keys(name, field)]

    @property
    def is_mapping(self) -> bool:
        return bool(self._subclasses(BaseModel, Mapping))

    @property
    def is_list(self) -> bool:
        return bool(self._lists())

    def is_path(self, text: str) -> bool:
        names = [option.names for option in self._options if isinstance(option, NameOrPath)]
        return self.takes(Path) or any(not re.fullmatch(pattern, text) for pattern in names)

    def key(self) -> "AnnotationShape":
        declared = [get_args(option)[0] for option in self._subclasses(Mapping) if get_args(option)]
        return AnnotationShape(*declared or [str])

    def value(self, key: object) -> "AnnotationShape":
        of_models = [part for name, field in self.fields if name == key for part in (field.annotation, *field.metadata)]
        of_dicts = [(get_args(option) or [Any])[-1] for option in self._subclasses(Mapping)]
        return AnnotationShape(*of_models, *of_dicts)

    def item(self) -> "AnnotationShape":
        return AnnotationShape(*(item for option in self._lists() for item in get_args(option)))

    def _lists(self) -> list[Any]:
        others = self._subclasses(str, bytes, Mapping)
        return [option for option in self._subclasses(Collection) if option not in others]

    def _subclasses(self, *bases: type) -> list[Any]:
        classes = [(option, get_origin(option) or option) for option in self._options]
        return [option for option, kind in classes if isinstance(kind, type) and issubclass(kind, bases)]


def _flatten(annotation: Any) -> Iterator[Any]:
    if annotation is JsonValue or annotation is object:
        yield Any
    elif get_origin(annotation) in (Annotated, Union, UnionType):
        for part in get_args(annotation):
            yield from _flatten(part)
    elif isinstance(annotation, type) and issubclass(annotation, RootModel):
        yield from _flatten(annotation.model_fields["root"].annotation)
    else:
        yield annotation


def _keys(name: str, field: FieldInfo) -> list[str]:
    alias = field.validation_alias
    spellings = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return [spelling for spelling in spellings if isinstance(spelling, str)] or [name]
