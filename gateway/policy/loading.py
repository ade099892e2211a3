"""Loads the tenants' policies and the gateway's settings."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from gateway.policy.documents import Document
from gateway.policy.overlaps import conflicts
from gateway.policy.presets import PRESETS
from gateway.policy.problems import ConfigError, Problem, nearest
from gateway.policy.settings import Settings
from gateway.policy.shapes import AnnotationShape
from gateway.policy.syntax import is_yaml_file
from gateway.policy.tenant import DEFAULT_TENANT, Policy

_PREFIX = "MEMWARDEN_"


@dataclass(frozen=True)
class LoadedPolicy:
    policy: Policy
    revision: str
    """Blind to secrets' values, so compare `policy` itself to learn whether a reload changed anything."""
    source: Path | None = None
    files: tuple[Path, ...] = ()
    """The secret files that it was read from."""


def revision_of(policy: Policy) -> str:
    # Secrets are dumped as asterisks. The revision is in every log line, and must not confirm a guess at one.
    return hashlib.sha256(json.dumps(policy.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()[:12]


def load_policies(source: str | None, *, default_upstream: str | None = None) -> list[LoadedPolicy]:
    """The tenants of a preset, file or directory. `default_upstream` is the URL of those that name none."""
    if source is None or source.lower() in PRESETS:
        preset = Policy.model_validate({"tenant": DEFAULT_TENANT, "extends": (source or "default").lower()})
        return [LoadedPolicy(preset, revision_of(preset))]
    paths = _policy_files(source)
    tenants: list[tuple[LoadedPolicy, Document[Policy]]] = []
    problems: list[Problem] = []
    files: list[Path] = []
    for path in paths:
        try:
            document = Document(path, Policy)
            files += document.files
            policy = document.validate()
        except ConfigError as error:
            problems += error.problems
            continue
        tenants.append((LoadedPolicy(policy, revision_of(policy), path, document.files), document))
        if policy.match is None and len(paths) > 1:
            problems.append(document.problem(("match",), "is required with several tenants; add api_keys or hosts"))
    problems += _clashes(tenants, default_upstream)
    if problems:
        raise ConfigError(problems, files)
    return [loaded for loaded, _ in tenants]


def _policy_files(source: str) -> list[Path]:
    path = Path(source)
    try:
        entries = sorted(path.iterdir()) if source else None
    except NotADirectoryError:
        if not _is_test_file(path):
            return [path]
        raise ConfigError([Problem(path, None, "", "holds policy tests; name the policy's file or folder")]) from None
    except FileNotFoundError:
        entries = None
    except OSError as error:
        raise ConfigError([Problem(path, None, "", f"cannot be read ({error.strerror}); check the path")]) from None
    if entries is None:
        similar = nearest(source, PRESETS)
        advice = f"did you mean {similar}?" if similar else f"the presets are {', '.join(PRESETS)}"
        raise ConfigError([Problem(path, None, "", f"no such policy file, directory or preset; {advice}")])
    if found := [entry for entry in entries if is_yaml_file(entry) and not _is_test_file(entry)]:
        return found
    raise ConfigError([Problem(path, None, "", "holds no policy; add a .yaml or .yml file for each tenant")])


def _is_test_file(path: Path) -> bool:
    return path.name.lower().endswith((".test.yaml", ".test.yml"))


def _clashes(tenants: list[tuple[LoadedPolicy, Document[Policy]]], default_upstream: str | None) -> Iterator[Problem]:
    for (first, _), (second, document) in combinations(tenants, 2):
        for at, advice in conflicts(second.policy, first.policy, default_upstream):
            yield document.problem(at, f"clashes with tenant {first.policy.tenant} in {first.source}; {advice}")


def load_settings(config: Path | None, flags: Mapping[str, object]) -> Settings:
    """Flags (None means not given; `tls.cert_file` reaches into a section) beat variables, which beat the file."""
    document = Document(config, Settings)
    for name, at in _variables(AnnotationShape(Settings), ()):
        if value := os.environ.get(name, "").strip():
            document.override(at, value, name)
    for at, given in _given(flags, ()):
        document.override(at, given, "--" + "-".join(at).replace("_", "-"))
    return document.validate()


def _variables(shape: AnnotationShape, section: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The variables that are settings. Other programs and commands share the prefix, so the rest are left alone."""
    for key, _ in shape.fields:
        at, inner = (*section, key), shape.value(key)
        if not inner.fields:
            yield _PREFIX + "_".join(at).upper(), at
            continue
        yield from _variables(inner, at)
        # With two underscores only a setting can be meant, so a misspelt one is passed on to be reported.
        nested = f"{_PREFIX}{'__'.join(at).upper()}__"
        yield from ((name, (*at, name[len(nested) :].lower())) for name in os.environ if name.startswith(nested))


def _given(flags: Mapping[str, object], section: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    for name, value in flags.items():
        at = (*section, *name.split("."))
        if isinstance(value, Mapping):
            yield from _given(value, at)
        elif value is not None:
            yield at, str(value) if isinstance(value, Path) else value
