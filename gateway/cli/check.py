"""`memwarden check`: everything that can be known to be wrong before the gateway starts. It opens no socket."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer
from multidict import CIMultiDict

from gateway.cli.admin_client import AsJson
from gateway.cli.options import Config
from gateway.cli.terminal import out, plain, print_json
from gateway.guards.tenant import Tenant
from gateway.policy.cases import Case, Cases, files_of_cases, is_about
from gateway.policy.documents import Document
from gateway.policy.loading import LoadedPolicy, load_policies, load_settings
from gateway.policy.problems import ConfigError, Problem
from gateway.policy.settings import Settings
from gateway.policy.syntax import is_yaml_file
from gateway.policy.tenant import Policy
from gateway.rules.verdicts import Refusal
from gateway.runtime.listeners import tls_context
from gateway.runtime.tenants import TenantPlan, misfits, unreadable_ca
from gateway.tools.rehearsal import offline_tenant, rehearse
from gateway.tools.shortfalls import shortfalls
from gateway.vendors.lint.review import review_profile
from gateway.vendors.profile.model import Profile, load_profile
from gateway.vendors.profile.routes import GUARDED
from gateway.vendors.transports.mcp.servers import command_of
from gateway.vendors.transports.wire import Request


@dataclass
class Report:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    tenants: list[str] = field(default_factory=list)
    passed: int = 0
    examples: dict[str, int] = field(default_factory=dict)
    """By profile, how many have passed."""
    without_example: list[str] = field(default_factory=list)
    """The guarded routes whose selectors nothing has tried."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.errors += error.problems


def check(
    config: Config = None,
    policy: Annotated[str | None, typer.Option(metavar="FILE|DIR|PRESET", help="Also runs its *.test.yaml.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="For tenants that name none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Validate settings, policies and profiles, and run the policy tests and the profiles' examples.

    It opens no socket. Each error names its file, line and key, and makes the exit code 1. A warning says where a
    profile cannot satisfy a policy, and leaves the exit code at 0.
    """
    report = examine(config, policy, profile)
    errors, warnings = ConfigError(report.errors).problems, ConfigError(report.warnings).problems
    examples = sum(report.examples.values())
    if as_json:
        found = {"errors": list(map(_as_json, errors)), "warnings": list(map(_as_json, warnings))}
        passed = {"tests_passed": report.passed, "examples_passed": examples, "without_example": report.without_example}
        print_json({"ok": not errors, **found, "tenants": report.tenants, **passed})
    else:
        for level, problems in (("error", errors), ("warning", warnings)):
            for problem in problems:
                typer.echo(f"{level}: {problem}", err=True)
        if untried := report.without_example:
            named = ", ".join(untried[:3]) + (f" and {len(untried) - 3} more" if len(untried) > 3 else "")
            typer.echo(plain(f"note: no example tries {named}; write some, or run inspect --record"), err=True)
        counts = f"{len(errors)} error(s), {len(warnings)} warning(s), {report.passed} policy test(s) passed"
        counts += f", {examples} example(s) passed" if examples else ""
        out.print(plain(f"Failed: {counts}." if errors else f"OK: {', '.join(report.tenants)}; {counts}."))
    raise typer.Exit(1 if errors else 0)


def _as_json(problem: Problem) -> dict[str, Any]:
    return asdict(problem) | {"file": problem.file and str(problem.file)}


def examine(config: Path | None, policy: str | None, profile: str | None) -> Report:
    """A fault in one file does not hide those in the others."""
    report, settings = Report(), Settings.model_construct(policy=policy, profile=profile)
    with report.collecting():
        settings = load_settings(config, {"policy": policy, "profile": profile})
    if report.errors and config is not None:
        settings = _salvage(config, settings)
    for tls in (settings.tls, settings.admin_tls):
        with report.collecting():
            tls_context(tls)
    report.errors += unreadable_ca(settings.upstream_ca)
    _profile(report, settings.profile)
    policies = _policies(report, settings)
    plans = [plan for loaded in policies if (plan := _plan(report, loaded, settings, serving=config is not None))]
    if settings.policy is not None and Path(settings.policy).exists():
        for path in files_of_cases(Path(settings.policy)):
            with report.collecting():
                _run_cases(report, path, plans, settings)
    report.tenants = [loaded.policy.tenant for loaded in policies]
    return report


def _salvage(config: Path, flags: Settings) -> Settings:
    """The policy and profile that a faulty settings file points to."""
    try:
        given = Document(config, Settings).data
    except ConfigError:
        return flags
    named = {name: given.get(name) for name in ("policy", "profile")} if isinstance(given, dict) else {}
    usable = {name: value for name, value in named.items() if isinstance(value, str) and not getattr(flags, name)}
    return flags.model_copy(update=usable)


def _profile(report: Report, source: str | None) -> Profile | None:
    with report.collecting():
        if source is not None and source not in report.examples:
            review = review_profile(source)
            report.errors += review.errors
            report.warnings += review.warnings
            report.examples[source] = review.passed
            report.without_example += [route.match for route in review.without_example if route.action in GUARDED]
        return None if source is None else load_profile(source)
    return None


def _policies(report: Report, settings: Settings) -> list[LoadedPolicy]:
    with report.collecting():
        return load_policies(settings.policy, default_upstream=settings.upstream)
    sound, folder = [], Path(settings.policy or "")
    for path in sorted(filter(is_yaml_file, folder.glob("*"))) if settings.policy else ():
        with Report().collecting():
            sound += load_policies(str(path))
    return sound


def _plan(report: Report, loaded: LoadedPolicy, settings: Settings, *, serving: bool) -> TenantPlan | None:
    """Without a settings file, what is missing may yet come from the flags of `serve`."""
    policy, upstream = loaded.policy, loaded.policy.upstream
    document, command = Document(loaded.source, Policy), command_of(upstream, settings)

    def at(key: str, message: str) -> Problem:
        return document.problem(tuple(key.split(".", 1 if key.startswith("owns") else 2)), message)

    report.errors += unreadable_ca(upstream.ca_file)
    if serving and not report.errors and not (upstream.url or settings.upstream or command):
        report.warnings.append(at("upstream.url", f"tenant {policy.tenant} has no vendor; serve needs --upstream"))
    if policy.webhook and policy.webhook.format == "json" and policy.webhook.secret is None:
        report.warnings.append(at("webhook.secret", "is not set, so calls will not be signed"))
    if (source := upstream.profile or settings.profile) is None and loaded.source is not None:
        report.warnings.append(at("upstream.profile", "is not set; give --profile to check the policy against one"))
    if (profile := _profile(report, source)) is None:
        return None
    if command and profile.mcp is None:
        report.errors.append(at("upstream.profile", f"a command needs an MCP profile, and {source} is none"))
    report.errors += [at(key, message) for key, message in misfits(loaded, profile)]
    report.warnings += [at(key, message) for key, message in shortfalls(policy, profile)]
    return TenantPlan(loaded, profile, upstream.url or settings.upstream or "", None)


def _run_cases(report: Report, path: Path, plans: list[TenantPlan], settings: Settings) -> None:
    document = Document(path, Cases)
    cases = document.validate()
    plan = next((plan for plan in plans if plan.loaded.source and is_about(path, plan.loaded.source)), None)
    if plan is None:
        message = f"cannot be run: it needs a sound policy {Path(path.stem).stem}.yaml beside it, and a profile"
        raise ConfigError([Problem(path, None, "", message)])
    tenant = offline_tenant(plan, settings)
    for number, case in enumerate(cases.cases):
        if failure := _failure(tenant, case, cases.headers):
            report.errors.append(document.problem(("cases", number), f"{case.name}: {failure}"))
        else:
            report.passed += 1


def _failure(tenant: Tenant, case: Case, common: dict[str, str]) -> str | None:
    method, target = case.request.split(" ")
    headers = CIMultiDict(common)
    headers.update(case.headers)
    body = b"" if case.body is None else json.dumps(case.body, default=str).encode()
    try:
        ttls = rehearse(tenant, Request(method, target, headers, body)).ttls
    except Refusal as refusal:
        return None if refusal.reason == case.expect else f"expected {case.expect}, got {refusal.reason}: {refusal}"
    if case.expect != "admitted":
        return f"expected {case.expect}, but it is admitted"
    if case.ttl is not None and not (ttls and all(math.isclose(ttl or 0, case.ttl) for ttl in ttls)):
        got = ", ".join("none" if ttl is None else f"{ttl:g} s" for ttl in ttls) or "none"
        return f"expected a TTL of {case.ttl:g} s, got {got}"
    return None
