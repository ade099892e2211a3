"""Gathering what the conditions of a selection, and a legal hold, ask about a record."""

from typing import Any

from gateway.audit.decisions import timestamp
from gateway.guards.tenant import Tenant
from gateway.rules.records import Entry
from gateway.rules.scope import Labels
from gateway.rules.selections import Criteria, Facts
from gateway.rules.text import is_marker
from gateway.rules.writes import Resolved
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.records import Record


def has_timestamp(kind: Kind) -> bool:
    return (kind.record.time or kind.resolve.written_at) is not None


def facts_of(
    tenant: Tenant, entry: Entry, labels: Labels, record: Record | None = None, resolved: Resolved | None = None
) -> Facts:
    """`labels` are those of a context that reaches the record. They count only where nothing says whose it is."""
    reader, kind = tenant.vendor.records, tenant.profile.kind(entry.kind)
    stated = [
        reader.labels_of(record) if record else None,
        resolved.placement.labels if resolved and resolved.placement else None,
    ]
    known = [*(each.placement.labels for each in entry.versions if not each.condemned), entry.placement.labels]
    places = [*filter(None, (*stated, *known))] or [labels]
    places.append(tenant.profile.labels_in(kind, entry.id))
    if record is None or is_marker(record.content):
        return Facts(places, type=entry.type)
    record_type = reader.type_of(kind, record.document) or ""
    return Facts(places, record.content, record_type, _written(tenant, record, resolved), _earlier_places(record))


def _earlier_places(record: Record) -> list[Labels]:
    kind = record.kind
    owners = select(kind.owner_list.earlier_owners, record.document) if kind.owner_list else None
    return [{kind.lies_in[0]: owner} for owner in owners or ()]


def _written(tenant: Tenant, record: Record, resolved: Resolved | None) -> float | None:
    kind = record.kind
    if kind.record.time is None and kind.resolve.request is not None:
        return None if resolved is None or resolved.age is None else tenant.now() - resolved.age
    stated = select(kind.record.time, record.document) or select(kind.resolve.written_at, {"item": record.document})
    try:
        return moment(stated)
    except ValueError:
        return None


def described(tenant: Tenant, criteria: Criteria) -> dict[str, Any]:
    """For logs and receipts, which say only that a text was given."""
    conditions = criteria.conditions
    return {
        "subject": criteria.subject,
        "scopes": [*map(tenant.profile.scope.for_logs, criteria.scopes)],
        "by_text": conditions.text is not None,
        "type": conditions.type,
        "written_before": None if conditions.before is None else timestamp(conditions.before),
    }
