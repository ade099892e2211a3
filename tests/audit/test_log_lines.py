import io
import json
from select import PIPE_BUF

from gateway.audit.decisions import Decision, new_id
from gateway.audit.logs import configure_logs, line_of, write_lines


def test_a_burst_of_lines_is_written_in_pieces_that_a_shared_pipe_keeps_whole():
    writes = []

    class Pipe(io.StringIO):
        def write(self, text):
            writes.append(text)

    configure_logs(Pipe())
    write_lines(line_of({"level": "info", "event": "e", "record": "é" * 100 * number}) for number in range(15))
    assert 1 < len(writes) < 15 and all(text.endswith("\n") and len(text.encode()) <= PIPE_BUF for text in writes)
    assert [len(json.loads(line)["record"]) for line in "".join(writes).splitlines()] == list(range(0, 1500, 100))


async def test_a_decision_that_cannot_be_written_costs_only_its_own_line(start):
    stack = await start(may_crash=True)
    for event, number in [("before", 1), ("unwritable", 2**70), ("after", 1)]:
        stack.tenant.audit.log(Decision(event, new_id(), details={"number": number}))
    await stack.event("after")
    assert sorted(line["event"] for line in stack.events()) == ["after", "before", "task_crashed"]
