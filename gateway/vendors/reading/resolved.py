"""Reading a record's resolved scope and lifetime from a read-back."""

from email.utils import parsedate_to_datetime

from gateway.rules.scope import Labels, Placement
from gateway.rules.writes import Resolved
from gateway.vendors.profile.kinds import Resolve
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.profile.scopes import ScopeModel
from gateway.vendors.profile.selectors import is_stated, select, select_each
from gateway.vendors.transports.wire import View


def read_resolved(spec: Resolve, scope: ScopeModel, view: View, found_under: Labels | None = None) -> Resolved:
    """Raises ValueError if the reply lacks what the profile promised: that is no evidence of anything."""
    now, placement = _store_clock(spec, view), _placement(spec, scope, view, found_under or {})
    resolved = Resolved(placement=placement, age_is_exact=spec.now is not None)
    if now is not None and (written_at := select(spec.written_at, view)) is not None:
        resolved.written_at = moment(written_at)
        resolved.age = now - resolved.written_at
    if spec.expiry is None:
        return resolved
    if now is None or not (spec.omits_nulls or is_stated(spec.expiry.at, view)):
        raise ValueError("no expiry, or no clock")
    expiry = select(spec.expiry.at, view)
    resolved.shows_expiry = True
    resolved.remaining = None if expiry is None else spec.expiry.seconds_left(expiry, now)
    return resolved


def _store_clock(spec: Resolve, view: View) -> float | None:
    if spec.now is not None:
        return moment(select(spec.now, view))
    if spec.expiry is None and spec.written_at is None:
        return None
    date = view["headers"].get("Date")
    return None if date is None else parsedate_to_datetime(date).timestamp()


def _placement(spec: Resolve, scope: ScopeModel, view: View, found_under: Labels) -> Placement | None:
    if not spec.scope:
        return None
    level = select(spec.level, view)
    if spec.level is not None and level is None:
        raise ValueError("no level")
    placement = scope.place(found_under | scope.flatten(select_each(spec.scope, view)), level)
    if not spec.omits_nulls:
        for name, selector in spec.scope.items():
            if name not in placement.shared and not is_stated(selector, view):
                raise ValueError(f"no {name}")
    return placement
