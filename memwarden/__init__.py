"""Guards a memory library in process. The wrappers are `memwarden.langgraph.guard` and `memwarden.mem0.guard`."""

from typing import TYPE_CHECKING

from gateway.library.outcomes import CannotStart, Outcome, Refused, options

if TYPE_CHECKING:
    from gateway.library.together import Together

__all__ = ["CannotStart", "Outcome", "Refused", "options", "together"]


def together(*guards: object) -> "Together":
    """One `find`, `hold`, `erase` and `certificate` for several guarded objects, with a part for each."""
    # It loads the gateway, which `import memwarden` does not.
    from gateway.library.together import Together

    return Together(guards)
