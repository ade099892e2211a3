"""Running many seeds, in one process or several."""

import gc
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from typing import NamedTuple

from tests.simulation.checker import check_with_excuses
from tests.simulation.world import run

# Enough that a slow seed leaves no process idle.
_AHEAD_PER_PROCESS = 8


class Result(NamedTuple):
    shape: str
    seed: int
    operations: int
    cpu: float
    findings: dict[str, str]
    """The first message of each kind."""
    excused: dict[str, list[str]]
    """For each allowance that was used, the kind of each finding that it excused."""


def try_plan(plan):
    """A run that raises is a finding too, so that it does not end a long search."""
    began, operations, excused = time.process_time(), 0, {}
    try:
        history = run(plan)
        operations = sum(bool(op.calls) or op.refused for op in history.ops)
        found, excuses = check_with_excuses(history)
        findings = {finding.kind: finding.message for finding in reversed(found)}
        excused = {name: sorted(each.kind for each in spared) for name, spared in excuses.items()}
    except Exception as error:
        findings = {"simulation-error": repr(error)}
    return Result(plan.shape, plan.seed, operations, time.process_time() - began, findings, excused)


def _collect_less_often():
    gc.freeze()
    gc.set_threshold(100_000)


def results_of(plans, jobs):
    """In the order of the plans, so that `--ops` stops at the same seed with any number of processes."""
    _collect_less_often()
    if jobs == 1:
        yield from map(try_plan, plans)
        return
    pool = ProcessPoolExecutor(jobs, initializer=_collect_less_often)
    try:
        futures = (pool.submit(try_plan, plan) for plan in plans)
        ahead = deque(islice(futures, jobs * _AHEAD_PER_PROCESS))
        while ahead:
            yield ahead.popleft().result()
            ahead.extend(islice(futures, 1))
    finally:
        pool.shutdown(cancel_futures=True)
