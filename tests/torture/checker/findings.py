from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Finding(NamedTuple):
    law: int
    rule: str
    subject: str
    """The id or the op to look at."""
    detail: str

    def __str__(self):
        return f"law {self.law}, {self.rule}: {self.subject}: {self.detail}"


@dataclass
class Report:
    findings: list = field(default_factory=list)
    checked: Counter = field(default_factory=Counter)
    """How many cases each rule judged, so that a run which tested nothing is not taken for a pass."""
    accepted: Counter = field(default_factory=Counter)
    """Cases that no gateway could prevent, by the rule under which each was let pass."""

    def add(self, law, rule, subject, detail):
        self.findings.append(Finding(law, rule, subject, detail))
