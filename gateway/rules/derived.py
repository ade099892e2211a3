"""Records that a vendor has made from others. One ends with the last of its sources, and stays while any is live."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from gateway.rules.barriers import Lag
from gateway.rules.match import Observation, match
from gateway.rules.records import Entry, State
from gateway.rules.visibility import why_hidden

Sources = Mapping[str, Collection[str]]
"""For the key of each derived record, the keys of those that it was made from."""


def orphans(sources: Sources, ended: Collection[str]) -> set[str]:
    """The records whose sources have all ended, or are orphans themselves."""
    live = {key: set(its_sources) for key, its_sources in sources.items()}
    made_from = defaultdict(list)
    for key, its_sources in live.items():
        for source in its_sources:
            made_from[source].append(key)
    found, waiting = set(), list(ended)
    while waiting:
        source = waiting.pop()
        for key in made_from.pop(source, ()):
            live[key].remove(source)
            if not live[key]:
                found.add(key)
                waiting.append(key)
    return found


def may_have_ended(entry: Entry | None, parent: str | None, now: float) -> bool:
    """For a source. `parent` is the record at whose forget, replacement or deadline it was noted, if any."""
    if parent is not None:
        return True
    return entry is not None and entry.state is not State.MISSED and (entry.gone or entry.is_due(now))


def worth_reading(sources: Sources, ended: Collection[str], suspects: Collection[str]) -> set[str]:
    """The suspects on which some record's fate depends."""
    at_stake = orphans(sources, {*ended, *suspects}) - orphans(sources, ended)
    return {source for key in at_stake for source in sources[key]}.intersection(suspects)


def has_ended(seen: Observation | None, entry: Entry | None, lag: Lag, now: float) -> bool:
    """For a suspect, after a read by id. It lives only if that shows it, and it would be served."""
    if seen is None:
        return True
    return entry is not None and why_hidden(seen, entry, match(seen, entry, lag), lambda _: True, now) is not None
