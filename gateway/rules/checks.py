"""Matching one round of reads after a forget against the record's versions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from gateway.rules import versions
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Lag, barrier_status, precedes
from gateway.rules.forgets import BY_ID, ForgetEvidence, Hits, Shown, judge_forget, least_gone, read_as
from gateway.rules.match import MatchKind, Observation, ReadOutcome, awaits_a_write, match
from gateway.rules.plans import Kinship, Subject, awaits_condemned, kinship
from gateway.rules.records import Entry, unique
from gateway.rules.targets import Target
from gateway.rules.verdicts import SUPERSEDED, Reason, pending

MOST_ATTEMPTS = 3
IsTaken = Callable[[str, str | None], bool]
"""Whether an address is another record's by now; and with a fingerprint, whether that record accounts for it."""


class Hit(NamedTuple):
    id: str
    seen: Observation
    text: str | None = None
    marked: bool = False
    """It is as the tombstone call leaves it."""


class Reading(Struct):
    outcome: ReadOutcome
    started: float
    position: int | None = None
    hits: Sequence[Hit] = ()
    """Of a list or search, those under any of the record's addresses."""
    chunks: Mapping[str, str | None] = {}
    """The fingerprints of pieces of its text, by their ids."""
    copies: int = 0


class Round(Struct, kw_only=True):
    now: float
    addresses: Mapping[str, Reading]
    surfaces: Mapping[str, Sequence[Reading]] = {}
    """A search is asked once for each text."""
    landed: Collection[str] = ()
    """The queued writes that had ended before these reads."""
    searched: Collection[str | None] = ()
    """The fingerprints of those texts."""
    last: bool = False


class Surfaces(NamedTuple):
    """What the profile says of them."""

    searches: Collection[str] = ()
    archives: Sequence[str] = ()
    folds: Collection[str] = ()
    residue: bool = False
    sampled: Sequence[str] = ()


class Check(Struct):
    """Leaves the verdict, and the addresses to be deleted again, in the target; and what it learns in the entry."""

    target: Target
    entry: Entry
    reads: Round
    lag: Lag
    surfaces: Surfaces = Surfaces()
    aliases: Collection[str] = ()
    """The keys of its other spellings."""
    is_taken: IsTaken = lambda *_: False
    superseded: bool = False

    def judge(self) -> None:
        target, reads, texts = self.target, self.reads, self.target.texts
        self._note_landings()
        target.shown_as = {name: self._by_address(name, read) for name, read in reads.addresses.items()}
        target.shown = {BY_ID: target.shown_as.pop(target.id)}
        for name, readings in () if target.missed else reads.surfaces.items():
            target.shown[name] = least_gone([self._on_surface(name, read) for read in readings])
        self._discount_other_texts()
        evidence = ForgetEvidence(
            surfaces=target.shown,
            controls=target.controls,
            spellings=target.shown_as,
            missed=target.missed,
            awaiting_write=awaits_condemned(self.entry, target.acknowledgement.at if target.acknowledgement else 0.0),
            archives=self.surfaces.archives,
            sampled=self.surfaces.sampled,
            residue=self.surfaces.residue,
            soft=target.at_vendor == "soft" and target.shown[BY_ID] is not Shown.PRESENT,
        )
        target.doomed = ()
        if target.texts != texts:
            # A narrow read asks for the old text, and would miss the new.
            target.widen(target.narrowed)
        if self.superseded:
            target.judgement = SUPERSEDED
        elif target.texts != texts and not reads.last:
            # The searches must show the new text before it is deleted, to be worth anything after.
            target.judgement = pending(Reason.STILL_CHECKING)
        else:
            target.judgement = judge_forget(evidence)
            if evidence.survives and target.hidden and target.sent < MOST_ATTEMPTS:
                target.doomed = self._survivors()

    def _barrier_status(self, acknowledgement: Acknowledgement | None, read: Reading) -> BarrierStatus:
        return barrier_status(
            acknowledgement or Acknowledgement(type="none", at=0), read.started, read.position, self.lag.bound
        )

    def _note_landings(self) -> None:
        read = self.reads.addresses[self.target.id]
        for version in self.entry.versions:
            passed = (
                version.acknowledgement is not None
                and self._barrier_status(version.acknowledgement, read) is BarrierStatus.PASSED
            )
            if version.lands_until is not None and (passed or version.write in self.reads.landed):
                versions.note_landed(version, self.reads.now)

    def _discount_other_texts(self) -> None:
        """That a search misses the text which a lagging replica showed says nothing of the text that was deleted."""
        current, shown = self.entry.current, self.target.shown
        if current and self.target.earlier is None and {*current.fingerprints}.isdisjoint(self.reads.searched):
            shown |= {name: Shown.NOT_ASKED for name in self.surfaces.searches if shown.get(name) is Shown.GONE}

    def _survivors(self) -> tuple[str, ...]:
        target = self.target
        names = [name for name, shown in target.shown_as.items() if shown is Shown.PRESENT]
        if target.shown[BY_ID] is Shown.PRESENT or (not names and target.shown[BY_ID] is Shown.GONE):
            names.insert(0, self.entry.id if self._gives_another(target.id) else target.id)
        safe = not awaits_a_write(self.entry, self.reads.now)
        return tuple(name for name in names if safe and not self.is_taken(name, None) and not self._gives_another(name))

    def _gives_another(self, address: str) -> bool:
        read = self.reads.addresses.get(address)
        return read is None or (bool(read.hits) and not any(map(self._is_own, read.hits)))

    def _by_address(self, address: str, read: Reading) -> Shown:
        if self._gives_another(address):
            read = Reading(ReadOutcome.ABSENT, read.started, read.position)
        return self._read_as(BY_ID if address == self.target.id else None, read)

    def _on_surface(self, name: str, read: Reading) -> Shown:
        target, entry = self.target, self.entry
        for hit in read.hits if name in self.surfaces.folds else ():
            if hit.seen.key != target.key and hit.id.lower() == target.id.lower():
                target.shown_as[hit.id] = Shown.OTHER_SPELLING
        versions.note_chunks(entry, read.chunks)
        pieces = {piece for version in entry.versions for piece in version.chunks}
        known_chunks = sum(hit.seen.fingerprint in pieces for hit in read.hits)
        return self._read_as(name, read, strays=len(read.chunks) + read.copies + known_chunks)

    def _is_own(self, hit: Hit) -> bool:
        subject = Subject(self.target.key, self.entry, None, self.aliases)
        text = None if hit.seen.marker else hit.seen.fingerprint
        return kinship(subject, hit.id, hit.seen) is Kinship.SAME and not self.is_taken(hit.id, text)

    def _read_as(self, surface: str | None, read: Reading, strays: int = 0) -> Shown:
        hits = [hit for hit in read.hits if self._is_own(hit)]
        left = [hit for hit in hits if not hit.marked]
        own = sum([self._is_condemned(surface, hit) for hit in left])
        counts, last = Hits(own + strays, len(hits) - len(left), len(left) - own), self.reads.last
        return read_as(
            read.outcome,
            self._barrier_status(self.target.acknowledgement, read),
            counts,
            last=last or not self.target.sent,
        )

    def _is_condemned(self, surface: str | None, hit: Hit) -> bool:
        """Such a hit is also a control: this read has now shown the record, before the one that will find it gone."""
        target, entry, seen = self.target, self.entry, hit.seen
        if (
            precedes(seen, target.acknowledgement)
            and target.hidden
            and not seen.marker
            and seen.fingerprint is not None
        ):
            versions.note_earlier(entry, seen.fingerprint, seen.started)
        found = match(seen, entry, self.lag)
        if not all(version.condemned for version in found.versions):
            self.superseded |= seen.by_id
            return False
        # A list or search may hold any old text of the record. Only a read by id shows that text is newer.
        if not (found.versions or seen.marker) and (
            seen.by_id or found.kind is MatchKind.FOREIGN or not entry.versions
        ):
            return False
        if seen.by_id and (version := found.only) is not None and version.lands_until is not None:
            versions.note_seen(version, seen)
            versions.add(entry, version)
            # If it has landed, no delete has been sent since.
            target.sent = target.sent if version.lands_until else 0
        if found.versions and surface in (BY_ID, None):
            target.texts = unique(target.texts, [hit.text])
        target.missed, target.controls = False, unique(target.controls, [surface])
        return True
