"""Whose a thread is."""

import pytest

from gateway.rules.thread_owners import SOMEBODY, OwnerEvidence, joined, owners_of, subjects_at


@pytest.mark.parametrize(
    ("in_checkpoints", "stated", "wrote_to", "owners"),
    [
        ([], (), (), ()),
        (["ann", "bob", "ann"], (), (), ("bob", "ann")),
        (["bob"], ("ann",), (), ("ann", "bob")),
        (["bob"], (), ("ann",), ("bob",)),
        ([], (), ("ann",), ("ann",)),
        ([], (), ("ann", "bob"), ()),
        ([], (), (SOMEBODY,), ()),
    ],
)
def test_a_stated_owner_comes_before_where_the_thread_wrote(in_checkpoints, stated, wrote_to, owners):
    assert owners_of(in_checkpoints, OwnerEvidence(stated=stated, wrote_to=wrote_to)) == owners


def test_a_thread_that_writes_to_many_subjects_keeps_a_short_note_and_has_no_owner():
    seen = OwnerEvidence()
    for name in ("ann", "ann", "bob", "carol", "ann"):
        seen = joined(seen, OwnerEvidence(wrote_to=(name,)))
    assert (len(seen.wrote_to), owners_of([], seen)) == (2, ())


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
