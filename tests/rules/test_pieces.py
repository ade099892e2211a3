"""Whether a text's pieces are all there."""

import pytest

from gateway.rules.pieces import make_up


@pytest.mark.parametrize(
    ("pieces", "are_all"),
    [
        (["one two", "three four"], True),
        (["three four", "one two three"], True),
        (["one two three four", "two"], True),
        (["one two", "three four", "five"], True),
        (["one", "three four"], False),
        (["two three four"], False),
        (["one two three"], False),
        ([], False),
    ],
)
def test_pieces_make_up_a_text_if_they_leave_out_only_white_space(pieces, are_all):
    assert make_up(" one two three four\n", pieces) is are_all
