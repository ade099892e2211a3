"""The operations of an OpenAPI 3 file, with their references resolved."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from gateway.policy.problems import ConfigError, Problem
from gateway.policy.syntax import read_text

_METHODS = ("get", "post", "put", "patch", "delete")
# Schemas may refer to themselves, and to each other without end.
_DEEPEST = 8


@dataclass
class Schema:
    """All that any of a value's alternatives can hold."""

    fields: dict[str, "Schema"] = field(default_factory=dict)
    item: "Schema | None" = None


@dataclass
class Operation:
    method: str
    path: str
    summary: str
    query: list[str]
    body: Schema
    status: int
    """The first that tells of a success."""
    reply: Schema

    @property
    def parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def inputs(self) -> dict[str, str]:
        """Each name that the request can carry, and the part of it that does."""
        parts = {"query": self.query, "body": list(self.body.fields), "path": self.parameters}
        return {name: part for part, names in parts.items() for name in names}


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class Api:
    def __init__(self, path: Path) -> None:
        """Raises ConfigError."""
        self._document = _mapping(_parse(path))
        self._schemas: dict[tuple[int, int], Schema] = {}
        if not str(self._document.get("openapi", "")).startswith("3"):
            raise ConfigError([Problem(path, None, "openapi", "is not 3.x; give an OpenAPI 3 file, in JSON or YAML")])
        self.title = str(_mapping(self._document.get("info")).get("title", "vendor"))
        self.operations = list(self._operations())
        if not self.operations:
            raise ConfigError([Problem(path, None, "paths", "has no operations")])

    def _operations(self) -> Iterator[Operation]:
        for path, methods in _mapping(self._document.get("paths")).items():
            if not re.fullmatch(r"/(?:[\w./:@~-]|\{[\w.-]+\})*", str(path), re.ASCII):
                continue
            # A profile's parameters are identifiers.
            path = re.sub(r"\{(.+?)\}", lambda found: "{" + re.sub(r"\W|^(?=\d)", "_", found[1]) + "}", path)
            for method in _METHODS:
                if operation := _mapping(self._resolve(methods).get(method)):
                    yield self._operation(method.upper(), path, operation, self._resolve(methods).get("parameters"))

    def _operation(self, method: str, path: str, given: dict[Any, Any], shared: Any) -> Operation:
        parameters = [self._resolve(each) for each in (*_list(shared), *_list(given.get("parameters")))]
        replies = {str(status): reply for status, reply in _mapping(given.get("responses")).items()}
        status = next((status for status in replies if re.fullmatch("2[0-9][0-9]", status)), "200")
        query = [str(each.get("name")) for each in parameters if each.get("in") == "query"]
        body, reply = self._json_in(given.get("requestBody")), self._json_in(replies.get(status))
        return Operation(method, path, str(given.get("summary", "")), query, body, int(status), reply)

    def _resolve(self, value: Any) -> dict[Any, Any]:
        """Only references within the file are followed."""
        if not isinstance(reference := _mapping(value).get("$ref"), str):
            return _mapping(value)
        value = self._document if reference.startswith("#/") else {}
        for step in reference.split("/")[1:]:
            value = _mapping(value.get(step.replace("~1", "/").replace("~0", "~")))
        return _mapping(value)

    def _json_in(self, message: Any) -> Schema:
        content = _mapping(self._resolve(message).get("content"))
        return self._schema(_mapping(content.get("application/json")).get("schema"), _DEEPEST)

    def _schema(self, given: Any, depth: int) -> Schema:
        if not depth or not (given := self._resolve(given)):
            return Schema()
        if (known := self._schemas.get((id(given), depth))) is not None:
            return known
        schema = self._schemas[id(given), depth] = Schema()
        for name, part in _mapping(given.get("properties")).items():
            schema.fields[str(name)] = self._schema(part, depth - 1)
        schema.item = self._schema(given["items"], depth - 1) if "items" in given else None
        for choice in ("allOf", "anyOf", "oneOf"):
            for other in (self._schema(part, depth - 1) for part in _list(given.get(choice))):
                schema.fields, schema.item = other.fields | schema.fields, schema.item or other.item
        return schema


def _parse(path: Path) -> Any:
    try:
        text = read_text(path)
        return json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise ConfigError([Problem(path, error.lineno, "", f"not valid JSON ({error.msg})")]) from None
    except (yaml.YAMLError, RecursionError):
        raise ConfigError([Problem(path, None, "", "is neither JSON nor YAML")]) from None
    except ValueError as error:
        raise ConfigError([Problem(path, None, "", str(error))]) from None
