"""Selectors (JMESPath) and predicates: how a profile points into a request or a reply."""

import hashlib
import json
import re
import uuid
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter
from pydantic import AfterValidator, BeforeValidator, model_validator

from gateway.policy.values import Model
from gateway.vendors.profile.contexts import IsSelector

_STEP = r'[A-Za-z_]\w*|"[^"\\]+"'
_PLAIN_PATH = re.compile(rf"(?:{_STEP})(?:\.(?:{_STEP}))*")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """As many as the first column has entries. None if that is no list."""
    if not isinstance(first := next(iter(columns.values()), None), list):
        return None
    lists = {name: column for name, column in columns.items() if isinstance(column, list)}
    return [{name: column[at] for name, column in lists.items() if at < len(column)} for at in range(len(first))]


class SelectorFunctions(Functions):
    @signature({"types": ["string"]}, {"types": ["string"]})
    def _func_split(self, separator: str, text: str) -> list[str]:
        """`(separator, text)`: the parts of the text."""
        return text.split(separator)

    @signature({"types": ["array"]}, {"types": ["string"]})
    def _func_groups(self, items: list[Any], field: str) -> list[list[Any]]:
        """`(list, field)`: lists of the items that agree in a field."""
        groups: dict[str, list[Any]] = {}
        for item in items:
            groups.setdefault(repr(item.get(field)) if isinstance(item, dict) else "", []).append(item)
        return list(groups.values())

    @signature({"types": ["object"]})
    def _func_rows(self, columns: dict[str, Any]) -> list[dict[str, Any]] | None:
        """`({a: list, b: list})`: parallel lists as a list of objects, as long as the first."""
        return rows_of(columns)

    @signature({"types": ["string"]})
    def _func_parse(self, text: str) -> Any:
        """`(text)`: the JSON in a string. It undoes `to_string`."""
        try:
            return json.loads(text)
        except ValueError:
            return None

    @signature({"types": []})
    def _func_text(self, value: Any) -> str | None:
        """`(value)`: the value if it is a non-empty string, else null."""
        return value if isinstance(value, str) and value else None

    @signature({"types": []})
    def _func_label(self, value: Any) -> str | None:
        """`(value)`: a non-empty string as it is, a whole number as its digits, else null."""
        if type(value) is int or (isinstance(value, float) and value.is_integer()):
            return str(int(value))
        return value if isinstance(value, str) and value else None

    @signature({"types": ["string"]})
    def _func_trim(self, text: str) -> str:
        """`(text)`: without surrounding white space."""
        return text.strip()

    @signature({"types": ["string"]}, {"types": ["number"]})
    def _func_head(self, text: str, length: float) -> str:
        """`(text, length)`: its first characters."""
        return text[: int(length)]

    @signature({"types": ["string"]})
    def _func_lower(self, text: str) -> str:
        """`(text)`: in lower case."""
        return text.lower()

    @signature({"types": ["string"]})
    def _func_uuid(self, text: str) -> str | None:
        """`(text)`: the usual spelling of a UUID, or null."""
        return usual_uuid(text)

    @signature({"types": ["string"]})
    def _func_sha256(self, text: str) -> str:
        """`(text)`: its digest, in hexadecimal."""
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    @signature({"types": ["object"]}, {"types": ["string"]})
    def _func_wrap(self, fields: dict[str, Any], key: str) -> dict[str, Any]:
        """`(object, key)`: with each value under `key`, as a filter wants it: `{a: {"$eq": 1}}`."""
        return {name: {key: value} for name, value in fields.items()}

    @signature({"types": ["object"]})
    def _func_pairs(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """`(object)`: an object for each field that a filter can compare exactly: a string, an integer or a boolean."""
        return [{name: value} for name, value in fields.items() if isinstance(value, str | int)]

    @signature({"types": []})
    def _func_portable(self, value: Any) -> Any:
        """`(value)`: with U+FFFD for each NUL, and numbers as a JSON database gives them back."""
        return _portable(value)

    @signature({"types": []})
    def _func_without_controls(self, value: Any) -> Any:
        """`(value)`: a text or a list of texts without ASCII's control characters, but for tabs and line ends."""
        if isinstance(value, list):
            return [*map(self._func_without_controls, value)]
        return _CONTROLS.sub("", value) if isinstance(value, str) else value


def usual_uuid(text: str) -> str | None:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        return None


def _portable(value: Any) -> Any:
    """The value as a store gives it back that holds no NUL, nor its JSON escape, nor an integer past 64 bits."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").replace(r"\u0000", r"\ufffd")
    if isinstance(value, dict):
        return {_portable(key): _portable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        # By way of text, a number too large for a float is infinite and no error.
        return float(str(value))
    if isinstance(value, float) and abs(value) >= 1e16 and -(2**63) <= value < 2**64:
        # Postgres writes out a number that has an exponent.
        return int(value)
    # It also drops the sign of a zero.
    return value + 0.0 if isinstance(value, float) else value


# The library's `search` would make a new one for each selection.
_INTERPRETER = TreeInterpreter(jmespath.Options(custom_functions=SelectorFunctions()))


@cache
def steps_of(selector: str) -> tuple[str, ...] | None:
    """The field names of a selector that is nothing but field names."""
    return tuple(step.strip('"') for step in re.findall(_STEP, selector)) if _PLAIN_PATH.fullmatch(selector) else None


_parsed = cache(jmespath.compile)


def select(selector: str | None, document: Any) -> Any:
    """None for no selector, no match, or a function applied to the wrong type."""
    if selector is None:
        return None
    if (steps := steps_of(selector)) is None:
        try:
            return _INTERPRETER.visit(_parsed(selector).parsed, document)
        except JMESPathError:
            return None
    # Most selectors are plain paths, and walking them is many times faster than the interpreter.
    try:
        for step in steps:
            document = document.get(step)
    except AttributeError:
        return None
    return document


def select_each(selectors: Mapping[str, str], document: Any) -> dict[str, Any]:
    return {name: select(selector, document) for name, selector in selectors.items()} if selectors else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def is_stated(selector: str, document: Any) -> bool:
    """Unlike a plain selection, true for an explicit null."""
    steps = steps_of(selector)
    if steps is None:
        return select(selector, document) is not None
    for step in steps:
        if not isinstance(document, (dict, Mapping)) or step not in document:
            return False
        document = document[step]
    return True


def paths_in(selector: str) -> list[tuple[str, ...]]:
    """The chains of field names that a selector follows from the top of its document, with their beginnings."""
    found: list[tuple[str, ...]] = []
    _follow(_parsed(selector).parsed, (), found)
    return found


def _follow(node: Any, at: tuple[str, ...] | None, found: list[tuple[str, ...]]) -> tuple[str, ...] | None:
    """Gives the chain that the node's value lies at, or None if it lies at none."""
    if at is None or not isinstance(node, dict) or node["type"] == "expref":
        return None
    if node["type"] == "field":
        found.append((*at, node["value"]))
        return found[-1]
    if node["type"] in ("subexpression", "pipe", "index_expression", "current", "identity"):
        for child in node["children"]:
            at = _follow(child, at, found)
        return at
    # The other children of a projection are about its elements.
    for child in node["children"][:1] if node["type"].endswith("projection") else node["children"]:
        _follow(child, at, found)
    return None


def check_selector(selector: str) -> str:
    try:
        nodes = [jmespath.compile(selector).parsed]
    except (JMESPathError, RecursionError):
        raise ValueError('not a JMESPath selector; write it like body.id or headers."x-user-id"') from None
    while nodes:
        node = nodes.pop()
        if node["type"] == "function_expression":
            _check_call(node["value"], len(node["children"]))
        if node["type"] == "subexpression" and node["children"][0]["type"] == "not_expression":
            raise ValueError("JMESPath reads !a.b as (!a).b, which is always null; write !(a.b)")
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    return selector


def _check_call(name: str, given: int) -> None:
    """Left until it is used, either mistake would read as null."""
    function = vars(SelectorFunctions)["FUNCTION_TABLE"].get(name)
    if function is None:
        raise ValueError(f"there is no function {name}(); check its spelling")
    wanted = function["signature"]
    if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
        raise ValueError(f"{name}() takes {len(wanted)} argument{'s' * (len(wanted) > 1)}")


def _check_place(selector: str) -> str:
    steps = steps_of(selector)
    if steps is None or steps[0] not in ("body", "query") or len(steps) < 2:
        raise ValueError("must be a plain path below body or query, like body.offset")
    return selector


Selector = Annotated[str, AfterValidator(check_selector), IsSelector]
Place = Annotated[str, AfterValidator(_check_place)]
"""A selector that can also be written to."""


def includes(actual: Any, expected: Any) -> bool:
    """Objects may have more keys than expected; everything else, and an empty object, must be equal."""
    if isinstance(expected, dict) and expected:
        if not isinstance(actual, dict) or not expected.keys() <= actual.keys():
            return False
        return all(map(includes, map(actual.get, expected), expected.values()))
    return type(actual) is type(expected) and bool(actual == expected)


class Predicate(Model):
    """Holds for a reply if every part that is given does."""

    status: Annotated[list[int], BeforeValidator(as_list, json_schema_input_type=int | list[int])] = []
    """One status, or a list of them."""
    body: Any = None
    """JSON that the body must include. `null` means exactly `null`."""
    test: Selector | None = None
    """Must be true."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.status or self.test or "body" in self.model_fields_set):
            raise ValueError("this would hold for every reply; give status, body or test")
        return self

    def holds(self, view: Mapping[str, Any]) -> bool:
        if self.status and view["status"] not in self.status:
            return False
        if "body" in self.model_fields_set and not ("body" in view and includes(view["body"], self.body)):
            return False
        return self.test is None or bool(select(self.test, view))


def holds(predicate: Predicate | None, view: Mapping[str, Any]) -> bool:
    return predicate is not None and predicate.holds(view)
