"""Where log lines go: to the application's logging if it is set up, else to standard error."""

import logging
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from gateway.audit.logs import log, renderer_for, send_logs_to

_LOGGER = logging.getLogger("memwarden")
_LEVELS = {name.lower(): number for name, number in logging.getLevelNamesMapping().items()}


def _write(event: dict[str, Any]) -> None:
    """Each line looks anew: a program may set up logging late, and notebooks and test runners replace the stream."""
    if not _LOGGER.isEnabledFor(level := _LEVELS[event["level"]]):
        return
    if _LOGGER.hasHandlers():
        _LOGGER.log(level, "%s", renderer_for(is_terminal=False)(event))
    elif sys.stderr is not None:
        # A daemon may have closed it.
        with suppress(OSError, ValueError):
            print(renderer_for(is_terminal=sys.stderr.isatty())(event) + "\n", end="", file=sys.stderr, flush=True)


def direct_logs() -> None:
    send_logs_to(_write)


@cache
def warn_of_an_untested_store(kind: type) -> None:
    """Once in a process for each class."""
    warning = (
        "the guard has not been tested with this kind of store, and relies only on what its reads show: "
        "compare a guarded and a bare one on test data before you depend on it"
    )
    log.warning("store_not_tested", store=f"{kind.__module__}.{kind.__qualname__}", warning=warning)
