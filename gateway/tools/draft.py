"""The skeleton of a profile, with a route for each operation of an OpenAPI file. It guesses nothing."""

import json
import re
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import yaml

from gateway.policy.problems import ConfigError, Problem
from gateway.policy.syntax import read_text
from gateway.vendors.lint.doubts import UNDECIDED
from gateway.vendors.profile.routes import PARAMETER

_METHODS = ("get", "post", "put", "patch", "delete")
_PATH = re.compile(r"/(?:[\w./:@~-]|\{[\w.-]+\})*", re.ASCII)
_SKELETON = Template("""\
# A skeleton. memwarden check lists what is left to decide, and docs/profiles.md explains each block.
name: $name

scope:
  # $decide Which fields or parts of the path say whose a record is? Widest first.
  dimensions: []

kinds:
  record:
    # $decide Where does one record keep its id and its text?
    record:
      address: $address
      content: text
    # $decide Which call reads one record? Read an id that does not exist, and copy the reply into absent.
    get:
      call: $get
      # absent: {status: 404, body: {error: not found}}
    absent_reply: {status: 404}
    # $decide Which calls write one record, delete one, and list those of a scope?
    # create: {call: POST /records, body: {text: "{{ content }}"}}
    # delete: {call: "DELETE /records/{{ id }}"}
    # surfaces: {list: {call: GET /records, records: body.records}}
    # listing: list
    # $decide Does the vendor promise that a change shows once it is answered? Only then write synchronous.
    write_barrier: {type: none}
    forget_barrier: {type: none}

# $decide Which routes write, delete and read records? Give each its action, as here. The rest pass unchecked.
#   {match: POST /records, action: write, fields: [text], results: {address: {id: item.id}}}
#   {match: "DELETE /records/{id}", action: forget, address: {id: path.id}, success: {status: 204}}
#   {match: "GET /records/{id}", action: read, address: {id: path.id}, collections: [{at: body}]}
#   {match: POST /search, action: read, collections: [{at: body.results}]}
routes:
$routes
""")


class Operation(NamedTuple):
    method: str
    path: str
    summary: str


class Api(NamedTuple):
    title: str
    operations: list[Operation]


def read_api(file: Path) -> Api:
    """Raises ConfigError."""
    document = _mapping(_parse(file))
    if not str(document.get("openapi", "")).startswith("3"):
        raise ConfigError([Problem(file, None, "openapi", "is not 3.x; give an OpenAPI 3 file, in JSON or YAML")])
    operations = [
        Operation(method.upper(), _with_plain_parameters(path), str(_mapping(operation).get("summary", "")))
        for path, methods in _mapping(document.get("paths")).items()
        for method, operation in _mapping(methods).items()
        if method in _METHODS and _PATH.fullmatch(str(path))
    ]
    if not operations:
        raise ConfigError([Problem(file, None, "paths", "has no operations")])
    return Api(str(_mapping(document.get("info")).get("title", "")), operations)


def skeleton(api: Api, by_id: str) -> str:
    """`by_id` is the path that reads one record."""
    parts = [name for name, _ in PARAMETER.findall(by_id)] or ["id"]
    # The first route that fits is taken, so a fixed segment goes before a parameter.
    operations = sorted(api.operations, key=lambda operation: operation.path.replace("{", "~"))
    return _SKELETON.substitute(
        name=json.dumps(re.sub(r"[^a-z0-9]+", "-", api.title.lower()).strip("-") or "vendor"),
        decide=UNDECIDED,
        address=json.dumps({part: part for part in parts}),
        get=json.dumps("GET " + PARAMETER.sub(r"{{ \1 }}", by_id)),
        routes="\n".join(map(_route, operations)),
    )


def _route(operation: Operation) -> str:
    line = f'  - {{match: "{operation.method} {operation.path}", action: prose}}'
    summary = "".join(filter(str.isprintable, " ".join(operation.summary.split())))[:80]
    return f"{line}  # {summary}" if summary else line


def _with_plain_parameters(path: str) -> str:
    """A profile's parameters are identifiers."""
    return re.sub(r"\{(.+?)\}", lambda found: "{" + re.sub(r"\W|^(?=\d)", "_", found[1]) + "}", path)


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _parse(file: Path) -> Any:
    try:
        text = read_text(file)
        return json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise ConfigError([Problem(file, error.lineno, "", f"not valid JSON ({error.msg})")]) from None
    except (yaml.YAMLError, RecursionError):
        raise ConfigError([Problem(file, None, "", "is neither JSON nor YAML")]) from None
    except ValueError as error:
        raise ConfigError([Problem(file, None, "", str(error))]) from None
