"""Generates programs for one store, and cuts down those that find something. `runs.py` starts it on its clock."""

import contextlib
import itertools
import json
import pkgutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, assume, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from tests.twins.differences import Intended
from tests.twins.program import DIRECT, GUARDED, OPERATOR, Finding, Program, Step
from tests.twins.runs import STORES, parser
from tests.twins.stores.base import WAITS

# Hypothesis's own shrinker would play hundreds of programs, and each starts a guard.
SETTINGS = settings(
    stateful_step_count=25,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
_STOPS = (signal.SIGINT, signal.SIGTERM)


def machine_for(kind, start, finish):
    calls = st.one_of([st.tuples(st.just(name), strategy) for name, strategy in kind.CALLS.items()])
    writes = st.one_of([st.tuples(st.just(name), kind.CALLS[name]) for name in kind.WRITES])
    clients, picks = st.sampled_from([GUARDED, GUARDED, DIRECT]), st.integers(0, 11)

    def varied(data, call):
        """The same call, with one argument perhaps drawn anew."""
        name, arguments = call
        fresh = data.draw(kind.CALLS[name])
        changed = data.draw(st.sampled_from([None, *fresh]))
        return name, arguments | ({changed: fresh[changed]} if changed else {})

    def aimed(call, earlier_call):
        """The call, on what an earlier one named."""
        (name, arguments), (_, earlier) = call, earlier_call
        return name, {key: earlier.get(key, value) for key, value in arguments.items()}

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.program, self.finding, self.calls, self.stores = start(), None, [], 1

        def play(self, step):
            """A finding ends only its program, so that the seed's other programs still run."""
            if self.finding is None:
                try:
                    self.program.play(step)
                except Finding as finding:
                    self.finding = finding

        def count(self, *names):
            return sum(step.name in names for step in self.program.steps)

        def play_call(self, who, call, pick):
            self.calls.append(call)
            self.play(Step(who, *call, pick % self.stores))

        @initialize(
            first=st.lists(writes, min_size=2, max_size=3),
            stores=st.sampled_from([1, 1, kind.most_stores]),
            is_drawn=st.sampled_from(range(100)),
        )
        def fill(self, first, stores, is_drawn):
            # Hypothesis starts every seed with the same program, in which each choice is the first.
            assume(is_drawn)
            self.stores = stores
            for pick, call in enumerate(first):
                self.play_call(GUARDED, call, pick)

        @rule(call=calls, pick=picks)
        def guarded_call(self, call, pick):
            self.play_call(GUARDED, call, pick)

        @rule(who=clients, call=calls, pick=picks)
        def any_call(self, who, call, pick):
            self.play_call(who, call, pick)

        @rule(who=clients, data=st.data(), pick=picks)
        def repeat(self, who, data, pick):
            self.play_call(who, varied(data, data.draw(st.sampled_from(self.calls))), pick)

        @rule(who=clients, data=st.data(), pick=picks)
        def follow_up(self, who, data, pick):
            self.play_call(who, aimed(data.draw(calls), data.draw(st.sampled_from(self.calls))), pick)

        @rule(who=st.sampled_from([DIRECT, GUARDED]), data=st.data(), pick=picks)
        def delete_and_write_again(self, who, data, pick):
            write = data.draw(st.sampled_from([call for call in self.calls if call[0] in kind.WRITES]))
            self.play_call(GUARDED, aimed((kind.DELETE, data.draw(kind.CALLS[kind.DELETE])), write), pick)
            self.play_call(who, varied(data, write), pick)

        @rule(minutes=st.sampled_from(WAITS))
        def wait(self, minutes):
            self.play(Step(OPERATOR, "wait", {"minutes": minutes}))

        @precondition(lambda self: self.count("restart") < 2)
        @rule(directory=st.sampled_from([".", "elsewhere"]))
        def restart(self, directory):
            self.play(Step(OPERATOR, "restart", {"directory": directory}))

        @precondition(lambda self: self.count("restore") < 2 and self.program.steps[-1].name != "back_up")
        @rule()
        def back_up_or_restore(self):
            self.play(Step(OPERATOR, "restore" if self.count("back_up", "restore") % 2 else "back_up", {}))

        def teardown(self):
            with contextlib.closing(self.program):
                for step in self.program.ending():
                    self.play(step)
            if self.calls:
                finish(self.program.steps, self.finding)

    return Machine


class Search:
    def __init__(self, name, kind, servers):
        self.name, self._kind, self._servers = name, kind, servers
        self.programs, self.steps, self.found, self.used = 0, 0, Counter(), Counter()

    def run(self, number, programs, shrinks):
        failures = []

        def finish(steps, finding):
            self.programs += 1
            self.steps += len(steps)
            failures.extend([(steps, finding)] if finding else [])

        print(f"{self.name}: seed {number}", flush=True)
        machine = machine_for(self._kind, lambda: Program(self._kind, self._servers, self.used), finish)
        run_state_machine_as_test(seed(number)(machine), settings=settings(SETTINGS, max_examples=programs))
        for steps, finding in failures:
            self.found[finding.kind] += 1
            if self.found[finding.kind] <= shrinks:
                self._show(*self._shrink(steps, finding))
            else:
                self._show(steps, finding)

    def replay(self, file, is_logged):
        print(f"{self.name}: {file.name}", flush=True)
        steps = [Step(*json.loads(line)) for line in file.read_text().splitlines() if line]
        steps, finding = self._play(steps, self.used, is_logged)
        self.programs += 1
        self.steps += len(steps)
        if finding:
            self.found[finding.kind] += 1
            self._show(steps, finding)

    def _play(self, steps, used, is_logged=False):
        """Gives the steps that were played, and what the last one found."""
        with contextlib.closing(Program(self._kind, self._servers, used, is_logged)) as program:
            try:
                for step in steps:
                    program.play(step)
            except Finding as finding:
                return program.steps, finding
        return program.steps, None

    def _shrink(self, steps, finding):
        for size in (8, 3, 1):
            end = len(steps)
            while end > 0:
                start = max(end - size, 0)
                fewer, found = self._play(steps[:start] + steps[end:], Counter())
                if found and found.kind == finding.kind:
                    steps, finding = fewer, found
                end = min(start, len(steps))
        return steps, finding

    def _show(self, steps, finding):
        print(f"\n{self.name}: FOUND: {finding}", *map(json.dumps, steps), "", sep="\n", flush=True)

    def report(self):
        print(f"{self.name}: {self.programs} programs, {self.steps} steps, {self.found.total()} with a finding")
        for kind, count in self.found.most_common():
            print(f"  {count:5} {kind}")
        print("  intended differences:", ", ".join(f"{each.name} {self.used[each]}" for each in Intended), flush=True)


def _stop(*_):
    """Only once, so that a second signal does not cut the cleaning up short."""
    for number in _STOPS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def main():
    for number in _STOPS:
        signal.signal(number, _stop)
    options = parser().parse_args()
    (name,) = options.store
    kind = pkgutil.resolve_name(f"tests.twins.stores.{STORES[name].copy}")
    end = time.monotonic() + options.minutes * 60
    with kind.servers() as servers:
        search = Search(name, kind, servers)
        for file in options.replay or ():
            search.replay(Path(file), options.log)
        if options.seed is not None:
            for number in itertools.count(options.seed):
                search.run(number, options.programs, options.shrinks)
                if time.monotonic() >= end:
                    break
    search.report()
    return 1 if search.found else 0


if __name__ == "__main__":
    sys.exit(main())
