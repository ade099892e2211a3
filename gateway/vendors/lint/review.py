"""A profile as `memwarden check` judges it: its doubtful points, and its examples, run offline."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gateway.policy.documents import Document
from gateway.policy.problems import Problem
from gateway.policy.reader import Location
from gateway.policy.syntax import read_text
from gateway.rules.verdicts import Refusal
from gateway.vendors.lint.doubts import UNDECIDED, doubts_in
from gateway.vendors.lint.readings import ExchangeReader, Misread
from gateway.vendors.profile.examples import Example, Examples
from gateway.vendors.profile.model import Profile, profile_path, read_profile
from gateway.vendors.profile.routes import Route


@dataclass
class Review:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    passed: int = 0
    without_example: list[Route] = field(default_factory=list)


def examples_path(source: str) -> Path:
    return profile_path(source).with_suffix(".examples.yaml")


def _documents(source: str) -> list[tuple[Profile | Examples, Document[Any]]]:
    found: list[tuple[Profile | Examples, Document[Any]]] = [read_profile(source)]
    if (path := examples_path(source)).exists():
        beside = Document(path, Examples, substitute=False)
        found.append((beside.validate(), beside))
    return found


def load_examples(source: str) -> list[Example]:
    """Those in the profile, and those beside it. Raises ConfigError."""
    return [example for holder, _ in _documents(source) for example in holder.examples]


def review_profile(source: str) -> Review:
    """Raises ConfigError for a file that does not load."""
    profile, document = read_profile(source)
    review = Review(warnings=[document.problem(*doubt) for doubt in doubts_in(profile)])
    review.warnings += _undecided(profile_path(source))
    reader, shown = ExchangeReader(profile), set()
    for holder, origin in _documents(source):
        for number, example in enumerate(holder.examples):
            try:
                route, reading = reader.read(example.as_request(), example.as_reply())
                shown.add(id(route))
                faults = list(_differences(("expect",), example.expect, reading))
            except (Misread, Refusal) as why:
                faults = [((), str(why))]
            review.errors += [
                origin.problem(("examples", number, *at), f"{example.request}: {why}") for at, why in faults
            ]
            review.passed += not faults
    review.without_example = [route for route in profile.routes if id(route) not in shown]
    return review


def _undecided(path: Path) -> Iterator[Problem]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.lstrip().startswith(f"# {UNDECIDED}"):
            yield Problem(path, number, "", f"still to decide:{line.partition(UNDECIDED)[2].rstrip()}")


def _differences(at: Location, expected: Any, actual: Any) -> Iterator[tuple[Location, str]]:
    if isinstance(expected, BaseModel) and actual is not None:
        for name in sorted(expected.model_fields_set):
            yield from _differences((*at, name), getattr(expected, name), getattr(actual, name))
    elif isinstance(expected, list) and len(expected) == len(actual):
        for number, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _differences((*at, number), *pair)
    elif expected != actual:
        yield at, f"expected {_shown(expected)}, but the profile reads {_shown(actual)}"


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=lambda model: model.model_dump(exclude_defaults=True))
