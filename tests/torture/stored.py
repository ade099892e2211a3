"""Reading Redis itself, with no code of the gateway."""

import time
from collections import defaultdict

import hiredis

# Every expiry, recheck and retirement of a brief entry is nearer than this; what is due later waits for days.
_FAR_FUTURE = 3600
_CHUNK = 2**14


def unfinished(redis, tenants):
    found = []
    for tenant in tenants:
        prefix, horizon = f"mw1:{{{tenant}}}:", (time.time() + _FAR_FUTURE) * 1000
        assert redis.exists(prefix + "records"), "the keys are not where the harness looks for them"
        for job, due in redis.zrange(prefix + "due", 0, -1, withscores=True):
            if due < horizon or not job.startswith(b"care:"):
                found.append(f"job {job.decode()}")
        found += [f"hold on {key.decode()}" for key in redis.hkeys(prefix + "holds")]
        found += [f"intent {name.decode()}" for key in redis.keys(prefix + "intents:*") for name in redis.hkeys(key)]
    return found


def read_log(append_only_file):
    """Every escalation that was ever committed, and the jobs that passed from one worker to another."""
    escalations, owners = [], defaultdict(set)
    for command in _commands(append_only_file):
        if command[0].upper() == "HSET":
            key, fields = command[1], dict(zip(command[2::2], command[3::2], strict=True))
            if ":escalation:" in key and "last" in fields:
                escalations.append(fields | {"last": float(fields["last"])})
            elif ":job:" in key and fields.get("owner"):
                owners[key.partition(":job:")[2]].add(fields["owner"])
    return escalations, [job for job, tokens in owners.items() if len(tokens) > 1]


def _commands(append_only_file):
    reader = hiredis.Reader(encoding="latin-1")
    # The reader moves its whole buffer as it goes, so it is fed a little at a time.
    for at in range(0, len(append_only_file), _CHUNK):
        reader.feed(append_only_file[at : at + _CHUNK])
        while command := reader.gets():
            yield command
