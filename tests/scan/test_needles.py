import csv
import io
import json
import pickle
import unicodedata
from urllib.parse import quote

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.vendors.storage.scan.matcher import Matcher
from gateway.vendors.storage.scan.needles import Needle

pack = msgspec.msgpack.encode


def as_csv(text):
    csv.writer(line := io.StringIO()).writerow([text])
    return line.getvalue().encode()


WRITERS = {
    "plain": str.encode,
    "JSON": lambda text: json.dumps(text).encode(),
    "JSON in UTF-8": msgspec.json.encode,
    "JSON in JSON in JSON": lambda text: json.dumps(json.dumps(json.dumps(text))).encode(),
    "JSON of PHP": lambda text: json.dumps(text).replace("/", "\\/").encode(),
    "JSON of Go": lambda text: msgspec.json.encode(text).replace(b"<", b"\\u003c").replace(b">", b"\\u003e"),
    "repr": lambda text: repr([text]).encode(),
    "MessagePack": lambda text: pack({"said": [text, 1]}),
    "JSON in MessagePack": lambda text: pack([json.dumps(text)]),
    "pickle": lambda text: pickle.dumps([text]),
    "URL": lambda text: quote(text).encode(),
    "CSV": as_csv,
    "SQL": lambda text: text.replace("'", "''").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
TEXTS = [
    'she said "it\'s <b>a/b</b>"',
    "Zoë's café\nis\tin 東京 🙂",
    "C:\\new\\\\table\\",
    ".*[a-z]+ (100%) $^",
    "한국어 문장도 찾을 수 있어야 한다 " * 3,
    '\\"é\\\n' * 40 + "and its end",
    "a long memory, " * 40 + "and its end",
]


def count(needle, data):
    return len(list(Matcher([needle]).matches(data)))


@pytest.mark.parametrize("text", TEXTS, ids=lambda text: ascii(text[:12]))
@pytest.mark.parametrize("kind", [Needle, Needle.subject])
def test_a_value_is_found_in_every_spelling(kind, text):
    matcher = Matcher([kind(text)])
    assert [name for name, write in WRITERS.items() if not any(matcher.matches(write(text)))] == []
    assert [name for name, write in WRITERS.items() if any(matcher.matches(write(text[:-3] + "___")))] == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(min_size=1, max_size=10).filter(str.strip), st.sampled_from(["plain", "JSON", "MessagePack", "URL"]))
def test_any_text_is_found(text, writer):
    assert count(Needle(text), WRITERS[writer](f"before {text} after"))


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Ann@Example.com", "ann@example.COM"),
        ("привет", "ПРИВЕТ"),
        ("ΟΔΟΣ", "οδος"),
        ("straße", "STRASSE"),
        (" door code\n", "door code"),
        ("иван живёт в москве", "Иван живёт в Москве"),
        ("cafe\u0301", "café"),
        ("\u1112\u1161\u11ab", "한"),
        ("5 \u212b \uf900", "5 \u212b \uf900"),
        ("a\u2003b\x1cc", "a\u2003b\x1cc"),
    ],
)
def test_case_and_composition_do_not_matter_in_a_text(text, stored):
    assert count(Needle(text), stored.encode()) == count(Needle(text), json.dumps(stored).encode()) == 1


@pytest.mark.parametrize(
    ("data", "is_there"),
    [
        (b"ann", True),
        (b"memories.ann", True),
        (b"user_id=ann&run_id=1", True),
        (b'"hello\\nann"', True),
        (b"to%20ann", True),
        (pack(["ann", 65]), True),
        (pack("ann" + " x" * 31), True),
        (b"anna", False),
        (b"joann", False),
        (b"Ann", False),
        (pack({"channel": "anna"}), False),
    ],
)
def test_a_subject_is_a_whole_word(data, is_there):
    assert count(Needle.subject("ann"), data) == is_there


def test_each_of_several_needles_is_told_apart():
    needles = [Needle("door code"), Needle("code is"), Needle("absent"), Needle.subject("Door")]
    matches = Matcher(needles).matches(b"door code is; DOOR CODE")
    assert list(matches) == [(0, 0, 9), (0, 14, 23), (1, 5, 12)]


def test_texts_from_one_template_do_not_each_have_the_others_confirmed():
    texts = [f"In an earlier conversation the user said {number:04} and then left the room" for number in range(200)]
    matcher, data = Matcher([Needle(text) for text in texts]), json.dumps(texts).encode()
    assert [match.needle for match in matcher.matches(data)] == list(range(200))
    assert len(matcher.sieve.ends_in(data)) == 200


def test_a_needle_does_not_show_its_value():
    assert "4711" not in repr(Needle("4711"))
