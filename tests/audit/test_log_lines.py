import io
import json
from select import PIPE_BUF

from gateway.audit.logs import configure_logs, write_lines


def test_a_burst_of_lines_is_written_in_pieces_that_a_shared_pipe_keeps_whole():
    writes = []

    class Pipe(io.StringIO):
        def write(self, text):
            writes.append(text)

    configure_logs(Pipe())
    write_lines({"level": "info", "event": "e", "record": "é" * 100 * number} for number in range(15))
    assert 1 < len(writes) < 15 and all(text.endswith("\n") and len(text.encode()) <= PIPE_BUF for text in writes)
    assert [len(json.loads(line)["record"]) for line in "".join(writes).splitlines()] == list(range(0, 1500, 100))
