import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.policy.durations import LONGEST
from gateway.policy.values import parse_duration, split_address

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@pytest.mark.parametrize(
    ("seconds", "spellings"),
    [
        (300, [300, 300.0, "300", " 300 ", "3e2", "5m", "5 minutes", "5 Minutes", "5min", "300S", "PT5M", "pt300s"]),
        (5400, ["1h30m", "1h 30m", "1.5h", "1 hour and 30 minutes", "1 hour, 30 minutes", "PT1H30M"]),
        (0.25, ["250ms", ".25", "PT0.25S"]),
        (90000, ["1d1h", "P1DT1H", "90_000"]),
        (0, [0, "0s"]),
    ],
)
def test_spellings_of_a_duration(seconds, spellings):
    assert [parse_duration(spelling) for spelling in spellings] == [seconds] * len(spellings)


@pytest.mark.parametrize(
    ("cause", "values"),
    [
        ("negative", [-1, -0.5, "-5m", "-300"]),
        ("finite", [math.nan, math.inf, -math.inf]),
        ("100 years", [10**400, 1e300, "1e999", "101y"]),
        ("not a duration", [True, False, None, [], "", "nan", "inf", "soon", "1h30", "1:30", "1,5h", "P", "PT", "P1M"]),
        ("minutes or months", ["3M"]),
        ("unknown unit", ["2 months"]),
        ("each unit once", ["5m5m", "30m1h"]),
        ("too long", ["1" * 5000]),
    ],
)
def test_refused_durations(cause, values):
    for value in values:
        with pytest.raises(ValueError, match=cause):
            parse_duration(value)


@seeded
@given(st.integers(0, 999), st.integers(0, 99), st.integers(0, 99), st.integers(0, 99))
def test_every_notation_agrees(d, h, m, s):
    spellings = [f"{d}d{h}h{m}m{s}s", f"P{d}DT{h}H{m}M{s}S", f"{d} days {h} hours {m} minutes {s} seconds"]
    assert {parse_duration(spelling) for spelling in spellings} == {((d * 24 + h) * 60 + m) * 60 + s}


@seeded
@given(st.text() | st.text("0123456789.eE+-_ ,PTDHMSdhms") | st.floats() | st.integers())
def test_anything_is_a_sane_duration_or_a_value_error(value):
    try:
        seconds = parse_duration(value)
    except ValueError:
        return
    assert 0 <= seconds <= LONGEST


@pytest.mark.parametrize(
    ("text", "address"),
    [("127.0.0.1:8080", ("127.0.0.1", 8080)), ("[::1]:0", ("::1", 0)), ("localhost:65535", ("localhost", 65535))],
)
def test_addresses(text, address):
    assert split_address(text) == address


@pytest.mark.parametrize("text", ["8080", ":8080", "localhost", "::1:80", "[x]:80", "a:65536", "a:-1", "http://a:80"])
def test_refused_addresses(text):
    with pytest.raises(ValueError, match=r"HOST:PORT|out of range"):
        split_address(text)
