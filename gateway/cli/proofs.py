"""`memwarden export` takes the proofs out of a gateway; `memwarden verify` checks them without one."""

import io
import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import jwt
import typer

from gateway.audit.verification import Invalid, verify_certificate, verify_ledger, verify_token
from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.terminal import fail, out, plain, print_json
from gateway.rules.verdicts import Judgement, is_clean

_TOKEN = r"eyJ[\w-]+\.[\w-]+\.[\w-]+"
_GENUINE_BUT_NOT_PROVED = 3


def export(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Gets ledger.jsonl and jwks.json.")],
    tenant: TenantName = None,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Save a tenant's ledger and the public keys, for an auditor."""
    gateway = Admin(admin, config, data_dir)
    save_proofs(gateway, gateway.path_of(tenant), directory)
    out.print(f"Saved {plain(directory / 'ledger.jsonl')} and {plain(directory / 'jwks.json')}")


def save_proofs(gateway: Admin, tenant_path: str, directory: Path) -> None:
    draft = directory / "ledger.jsonl.part"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with gateway.stream("GET", f"{tenant_path}/ledger") as response, draft.open("wb") as file:
            file.writelines(response.iter_bytes())
        draft.replace(directory / "ledger.jsonl")
        (directory / "jwks.json").write_text(json.dumps(gateway.call("GET", "/.well-known/jwks.json"), indent=2))
    except OSError as error:
        fail(f"cannot write to {directory}: {error.strerror}")


def _text(source: str) -> str:
    """A file, `-` for standard input, or the token itself."""
    if re.fullmatch(_TOKEN, source):
        return source
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        fail(f"cannot read {source}: {error.strerror}")
    except UnicodeError:
        fail(f"{source} is not text")


def _logged_checkpoints(source: str) -> list[str]:
    text = _text(source)
    tokens = re.findall(rf"""checkpoint['"]?[:=] ?['"]?({_TOKEN})""", text) or re.findall(_TOKEN, text)
    if not tokens:
        fail(f"{source} holds no checkpoint")
    return list(tokens)


def _check(text: str, keys: jwt.PyJWKSet, checkpoints: list[str]) -> list[dict[str, Any]]:
    """A ledger, or every receipt in what `erase` or the admin API gave: bare, in JSON, or among messages."""
    if re.match(r"\s*\{", text) and re.search(r'"(?:seq|checkpoint)"\s*:', text):
        return [{"kind": "ledger", **vars(verify_ledger(io.StringIO(text), keys, checkpoints))}]
    if checkpoints:
        fail("--checkpoint goes with a ledger")
    if re.match(r"\s*<", text):
        return [verify_certificate(text, keys)]
    # Loosely, so that a damaged receipt among good ones is refused and not passed over.
    tokens = re.findall(r'"receipt": ?"([^"]*)"', text) or re.findall(r'(?<![\w.-])eyJ[\w-]{40}[^\s"]*', text)
    return [verify_token(token, keys) for token in dict.fromkeys(tokens or [text.strip()])]


def verify(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="Receipts, a certificate or a ledger; - for standard input.")
    ],
    jwks: Annotated[str, typer.Option(metavar="FILE", help="The gateway's public keys.")],
    checkpoint: Annotated[
        list[str] | None,
        typer.Option(metavar="JWS|FILE", help="A logged checkpoint, or a log with some. Exposes a cut tail."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a receipt, a certificate or an exported ledger, offline.

    Exits with 1 if it is not genuine, and with 3 for a genuine certificate whose verdict, as of its issue, is neither
    `verified` nor `absent`.
    """
    try:
        keys = jwt.PyJWKSet.from_json(_text(jwks))
    except (jwt.PyJWTError, ValueError, AttributeError, TypeError):
        fail(f"{jwks} is not a JSON Web Key Set")
    checkpoints = [token for each in checkpoint or () for token in _logged_checkpoints(each)]
    try:
        found = _check(_text(source), keys, checkpoints)
    except Invalid as cause:
        if as_json:
            print_json({"valid": False, "cause": str(cause)})
        fail(f"not valid: {cause}")
    if as_json:
        print_json({"valid": True, **(found[0] if len(found) == 1 else {"receipts": found})})
    else:
        for each in found:
            _describe(each, anchored=bool(checkpoints))
    if any(each["kind"] == "certificate" and not is_clean(Judgement(each["verdict"])) for each in found):
        raise typer.Exit(_GENUINE_BUT_NOT_PROVED)


def _describe(found: dict[str, Any], *, anchored: bool) -> None:
    if found["kind"] == "ledger":
        caveat = "" if anchored else " Only --checkpoint can show that no tail was cut off."
        caveat = f" The first {found['after']} are not here, but in earlier segments." * bool(found["after"]) + caveat
        return out.print(plain(f"Valid ledger of tenant {found['tenant']}: {found['entries']} entries.{caveat}"))
    headline = f"Valid {found['kind']}"
    if "verdict" in found:
        headline += f", whose verdict is {found['verdict']}"
    if found["kind"] == "certificate":
        headline += f" as of {found['issued_at']}; its receipt was signed as {found['signed_verdict']}"
    out.print(plain(f"{headline}:"))
    return print_json(found)
