"""The report card, and the policy that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import yaml

from gateway.vendors.profile.templates import put


class Grade(StrEnum):
    OK = "ok"
    LIMIT = "limit"
    """Less than ideal, but no broken promise: the profile expects it, or the gateway makes up for it."""
    FAULT = "fault"
    NOT_TESTED = "not_tested"


@dataclass(slots=True)
class Finding:
    check: str
    grade: Grade
    result: str
    """A stable code."""
    detail: str
    profile_error: str | None = None
    policy: dict[str, Any] = field(default_factory=dict)
    """Values that suit this finding, by dotted key."""
    advice: str | None = None
    """For the reader of the policy."""
    kind: str = ""

    @property
    def whose(self) -> str | None:
        """Who has to change something."""
        if self.profile_error is not None:
            return "profile"
        return "vendor" if self.grade is Grade.FAULT else None


class Untestable(Exception):
    """Why a check could not reach a result."""


def not_tested(check: str, why: object) -> Finding:
    return Finding(check, Grade.NOT_TESTED, "not_tested", str(why))


def seconds(value: float) -> str:
    return f"{value:.2f} s" if abs(value) < 10 else f"{value:.0f} s"


def policy_for(findings: Sequence[Finding], url: str, profile: str) -> str:
    """The default preset, changed only where a finding gives a reason."""
    document: dict[str, Any] = {"tenant": "default", "upstream": {"url": url, "profile": profile}}
    for finding in findings:
        for key, value in finding.policy.items():
            put(document, key, value)
    advice = dict.fromkeys(finding.advice for finding in findings if finding.advice)
    return "".join(f"# {line}\n" for line in advice) + yaml.safe_dump(document, sort_keys=False)
