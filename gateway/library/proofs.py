"""What `memwarden export`, `verify` and `recover` do, on a guarded object."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import jwt

from gateway.audit.ledger import export
from gateway.audit.verification import Invalid, verify_certificate, verify_token
from gateway.guards.tenant import Tenant
from gateway.library.methods import Operable, async_method, method
from gateway.operations import recovery


async def save_proofs(tenant: Tenant, /, directory: str | PathLike[str]) -> None:
    """Saves the ledger as `ledger.jsonl` and the public keys as `jwks.json`, which `memwarden verify` takes."""
    folder = Path(directory)
    folder.mkdir(parents=True, exist_ok=True)
    # An export that is cut short must not replace a whole one.
    draft = folder / "ledger.jsonl.part"
    with draft.open("wb") as file:
        async for line in export(tenant.audit, tenant.now()):
            file.write(line)
    draft.replace(folder / "ledger.jsonl")
    (folder / "jwks.json").write_text(json.dumps(tenant.keyring.jwks(), indent=2))


async def _verify(tenant: Tenant, /, proof: str) -> dict[str, Any]:
    """What a certificate or a receipt says, with its `verdict`. Raises ValueError unless this guard signed it so."""
    return check_proof(proof, tenant.keyring.jwks())


def check_proof(proof: str, jwks: dict[str, Any]) -> dict[str, Any]:
    keys, text = jwt.PyJWKSet.from_dict(jwks), proof.strip()
    try:
        return verify_certificate(text, keys) if text.startswith("<") else verify_token(text, keys)
    except Invalid as cause:
        raise ValueError(f"Not valid: {cause}.") from None


async def _recover(
    tenant: Tenant,
    /,
    *,
    ledger: str | PathLike[str] | None = None,
    accept_loss: bool = False,
    actor: str = "in process",
) -> dict[str, Any]:
    """Answers for an index that has lost data or is missing. An exported `ledger` gives back tombstones and holds."""
    if (ledger is not None) == accept_loss:
        raise TypeError("Give either ledger=FILE, to rebuild the tombstones and legal holds, or accept_loss=True.")
    if ledger is None:
        return await recovery.recover(tenant, actor, None)
    try:
        with Path(ledger).open(encoding="utf-8-sig") as file:
            return await recovery.recover(tenant, actor, file)
    except Invalid as cause:
        raise ValueError(f"The ledger was not replayed: {cause}.") from None


class Proofs(Operable[Tenant]):
    export, aexport = method(save_proofs), async_method(save_proofs)
    verify, averify = method(_verify), async_method(_verify)
    recover, arecover = method(_recover), async_method(_recover)
