"""`memwarden erase`: preview, confirm, follow the progress, and end in a receipt."""

import time
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import quote

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from gateway.cli.admin_client import Admin, AdminUrl, AsJson
from gateway.cli.options import Config, DataDir
from gateway.cli.records import Actor, VendorHeaders, action_body
from gateway.cli.selections import (
    OfType,
    OlderThan,
    Scopes,
    Subject,
    WithText,
    as_options,
    beyond_reach,
    how_to_certify,
    not_covered,
    nothing_matches,
    selection_body,
)
from gateway.cli.terminal import confirm, err, fail, out, plain, print_json
from gateway.cli.together import TenantNames, Tenants

_CLEAN = ("verified", "absent")


def erase(
    record: Annotated[str | None, typer.Argument(metavar="[ID]", help="One record, in place of a subject.")] = None,
    subject: Subject = None,
    scope: Scopes = None,
    text: WithText = None,
    of_type: OfType = None,
    older_than: OlderThan = None,
    tenant: TenantNames = None,
    customer: Annotated[str | None, typer.Option(metavar="NAME", help="Every tenant of this customer.")] = None,
    reason: Annotated[str, typer.Option(help="For the tombstones and the receipt.")] = "erasure",
    actor: Actor = None,
    vendor_header: VendorHeaders = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    preview: Annotated[bool, typer.Option("--preview", "--dry-run", help="Only show what would be erased.")] = False,
    resume: Annotated[
        str | None, typer.Option(metavar="DECISION", help="Follow an erasure that has been started.")
    ] = None,
    as_json: AsJson = False,
    admin: AdminUrl = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Erase a record or a subject for good, with all that derives from it."""
    if not (record or scope or resume) and subject is None:
        fail("name a record, a subject with --subject NAME, or a scope with --scope NAME=VALUE")
    selection = selection_body(subject, scope, text, of_type, older_than)
    gateway = Admin(admin, config, data_dir)
    body = {"record": record, "reason": reason, **selection, **action_body(actor, vendor_header)}
    if len(set(tenant or ())) > 1 and customer is None:
        tenants = Tenants(gateway, tenant)
        if resume is None:
            return _erase_together(tenants, body, selection, preview=preview, yes=yes, as_json=as_json)
        return _report_together(tenants, tenants.follow(resume), as_json)
    only = tenant[0] if tenant else None
    if resume is not None:
        return _report([_follow(gateway, gateway.path_of(only), resume, None)], as_json, several=False)
    bodies = {
        path: {**body, "scope": part or None}
        for path, part in _scopes(gateway, only, customer, selection.get("scope", {}), subject).items()
    }
    previews = {
        path: gateway.call("POST", f"{path}/erasures", json={**body, "preview": True}) for path, body in bodies.items()
    }
    if preview and as_json:
        print_json(
            {path.rpartition("/")[2]: found for path, found in previews.items()}
            if customer
            else next(iter(previews.values()))
        )
    for path, found in previews.items() if not (preview and as_json) else ():
        (out if preview else err).print(_describe(path, found, selection))
    if subject is not None and not (bodies := {path: bodies[path] for path in bodies if not _is_empty(previews[path])}):
        for path in () if preview else previews:
            search = gateway.call("POST", f"{path}/exports", json=selection | action_body(actor, vendor_header))
            err.print(how_to_certify([path.rpartition("/")[2]], search["decision"]))
        fail(nothing_matches(selection, [name for found in previews.values() for name in found["near"]]))
    if preview:
        return None
    _refuse_what_is_held(previews.values())
    confirm("Erase these for good?", "nothing was erased", yes=yes)
    started = {path: gateway.call("POST", f"{path}/erasures", json=body)["decision"] for path, body in bodies.items()}
    for path, decision in started.items():
        err.print(f"If interrupted: {_how_to_resume([path.rpartition('/')[2]], decision)}")
    totals = {path: found["records"] + found["derived"] for path, found in previews.items()}
    return _report(
        [_follow(gateway, path, decision, totals[path]) for path, decision in started.items()],
        as_json,
        several=bool(customer),
    )


def _erase_together(
    tenants: Tenants, body: dict[str, Any], selection: dict[str, Any], *, preview: bool, yes: bool, as_json: bool
) -> None:
    previewed = tenants.call("POST", "erasures", body | {"preview": True})
    if preview and as_json:
        return print_json(previewed)
    for part in previewed["parts"]:
        down = f"Tenant {part['store']} is down, and its part will wait for it. {plain(part['unreachable'])}"
        (out if preview else err).print(down if part["unreachable"] else _describe(part["store"], part, selection))
    if preview:
        return None
    _refuse_what_is_held(previewed["parts"])
    confirm("Erase these for good?", "nothing was erased", yes=yes)
    decision = tenants.call("POST", "erasures", body)["decision"]
    err.print(f"If interrupted: {_how_to_resume(tenants.names, decision)}")
    return _report_together(tenants, tenants.follow(decision), as_json)


def _refuse_what_is_held(previews: Iterable[dict[str, Any]]) -> None:
    if holds := [f"{hold['id']} ({hold['reason']})" for found in previews for hold in found["legal_holds"]]:
        fail(f"nothing was erased: it is under the legal hold {', '.join(dict.fromkeys(holds))}")


def _how_to_resume(tenants: list[str], decision: str) -> str:
    return f"memwarden erase {as_options(tenants)} --resume {decision}"


def _report_together(tenants: Tenants, report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(report)
    for part in report["parts"]:
        if part["finished"]:
            _tell_verdict(part["store"], part)
        else:
            err.print(
                f"Tenant {part['store']}: unfinished. {plain(part['stalled']['cause'])} The gateway keeps trying."
            )
    err.print(f"Together: {report['verdict']}.")
    if report["finished"]:
        err.print(how_to_certify(tenants.names, report["decision"]))
    else:
        err.print(f"To go on waiting: {_how_to_resume(tenants.names, report['decision'])}")
    for part in () if as_json else report["parts"]:
        if part["receipt"] is not None:
            typer.echo(part["receipt"])
    if report["verdict"] not in _CLEAN:
        raise typer.Exit(1)


def _scopes(
    gateway: Admin, tenant: str | None, customer: str | None, scope: dict[str, str], subject: str | None
) -> dict[str, dict[str, str]]:
    """Each of a customer's vendors takes the parts of the scope that it has a name for."""
    if customer is None:
        return {gateway.path_of(tenant): scope}
    tenants = [each for each in gateway.tenants() if each["customer"] == customer]
    if not tenants or tenant is not None:
        fail("give either --tenant or --customer" if tenant else f"no tenant has the customer {customer!r}")
    if unknown := set(scope) - {name for each in tenants for name in each["dimensions"]}:
        fail(f"none of this customer's vendors has the dimension {min(unknown)!r}")
    subjects = {
        each["name"]: {name: value for name, value in scope.items() if name in each["dimensions"]} for each in tenants
    }
    for each in tenants:
        if not subjects[each["name"]] and subject is None:
            fail(f"tenant {each['name']} needs a --scope with one of: {', '.join(each['dimensions'])}")
    return {gateway.path_of(name): part for name, part in subjects.items()}


def _is_empty(found: dict[str, Any]) -> bool:
    return not (found["records"] or found["rows"])


def _describe(path: str, found: dict[str, Any], selection: dict[str, Any]) -> str:
    total = found["records"] + found["derived"]
    sample = plain(", ".join(found["sample"])) + (", …" if total > len(found["sample"]) else "")
    caveat = f"\n  The list may be incomplete: {found['incomplete']}." if found["incomplete"] else ""
    caveat += f"\n  Also {found['rows']} stored message(s)." if found["rows"] else ""
    caveat += f"\n  {beyond_reach(found['out_of_reach'])}" if found["out_of_reach"] else ""
    caveat += "".join(f"\n  {line}" for line in not_covered(found["not_covered"]))
    for hold in found["legal_holds"]:
        caveat += plain(f"{hold['id']} ({hold['reason']})").join(["\n  Under the legal hold ", "."])
    if _is_empty(found) and "subject" not in selection:
        sample = nothing_matches(selection, [])
    counts = (
        f"{found['records']} record(s) and {found['derived']} derived, of which {found['tombstones']} already forgotten"
    )
    return f"Tenant {path.rpartition('/')[2]}: {counts}." + (f"\n  {sample}" if sample else "") + caveat


def _follow(gateway: Admin, path: str, decision: str, total: int | None) -> dict[str, Any]:
    columns = (TextColumn("Erasing"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=err) as progress:
        bar = progress.add_task("erase", total=total)
        told = None
        while True:
            status = gateway.call("GET", f"{path}/erasures/{quote(decision, safe='')}")
            done = status["hidden"]
            progress.update(bar, completed=done, total=done if status["finished"] else total and max(total, done))
            if status["finished"]:
                break
            if status["stalled"] and status["stalled"]["cause"] != told:
                told = status["stalled"]["cause"]
                err.print(f"The erasure is stalled. {plain(told)} The gateway keeps trying.")
            time.sleep(0.1)
    if status["receipt"] is None:
        fail("the erasure ended without a receipt; see the gateway's log")
    names = ("decision", "verdict", "reason", "counts", "signed", "not_covered", "receipt")
    return {"tenant": path.rpartition("/")[2], **{name: status[name] for name in names}}


def _tell_verdict(tenant: str, result: dict[str, Any]) -> None:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in result["counts"].items()) or "no records"
    reason = f" ({result['reason']})" if result["reason"] else ""
    err.print(f"Tenant {tenant}: {result['verdict']}{reason}; {counts}.")
    for line in not_covered(result["not_covered"]):
        err.print(line)
    if result["signed"]["verdict"] != result["verdict"]:
        err.print(f"Its receipt was signed earlier, as {result['signed']['verdict']}.")


def _report(results: list[dict[str, Any]], as_json: bool, *, several: bool) -> None:
    if as_json:
        print_json(results if several else results[0])
    for result in () if as_json else results:
        _tell_verdict(result["tenant"], result)
        err.print(f"{how_to_certify([result['tenant']], result['decision'])}\nReceipt:")
        typer.echo(result["receipt"])
    if any(result["verdict"] not in _CLEAN for result in results):
        raise typer.Exit(1)
