"""Which derived records have outlived their sources, and which sources are worth a read."""

import pytest

from gateway.rules.derived import orphans, worth_reading

SOURCES = {"fact": ["document"], "other fact": ["other"], "own": ["fact"], "shared": ["fact", "other fact"]}


@pytest.mark.parametrize(
    ("ended", "expected"),
    [
        ([], set()),
        (["fact"], {"own"}),
        (["document"], {"fact", "own"}),
        (["document", "fact"], {"fact", "own"}),
        (["document", "other"], set(SOURCES)),
    ],
)
def test_a_record_ends_with_the_last_of_its_sources(ended, expected):
    assert orphans(SOURCES, ended) == expected


def test_no_source_and_a_cycle_make_no_orphan():
    assert orphans({"alone": [], "a": ["b", "ended"], "b": ["a"]}, ["ended"]) == set()


def test_a_suspect_is_read_only_if_a_record_depends_on_it():
    assert worth_reading({"own": ["a"], "shared": ["b", "live"]}, [], ["a", "b"]) == {"a"}
