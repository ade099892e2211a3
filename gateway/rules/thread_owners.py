"""Whose a thread is, from what its runs stated and from where they wrote."""

from collections.abc import Iterable, Mapping, Sequence

from gateway.rules.scope import Labels
from gateway.rules.selections import SUBJECT, covers, for_subject
from gateway.rules.stored import Stored

SOMEBODY = ""
"""A person whose name cannot be told."""


class OwnerEvidence(Stored, kw_only=True):
    """What a guarded store has seen of a thread's runs, and its checkpoints do not keep."""

    stated: tuple[str, ...] = ()
    """The owners that the runs were given, the latest last."""
    wrote_to: tuple[str, ...] = ()
    """The subjects in whose scopes they wrote."""
    seen_at: dict[str, str] = {}
    """For each of those names, the id of the checkpoint at which a run last gave it. Such ids sort by time."""


def joined(earlier: OwnerEvidence, later: OwnerEvidence) -> OwnerEvidence:
    # Two are enough to show that the writes name no one owner.
    wrote_to = _latest_last([*earlier.wrote_to, *later.wrote_to])[-2:]
    stated = _latest_last([*earlier.stated, *later.stated])
    seen_at = {name: at for name, at in earlier.seen_at.items() if name not in (*later.stated, *later.wrote_to)}
    seen_at = {name: at for name, at in (seen_at | later.seen_at).items() if name in (*stated, *wrote_to)}
    return OwnerEvidence(stated=stated, wrote_to=wrote_to, seen_at=seen_at)


def since(first_checkpoint: str | None, seen: OwnerEvidence) -> OwnerEvidence:
    """What was seen before a thread began is about an earlier one with its id, which the application has deleted."""
    earlier = {name for name, at in seen.seen_at.items() if first_checkpoint is not None and at < first_checkpoint}
    return OwnerEvidence(
        stated=tuple(name for name in seen.stated if name not in earlier),
        wrote_to=tuple(name for name in seen.wrote_to if name not in earlier),
        seen_at={name: at for name, at in seen.seen_at.items() if name not in earlier},
    )


def owners_of(in_checkpoints: Mapping[str, str], seen: OwnerEvidence) -> tuple[str, ...]:
    """The people who have used a thread. The last is its owner, which is SOMEBODY if the evidence conflicts.

    `in_checkpoints` has each owner that the checkpoints state, with the id of the last that does.
    Writes name the owner only where no run has stated one, and only if they all agree.
    """
    stated_at = {name: seen.seen_at.get(name, "") for name in seen.stated}
    stated_at |= {name: max(at, stated_at.get(name, "")) for name, at in in_checkpoints.items()}
    if not stated_at:
        return seen.wrote_to if len(seen.wrote_to) == 1 and SOMEBODY not in seen.wrote_to else ()
    stated = sorted(stated_at, key=stated_at.__getitem__)
    latest, written = stated[-1], [name for name in seen.wrote_to if name != SOMEBODY]
    users = _latest_last([*written, *stated])
    # A later run that states no owner has written only for others: it may be theirs, or an agent's.
    is_in_doubt = latest not in written and any(seen.seen_at.get(name, "") > stated_at[latest] for name in written)
    return (*users, SOMEBODY) if is_in_doubt else users


def _latest_last(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(reversed(dict.fromkeys(reversed(names))))


def subjects_at(labels: Labels, patterns: Iterable[Labels], dots_as: str | None) -> list[str]:
    """The subjects for which one of a policy's patterns covers these labels."""
    found = []
    for pattern in patterns:
        name, value = next((name, value) for name, value in pattern.items() if SUBJECT in value)
        before, _, after = value.partition(SUBJECT)
        subject = labels.get(name, "").removeprefix(before).removesuffix(after)
        if subject and covers(for_subject(pattern, subject), labels):
            # `ann_lee` may be that name, or how `ann.lee` is written.
            found.append(SOMEBODY if dots_as and dots_as in subject else subject)
    return found
