"""Judges a recorded history, law by law. It imports nothing of the gateway."""

from tests.torture.checker import destruction, proofs, reads, secrecy, work
from tests.torture.checker.findings import Report
from tests.torture.checker.testimony import Testimony
from tests.torture.checker.truth import Truth


def check(history):
    truth, said, report = Truth(history), Testimony(history), Report()
    for law in (proofs, destruction, reads, work, secrecy):
        law.check(truth, said, report)
    return report
