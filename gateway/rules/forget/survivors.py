"""The addresses that still give a record after its forget, and may be sent another."""

from gateway.rules import versions
from gateway.rules.authority import Authority, is_for_own_work, may_delete
from gateway.rules.forget.evidence import Rivals, SurfaceRead
from gateway.rules.forget.hits import Scene, Sort, gives_another, is_anothers_address, sort_of
from gateway.rules.forget.meant import is_a_copy_that_must_stay, is_dated_otherwise, is_meant_as_indexed, is_selected
from gateway.rules.forget.request import Source
from gateway.rules.forget.same_record import is_named_by_an_alias
from gateway.rules.forget.verdicts import BY_ID, Shown
from gateway.rules.match import Observation, awaits_a_write, shows_a_replaced_text
from gateway.rules.records import Identity


def survivors_of(scene: Scene) -> dict[str, Authority]:
    record, context = scene.record, scene.context
    if awaits_a_write(scene.entry, context.now) or record.target.is_only_for_its_rows:
        return {}
    store, selected = context.kind(record.target).store, is_selected(record.target, record.before, context)
    survivors = {}
    for address in _addresses_to_try(scene):
        read = scene.reads.addresses.get(address)
        if read is None or _may_hold_another_record(address, read, scene):
            continue
        seen = read.hits[0].seen if read.hits else None
        authority = may_delete(context.terms.cause, scene.entry, seen, store, context.now, selected=selected)
        if authority is not None:
            survivors[address] = authority
    return survivors


def _may_hold_another_record(address: str, read: SurfaceRead, scene: Scene) -> bool:
    seen = read.hits[0].seen if read.hits else None
    if any(sort_of(hit, scene) not in (Sort.CONDEMNED, Sort.MARKED) for hit in read.hits):
        return True
    if seen is not None and (_is_written_again(seen, scene) or is_dated_otherwise(scene.record.target, read.hits[0])):
        return True
    if seen is not None and (
        is_a_copy_that_must_stay(scene.record.target, seen, scene.context) or _has_replaced_its_marker(seen, scene)
    ):
        return True
    return (
        is_anothers_address(address, scene)
        or _is_anothers_alias(address, seen, scene)
        or _is_a_namesake(address, scene)
        or any(_is_an_unselected_namesake(hit.id, scene) for hit in read.hits)
    )


def _has_replaced_its_marker(seen: Observation, scene: Scene) -> bool:
    """This forget was only to remove the gateway's own marker, so a text there has come back since."""
    kind = scene.context.kind(scene.record.target)
    was_a_marker = is_for_own_work(scene.record.authority) and kind.rewrite == "marker"
    return was_a_marker and not seen.marker and not kind.store.exclusive


def _is_written_again(seen: Observation, scene: Scene) -> bool:
    """A record that is only derived from what was named is meant as it was, and not as whatever its id holds."""
    record, context = scene.record, scene.context
    if not record.target.derived_from or context.kind(record.target).store.exclusive:
        return False
    return shows_a_replaced_text(seen, scene.entry, context.tenant.lag)


def _is_anothers_alias(address: str, seen: Observation | None, scene: Scene) -> bool:
    """The last write to take it was another record's, and has the text that it gives."""
    holder = scene.rivals.get(address, Rivals()).with_that_alias
    if holder is None or scene.context.tenant.key_of(address) == scene.record.target.key:
        return False
    return versions.has_good_write(holder, 0.0, seen.fingerprint if seen and not seen.marker else None)


def _is_a_namesake(address: str, scene: Scene) -> bool:
    """Its own id no longer shows the write and another spelling still answers, so the vendor keeps the two apart.

    Late work covers only the record that it is about, and so does a forget that has not named its id in any spelling.
    """
    record, context = scene.record, scene.context
    by_alias = is_named_by_an_alias(record.target, scene.entry, context.tenant.key_of)
    if not (by_alias or is_meant_as_indexed(record.target, context)) or record.after.surfaces[BY_ID] is Shown.PRESENT:
        return False
    return address != record.target.id and context.tenant.key_of(address) == record.target.key


def _is_an_unselected_namesake(record_id: str, scene: Scene) -> bool:
    """A bulk forget names no id, so it covers another spelling only if the vendor's list of the scope shows that."""
    target, context = scene.record.target, scene.context
    if target.source not in (Source.SELECTED, Source.UNLISTED) or scene.record.after.surfaces[BY_ID] is Shown.PRESENT:
        return False
    if record_id == target.id or context.tenant.key_of(record_id) != target.key:
        return False
    lists = scene.reads.surfaces.get(context.kind(target).listing or "", ())
    return not any(hit.id == record_id for read in lists for hit in read.hits)


def may_be_reused(scene: Scene) -> bool:
    """A delete of such an id, while it gives nothing, could only take what another client writes there next."""
    store = scene.context.kind(scene.record.target).store
    return store.identity is not Identity.VENDOR_ID and not store.exclusive


def _addresses_to_try(scene: Scene) -> list[str]:
    """Those that give the record. If only a list or a search has it, its own id is all that there is to try."""
    after, own = scene.record.after, scene.record.target.id
    spellings = [address for address, shown in after.spellings.items() if shown is Shown.PRESENT]
    by_id = after.surfaces[BY_ID]
    if by_id is not Shown.PRESENT and (spellings or by_id is not Shown.GONE or may_be_reused(scene)):
        return spellings
    return [scene.entry.id if gives_another(scene.reads.addresses[own], scene) else own, *spellings]
