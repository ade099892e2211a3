"""The checker finds each safeguard of privacy requests that is switched off; and what seeds have found stays mended."""

import pytest

from tests.simulation.checker import check
from tests.simulation.history import Item, Op
from tests.simulation.process import Process
from tests.simulation.test_checker import NAMES, assert_exposed, pause, scripted
from tests.simulation.world import run

ANN, ANNA = ({"user": user, "agent": "a1", "session": "s1"} for user in ("ann", "anna"))


def write(name, text="yes", who=ANN, around=False, **more):
    return Op(0, "write", who, items=(Item(text, name, **more),), around=around)


def do(kind, name=None, who=ANN, **more):
    return Op(0, kind, who, name, **more)


class _LosesAKey(Process):
    async def evalsha(self, *arguments):
        reply = await super().evalsha(*arguments)
        self.world.redis.DEL(*[key for key in self.world.redis.data if key.endswith(self.key)])
        return reply


class LosesHolds(_LosesAKey):
    key = ":legal-holds"


class LosesWhatWaits(_LosesAKey):
    key = ":awaiting-release"


class HasNoRetention(Process):
    def configured(self, shape, options):
        return super().configured(shape, options - {"retention"})


SOURCE = [write("fig", who=ANNA), write("pear", "ok", refers=("fig",))]
CASCADE = [*SOURCE, do("hold"), do("erase", "fig", ANNA), do("release"), pause(90)]
EXPOSURES = {
    "expiry": (
        LosesHolds,
        "keyvalue",
        ["exclusive"],
        [do("hold"), write("fig", ttl=3), pause(5), do("release")],
        "held-destroyed",
    ),
    "erase": (LosesHolds, "keyvalue", (), [write("fig"), do("hold"), do("erase_all")], "held-destroyed"),
    "retention": (LosesHolds, "keyvalue", ["retention"], [write("fig"), do("hold"), pause(30)], "held-destroyed"),
    "cascade": (LosesHolds, "linked", (), CASCADE, "held-destroyed"),
    "release": (LosesWhatWaits, "linked", (), CASCADE, "released-kept"),
    "copy": (
        LosesWhatWaits,
        "keyvalue",
        (),
        [write("fig"), do("hold"), do("forget", "fig", mode="erase"), do("find")],
        "held-copy-lost",
    ),
    "age": (HasNoRetention, "keyvalue", ["retention"], [write("fig", around=True), pause(90)], "too-old-kept"),
}


@pytest.mark.parametrize(("gateway", "shape", "options", "ops", "kind"), EXPOSURES.values(), ids=EXPOSURES)
def test_it_finds_a_missing_safeguard(gateway, shape, options, ops, kind):
    assert_exposed(scripted(f"private-{shape}", ops, options=options), gateway, kind)


@pytest.mark.parametrize("earlier", [[], [do("forget", "fig"), pause(60)]], ids=["live", "forgotten"])
@pytest.mark.parametrize("shape", ["keyvalue", "linked"])
def test_retention_reaches_what_was_written_around_the_gateway_under_a_known_id(shape, earlier):
    ops = [write("fig"), *earlier, write("fig", "ok", around=True), pause(90)]
    history = run(scripted(f"private-{shape}", ops, options=["retention"]))
    assert (history.left, check(history)) == ([], [])


def test_a_held_record_that_has_expired_is_not_read_again_and_again():
    ops = [do("hold"), write("fig", ttl=3), pause(60), do("release"), pause(5)]
    history = run(scripted("private-keyvalue", ops, options=["exclusive"]))
    assert sum(line.fields["event"] == "destruction_deferred" for line in history.lines) == 1
    assert (history.left, check(history)) == ([], [])


def test_a_cascade_that_was_put_off_spares_what_no_longer_derives():
    ops = [*CASCADE[:4], do("forget", "pear"), write("pear", "so", around=True), pause(6), *CASCADE[4:]]
    history = run(scripted("private-linked", ops))
    assert ([each.text for each in history.left], check(history)) == (["so"], [])


def test_a_blocked_write_is_held_though_its_id_has_anothers_tombstone():
    forgotten = [op for name in NAMES for op in (write(name, around=True), do("forget", name))]
    ops = [*forgotten, do("hold", who=ANNA), *(write(name, "ok", ANNA) for name in NAMES), do("release", who=ANNA)]
    history = run(scripted("private-linked", ops, ["scope_widened"], ["delete_at_vendor"]))
    assert any(op.reason == "scope_widened" for op in history.ops) and check(history) == []


def test_an_export_has_no_sealed_copy_of_the_ids_earlier_owner():
    ops = [write("fig", who=ANNA), do("forget_all", who=ANNA), write("fig", around=True), do("forget_all"), do("find")]
    assert check(run(scripted("private-linked", ops))) == []
