"""A stand-in for Hindsight's language and embedding models, in OpenAI's API.

Each sentence is a fact. A fact makes an observation, or joins the one that has its text.
Texts that share words are near.
"""

import contextlib
import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 64


def embed(text):
    slots = {zlib.crc32(word.encode()) % DIMENSIONS for word in re.findall(r"\w+", text.lower())} or {0}
    return [(slot in slots) / len(slots) ** 0.5 for slot in range(DIMENSIONS)]


def extract(prompt):
    sentences = re.split(r"(?<=\.)\s+|\n+", prompt.partition("\nContent:\n")[2])
    unknown = dict.fromkeys(["when", "where", "who", "why"], "N/A")
    return {"facts": [{"what": each, "fact_type": "world", "entities": [], **unknown} for each in sentences if each]}


def consolidate(prompt):
    observations = [json.loads(line.rstrip(",")) for line in prompt.splitlines() if line.startswith('{"id"')]
    known, decisions = {each["text"]: each["id"] for each in observations}, []
    for fact, text in re.findall(r"^\[(F\d+)\] (.+?)(?: \(\w+=.*\))?$", prompt, re.MULTILINE):
        if text in known:
            change = {"existing": [{"observation_id": known[text], "effect": "repeats"}], "adds": "no"}
        else:
            change = {"new": [text], "adds": "yes"}
        decisions.append({"fact_id": fact, "kind": "lasting", **change})
    return {"facts": decisions}


def reflect(messages):
    """It searches for the question as often as it is told to, and then answers with all that it found."""
    question, asked = next(each["content"] for each in messages if each["role"] == "user"), messages[-1]["content"]
    results = " ".join(each["content"] for each in messages if each["role"] == "user")
    answer = {"answer": " ".join(re.findall(r'"text": ?"(.*?)"', results)) or "Nothing is known."}
    if not asked.startswith("Call `"):
        return {"call": {"name": "done", "arguments": answer}}
    return answer if asked.startswith("Call `done`") else {"query": question, "reason": "To answer."}


class Models(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
            answer = {"data": [{"index": at, "embedding": embed(text)} for at, text in enumerate(texts)]}
        else:
            message = {"role": "assistant", **self.complete(request)}
            answer = {"id": "c", "choices": [{"index": 0, "finish_reason": "stop", "message": message}]}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = json.dumps({**answer, "model": "stand-in", "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def complete(self, request):
        prompt = request["messages"][-1]["content"] or ""
        if "\nContent:\n" in prompt:
            return self.once_free("extraction", extract(prompt))
        if "[F1]" in prompt:
            return self.once_free("consolidation", consolidate(prompt))
        # The first two fields answer whether two observations are one.
        return {"content": json.dumps({"action": "keep", "reason": "They differ.", **reflect(request["messages"])})}

    def once_free(self, step, answer):
        while (self.server.home / f"{step}-held").exists():
            time.sleep(0.02)
        return {"content": json.dumps(answer)}

    def log_message(self, *_):
        """It is quiet."""


@contextlib.contextmanager
def models(home):
    """Yields the base URL. It gives no answer for a step while `home` has `extraction-held` or `consolidation-held`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Models) as server:
        server.home = home
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
