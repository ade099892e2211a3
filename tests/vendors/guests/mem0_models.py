"""The real mem0ai library on a local Qdrant, with stand-ins for the language model and the embeddings."""

import collections
import json
import re
import zlib

from mem0 import Memory

DIMENSIONS = 256
SECTIONS = ("New Messages", "Last k Messages")
BACK_REFERENCE = "keep that in mind"


def embed(text, memory_action=None):
    counts = collections.Counter(zlib.crc32(word.encode()) % DIMENSIONS for word in re.findall(r"\w+", text.lower()))
    return [counts[bucket] + 1e-6 for bucket in range(DIMENSIONS)]


def extract(messages, **options):
    """Each sentence of the new messages is a fact. A back-reference takes the message before it instead."""
    sections = dict(re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", messages[-1]["content"], re.DOTALL | re.MULTILINE))
    new, earlier = (re.findall(r"^user: (.+)", sections.get(name, ""), re.MULTILINE) for name in SECTIONS)
    said = earlier[-1:] if BACK_REFERENCE in new else new
    found = [fact for text in said for fact in re.split(r"\.(?:\s+|$)", text) if fact]
    return json.dumps({"memory": [{"id": str(number), "text": fact} for number, fact in enumerate(found)]})


def build_memory(nowhere, kind=Memory, home="."):
    # The providers' calls are replaced below. Should one be missed, it goes to `nowhere` and fails.
    model = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": nowhere}}
    vectors = {"path": f"{home}/qdrant", "on_disk": True, "embedding_model_dims": DIMENSIONS}
    store, history = {"provider": "qdrant", "config": vectors}, f"{home}/history.db"
    built = kind.from_config({"vector_store": store, "llm": model, "embedder": model, "history_db_path": history})
    built.llm.generate_response = extract
    built.embedding_model.embed = embed
    built.embedding_model.embed_batch = lambda texts, memory_action=None: [embed(text) for text in texts]
    return built
