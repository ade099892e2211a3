"""Each quick way gives what the plain way gives."""

import json
import unicodedata
from urllib.parse import quote, urlencode

from hypothesis import given
from hypothesis import strategies as st

from gateway.rules.text import normalise
from gateway.vendors.profile.templates import RequestTemplate, query_string
from gateway.vendors.reading.bodies import parse_reply

TEXT = st.text() | st.text("aZ ~\t\n\x1c\x7f/")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(2**63, 2**200) | st.floats() | st.text('a"é\ud800'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(TEXT)
def test_normalising(text):
    assert normalise(text) == " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@given(st.dictionaries(TEXT, TEXT | st.integers() | st.lists(TEXT)))
def test_writing_a_query(query):
    assert query_string(query).removeprefix("?") == urlencode(query, doseq=True, quote_via=quote)


@given(JSON, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_reading_a_reply(document, encoding):
    text = json.dumps(document)
    assert json.dumps(parse_reply(text.encode(encoding))) == text


def test_a_changed_copy_of_a_template_does_not_build_the_original():
    template = RequestTemplate(call="POST /a", body={"kept": None, "left_out": "{{ x }}", "list": ["{{ x }}", None]})
    assert json.loads(template.build({}, {}).body) == {"kept": None, "list": [None]}
    assert template.model_copy(update={"body": {"b": 1}}).build({}, {}).body == b'{"b":1}'
