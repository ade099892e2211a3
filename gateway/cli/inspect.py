"""`memwarden inspect`: run the checks, clean up whatever happens, and print the report card."""

import asyncio
import contextlib
import io
import signal
import ssl
from collections.abc import Coroutine
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from rich.table import Table
from rich.text import Text

from gateway.audit.logs import configure_logs
from gateway.cli.admin_client import AsJson
from gateway.cli.records import action_body
from gateway.cli.terminal import err, fail, out, plain, print_json
from gateway.policy.durations import parse_duration
from gateway.policy.problems import ConfigError
from gateway.policy.settings import Limits, Timeouts
from gateway.policy.tenant import Upstream
from gateway.rules.scope import Labels
from gateway.tools.inspection.card import Grade, policy_for
from gateway.tools.inspection.inspection import Inspection
from gateway.tools.inspection.recording import record
from gateway.vendors.lint.review import load_examples
from gateway.vendors.profile.examples import Example
from gateway.vendors.profile.model import Profile, load_profile, shipped_profiles
from gateway.vendors.transports.http.transport import HttpTransport

FINDINGS, INTERRUPTED = 3, 130
_STYLES = {Grade.OK: "green", Grade.LIMIT: "yellow", Grade.FAULT: "bold red", Grade.NOT_TESTED: "dim"}
_FLAGS = {"url": "--upstream", "ca_file": "--upstream-ca", "service_credential": "--vendor-header"}
_SHOWN = ("kind", "check", "grade", "result", "whose", "detail")


def inspect(
    upstream: Annotated[str, typer.Option(envvar="MEMWARDEN_UPSTREAM", metavar="URL", help="The vendor's base URL.")],
    profile: Annotated[
        str, typer.Option(envvar="MEMWARDEN_PROFILE", metavar="NAME|FILE", help="What kind of vendor it is.")
    ],
    vendor_header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help="A credential for the vendor. Or set MEMWARDEN_VENDOR_HEADER."),
    ] = None,
    upstream_ca: Annotated[
        str | None, typer.Option(envvar="MEMWARDEN_UPSTREAM_CA", metavar="FILE", help="A private CA for its TLS.")
    ] = None,
    wait: Annotated[str, typer.Option(metavar="TIME", help="How long to wait for each change to show.")] = "10s",
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A dimension whose value must exist already, such as a collection."),
    ] = None,
    record_to: Annotated[
        Path | None, typer.Option("--record", metavar="FILE", help="Save the routes' exchanges as examples.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test a live vendor with throwaway records, and report how it really behaves.

    The exit code is 0 if all is well; 1 if nothing could be tested; 2 for a wrong command line; 3 for a fault, an error
    in the profile or a record left behind; and 130 if interrupted. --json gives `passed`, `interrupted`, `findings`,
    `profile_errors`, `policy`, `left_behind`, `traces` and `owner_prefix`. Profiles for MCP servers are not supported.

    --record needs a new file. It keeps only the headers that the profile reads, never a credential, and drops other
    records from replies. Any text becomes `redacted`, unless it is a time or consists of words of the profile or the
    request.
    """
    target = _target(upstream, upstream_ca, action_body(None, vendor_header)["vendor_headers"])
    loaded, examples = _profile(profile)
    if record_to is not None and (record_to.exists() or not record_to.parent.is_dir()):
        fail(f"--record: {record_to} must be a new file in a folder that exists")
    # The guards' decisions are in the card.
    configure_logs(io.StringIO())
    inspection, interrupted = asyncio.run(_run(loaded, examples, target, _seconds(wait), _pinned(loaded, scope or [])))
    source = profile.lower() if profile.lower() in shipped_profiles() else str(Path(profile).resolve())
    report = _report(inspection, upstream, source, interrupted)
    if as_json:
        print_json(report)
    elif inspection.tested_anything:
        _print_card(report)
    if not as_json:
        _print_leftovers(report)
    if record_to is not None and inspection.exchanges:
        _save(record_to, record(loaded, inspection.exchanges, inspection.owner_prefix))
    if interrupted:
        raise typer.Exit(INTERRUPTED)
    if not inspection.tested_anything:
        fail("\n".join(f"cannot inspect {each.kind}: {each.detail}" for each in inspection.findings))
    raise typer.Exit(0 if report["passed"] else FINDINGS)


def _target(url: str, ca_file: str | None, headers: dict[str, str]) -> Upstream:
    try:
        target = Upstream.model_validate({"url": url, "ca_file": ca_file, "service_credential": headers})
        if target.ca_file is not None:
            ssl.create_default_context(cafile=target.ca_file)
    except ValidationError as error:
        first = error.errors()[0]
        fail(f"{_FLAGS[str(first['loc'][0])]}: {first['msg'].removeprefix('Value error, ')}")
    except OSError:
        fail("--upstream-ca: the file holds no CA certificate in PEM form")
    return target


def _profile(source: str) -> tuple[Profile, list[Example]]:
    try:
        profile, examples = load_profile(source), load_examples(source)
    except ConfigError as error:
        fail(error)
    if profile.mcp is not None:
        fail(f"the profile {profile.name} is for an MCP server, and inspect speaks only to HTTP APIs")
    return profile, examples


def _pinned(profile: Profile, pairs: list[str]) -> Labels:
    pinned = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
    if not all(value and name in profile.scope.dimensions for name, value in pinned.items()):
        fail(f"--scope takes NAME=VALUE, and the dimensions are {', '.join(profile.scope.dimensions) or 'none'}")
    if lacking := profile.scope.not_uuids(dict.fromkeys(profile.scope.uuids, "") | pinned):
        fail(f"give --scope {lacking[0]}=ID, with the UUID of an empty {lacking[0]}")
    return pinned


def _save(path: Path, examples: str) -> None:
    try:
        path.write_text(examples, encoding="utf-8")
    except OSError as error:
        fail(f"--record: {path} cannot be written ({error.strerror})")
    err.print(plain(f"The examples are in {path}."))


def _seconds(wait: str) -> float:
    try:
        seconds = parse_duration(wait)
    except ValueError as error:
        fail(f"--wait: {error}")
    if seconds < 1:
        fail("--wait must be at least 1s")
    return seconds


async def _run(
    profile: Profile, examples: list[Example], target: Upstream, wait: float, pinned: Labels
) -> tuple[Inspection, bool]:
    transport = HttpTransport(target.url or "", target.ca_file, Timeouts(check=max(wait, 30.0)), Limits())
    credential = {name: value.get_secret_value() for name, value in target.service_credential.items()}
    inspection = Inspection(profile, transport, credential, wait, examples, pinned)
    err.print(f"Writing throwaway records for owners named {inspection.owner_prefix}-…")
    try:
        interrupted = await _until_signalled(inspection.run())
    finally:
        cleaning = _until_signalled(inspection.cleanup.run(), "Cleaning up. Ctrl-C leaves records behind.")
        abandoned = await cleaning
        await transport.close()
    return inspection, interrupted or abandoned


async def _until_signalled(work: Coroutine[Any, Any, None], notice: str | None = None) -> bool:
    """True if Ctrl-C, a closed terminal or a cancelled CI job has cut it short."""
    task = asyncio.create_task(work)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    if notice is not None:
        with contextlib.suppress(OSError):
            err.print(notice)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
    return task.cancelled()


def _report(inspection: Inspection, url: str, profile: str, interrupted: bool) -> dict[str, Any]:
    findings, left = inspection.findings, inspection.cleanup.leftovers
    errors = [{"kind": each.kind, "message": each.profile_error} for each in findings if each.profile_error]
    clean = not errors and not left and all(each.grade is not Grade.FAULT for each in findings)
    return {
        "upstream": url,
        "profile": profile,
        "passed": clean and inspection.tested_anything and not interrupted,
        "interrupted": interrupted,
        "findings": [{name: getattr(each, name) for name in _SHOWN} for each in findings],
        "profile_errors": errors,
        "policy": policy_for(findings, url, profile) if inspection.tested_anything else None,
        "owner_prefix": inspection.owner_prefix,
        "left_behind": [asdict(each) for each in left],
        "traces": inspection.cleanup.traces,
    }


def _print_card(report: dict[str, Any]) -> None:
    for kind, findings in groupby(report["findings"], key=lambda finding: finding["kind"]):
        out.print(plain(f"{report['upstream']}, profile {report['profile']}, kind {kind}"), style="bold")
        table = Table(box=None, pad_edge=False, show_header=False)
        for wraps in (False, False, False, True):
            table.add_column(no_wrap=not wraps, overflow="fold")
        for each in findings:
            result = "" if each["grade"] is Grade.NOT_TESTED else each["result"]
            grade = Text(each["grade"].replace("_", " "), _STYLES[each["grade"]])
            detail = f"The {each['whose']}'s fault. {each['detail']}" if each["whose"] else each["detail"]
            table.add_row(Text(plain(each["check"])), grade, Text(result), Text(plain(detail)))
        out.print(table, soft_wrap=False)
        out.print()
    if report["profile_errors"]:
        out.print("Where the profile is wrong", style="bold")
        out.print("".join(f"  {plain(e['kind'])}: {plain(e['message'])}\n" for e in report["profile_errors"]))
    out.print("The policy that fits", style="bold")
    out.print("".join(f"  {plain(line)}\n" for line in report["policy"].splitlines()))
    grades = [each["grade"] for each in report["findings"]]
    out.print(", ".join(f"{grades.count(grade)} {grade.replace('_', ' ')}" for grade in Grade) + ".")


def _print_leftovers(report: dict[str, Any]) -> None:
    if report["traces"]:
        out.print(plain(f"No delete removes their text from: {'; '.join(report['traces'])}."))
    if not report["left_behind"]:
        return out.print("No throwaway record is left.")
    out.print("Could not clean up", style="bold red")
    for each in report["left_behind"]:
        scope = ", ".join(f"{name}={value}" for name, value in each["scope"].items())
        out.print(plain(f"  {each['kind']} {each['id'] or '(id unknown)'} ({scope}): {each['why']}"))
    return None
