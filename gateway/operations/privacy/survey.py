"""An operator's pass over a selection, which changes nothing."""

import difflib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from gateway.audit.decisions import timestamp
from gateway.guards.bulk.coverage import beyond_the_tenant, gaps_around
from gateway.guards.bulk.held_copies import HeldCopy, held_copies
from gateway.guards.bulk.matches import Found, matches
from gateway.guards.bulk.other_texts import gaps_for_the_text, rows_with_the_text
from gateway.guards.bulk.selection import Selection
from gateway.guards.facts import described
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.storage import rows_in
from gateway.guards.subjects import subject_patterns
from gateway.guards.tenant import Tenant
from gateway.operations.privacy.criteria import unmatched_rules
from gateway.rules.coverage import Gap, as_claims, in_a_sentence
from gateway.rules.records import Mode
from gateway.rules.scope import Labels, is_owned
from gateway.rules.selections import ANY, SUBJECT, Criteria, Facts, LegalHold, hold_on, owned_part
from gateway.rules.verdicts import Reason, Refusal
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.calls.scope_lists import known_paths
from gateway.vendors.storage.surface import Row

_RECORDS_READ_FOR_NAMES = 5000


class VendorDown(Refusal):
    """It has answered with a failure of its own, and has refused nobody."""


def require_access(failure: ReadResult | None) -> None:
    if failure is not None and failure.error is not None:
        raise failure.error
    if failure is not None and failure.unanswered and failure.reply is not None:
        advice = {
            ReadOutcome.REJECTED: "Set upstream.service_credential in the policy, or pass --vendor-header.",
            ReadOutcome.DENIED: "Say whose record it is with --scope.",
        }.get(failure.outcome, "Try again.")
        refusal = VendorDown if failure.reply.is_outage else Refusal
        raise refusal(Reason.CHECK_DENIED, f"It answered {failure.reply.status}. {advice}")


def _selection(tenant: Tenant, caller: Caller, scope: Labels, *, is_a_pattern: bool) -> Selection:
    return Selection(
        tenant, caller, scope, Mode.ERASE, [*tenant.profile.kinds.values()], True, is_a_pattern=is_a_pattern
    )


class Walk:
    """Over all the scopes of a selection. What the gateway or a storage surface keeps is asked for after the lists."""

    def __init__(self, tenant: Tenant, caller: Caller, criteria: Criteria, *, from_policy: bool = False) -> None:
        self._tenant, self._caller, self._criteria = tenant, caller, criteria
        pattern = from_policy or criteria.subject is not None
        self.selections = [_selection(tenant, caller, scope, is_a_pattern=pattern) for scope in criteria.scopes]

    @property
    def doubt(self) -> Reason | None:
        return next((each.doubt for each in self.selections if each.doubt), None)

    def require_access(self) -> None:
        """For the first scope. One of the others that may not be listed is a doubt, and is left out."""
        for selection in self.selections[:1]:
            require_access(selection.failure)

    @property
    def _allowed(self) -> list[Labels]:
        return [each.scope for each in self.selections if not each.unallowed]

    async def found(self) -> AsyncIterator[Found]:
        """One that lies in two scopes comes once."""
        seen = set()
        for selection in self.selections:
            async for page in matches(selection, self._criteria.conditions):
                shown = (each for each in page if each.read is not None or not selection.unallowed)
                for each in (each for each in shown if each.target.key not in seen):
                    seen.add(each.target.key)
                    yield each

    async def held_copies(self) -> list[HeldCopy]:
        return [each async for each in held_copies(self._tenant, replace(self._criteria, scopes=self._allowed))]

    async def rows(self) -> list[Row]:
        """Those that belong to no one record, and so meet no conditions."""
        tenant, scopes = self._tenant, [] if self._criteria.conditions.narrows else self._allowed
        return [
            {"storage": storage.name, **row}
            for storage in tenant.storage
            for scope in scopes
            for row in await rows_in(tenant, storage, scope, tenant.now())
        ]

    async def rows_with_the_text(self) -> list[Row]:
        return await rows_with_the_text(self._tenant, self._caller, replace(self._criteria, scopes=self._allowed))


async def gaps_of(tenant: Tenant, caller: Caller, criteria: Criteria) -> list[Gap]:
    gaps = [*unmatched_rules(tenant, criteria), *await beyond_the_tenant(tenant, caller, criteria)]
    return gaps + await gaps_around(tenant, caller, criteria.scopes)


async def try_access(tenant: Tenant, caller: Caller, criteria: Criteria) -> None:
    search = Selection(tenant, caller, criteria.scopes[0], Mode.ERASE, [tenant.profile.kind(None)], True)
    async for page in search.listed():
        if page:
            return
    require_access(search.failure)


def about_hold(tenant: Tenant, hold: LegalHold) -> dict[str, Any]:
    about = {"id": hold.id, "reason": hold.reason, "actor": hold.actor, "time": timestamp(hold.at)}
    return about | {"selection": described(tenant, hold.criteria)}


@dataclass
class Survey:
    ids: dict[str, str] = field(default_factory=dict)
    """By key."""
    rows: int = 0
    doubt: Reason | None = None
    holds: dict[str, LegalHold] = field(default_factory=dict)
    near: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """Only looked for if nothing was found."""

    def require_erasable(self, subject: str | None) -> None:
        if self.holds:
            named = ", ".join(f"{hold.id} ({hold.reason})" for hold in self.holds.values())
            raise Refusal(Reason.LEGAL_HOLD, f"Nothing was erased. Held by: {named}.")
        if subject is not None and not (self.ids or self.rows):
            near = f" Did you mean {', '.join(map(repr, self.near))}?" if self.near else ""
            doubt = f" The lists may be incomplete: {self.doubt}." if self.doubt else ""
            doubt += "".join(f" Not covered: {in_a_sentence(gap)}" for gap in as_claims(self.gaps))
            advice = "To certify that nothing is held, give the decision of a find to certificate."
            raise Refusal(
                Reason.NOTHING_SELECTED, f"Nothing was erased for the subject {subject!r}.{near}{doubt} {advice}"
            )


async def survey(tenant: Tenant, caller: Caller, criteria: Criteria) -> Survey:
    walk, holds, found = Walk(tenant, caller, criteria), await standing_holds(tenant), Survey()
    facts = []
    if holds or criteria.conditions.narrows:
        async for each in walk.found():
            found.ids[each.target.key] = each.target.id
            facts.append(each.facts)
    else:
        for selection in walk.selections:
            found.ids |= {each.target.key: each.target.id async for page in selection.candidates() for each in page}
    walk.require_access()
    rows, copies = await walk.rows(), await walk.held_copies()
    facts += [*(Facts([row["scope"]]) for row in rows), *(each.facts for each in copies)]
    found.ids = {each.key: each.record.id for each in copies} | found.ids
    found.holds = {hold.id: hold for hold in holds if any(hold_on([hold], each) for each in facts)}
    found.rows, found.doubt = len(rows), walk.doubt
    if not found.ids and not rows:
        found.near, found.gaps = await near_names(tenant, caller, criteria), await gaps_of(tenant, caller, criteria)
        found.gaps += await gaps_for_the_text(tenant, caller, criteria)
    return found


async def near_names(tenant: Tenant, caller: Caller, criteria: Criteria) -> list[str]:
    """Of the subjects that the first pages of the lists show, those that a mistyped name may have meant."""
    if (subject := criteria.subject) is None:
        return []
    names = set()
    for pattern in subject_patterns(tenant):
        places = {name: value.partition(SUBJECT) for name, value in pattern.items() if SUBJECT in value}
        scope = owned_part(pattern | dict.fromkeys(places, ANY), tenant.owns)
        for labels in await _scopes_in(tenant, caller, scope) if scope else ():
            found = ((labels.get(name, ""), first, last) for name, (first, _, last) in places.items())
            names |= {
                label.removeprefix(first).removesuffix(last)
                for label, first, last in found
                if is_owned(labels, tenant.owns)
            }
    spellings = {name: name.casefold() for name in sorted(names - {subject, ""})}
    close = difflib.get_close_matches(subject.strip().casefold(), {*spellings.values()}, cutoff=0.6)
    return [name for each in close for name, folded in spellings.items() if folded == each]


async def _scopes_in(tenant: Tenant, caller: Caller, scope: Labels) -> list[Labels]:
    if (paths := await known_paths(tenant.vendor, tenant.profile.kind(None), scope, caller)) is not None:
        return paths
    found: list[Labels] = []
    async for page in _selection(tenant, caller, scope, is_a_pattern=True).candidates():
        found += [each.target.labels for each in page]
        if len(found) > _RECORDS_READ_FOR_NAMES:
            break
    return found
