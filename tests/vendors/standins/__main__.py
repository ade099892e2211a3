"""python -m tests.vendors.standins NAME PORT [AUTHORIZATION]"""

import sys

from aiohttp import web

from tests.vendors.standins.mem0 import Mem0
from tests.vendors.standins.redis_agent_memory import RedisAgentMemory
from tests.vendors.standins.supermemory import Supermemory
from tests.vendors.standins.zep import Zep

STANDINS = {"mem0": Mem0, "zep": Zep, "supermemory": Supermemory, "redis-agent-memory": RedisAgentMemory}


def main(name, port, authorization=None):
    web.run_app(STANDINS[name](authorization).application(), host="127.0.0.1", port=int(port), shutdown_timeout=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
