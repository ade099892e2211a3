"""gateway/index/step.lua and the commands that it runs, in Python. test_redis_model.py holds it equal to the real ones.

To add a command, add a method of its name, and a line to that test.
"""

from math import inf

from msgspec import Struct, json


def _between(items, start, stop):
    start, stop = int(start), int(stop)
    return items[start : None if stop == -1 else stop + 1]


def _flat(pairs):
    return [part for pair in pairs for part in pair]


def _score(value):
    return f"{value:.17g}"


def _position(text, missing):
    """A stream id."""
    first, _, second = {"-": "0", "+": str(2**63)}.get(text, text).partition("-")
    return int(first), int(second) if second else missing


class _Step(Struct, gc=False):
    expect: list[tuple[list[str], str | None]]
    run: list[list[str]]
    counts: bool


_decode_steps = json.Decoder(list[_Step]).decode


class RedisModel:
    def __init__(self, clock):
        self.data, self._expiries, self._clock = {}, {}, clock
        self._soonest_expiry = inf
        self._commands = {name: getattr(self, name) for name in vars(RedisModel) if name.isupper()}

    def run_script(self, meta, steps, seen):
        now, commands = self._clock(), self._commands
        if self._soonest_expiry < now * 1000:
            self.DEL(*[key for key, at in self._expiries.items() if at < now * 1000])
            self._soonest_expiry = min(self._expiries.values(), default=inf)
        fields, (seconds, microseconds) = self._of(meta), divmod(round(now * 1e6), 10**6)
        revision, time = int(fields.get("revision", 0)), [str(seconds), str(microseconds)]
        halted = fields.get("halted", "0") != "0"
        if seen >= 0 and (halted or revision < seen):
            self.HSET(meta, "halted", fields["halted"] if halted else time[0])
            return [time, revision, "halted"]
        replies, wrote = [], False
        for step in _decode_steps(steps):
            actual, holds = [], True
            for command, expected in step.expect:
                value = commands[command[0]](*command[1:])
                actual.append(value := str(value) if isinstance(value, int) else value)
                holds = holds and value == expected
            replies.append([1, [commands[each[0]](*each[1:]) for each in step.run]] if holds else [0, actual])
            wrote = wrote or (holds and step.counts)
        if wrote:
            self.HSETNX(meta, "halted", "0")
        return [time, self.HINCRBY(meta, "revision", 1) if wrote else revision, replies]

    def _of(self, key):
        return self.data.get(key, {})

    def DEL(self, *keys):
        for key in keys:
            self._expiries.pop(key, None)
        return sum(self.data.pop(key, None) is not None for key in keys)

    UNLINK = DEL

    def EXISTS(self, *keys):
        return sum(map(self.data.__contains__, keys))

    def PEXPIREAT(self, key, at):
        if key not in self.data:
            return 0
        self._expiries[key], self._soonest_expiry = int(at), min(self._soonest_expiry, int(at))
        return self.DEL(key) if int(at) <= self._clock() * 1000 else 1

    def GET(self, key):
        return self.data.get(key)

    def SET(self, key, value, option=None, amount=None):
        self.DEL(key)
        self.data[key] = value
        if option:
            self.PEXPIREAT(key, {"PXAT": int(amount), "EX": (self._clock() + int(amount)) * 1000}[option])
        return "OK"

    def MGET(self, *keys):
        return list(map(self.GET, keys))

    def RENAME(self, key, new):
        self.SET(new, self.data[key])
        self.DEL(key)
        return "OK"

    def APPEND(self, key, text):
        self.data[key] = self.data.get(key, "") + text
        return len(self.data[key].encode())

    def HGET(self, key, field):
        return self.data[key].get(field) if key in self.data else None

    def HMGET(self, key, *fields):
        return list(map(self._of(key).get, fields))

    def HSET(self, key, *pairs):
        fields = self.data.setdefault(key, {})
        before = len(fields)
        for at in range(0, len(pairs), 2):
            fields[pairs[at]] = pairs[at + 1]
        return len(fields) - before

    def HSETNX(self, key, field, value):
        return 0 if field in self._of(key) else self.HSET(key, field, value)

    def HINCRBY(self, key, field, amount):
        self.HSET(key, field, str(value := int(self.HGET(key, field) or 0) + int(amount)))
        return value

    def HDEL(self, key, *fields):
        removed = self.XDEL(key, *fields)
        if removed and not self.data[key]:
            self.DEL(key)
        return removed

    def HLEN(self, key):
        return len(self._of(key))

    def HKEYS(self, key):
        return list(self._of(key))

    def HVALS(self, key):
        return list(self._of(key).values())

    def HGETALL(self, key):
        return _flat(self._of(key).items())

    def HSCAN(self, key, *_):
        return ["0", self.HGETALL(key)]

    SREM = ZREM = HDEL
    SCARD = ZCARD = LLEN = HLEN
    SMEMBERS = HKEYS

    def SADD(self, key, *members):
        return self.HSET(key, *_flat((member, True) for member in members))

    def SISMEMBER(self, key, member):
        return int(member in self._of(key))

    HEXISTS = SISMEMBER

    def SMISMEMBER(self, key, *members):
        return [self.SISMEMBER(key, member) for member in members]

    def SRANDMEMBER(self, key, count):
        return self.SMEMBERS(key)[: int(count)]

    def SSCAN(self, key, *_):
        return ["0", self.SMEMBERS(key)]

    def _ranked(self, key):
        return sorted(self._of(key), key=lambda member: (self.data[key][member], member))

    def _scored(self, key, members, options):
        return _flat((each, self.ZSCORE(key, each)) for each in members) if "WITHSCORES" in options else members

    def ZADD(self, key, *arguments):
        *flags, score, member = arguments
        old, new = self._of(key).get(member), float(score)
        if old is None:
            return 0 if "XX" in flags else self.HSET(key, member, new)
        kept = "NX" in flags or ("LT" in flags and new > old) or ("GT" in flags and new < old)
        return 0 if kept else self.HSET(key, member, new)

    def ZSCORE(self, key, member):
        return _score(self.data[key][member]) if member in self._of(key) else None

    def ZRANGE(self, key, start, stop, *options):
        return self._scored(key, _between(self._ranked(key), start, stop), options)

    def ZREVRANGE(self, key, start, stop):
        return _between(self._ranked(key)[::-1], start, stop)

    def ZRANGEBYSCORE(self, key, low, high, *options):
        low, high = float(low), float(high)
        members = [member for _, member in sorted([(s, m) for m, s in self._of(key).items() if low <= s <= high])]
        if "LIMIT" in options:
            members = members[int(options[-2]) :][: int(options[-1])]
        return self._scored(key, members, options)

    def ZCOUNT(self, key, low, high):
        return len(self.ZRANGEBYSCORE(key, low, high))

    def ZREMRANGEBYRANK(self, key, start, stop):
        return self.ZREM(key, *self.ZRANGE(key, start, stop))

    def ZSCAN(self, key, *_):
        return ["0", self.ZRANGE(key, 0, -1, "WITHSCORES")]

    def RPUSH(self, key, *values):
        self.data.setdefault(key, []).extend(values)
        return len(self.data[key])

    def LRANGE(self, key, start, stop):
        return _between(self.data.get(key, []), start, stop)

    def LTRIM(self, key, start, stop):
        if kept := self.LRANGE(key, start, stop):
            self.data[key] = kept
        else:
            self.data.pop(key, None)
        return "OK"

    def LINDEX(self, key, at):
        return next(iter(self.LRANGE(key, at, at)), None)

    def XADD(self, key, _star, *fields):
        entries = self.data.setdefault(key, {})
        last = _position(next(reversed(entries), "0"), 0)
        position = "{}-{}".format(*max((int(self._clock() * 1000), 0), (last[0], last[1] + 1)))
        entries[position] = list(fields)
        return position

    def XRANGE(self, key, start, end, _count, count):
        low, high = _position(start, 0), _position(end, 2**63)
        return [[at, fields] for at, fields in self._of(key).items() if low <= _position(at, 0) <= high][: int(count)]

    def XTRIM(self, *_):
        """With `~`, Redis too may keep everything."""
        return 0

    def XDEL(self, key, *fields):
        """Unlike the other types, a stream that is empty stays."""
        held = self._of(key)
        before = len(held)
        for field in fields:
            held.pop(field, None)
        return before - len(held)
