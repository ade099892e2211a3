"""The directory of the real Chroma."""

import subprocess

import pytest

from tests.scan.support import SECRET, report
from tests.vendors.processes import bare_environment, installed

pytestmark = pytest.mark.vendor
PROGRAM = """
import chromadb, random, sys
rng, client = random.Random(1), chromadb.PersistentClient("data")

def write(collection, **documents):
    vectors = [[rng.gauss(0, 0.05) for _ in range(384)] for _ in documents]
    collection.upsert(list(documents), vectors, [{"user": "ann"}] * len(documents), list(documents.values()))

notes, other = client.create_collection("notes"), client.create_collection("other")
write(notes, gone=sys.argv[1], changed="the old text", **{f"kept{n}": f"is {n} years old" for n in range(150)})
write(other, gone="a record with the same id")
if sys.argv[2:]:
    notes.delete(["gone"])
    write(notes, changed="the new text")
"""


@pytest.fixture
def chroma(tmp_path):
    def make(*arguments):
        command = [installed("chroma/bin/python"), "-c", PROGRAM, SECRET, *arguments]
        subprocess.run(command, cwd=tmp_path, env=bare_environment(tmp_path), check=True)
        return tmp_path / "data"

    return make


def test_a_store_that_has_lost_nothing_is_clean(chroma):
    document = report(chroma())
    assert (document["result"], document["targets"][0]["schemas"]) == ("clean", ["Chroma's database"])


def test_deleted_and_replaced_texts_are_in_the_queue(chroma):
    directory = chroma("and delete")
    found = report(directory)["findings"]
    assert {each["kind"]: (each["count"], each["ids"]) for each in found} == {
        "deleted_in_queue": (1, ["gone"]),
        "replaced_in_queue": (1, ["changed"]),
    }
    assert all(0 <= each["age"] < 100 for each in found)
    document = report(directory, "--text", SECRET)
    assert document["unsearched"] == []
    assert [each["place"] for each in document["findings"] if each["place"]] == ["embeddings_queue.metadata"]
