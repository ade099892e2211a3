"""An application with a guarded LangGraph store in store.db. For each line of input it reads all memories."""

import logging
import sys

from langgraph.store.sqlite import SqliteStore

from memwarden.langgraph import guard

logging.getLogger("memwarden").addHandler(logging.StreamHandler(sys.stderr))
with SqliteStore.from_conn_string("store.db") as bare:
    bare.setup()
    with guard(bare, policy="policy.yaml", data_dir="data", admin_listen=sys.argv[1]) as store:
        for person in ("ann", "bob"):
            for key in ("drink", "home", "work"):
                store.put(("memories", person), key, {"text": f"The {key} of {person}"})
        print("ready", flush=True)
        for _ in sys.stdin:
            print(len(store.search(("memories",))), flush=True)
