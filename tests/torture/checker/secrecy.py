"""Law 5: the gateway adds no access, and keeps no secrets in the clear."""

import base64

from tests.torture.checker.truth import can_see
from tests.torture.history import CREDENTIAL_PREFIX, TEXT_PREFIX


def check(truth, said, report):
    history = truth.history
    secrets = {"memory text": TEXT_PREFIX, "a credential": CREDENTIAL_PREFIX}
    secrets |= {f"the gateway's secret {n}": secret for n, secret in enumerate(history.settings.get("secrets", ()), 1)}
    artifacts = history.artifacts | {"the ledgers": str(history.ledgers), "the receipts": str(said.receipts)}
    for place, content in artifacts.items():
        report.checked["bytes searched for secrets"] += len(content)
        for name, secret in secrets.items():
            if any(spelling in content for spelling in _spellings(secret)):
                report.add(5, "secret-in-clear", place, f"{name} is in it")
    for change in history.changes:
        if change.by is not None and change.user != truth.ops[change.by].caller[0]:
            report.add(5, "borrowed-rights", change.key, f"the credential of op {change.by} acted as {change.user}")
    _check_containment(truth, said, report)


def _spellings(secret):
    """Plain, and in base64 at each of its three alignments, without the ends that depend on the neighbours."""
    raw = secret.encode()
    return [secret, *(base64.b64encode(raw[skip:])[: (len(raw) - skip) // 3 * 4].decode() for skip in range(3))]


def _check_containment(truth, said, report):
    reported = set()
    for op in truth.ops:
        for text in set(op.served) - {op.text} - reported:
            version = truth.versions[text]
            if not can_see(op.caller, version.owner, version.scope):
                rule = "metadata-outside-its-scope" if op.kind == "meta" else "outside-its-scope"
                if op.kind != "meta":
                    reported.add(text)
                detail = f"op {op.n} ({op.kind} by {op.caller}) got {text!r}, which was written for one {version.scope}"
                report.add(5, rule, version.key, detail)
