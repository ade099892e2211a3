"""Runs seeds, and sums up what they find. See docs/simulation.md."""

import argparse
import itertools
import sys
import time
from collections import defaultdict
from contextlib import closing, suppress
from math import inf

from tests.simulation.checker import allowances
from tests.simulation.explain import explain
from tests.simulation.search import results_of
from tests.simulation.shapes import SHAPES
from tests.simulation.transcript import transcript
from tests.simulation.workload import PRESETS, plan_for
from tests.simulation.world import run

_SEEDS_SHOWN, _PROGRESS_EVERY = 8, 500


def seed_range(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end)) if end else itertools.count(int(first))


def _arguments():
    parser = argparse.ArgumentParser("python -m tests.simulation", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=seed_range, default="0:", metavar="A:B", help="from A up to B; with no B, until a limit")
    add("--ops", type=int, help="stop after so many operations")
    add("--seconds", type=float, help="stop after so long (default: 60, if nothing else ends the run)")
    add("--jobs", type=int, default=1, metavar="N", help="spread the seeds over so many processes")
    add("--seed", type=int, help="run one seed, and print a transcript")
    add("--shape", choices=SHAPES, help="default: each in turn")
    add("--preset", choices=PRESETS, help="default: as the seed chooses")
    add("--fault", action="append", default=[], help="only seeds that have this fault or habit")
    add("--kind", default="", help="only findings whose kind starts with this")
    add("--explain", type=int, default=3, metavar="N", help="how many kinds get a transcript (default: 3)")
    add("--whole", action="store_true", help="do not shrink")
    add("-v", action="count", default=0, help="show vendor calls and decisions; twice, bodies and whole log lines")
    arguments = parser.parse_args()
    if arguments.seed is not None:
        arguments.seeds = [arguments.seed]
    if isinstance(arguments.seeds, itertools.count) and not arguments.ops:
        arguments.seconds = arguments.seconds or 60
    return arguments


def _plans(arguments):
    plans = (plan_for(seed, arguments.shape, arguments.preset) for seed in arguments.seeds)
    return (plan for plan in plans if set(arguments.fault) <= plan.faults | plan.habits)


def _search(arguments):
    """The shapes and seeds of each kind of finding, the results that used an allowance, and a line that sums up."""
    found, runs, operations, cpu, began = defaultdict(list), 0, 0, 0.0, time.monotonic()
    excused = []
    with suppress(KeyboardInterrupt), closing(results_of(_plans(arguments), arguments.jobs)) as results:
        for result in results:
            for kind, message in sorted(result.findings.items()):
                if kind.startswith(arguments.kind):
                    found[kind].append((result.shape, result.seed))
                    print(f"{result.shape}:{result.seed} {kind}: {message}", flush=True)
            excused += [result] if result.excused else []
            runs, operations, cpu = runs + 1, operations + result.operations, cpu + result.cpu
            if runs % _PROGRESS_EVERY == 0:
                print(f"... {runs} seeds, {operations} operations", file=sys.stderr, flush=True)
            if operations >= (arguments.ops or inf) or time.monotonic() - began >= (arguments.seconds or inf):
                break
    speed = operations / max(cpu, 1e-3)
    summary = f"{runs} seeds, {operations} operations, {speed:.0f} per CPU second; {len(found)} kinds of finding"
    return found, excused, f"{summary}; {len(excused)} seeds used an allowance"


def _allowance_table(results):
    yield f"{'allowance':32} seeds  uses  deletions  first in"
    for name in allowances.NAMES:
        using = [result for result in results if name in result.excused]
        kinds = [kind for result in using for kind in result.excused[name]]
        deletions = sum("destroyed" in kind for kind in kinds)
        first = " ".join(f"{result.shape}:{result.seed}" for result in using[:2])
        yield f"{name:32} {len(using):5} {len(kinds):5} {deletions:10}  {first}".rstrip()


def main():
    arguments = _arguments()
    found, excused, summary = _search(arguments)
    if arguments.seed is not None and found.keys() <= {"simulation-error"}:
        print(transcript(run(plan_for(arguments.seed, arguments.shape, arguments.preset)), verbosity=arguments.v))
    for kind in sorted(found.keys() - {"simulation-error"})[: arguments.explain]:
        shape, seed = found[kind][0]
        print(explain(plan_for(seed, shape, arguments.preset), kind, arguments.v, whole=arguments.whole), flush=True)
    print(*_allowance_table(excused), sep="\n")
    for kind, runs in sorted(found.items()):
        print(f"{len(runs):5} {kind:32} {' '.join(f'{shape}:{seed}' for shape, seed in runs[:_SEEDS_SHOWN])}")
    print(summary)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
