"""Policy tests: `acme.test.yaml` holds requests, and the admission that `acme.yaml` must give each."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gateway.policy.values import HeaderName, Model, PositiveDuration, Text, shaped_like

Expectation = Literal[
    "admitted", "ttl_required", "ttl_too_long", "scope_forbidden", "unknown_field", "unsafe_selector",
    "route_forbidden", "malformed_request", "too_large",
]  # fmt: skip
_ENDINGS = (".test.yaml", ".test.yml")


class Case(Model):
    name: Text
    request: Annotated[str, shaped_like(r"[A-Z]+ /\S*", "write a method and a path, like POST /v1/memories")]
    headers: dict[HeaderName, str] = Field(default_factory=dict)
    body: Any = None
    """Sent as JSON."""
    expect: Expectation
    ttl: PositiveDuration | None = None
    """If given, the lifetime that an admitted write must be held to."""


class Cases(Model):
    headers: dict[HeaderName, str] = Field(default_factory=dict)
    """For every case."""
    cases: list[Case] = Field(min_length=1)


def files_of_cases(source: Path) -> list[Path]:
    """All in a directory of policies, or those named after one policy file."""
    folder = source if source.is_dir() else source.parent
    found = sorted(path for path in folder.iterdir() if path.name.lower().endswith(_ENDINGS) and path.name[0] != ".")
    return [path for path in found if source.is_dir() or is_about(path, source)]


def is_about(cases: Path, policy: Path) -> bool:
    return Path(cases.stem).stem == policy.stem
