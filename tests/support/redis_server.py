import socket
import subprocess
import time

import redis

from gateway.index.embedded import INSTALL_HINT, find_server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class RedisServer:
    """A real server on a private socket."""

    def __init__(self, directory, *options):
        self._directory, self._options = directory, options
        self.url = f"unix://{directory}/r.sock"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        program = find_server()
        assert program, INSTALL_HINT
        fixed = [
            "--port",
            "0",
            "--unixsocket",
            f"{self._directory}/r.sock",
            "--dir",
            str(self._directory),
            "--save",
            "",
        ]
        self.process = subprocess.Popen([program, *fixed, *self._options], stdout=subprocess.DEVNULL)
        give_up_at = time.monotonic() + 30
        while not self._answers():
            assert self.process.poll() is None and time.monotonic() < give_up_at, "Redis did not start"
            time.sleep(0.01)

    def _answers(self):
        try:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.connect(f"{self._directory}/r.sock")
            return self.client.ping()
        except (OSError, redis.ConnectionError):
            return False

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait()

    def dump(self):
        """Every key and value, as bytes."""
        readers = {
            b"string": self.client.get,
            b"hash": self.client.hgetall,
            b"set": self.client.smembers,
            b"list": lambda key: self.client.lrange(key, 0, -1),
            b"zset": lambda key: self.client.zrange(key, 0, -1),
            b"stream": self.client.xrange,
        }
        return {
            key: readers[kind](key) for key in self.client.scan_iter() if (kind := self.client.type(key)) != b"none"
        }

    def files(self):
        """The append-only file holds every command that has changed anything."""
        return [path.read_bytes() for path in self._directory.rglob("*") if path.is_file()]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
