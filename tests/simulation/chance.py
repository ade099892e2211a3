"""All that a plan leaves open: how long each call takes, and where its faults strike. Here the seed decides."""

from functools import cache
from random import Random

from tests.simulation.workload import NETWORK_FAULTS


class Chance:
    def __init__(self, plan):
        self.jitter = Random(plan.seed)
        self.skews = [self.jitter.choice([-90, -1.5, 1.5, 90]) * ("clock_skew" in plan.faults) for _ in range(3)]
        """Of the two gateways' clocks, and of the vendor's."""
        self.lag = self.jitter.choice([0.1, 0.3, 1, 3]) * ("replica_lag" in plan.faults)
        # Each operation has its own dice, so that leaving one out changes little for the others.
        self._dice = cache(lambda n: Random(plan.seed * 1000 + n))
        self._troubles = [trouble for trouble in NETWORK_FAULTS if trouble in plan.faults]

    def latencies(self, call):
        dice = self._dice(call.op.n)
        return dice.uniform(0.001, 0.012), dice.uniform(0.001, 0.012)

    def journey(self, call, *, healed):
        """What goes wrong with a call, if anything; and the seconds to the vendor, and back."""
        dice, trouble = self._dice(call.op.n), None
        if self._troubles and not call.op.around and not healed and dice.random() < 0.12:
            trouble = dice.choice(self._troubles)
        there, back = self.latencies(call)
        if trouble == "applied_late":
            there = dice.choice([0.5, 1.2, 3, 6])
        elif trouble == "slow":
            there, back = dice.choice([(0.4, back), (there, 0.4)])
        return trouble, there, back

    def strikes(self, fault, call, record, rate):
        """Whether a fault of the store's strikes at this occasion."""
        return self._dice(call.op.n).random() < rate

    def duration(self, fault, call, choices):
        """Of the fault that has just struck."""
        return self._dice(call.op.n).choice(choices)

    async def wait_for_cue(self, op):
        """A seed's operations have none."""
