"""Checking receipts and exported ledgers with nothing but the public keys."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jwt

from gateway.audit.ledger import GENESIS, link
from gateway.audit.sealed_pages import digest_of, split_seals
from gateway.rules.verdicts import Judgement, Verdict, worst


class Invalid(Exception):
    pass


def verify_token(token: str, keys: jwt.PyJWKSet, kind: str | None = None) -> dict[str, Any]:
    """The claims of a receipt, tombstone or checkpoint, with its `kind` added."""
    try:
        header = jwt.get_unverified_header(token)
        claims = jwt.decode(token, keys[header["kid"]].key, algorithms=["EdDSA"], options={"verify_iat": False})
    except KeyError:
        raise Invalid("it is signed by a key that is not in the key set") from None
    except (jwt.PyJWTError, TypeError, ValueError):
        raise Invalid("its signature does not match, or it is no compact JWS") from None
    found = str(header.get("typ")).removeprefix("memwarden-").removesuffix("+jwt")
    if kind not in (None, found):
        raise Invalid(f"it is a {found}, not a {kind}")
    return {"kind": found, **claims}


def verify_certificate(text: str, keys: jwt.PyJWKSet) -> dict[str, Any]:
    """Its receipt's claims, under what held when the page was issued. The receipt's verdict is `signed_verdict`.

    Of a page about several stores, those are under `parts`, and the verdicts are the worst of theirs.
    """
    page, tokens = split_seals(text)
    if not tokens:
        raise Invalid("the page has no seal")
    seals = [verify_token(token, keys, "certificate") for token in tokens]
    if {seal.pop("page") for seal in seals} != {digest_of(page)}:
        raise Invalid("the page was changed after it was signed")
    if any(seal.get("stores", [None]) != [each.get("store") for each in seals] for seal in seals):
        raise Invalid("a seal was removed from the page, or added to it")
    receipts = [verify_token(token, keys, "receipt") for token in re.findall(r"<pre>\s*([\w.-]+)", page)]
    parts = [*map(_as_sealed, receipts, seals)]
    if len(parts) == 1:
        return parts[0]
    verdicts = {name: _worst_of(part[name] for part in parts) for name in ("verdict", "signed_verdict")}
    return {name: parts[0][name] for name in ("kind", "decision", "issued_at")} | verdicts | {"parts": parts}


def _worst_of(verdicts: Iterable[str]) -> Verdict:
    return worst(Judgement(Verdict(each)) for each in verdicts).verdict


def _as_sealed(receipt: dict[str, Any], sealed: dict[str, Any]) -> dict[str, Any]:
    # An earlier release sealed the receipt's verdict, whatever had become of the records.
    verdict = _worst_of([sealed["verdict"], *sealed.get("verdicts_now", ())])
    return receipt | sealed | {"verdict": verdict, "signed_verdict": receipt["verdict"]}


@dataclass
class LedgerReport:
    tenant: str | None = None
    entries: int = 0
    checkpoints: int = 0
    hash: str = GENESIS
    after: int = 0
    """How many entries come before its first, and lie in earlier segments."""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second key could show a reader something else than what was hashed."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError
    return dict(pairs)


def verify_ledger(lines: Iterable[str], keys: jwt.PyJWKSet, logged: Sequence[str] = ()) -> LedgerReport:
    """`logged` are checkpoints from elsewhere, such as the log. Only they expose a tail cut at a checkpoint."""
    report, signed_size = LedgerReport(), None
    expected = [verify_token(token, keys, "checkpoint") for token in logged]
    sizes = {claims["size"] for claims in expected}
    hashes = {0: GENESIS}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and _take(report, json.loads(line, object_pairs_hook=_unique_keys), keys):
                signed_size = report.entries
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise Invalid(f"line {number} is no ledger entry or checkpoint") from None
        except Invalid as cause:
            raise Invalid(f"line {number}: {cause}") from None
        if report.entries in sizes:
            hashes[report.entries] = report.hash
    if signed_size != report.entries:
        raise Invalid("it does not end in a checkpoint, so its last entries are not signed")
    _compare(report, expected, hashes)
    return report


def _take(report: LedgerReport, line: dict[str, Any], keys: jwt.PyJWKSet) -> bool:
    """True for a checkpoint."""
    if set(line) == {"after"}:
        claims = verify_token(line["after"], keys, "checkpoint")
        if report.tenant is None and not report.entries:
            report.tenant, report.hash = claims["tenant"], claims["hash"]
            report.entries = report.after = claims["size"]
        if (claims["tenant"], claims["size"], claims["hash"]) != (report.tenant, report.entries, report.hash):
            raise Invalid("this segment does not continue the one before it")
        return False
    if set(line) == {"checkpoint"}:
        claims = verify_token(line["checkpoint"], keys, "checkpoint")
        if (claims["size"], claims["hash"]) != (report.entries, report.hash) or report.tenant not in (
            None,
            claims["tenant"],
        ):
            raise Invalid("the entries before this checkpoint are not the ones that it signs")
        report.tenant, report.checkpoints = claims["tenant"], report.checkpoints + 1
        return True
    if set(line) != {"seq", "hash", "entry"}:
        raise ValueError
    report.entries, report.hash = report.entries + 1, link(report.hash, line["entry"])
    if line["seq"] != report.entries:
        raise Invalid(f"entry {report.entries} should stand here: one was removed, inserted or moved")
    if line["hash"] != report.hash:
        raise Invalid("the entry does not fit the hash chain: it, or one before it, was changed")
    return False


def _compare(report: LedgerReport, expected: list[dict[str, Any]], hashes: dict[int, str]) -> None:
    ours = [claims for claims in expected if claims["tenant"] == report.tenant]
    if expected and not ours:
        raise Invalid("none of the given checkpoints is this tenant's")
    for claims in (each for each in ours if each["size"] >= report.after):
        if claims["size"] > report.entries:
            raise Invalid(f"its tail is cut: it has {report.entries} entries, and a checkpoint signs {claims['size']}")
        if hashes[claims["size"]] != claims["hash"]:
            raise Invalid(f"its first {claims['size']} entries are not the ones that a given checkpoint signs")
