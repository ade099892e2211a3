"""Runs `memwarden serve`, whole or with one safeguard patched out. The product has no switch for that."""

import os
import sys
from unittest.mock import patch

from msgspec.structs import replace

from gateway.cli.main import main
from gateway.index.transaction import Transaction
from gateway.rules.barriers import Passage
from gateway.rules.forgets import judge_forget


def _without_controls(evidence):
    return judge_forget(replace(evidence, controls=list(evidence.surfaces), missed=False))


def _pin_unfenced(txn: Transaction, job, item, _entry):
    item.pins = tuple(txn.canonical(edge.target) for edge in item.references)
    for target in item.pins:
        txn.pin(target, job.id, pinned=True)


# A patch whose target has been renamed fails at start, so a sabotage cannot quietly do nothing.
SABOTAGES = {
    "barrier": {"gateway.guards.tenant.passage": lambda *_: Passage.PASSED},
    "positive-control": {"gateway.guards.forget.checking.judge_forget": _without_controls},
    "fence": {"gateway.guards.write.admission._pin_references": _pin_unfenced},
    "generation": {
        "gateway.guards.forget.checking.is_current": lambda *_: True,
        "gateway.guards.forget.guard.is_current": lambda *_: True,
        "gateway.guards.forget.settling.is_current": lambda *_: True,
        "gateway.guards.write.indexing._is_superseded": lambda *_: False,
        "gateway.guards.forget.planning._has_moved_on": lambda *_: False,
    },
    "read-filter": {"gateway.guards.read.sieve.why_hidden": lambda *_: None},
}


def serve(arguments, environment, log_file, sabotage):
    output = os.open(log_file, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(output, stream)
    for name in [name for name in os.environ if name.startswith("MEMWARDEN_")]:
        del os.environ[name]
    os.environ.update(environment)
    for target, replacement in (SABOTAGES[sabotage] if sabotage else {}).items():
        patch(target, replacement).start()
    sys.argv = ["memwarden", "serve", *arguments]
    main()
