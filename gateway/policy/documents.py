"""The one place where a YAML file becomes a model, or a list of everything that is wrong with it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gateway.policy.problems import ConfigError as ConfigError
from gateway.policy.problems import Problem as Problem
from gateway.policy.problems import nearest
from gateway.policy.reader import Location, YamlReader
from gateway.policy.scalars import interpret
from gateway.policy.shapes import AnnotationShape
from gateway.policy.syntax import read_nodes

M = TypeVar("M", bound=BaseModel)

_MAPPING = "expected a mapping; write 'key: value' lines, indented under their section"
_LIST = "expected a list; start each entry with '- ', or put them in [ ]"
_MESSAGES = {
    "missing": "is required; add it",
    "model_type": _MAPPING,
    "model_attributes_type": _MAPPING,
    "dict_type": _MAPPING,
    "list_type": _LIST,
    "tuple_type": _LIST,
    "string_type": "expected text; quote a value that holds ': ' or starts with [ or {",
    "bool_parsing": "not a boolean; write true or false",
    "int_parsing": "not a whole number; write digits only, like 1000",
    "too_short": "has too few entries; add one",
    "path_not_file": "no such file; check the path, which starts from the YAML file's folder if it is in one",
    "ip_any_network": "not an address or network; write it like 10.0.0.7 or 10.0.0.0/8",
}


def load_model(path: Path, model: type[M], *, substitute: bool = True) -> M:
    """Raises ConfigError. With `substitute`, `${NAME}` in a value is replaced from the environment."""
    return Document(path, model, substitute=substitute).validate()


class Document(Generic[M]):
    """Data on its way into a model, which remembers where each value came from."""

    def __init__(self, path: Path | None, model: type[M], *, substitute: bool = True) -> None:
        self._model = model
        self._reader = YamlReader(path, substitute=substitute)
        self._origins: dict[Location, str] = {}
        root = read_nodes(path) if path else None
        self._data: Any = {} if root is None else self._reader.read(root, AnnotationShape(model))

    @property
    def files(self) -> tuple[Path, ...]:
        """The secret files that the document names."""
        return tuple(dict.fromkeys(self._reader.files))

    @property
    def data(self) -> Any:
        """As read, whether or not it is valid."""
        return self._data

    def override(self, at: Sequence[str], value: object, origin: str) -> None:
        """Sets a value from a flag or variable. Whatever was wrong with the file's own value no longer matters."""
        section, shape, place = self._data, AnnotationShape(self._model), tuple(at)
        for depth, key in enumerate(place):
            if not isinstance(section, dict):
                return  # The file has something else than a section here, which validate() reports.
            self._reader.shapes[place[:depth]] = shape
            shape = shape.value(key)
            if depth == len(place) - 1:
                section[key] = interpret(value, shape, plain=False) if isinstance(value, str) else value
            elif section.get(key) is None:
                section[key] = {}
                self._origins[place[: depth + 1]] = ""
            section = section[key]
        self._origins[place] = origin
        self._reader.faults = [fault for fault in self._reader.faults if not _within(fault[0], place)]
        self._reader.unreadable.discard(place)

    def validate(self) -> M:
        problems = [Problem(self._reader.path, line, _dotted(at), text) for at, line, text in self._reader.faults]
        try:
            result = self._model.model_validate(self._data)
        except ValidationError as error:
            problems += self._explain(error.errors(include_url=False))
        if problems:
            raise ConfigError(problems, self.files)
        return result

    def problem(self, at: Location, message: str) -> Problem:
        """A problem at this key, or at the nearest section above it that the file has."""
        if self._origins.get(at):
            return Problem(None, None, self._origins[at], message)
        lines = (self._reader.lines.get(at[:length]) for length in range(len(at), -1, -1))
        line = next(filter(None, lines), 1) if self._reader.path else None
        return Problem(self._reader.path, line, _dotted(at), message)

    def _explain(self, errors: list[ErrorDetails]) -> Iterator[Problem]:
        located = [(self._locate(error), error) for error in errors]
        holders = {at[:length] for at, _ in located for length in range(len(at))}
        for at, error in located:
            already_reported = any(at[:length] in self._reader.unreadable for length in range(len(at) + 1))
            # A union complains once per alternative. The one that got furthest into the value is the one meant.
            other_alternative = error["type"].endswith("_type") and at in holders
            if not already_reported and not other_alternative:
                yield self.problem(at, self._message(at, error))

    def _locate(self, error: ErrorDetails) -> Location:
        """Pydantic's location without the names of union members, which the file does not have."""
        at: Location = ()
        for part in error["loc"]:
            if (*at, part) in self._reader.lines or (*at, part) in self._origins:
                at = (*at, part)
        return (*at, error["loc"][-1]) if error["type"] == "missing" else at

    def _message(self, at: Location, error: ErrorDetails) -> str:
        if error["type"] == "extra_forbidden" and at:
            return f"unknown key; {self._suggest_key(at)}"
        if error["type"] in ("literal_error", "enum") and at in self._reader.shapes:
            choices = [str(choice) for choice in self._reader.shapes[at].choices]
            similar = nearest(error["input"], choices) if isinstance(error["input"], str) else None
            if choices:
                return f"must be one of {', '.join(choices)}" + (f"; did you mean {similar}?" if similar else "")
        plain = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        return _MESSAGES.get(error["type"], plain)

    def _suggest_key(self, at: Location) -> str:
        shape, key = self._reader.shapes.get(at[:-1], AnnotationShape()), str(at[-1])
        names = list(dict.fromkeys(name for name, _ in shape.fields))
        if similar := nearest(key, names):
            return f"did you mean {similar}?"
        for section in names:
            if key in dict(shape.value(section).fields):
                return f"it belongs under {section}, so indent it there"
        return f"the keys here are {', '.join(names)}"


def _within(at: Location, section: Location) -> bool:
    return at[: len(section)] == section


def _dotted(at: Location) -> str:
    """`match.api_keys[0]`. A key is cut where a value may have run into it, as in `{token:abc}`."""
    parts = (f"[{part}]" if isinstance(part, int) else "." + re.sub(r"(?s)([:= ]).+", r"\1...", part) for part in at)
    return "".join(parts).removeprefix(".")
