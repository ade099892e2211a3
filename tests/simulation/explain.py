"""From a seed to its findings, and to an account of one of them."""

from tests.simulation.checker import check
from tests.simulation.history import preset_of
from tests.simulation.shrink import shrink
from tests.simulation.transcript import transcript
from tests.simulation.world import run


def findings_of(plan, kind=""):
    return [finding for finding in check(run(plan)) if finding.kind.startswith(kind)]


def replay_command(plan, kind):
    preset = f"--preset {preset_of(plan.options)}"
    return f"python -m tests.simulation --shape {plan.shape} --seed {plan.seed} {preset} --kind {kind} -v"


def explain(plan, kind, verbosity=0, *, whole=False):
    history = run(plan if whole else shrink(plan, lambda smaller: findings_of(smaller, kind)))
    head = f"seed {plan.seed}: {kind}\nreplay: {replay_command(plan, kind)}"
    return f"{head}\n{transcript(history, check(history), verbosity)}\n"
