"""`python -m tests.torture run | check FILE... | timeline FILE ID`"""

import argparse
import asyncio
import sys
import time
from collections import Counter
from pathlib import Path

import uvloop

from tests.torture.checker import check
from tests.torture.history import History
from tests.torture.launcher import SABOTAGES
from tests.torture.nemesis import FAULTS
from tests.torture.recording import Round, record
from tests.torture.timeline import timeline

_FINDINGS_SHOWN = 20


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.torture")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="record rounds under faults, and judge each")
    run.add_argument("--rounds", type=int, default=1)
    run.add_argument("--ops", type=int, default=10_000, help="at least this many in each round")
    run.add_argument("--kills", type=int, default=20, help="at least this many in each round")
    run.add_argument("--seed", type=int, default=1, help="of the first round")
    run.add_argument("--without", action="append", default=[], choices=FAULTS, metavar="FAULT")
    run.add_argument("--sabotage", choices=SABOTAGES)
    run.add_argument("--out", type=Path, default=Path(".torture"), help="where the histories go")
    commands.add_parser("check", help="judge recorded histories").add_argument("files", type=Path, nargs="+")
    story = commands.add_parser("timeline", help="show what happened to one id")
    story.add_argument("file", type=Path)
    story.add_argument("id")
    return parser


def _judge(path, totals):
    history = History.load(path)
    report = check(history)
    counts = {
        "Operations": Counter(op.kind for op in history.ops if not op.final),
        "Replies": Counter(f"{op.status // 100}xx" if op.status else "none" for op in history.ops if not op.final),
        "Faults": Counter(fault.name.partition("=")[0] for fault in history.faults),
        "Checked": report.checked,
        "Accepted": report.accepted,
        "Findings": Counter(f"law {finding.law}, {finding.rule}" for finding in report.findings),
    }
    for title, counted in counts.items():
        totals.setdefault(title, Counter()).update(counted)
    ops, kills = counts["Operations"].total(), counts["Faults"]["kill"]
    print(f"{path}: {ops:,} operations, {kills} kills, {len(report.findings)} findings", flush=True)
    for finding in report.findings[:_FINDINGS_SHOWN]:
        print(f"  {finding}", flush=True)


def _run(options, totals):
    """False if a round ran out of time before it had its operations and kills."""
    options.out.mkdir(parents=True, exist_ok=True)
    faults = tuple(name for name in FAULTS if name not in options.without)
    kills = options.kills if "kill" in faults else 0
    for seed in range(options.seed, options.seed + options.rounds):
        path = options.out / f"seed-{seed}.json.gz"
        uvloop.run(record(Round(seed, options.ops, kills, faults, options.sabotage))).save(path)
        _judge(path, totals)
    enough_ops = totals["Operations"].total() >= options.rounds * options.ops
    return enough_ops and totals["Faults"]["kill"] >= options.rounds * kills


def main():
    options, totals, began, complete = _parser().parse_args(), {}, time.monotonic(), True
    if options.command == "timeline":
        print("\n".join(timeline(History.load(options.file), options.id.lower())))
        return 0
    if options.command == "run":
        complete = _run(options, totals)
    else:
        for path in options.files:
            _judge(path, totals)
    for title, counted in totals.items():
        print(title if title == "Checked" else f"{title}: {counted.total():,}")
        for name, count in counted.most_common():
            print(f"{count:>14,}  {name}")
    outcome = "FAILED" if totals["Findings"] else "PASSED" if complete else "INCOMPLETE"
    print(f"{outcome} in {time.monotonic() - began:.0f} s")
    return outcome != "PASSED"


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (asyncio.CancelledError, KeyboardInterrupt):
        sys.exit("INCOMPLETE: stopped")
