"""Whose a thread is."""

import pytest

from gateway.rules.thread_owners import SOMEBODY, OwnerEvidence, joined, owners_of, subjects_at


@pytest.mark.parametrize(
    ("runs", "owners"),
    [
        ("", ()),
        ("config:ann config:bob config:ann", ("bob", "ann")),
        ("context:ann config:bob", ("ann", "bob")),
        ("config:ann context:bob", ("ann", "bob")),
        ("context:ann config:bob context:ann", ("bob", "ann")),
        ("wrote:ann", ("ann",)),
        ("wrote:ann wrote:bob", ()),
        ("wrote:", ()),
        ("wrote:ann config:bob", ("ann", "bob")),
        ("config:ann wrote:ann", ("ann",)),
        ("config:ann wrote:ann wrote:faq", ("faq", "ann")),
        ("config:ann.lee wrote:", ("ann.lee",)),
        ("context:ann wrote:bob", ("bob", "ann", SOMEBODY)),
    ],
)
def test_the_last_owner_that_a_run_has_stated_counts_unless_later_writes_speak_against_it(runs, owners):
    in_checkpoints, seen = {}, OwnerEvidence()
    for checkpoint, run in enumerate(runs.split()):
        how, name = run.split(":")
        if how == "config":
            in_checkpoints[name] = str(checkpoint)
        else:
            evidence = {"stated" if how == "context" else "wrote_to": (name,)}
            seen = joined(seen, OwnerEvidence(**evidence, seen_at={name: str(checkpoint)}))
    assert owners_of(in_checkpoints, seen) == owners


def test_a_thread_that_writes_to_many_subjects_keeps_a_short_note_and_has_no_owner():
    seen = OwnerEvidence()
    for name in ("ann", "ann", "bob", "carol", "ann"):
        seen = joined(seen, OwnerEvidence(wrote_to=(name,)))
    assert (len(seen.wrote_to), owners_of({}, seen)) == (2, ())


@pytest.mark.parametrize(
    ("path", "subjects"),
    [
        (("notes", "user-ann", "deep"), ["ann"]),
        (("notes", "faq"), []),
        (("notes", "user-"), []),
        (("notes",), []),
        (("notes", "user-ann_lee"), [SOMEBODY]),
    ],
)
def test_the_subject_of_a_namespace(path, subjects):
    labels = {f"namespace.{depth}": label for depth, label in enumerate(path, 1)}
    assert subjects_at(labels, [{"namespace.1": "*", "namespace.2": "user-{subject}"}], "_") == subjects
