"""Judges a history against the vendor's truth. It knows the five laws and nothing of the gateway's code.

To add a promise, write a function from Facts to findings, and list it here.
"""

from tests.simulation.checker import (
    allowances,
    destruction,
    drop_in,
    presets,
    privacy,
    reads,
    references,
    secrecy,
    verdicts,
    work,
)
from tests.simulation.checker.facts import Facts
from tests.simulation.shapes.private import Private

_CHECKS = (
    verdicts.false_forgets,
    verdicts.false_writes,
    destruction.unasked_removals,
    destruction.repeated_bulk_forgets,
    reads.served_after_the_end,
    reads.served_too_widely,
    work.unfinished,
    work.deletes_left_to_an_operator,
    work.hidden_without_escalation,
    work.crashes,
    secrecy.leaks,
    drop_in.hidden_records,
    drop_in.paging,
    drop_in.needless_trouble,
    references.dangling,
    presets.unproved_successes,
)
# There nothing is hidden or put right, and what the log says must still be true.
_WHILE_OBSERVING = (verdicts.false_forgets, verdicts.false_writes, work.crashes, secrecy.leaks, presets.interference)


def check(history):
    return _findings(_facts_of(history))


def check_with_excuses(history):
    """The findings; and for each allowance, what it excuses of the findings that there would be with none."""
    facts = _facts_of(history)
    findings = _findings(facts)
    if not facts.applicable:
        return findings, {}
    excused = _findings_with_only(facts, None) - {*findings}
    names = sorted(facts.applicable) if excused else []
    by_allowance = {name: excused - _findings_with_only(facts, name) for name in names}
    return findings, {name: found for name, found in by_allowance.items() if found}


def _findings_with_only(facts, allowance):
    facts.withheld = {*allowances.NAMES} - {allowance}
    return {*_findings(facts)}


def _facts_of(history):
    return privacy.PrivacyFacts(history) if isinstance(history.shape, Private) else Facts(history)


def _findings(facts):
    private = isinstance(facts, privacy.PrivacyFacts)
    checks = _WHILE_OBSERVING if "observe" in facts.options else _CHECKS + privacy.CHECKS * private
    return [finding for each in checks for finding in each(facts)]
