"""What differs between the story at the bare vendor and the story through the guards, and whose fault that is."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from gateway.rules.forget.verdicts import BY_ID
from gateway.tools.inspection.bench import Bench
from gateway.tools.inspection.card import Finding, Grade, Untestable
from gateway.tools.inspection.comparison import Role, Story
from gateway.tools.inspection.guarded import Direct, Guards, OwnGuards
from gateway.tools.inspection.reads import Reads, Shown, unguarded_routes_with
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.routes import Action

_ASK_FOR_IT = "If the vendor names a hit's sources on request, use also_asks."
_TIE_IT = "add a collection for that part of the reply, or state the parent under record.derived_from"


@dataclass
class Stories:
    direct: Story
    guarded: Story

    def require(self, *roles: Role) -> None:
        for role in roles:
            if why := self.direct.skipped.get(role) or self.guarded.skipped.get(role):
                raise Untestable(why)


async def play(bench: Bench, requests: Requests, guards: OwnGuards, model: Sample) -> Stories:
    direct = Story(bench, requests, Direct(bench), Direct(bench))
    stories = Stories(direct, Story(bench, requests, guards.default, guards.rejecting))
    await asyncio.gather(stories.direct.play(model), stories.guarded.play(model))
    return stories


def _listed(routes: Iterable[str]) -> str:
    return ", ".join(sorted(routes))


async def replies(stories: Stories) -> list[Finding]:
    """Compares the replies. The guards must take each request that the vendor takes (`same`, `refused`), and read each
    reply (`unreadable`).
    """
    direct, guarded, findings = stories.direct, stories.guarded, []
    for why in sorted({str(why) for role, why in guarded.refused.items() if role not in direct.skipped}):
        detail = "The vendor takes a request that the guards do not send."
        findings.append(Finding("replies", Grade.FAULT, "refused", detail, f"a good request is refused: {why}"))
    looks = [*guarded.before.values(), *guarded.after.values()]
    for route, why in {route: why for shown in looks for route, why in shown.unreadable.items()}.items():
        detail = f"The vendor answers {route}, and the guards give 502."
        findings.append(Finding("replies", Grade.FAULT, "unreadable", detail, f"{route}: {why}"))
    return findings or [Finding("replies", Grade.OK, "same", "The guards refuse nothing that the vendor takes.")]


async def bystanders(stories: Stories) -> list[Finding]:
    """Looks for the owner's other record, and for the new text of the replaced one (`served`, `hidden`, `lost`)."""
    stories.require(Role.BYSTANDER)
    return _still_served("bystanders", stories, Role.BYSTANDER, Role.REPLACEMENT)


async def equal_texts(stories: Stories) -> list[Finding]:
    """Looks for the text that two other owners wrote, before and after the first deleted it. The guards run under
    `reanimation: reject` for this (`served`, `hidden`, `lost`).
    """
    stories.require(Role.TWIN)
    return _still_served("equal_texts", stories, Role.TWIN, Role.LATECOMER)


def _still_served(check: str, stories: Stories, *roles: Role) -> list[Finding]:
    direct, guarded, findings = stories.direct, stories.guarded, []
    for role in (role for role in roles if role in direct.after and role in guarded.after):
        if hidden := direct.after[role].routes - guarded.after[role].routes - guarded.after[role].unreadable.keys():
            detail = f"The vendor gives {role} on {_listed(hidden)}, and the guards do not."
            error = f"{role} is not served on {_listed(hidden)}; see that the address and the scope tell records apart"
            findings.append(Finding(check, Grade.FAULT, "hidden", detail, error))
        if lost := direct.before.get(role, Shown()).routes - direct.after[role].routes:
            detail = f"With no gateway, a delete also takes {role} off {_listed(lost)}."
            findings.append(Finding(check, Grade.FAULT, "lost", detail))
    shown = guarded.after[roles[0]].routes
    if not findings and not shown:
        raise Untestable("No read route gave the record.")
    return findings or [Finding(check, Grade.OK, "served", f"Served as by the vendor, on {_listed(shown)}.")]


async def after_delete(stories: Stories) -> list[Finding]:
    """Looks for the deleted text on every read route, and on each prose route that is a `GET` or `safe` (`gone`;
    `hidden` if only the guards take it away; `served` if a better profile would; `survives` if none could; `in_prose`).
    """
    return await _no_longer_served("after_delete", stories, Role.DELETED)


async def after_replacement(stories: Stories) -> list[Finding]:
    """Looks likewise for the text that was replaced, except in the record's history (`gone`, `hidden`, `served`,
    `survives`, `in_prose`).
    """
    return await _no_longer_served("after_replacement", stories, Role.REPLACED)


async def _no_longer_served(check: str, stories: Stories, role: Role) -> list[Finding]:
    stories.require(role)
    story, findings = stories.guarded, []
    if not (before := story.before[role].routes):
        raise Untestable("No read route gave the record, so their silence proves nothing.")
    direct, guarded = stories.direct.after[role], story.after[role]
    if role is Role.DELETED:
        kept, served, beyond_help = direct.routes, guarded.routes, guarded.untraceable
    else:
        kept, served = direct.outside_histories, guarded.outside_histories
        beyond_help = guarded.untraceable | guarded.as_itself
    if untied := served - beyond_help:
        detail = f"The vendor keeps {role}, and the guards serve it on {_listed(untied)}."
        findings.append(Finding(check, Grade.FAULT, "served", detail, _untied(role, untied)))
    if beyond_help:
        detail = f"The vendor keeps {role} on {_listed(beyond_help)}, and nothing in those replies gives it away."
        advice = f" {_ASK_FOR_IT}" if guarded.untraceable else ""
        findings.append(Finding(check, Grade.FAULT, "survives", detail + advice))
    if hidden := kept - served:
        detail = f"The vendor keeps {role} on {_listed(hidden)}. The guards take it out."
        findings.append(Finding(check, Grade.LIMIT, "hidden", detail))
    prose = await unguarded_routes_with(story.bench, story.requests, story.samples[role], Action.PROSE)
    if in_prose := {*prose, *guarded.in_prose}:
        detail = f"The vendor keeps {role} on {_listed(in_prose)}. Only `routes.prose: refuse` shuts that."
        findings.append(Finding(check, Grade.LIMIT, "in_prose", detail))
    return findings or [Finding(check, Grade.OK, "gone", f"Gone from {_listed(before)}.")]


def _untied(what: str, routes: Iterable[str]) -> str:
    return f"nothing ties {what} on {_listed(routes)} to its record; {_TIE_IT}"


async def pass_routes(stories: Stories) -> list[Finding]:
    """Looks for a live record's text on each route whose action is `pass` (`silent`, `show_text`)."""
    stories.require(Role.BYSTANDER)
    story = stories.direct
    if routes := await unguarded_routes_with(story.bench, story.requests, story.samples[Role.BYSTANDER], Action.PASS):
        error = f"{_listed(routes)}: a route that gives memory text is a read, or else prose"
        return [Finding("pass_routes", Grade.FAULT, "show_text", f"The text shows on {_listed(routes)}.", error)]
    return [Finding("pass_routes", Grade.OK, "silent", "None that could be asked gives a record's text.")]


async def ignored_delete(bench: Bench, requests: Requests, guards: Guards, model: Sample) -> list[Finding]:
    """Sends a delete through the guards and keeps it from the vendor, which is what a faulty one would make of it. Then
    looks for the text on every read route (`hidden`, `served`, `untraceable`).
    """
    sample, check = await bench.write(bench.sample(model.kind)), "ignored_delete"
    if (call := requests.first(Action.FORGET, sample)) is None:
        raise Untestable("No call or example deletes one record of this kind.")
    await asyncio.sleep(bench.wait / 2)
    reads = Reads(bench, requests)
    if not (before := (await reads.of(sample, guards)).routes):
        raise Untestable("No read route gave the record, so their silence proves nothing.")
    guards.withhold(call, bench.request(sample, sample.kind.delete, sample.id))
    exchange = await guards.send(call)
    if exchange.reply is None or not call.route.accepts(exchange.reply):
        raise Untestable("The guards did not take the profile's `success` for the vendor's.")
    if (await bench.look(sample, BY_ID)).record is None:
        raise Untestable("The guards deleted the record by another call.")
    after = await reads.of(sample, guards)
    if served := after.routes - after.untraceable:
        detail = f"If the vendor ignored a delete, the guards would serve the text on {_listed(served)}."
        return [Finding(check, Grade.FAULT, "served", detail, _untied(Role.DELETED, served))]
    if after.untraceable:
        detail = f"Derived records do not name their source on {_listed(after.untraceable)}, so they would be served."
        return [Finding(check, Grade.LIMIT, "untraceable", f"{detail} {_ASK_FOR_IT}")]
    return [Finding(check, Grade.OK, "hidden", f"The guards would hide the text on {_listed(before)}.")]
