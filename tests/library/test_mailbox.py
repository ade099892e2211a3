"""A Ctrl-C in the thread that serves a mailbox loses no call, and repeats none."""

import asyncio
import itertools
import sys
from contextlib import suppress
from functools import partial

import pytest

from gateway.vendors.transports.libraries import mailbox
from gateway.vendors.transports.wire import VendorError


@pytest.mark.parametrize("line", range(24))
async def test_each_call_gets_its_outcome_wherever_the_interruption_comes(line):
    def trace(frame, event, _):
        if event == "line" and next(lines) == line:
            raise KeyboardInterrupt
        return trace if frame.f_code.co_filename == mailbox.__file__ else None

    lines, made, box, earlier = itertools.count(), [], mailbox.Mailbox(), sys.gettrace()
    futures = {name: box.post(partial(made.append, name)) for name in ("first", "second")}
    box.close()
    with suppress(KeyboardInterrupt):
        sys.settrace(trace)
        box.serve()
    sys.settrace(earlier)
    box.serve_in_background()
    outcomes = await asyncio.wait_for(asyncio.gather(*futures.values(), return_exceptions=True), 10)
    for name, outcome in zip(futures, outcomes, strict=True):
        assert made.count(name) <= 1 if isinstance(outcome, VendorError) else made.count(name) == 1
