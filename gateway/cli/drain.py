"""`memwarden drain`: preview, confirm, delete what is only hidden, and take the proofs away."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from gateway.cli.admin_client import Admin, AdminUrl, AsJson, TenantName
from gateway.cli.options import Config, DataDir
from gateway.cli.proofs import save_proofs
from gateway.cli.records import Actor, VendorHeaders, action_body
from gateway.cli.terminal import confirm, err, fail, out, plain, print_json
from gateway.rules.verdicts import Reason

Report = dict[str, Any]
_LISTS = ("jobs", "deleted", "left", "back", "residue", "contained", "ttls", "not_searched")
_SHOWN = 20
_MEANINGS = {
    Reason.CHECK_DENIED: "The vendor refused the read. Set upstream.service_credential, or pass --vendor-header.",
    Reason.OTHER_CONTENT: "The id is hidden, but the index does not know the text that it holds.",
    Reason.SOFT_DELETED: "The vendor keeps its text, and no longer shows it by id.",
}


def drain(
    tenant: TenantName = None,
    export_to: Annotated[
        Path | None,
        typer.Option("--export", metavar="DIR", help="For the proofs and the report. Default: drain-TENANT"),
    ] = None,
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    preview: Annotated[bool, typer.Option("--preview", "--dry-run", help="Only show what would be done.")] = False,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Before removing the gateway: delete what it only hides, and export the ledger.

    The report, drain.json, lists what was `deleted`; what is `left` and may be served again, with the reason; the
    hidden records that are `back` at the vendor and may be wanted, which a drain does not delete; the deleted
    records with `residue` in the vendor's own storage, which its API does not serve; the `contained` records, whose
    scope was never proved; the `ttls` still to come, which nothing enforces unless `held_by_vendor` is true; the `jobs`
    that did not finish in twice the `proof_deadline`; and the lists that were `not_searched`. The exit code is 1 if
    anything is left or back, a job did not finish, or a list failed.

    Each delete is an ordinary forget with a receipt, so a drain can be repeated. With no other credential, a record is
    deleted with the one that forgot or wrote it. In observe mode only the preview works. The index is kept, and
    `restore` goes on working.
    """
    gateway, body = Admin(admin, config, data_dir), action_body(actor, vendor_header)
    path = gateway.path_of(tenant)
    plan = _ask(gateway, path, {**body, "preview": True})
    if preview:
        return print_json(plan) if as_json else out.print(_describe(plan))
    err.print(_describe(plan))
    confirm("Drain this tenant?", "nothing was deleted", yes=yes)
    directory = export_to or Path(f"drain-{plan['tenant']}")
    # Also before, so that a directory that cannot be written is found out while nothing has been deleted.
    save_proofs(gateway, path, directory)
    report: Report = {**_ask(gateway, path, body), "exported_to": str(directory)}
    save_proofs(gateway, path, directory)
    try:
        (directory / "drain.json").write_text(json.dumps(report, indent=2))
    except OSError as error:
        fail(f"cannot write to {directory}: {error.strerror}")
    if as_json:
        print_json(report)
    else:
        out.print(f"{_describe(report)}\nSaved ledger.jsonl, jwks.json and drain.json in {plain(directory)}")
    if report["jobs"] or report["left"] or report["back"] or any(each["reason"] for each in report["not_searched"]):
        raise typer.Exit(1)
    return None


def _ask(gateway: Admin, path: str, body: dict[str, Any]) -> Report:
    preview = body.get("preview", False)
    report: Report = {"tenant": path.rpartition("/")[2], "preview": preview, **{name: [] for name in _LISTS}}
    columns = (SpinnerColumn(), TextColumn("{task.description}, {task.completed} found"), TimeElapsedColumn())
    with (
        Progress(*columns, console=err, transient=True) as progress,
        gateway.stream("POST", f"{path}/drains", json=body) as response,
    ):
        bar = progress.add_task("Reading the vendor" if preview else "Draining", total=None)
        for finding in map(json.loads, filter(None, _lines(response.iter_bytes()))):
            if "error" in finding:
                fail(finding["error"]["message"])
            if finding.get("finished"):
                return report if preview else report | {"decision": finding["decision"]}
            report.setdefault(finding.pop("list"), []).append(finding)
            progress.advance(bar)
    return fail("the gateway broke off the drain; run it again")


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Split only at a newline: an id may hold the other characters that count as line ends."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole


def _describe(report: Report) -> str:
    preview, deleted = report["preview"], report["deleted"]
    kinds = ", ".join(f"{count} {what}" for what, count in Counter(each["what"] for each in deleted).items())
    lines = [
        f"Tenant {report['tenant']}: {'would delete' if preview else 'deleted'} {len(deleted)} record(s) at the vendor"
        + (f" ({kinds})." if kinds else "."),
        *_section("", deleted if preview else [], lambda each: f"{each['id']}: {each['what']}"),
    ]
    if referenced := sum(each["referenced"] for each in deleted):
        lines.append(f"Other records refer to {referenced} of them; at the vendor those references will dangle.")
    lines += _section("Jobs to finish first" if preview else "Jobs that did not finish", report["jobs"], _job)
    lines += _section("Hidden now, and may be served without the gateway", report["left"], _left)
    back = "Back at the vendor and not deleted; choose with `memwarden escalations --retry` or `--keep`"
    lines += _section(back, report["back"], lambda each: str(each["id"]))
    residue = "Deleted and not served, but the vendor's own storage keeps a copy"
    lines += _section(residue, report["residue"], lambda each: str(each["id"]))
    lines += _section("Scope never proved; kept, and contained only by the gateway", report["contained"], _contained)
    ttls = sorted(report["ttls"], key=lambda each: (each["held_by_vendor"], each["expires"]))
    lines += _section("TTLs outstanding", ttls, _ttl)
    lines += _section("Not searched for forgotten text", report["not_searched"], _not_searched)
    return "\n".join(map(plain, lines))


def _section(title: str, items: list[dict[str, Any]], line: Callable[[dict[str, Any]], str]) -> list[str]:
    heading = [f"{title} ({len(items)}):"] if items and title else []
    more = [f"  and {len(items) - _SHOWN} more (see --json)"] if len(items) > _SHOWN else []
    return [*heading, *(f"  {line(item)}" for item in items[:_SHOWN]), *more]


def _scope(labels: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in labels.items() if value) or "no scope"


def _meaning(code: str) -> str:
    return _MEANINGS.get(Reason(code), Reason(code).meaning) if code in list(Reason) else code


def _job(job: dict[str, Any]) -> str:
    return f"{job['type']} {job['id']}"


def _left(record: dict[str, Any]) -> str:
    return f"{record['id']}: {_meaning(record['reason'])}"


def _contained(record: dict[str, Any]) -> str:
    return f"{record['id']}: {_scope(record['scope'])}"


def _ttl(record: dict[str, Any]) -> str:
    holder = "the vendor shows that expiry too" if record["held_by_vendor"] else "ONLY THE GATEWAY is known to hold it"
    return f"{record['id']}: expires {record['expires']}; {holder}"


def _not_searched(listing: dict[str, Any]) -> str:
    if listing["reason"] is None:
        return f"{listing['kind']}: the profile has no listing for it"
    return f"{listing['kind']} for {_scope(listing['scope'])}: {_meaning(listing['reason'])}"
