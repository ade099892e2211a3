"""The model gives what the real script gives on a real Redis."""

import json
import random
import time

import pytest
import redis

from gateway.index.steps import SCRIPT
from tests.simulation.redis_model import RedisModel

_FAR = str(int(time.time() + 86400) * 1000)
# H, S, Z, L and V are keys of each type, K any key; f is a field or member, n a score, i an index.
_COMMANDS = """
    DEL K K; UNLINK K; EXISTS K K; PEXPIREAT K far; PEXPIREAT K 1; GET V; SET V f; SET V f PXAT far; SET V f EX 120
    HGET H f; HMGET H f f; HSET H f n f n; HSETNX H f n; HINCRBY H f n; HDEL H f f; HLEN H; HKEYS H; HVALS H; HGETALL H
    HEXISTS H f; HSCAN H 0 COUNT 200; SADD S f f; SREM S f; SCARD S; SMEMBERS S; SISMEMBER S f; SMISMEMBER S f f
    SRANDMEMBER S 200; SSCAN S 0 COUNT 200; ZADD Z n f; ZADD Z far f; ZADD Z NX n f; ZADD Z XX LT n f; ZADD Z GT n f
    ZREM Z f; ZCARD Z; ZSCORE Z f; ZRANGE Z 0 i WITHSCORES; ZREVRANGE Z 0 i; ZCOUNT Z -inf n; ZREMRANGEBYRANK Z 0 -3
    ZRANGEBYSCORE Z -inf n WITHSCORES LIMIT 0 2; ZSCAN Z 0 COUNT 200; RPUSH L f; LRANGE L 0 i; LINDEX L i; LLEN L
    APPEND V f; LTRIM L i -1; MGET V V
"""
COMMANDS = [each.split() for line in _COMMANDS.strip().splitlines() for each in line.split(";")]
_APART = {"XADD", "XRANGE", "XDEL", "XTRIM", "RENAME"}
_UNORDERED = {"HKEYS", "HVALS", "HGETALL", "HSCAN", "SMEMBERS", "SRANDMEMBER", "SSCAN"}


@pytest.fixture
def pair(shared_redis, request):
    """Runs steps on both, and gives both replies without their times."""
    model, tag = RedisModel(time.time), f"{{{request.node.name}}}"
    with redis.Redis.from_url(shared_redis.url, decode_responses=True) as client:

        def run(steps, seen=0):
            text, meta = json.dumps(steps).replace("{tag}", tag), f"{tag}meta"
            keys = [meta, *(f"{tag}{kind}{number}" for kind in "HSZLVX" for number in "01")]
            return client.eval(SCRIPT, len(keys), *keys, text, seen)[1:], model.run_script(meta, text, seen)[1:]

        yield run


def _filled(command, dice):
    def word(slot):
        kind = dice.choice("HSZLV") if slot == "K" else slot
        if kind in ("H", "S", "Z", "L", "V"):
            return f"{{tag}}{kind}{dice.randrange(2)}"
        return dice.choice({"f": "abcd", "n": "1257", "i": ["0", "1", "-1", "-2"], "far": [_FAR]}.get(slot, [slot]))

    return [word(slot) for slot in command]


def _in_order(reply, step):
    revision, ((applied, values),) = reply
    for at, command in enumerate(step["run"] if applied else ()):
        if command[0] in _UNORDERED:
            values[at] = sorted(values[at][1] if command[0].endswith("SCAN") else values[at])
    return revision, applied, values


def _step(*run, expect=(), counts=False):
    return {"expect": expect, "run": run, "counts": counts}


def test_every_command_of_the_model_is_compared():
    assert {name for name in vars(RedisModel) if name.isupper()} == {name for name, *_ in COMMANDS} | _APART


def test_random_steps_give_equal_replies(pair):
    dice, outcomes = random.Random(1), set()
    checks = [command for command in COMMANDS if command[0] in ("GET", "HGET", "EXISTS", "ZSCORE", "LINDEX")]
    for _ in range(1500):
        expect = [[_filled(dice.choice(checks), dice), dice.choice([None, "0", "1", "a"])]] * (dice.random() < 0.3)
        run = [_filled(command, dice) for command in dice.sample(COMMANDS, 4)]
        step = _step(*run, expect=expect, counts=dice.random() < 0.5)
        real, modelled = pair([step])
        assert _in_order(modelled, step) == _in_order(real, step), step
        outcomes.add((bool(expect), real[1][0][0]))
    assert outcomes == {(False, 1), (True, 1), (True, 0)}


def test_streams_hold_the_same_entries(pair):
    add, read = ["XADD", "{tag}X0", "*", "lines"], ["XRANGE", "{tag}X0", "-", "+", "COUNT", "2"]
    others = [["XDEL", "{tag}X0", "1-1"], ["XTRIM", "{tag}X0", "MINID", "~", "1", "LIMIT", "5000"]]
    for _, ((_, values),) in pair([_step(*([*add, text] for text in "abc"), *others, read)]):
        assert values[3:] == [0, 0, [[values[0], ["lines", "a"]], [values[1], ["lines", "b"]]]]


def test_a_batch_counts_once_and_a_revision_that_went_back_halts(pair):
    write = _step(["HINCRBY", "{tag}H0", "a", "1"], counts=True)
    assert pair([write, write]) == ([1, [[1, [1]], [1, [2]]]],) * 2
    assert pair([write], seen=5) == pair([write], seen=1) == ([1, "halted"],) * 2
    assert pair([write], seen=-1) == ([2, [[1, [3]]]],) * 2


def test_a_renamed_key_takes_the_others_place(pair):
    first, second = "{tag}V0", "{tag}V1"
    commands = [["SET", first, "a"], ["SET", second, "b"], ["RENAME", first, second], ["GET", first], ["GET", second]]
    real, modelled = pair([_step(*commands)])
    assert real == modelled
