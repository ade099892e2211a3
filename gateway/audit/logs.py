"""One line per decision: JSON, or coloured text on a terminal."""

import logging
import sys
import time
import traceback
from collections.abc import Callable, Mapping, MutableMapping
from functools import cache
from typing import Any, TextIO

import msgspec
import structlog

from gateway.audit import metrics
from gateway.audit.decisions import timestamp
from gateway.logger import PROCESSORS
from gateway.logger import log as log


def _stamp(_logger: object, level: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    if level in ("error", "critical"):
        metrics.errors(event["event"]).inc()
    return {"timestamp": timestamp(time.time()), "level": level, "event": event.pop("event"), **event}


def crash(error: BaseException) -> dict[str, Any]:
    """Where it happened, without the message, which could quote memory text or a credential."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    return {
        "error": type(error).__name__,
        "at": [f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames],
    }


class _LibraryLogs(logging.Handler):
    """aiohttp and asyncio quote raw requests in their messages, so only the source is passed on."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        log.warning("library_warning", source=f"{record.name}:{record.lineno}", **(crash(error) if error else {}))


Event = dict[str, Any]


@cache
def renderer_for(*, is_terminal: bool) -> Callable[[Event], str]:
    if not is_terminal:
        return lambda event: msgspec.json.encode(event, enc_hook=str).decode()
    # repr() keeps a caller's escape sequences off the terminal.
    console = structlog.dev.ConsoleRenderer(repr_native_str=True, sort_keys=False)
    return lambda event: console(None, event["level"], event)


def _writer_to(stream: TextIO, render: Callable[[Event], str]) -> Callable[[Event], None]:
    def write(event: Event) -> None:
        stream.write(render(event) + "\n")
        stream.flush()

    return write


class _Output:
    def __init__(self) -> None:
        self.write = _writer_to(sys.stdout, renderer_for(is_terminal=False))

    def emit(self, _logger: object, _level: str, event: MutableMapping[str, Any]) -> str:
        self.write(dict(event))
        return ""


_OUTPUT = _Output()
PROCESSORS.extend([_stamp, _OUTPUT.emit])


def write_line(fields: Mapping[str, Any]) -> None:
    """What `log` would write for this `level` and `event`, without the cost of its processors."""
    _OUTPUT.write({"timestamp": timestamp(time.time()), **fields})


def send_logs_to(write: Callable[[Event], None]) -> None:
    _OUTPUT.write = write


def write_logs_to(stream: TextIO) -> None:
    send_logs_to(_writer_to(stream, renderer_for(is_terminal=stream.isatty())))


def configure_logs(stream: TextIO | None = None) -> None:
    """For a process that is the gateway's own."""
    write_logs_to(stream or sys.stdout)
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)
