"""The meaning of one YAML scalar. Every ValueError is in words for the user, and never repeats the text."""

import os
import re
from typing import Any

from gateway.policy.problems import nearest
from gateway.policy.shapes import AnnotationShape

NULLS = ("", "~", "null", "Null", "NULL")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")
_REFERENCE = re.compile(r"\$\$\{|\$\{(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>[^{}]*))?\}|\$\{")
OPTIONAL_VARIABLE = re.compile(r"\$\{\w+:-\}")


def expand_variables(text: str) -> str:
    """Replaces `${NAME}` and `${NAME:-default}`, once: a variable's value is never expanded in turn."""
    complaints: list[str] = []

    def replace(found: re.Match[str]) -> str:
        name, default = found["name"], found["default"]
        if found[0] == "$${":
            return "${"
        if name is None:
            complaints.append("malformed variable; write ${NAME} or ${NAME:-default}, or $${ for a literal ${")
        elif default is None and name not in os.environ:
            complaints.append(_unset(name))
        return os.environ.get(name or "") or default or ""

    expanded = _REFERENCE.sub(replace, text)
    if complaints:
        raise ValueError(". ".join(dict.fromkeys(complaints)))
    return expanded


def _unset(name: str) -> str:
    similar = nearest(name, os.environ, cutoff=0.9)
    advice = f"did you mean {similar}?" if similar else f"set it, or write ${{{name}:-default}}"
    return f"the variable {name} is not set; {advice}"


def interpret(text: str, shape: AnnotationShape, *, plain: bool) -> object:
    """Unquoted JSON numbers and booleans keep their types, except where only text is wanted."""
    value = _as_json(text) if plain else text
    if shape.takes(Any) or (not isinstance(value, str) and _fits(value, shape)):
        return value
    if shape.takes(str) or shape.secret:
        return text
    for choice in shape.choices:
        if str(choice) == text:
            return choice
    for choice in shape.choices:
        if str(choice).lower() == text.strip().lower():
            return choice
    # As text, `true` is refused for a number; as a boolean it would count as 1.
    return text if shape.takes(int, float, bool) else value


def _fits(value: object, shape: AnnotationShape) -> bool:
    kinds = (int, float) if type(value) is int else (type(value),)
    return shape.takes(*kinds) or any(type(choice) is type(value) for choice in shape.choices)


def _as_json(text: str) -> object:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    number = _JSON_NUMBER.fullmatch(text)
    if number is None:
        return text
    return float(text) if number[1] or number[2] else int(text)
