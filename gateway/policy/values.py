"""Value types that policy, settings and profiles share. No error here repeats its input, which may be a secret."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Annotated, Any, Self
from urllib.parse import SplitResult, urlsplit

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, WithJsonSchema

from gateway.policy.durations import parse_duration as parse_duration

HOST_NAME = re.compile(r"[\w-]+(\.[\w-]+)*\.?")


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)

    def __copy__(self) -> Self:
        """Without its cached properties, since a copy is made to be changed."""
        copy = super().__copy__()
        for name in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[name]
        return copy


@dataclass(frozen=True)
class NameOrPath:
    """Marks text that is a built-in name if it matches `names`, and otherwise a path from the YAML file."""

    names: str


class HoldsSecret:
    """Marks plain text that may come from `{file: PATH}`, as every SecretStr may."""


class NeverBlank:
    """Marks a value whose null grants more, so that it must be spelt out: a blank is more likely a mistake."""


def shaped_like(pattern: str, complaint: str) -> AfterValidator:
    """Accepts text, secret or not, that matches the whole pattern."""

    def check(value: str | SecretStr) -> str | SecretStr:
        if not re.fullmatch(pattern, value.get_secret_value() if isinstance(value, SecretStr) else value):
            raise ValueError(complaint)
        return value

    return AfterValidator(check)


def is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def split_address(text: str) -> tuple[str, int]:
    """Host and port from `127.0.0.1:8080` or `[::1]:8080`. Port 0 asks for any free port."""
    found = re.fullmatch(rf"(?:\[(?P<v6>[^\]]+)\]|(?P<name>{HOST_NAME.pattern})):(?P<port>[0-9]{{1,9}})", text.strip())
    if not found or (found["v6"] and not is_ip_address(found["v6"])):
        raise ValueError("not an address; write HOST:PORT, like 127.0.0.1:8080 or [::1]:8080")
    if int(found["port"]) > 65535:
        raise ValueError("the port is out of range; use 0 to 65535")
    return found["v6"] or found["name"], int(found["port"])


def split_http_url(text: str) -> SplitResult:
    complaint = "not an http or https URL; write it like http://127.0.0.1:2024"
    try:
        url = urlsplit(text)
        host, port = url.hostname or "", url.port
    except ValueError:
        raise ValueError(complaint) from None
    well_formed = text.isprintable() and " " not in text and (HOST_NAME.fullmatch(host) or is_ip_address(host))
    if url.scheme not in ("http", "https") or port == 0 or not well_formed:
        raise ValueError(complaint)
    return url


def check_selector(text: str) -> str:
    try:
        tree = jmespath.compile(text).parsed
    except (JMESPathError, RecursionError):
        raise ValueError('not a JMESPath selector; write it like metadata.source or metadata."source-id"') from None
    _check_calls(tree)
    return text


def _check_calls(node: Any) -> None:
    """JMESPath looks functions up only when it runs, which would be on a live request."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        known = vars(Functions)["FUNCTION_TABLE"].get(node["value"])
        if known is None:
            raise ValueError(f"JMESPath has no function {node['value']}(); check its spelling")
        wanted, given = known["signature"], len(node["children"])
        if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
            raise ValueError(f"{node['value']}() has the wrong number of arguments; give it {len(wanted)}")
    for child in node["children"]:
        _check_calls(child)


def _check_address(text: str) -> str:
    split_address(text)
    return text


def _check_upstream(text: str) -> str:
    if "@" in split_http_url(text).netloc:
        raise ValueError("the URL cannot hold a user or password; put them in upstream.service_credential")
    if "?" in text or "#" in text:
        raise ValueError("the URL cannot have a query or fragment; end it at the path")
    return text


def _check_positive(seconds: float) -> float:
    if seconds == 0:
        raise ValueError("cannot be zero; give a length of time, like 5s")
    return seconds


Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    WithJsonSchema({"anyOf": [{"type": "number", "minimum": 0}, {"type": "string", "pattern": r"^\s*[0-9.+Pp]"}]}),
]
PositiveDuration = Annotated[Duration, AfterValidator(_check_positive)]
Count = Annotated[int, Field(ge=1)]
Text = Annotated[str, shaped_like(r"(?s).*\S.*", "cannot be empty; give a value or remove it")]
Name = Annotated[
    str,
    # Safe as a Redis hash tag, a URL segment and a metric label.
    shaped_like(
        r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}",
        "not a valid name; use up to 64 ASCII letters, digits, '-', '_' and '.', starting with a letter or digit",
    ),
]
Secret = Annotated[
    SecretStr,
    shaped_like(r"[^\x00-\x1f\x7f]+", "the secret is empty or holds a control character; give one line of text"),
]
HeaderName = Annotated[str, shaped_like(r"[A-Za-z0-9_!#$%&'*+.^`|~-]+", "not a header name; write it like X-API-Key")]
Address = Annotated[str, AfterValidator(_check_address)]
UpstreamUrl = Annotated[str, AfterValidator(_check_upstream)]
Selector = Annotated[str, AfterValidator(check_selector)]
ProfileSource = Annotated[Text, NameOrPath(r"[\w-]*")]
