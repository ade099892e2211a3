"""Law 3: once a forget is acknowledged or a TTL has run out, no later read returns the record."""

# Deadlines are rounded to milliseconds, and judged by each gateway's estimate of Redis's clock.
CLOCK_TOLERANCE = 0.25


def check(truth, said, report):
    forgotten = {
        text: min(truth.forgets_covering(version), key=lambda op: op.end, default=None)
        for text, version in truth.versions.items()
    }
    reported = set()
    for op in truth.ops:
        for text in set(op.served) - {op.text} - reported:
            report.checked["served records"] += 1
            version, forget = truth.versions[text], forgotten[text]
            if forget is not None and forget.end < op.start:
                rule, cause = "forgotten-served", f"op {forget.n} had forgotten it ({forget.verdict} {forget.reason})"
            elif has_expired(truth, version, op.start):
                rule, cause = "expired-served", f"its TTL had run out {op.start - version.latest_deadline:.2f} s before"
            else:
                continue
            reported.add(text)
            report.add(3, rule, version.key, f"op {op.n} ({op.kind}) got {text!r}, although {cause}")


def has_expired(truth, version, moment):
    """A replacement or an update that may have come in time gives the record a new life."""
    deadline = version.latest_deadline + CLOCK_TOLERANCE
    later = (each for each in truth.of_key[version.key] if each.landed > version.landed)
    return deadline < moment and not any(
        each.timed is not version.timed and each.writer.start < deadline for each in later
    )
