"""The `mcp` section of a profile."""

import os
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from gateway.policy.values import Model, shaped_like
from gateway.vendors.profile.selectors import Predicate, Selector


class Paging(Model):
    """How a listing tool goes on."""

    argument: str
    """Takes the number of the page, from 1."""
    more: Selector
    """True on every page but the last."""
    total: Selector
    """The length of the whole list. A list that does not add up to it has moved, and proves nothing."""


class Lookup(Model):
    """A read by id, made from a tool that only lists."""

    records: Selector
    """The list in the tool's result."""
    key: Annotated[list[str], Field(min_length=1)]
    """The fields that tell one record from another."""
    paging: Paging | None = None
    """If the tool gives its list in pages."""


class Mcp(Model):
    """For a vendor that is reached by MCP."""

    endpoint: Annotated[str, shaped_like(r"(/[\w.-]+)+", "write a path, like /mcp")] = "/mcp"
    """The path at which a remote server listens."""
    one_at_a_time: bool = False
    """The server loses changes when calls overlap. It holds where the gateway starts the server itself, and a call that
    takes longer than `timeouts.first_byte` then has the server restarted.
    """
    store_variables: list[str] = []
    """The environment variables that say where a local server keeps its memories."""
    store_paths: list[str] = []
    """Those of them that the server takes as paths from its working directory."""
    failed: Predicate | None = None
    """A failure that the server reports without `isError`."""
    lookups: dict[str, Lookup] = {}
    """By tool. `FIND /tool` gives the record whose key is in the call's `query`, or 404."""
    unchecked_deletes: list[str] = []
    """Tools that delete something. Unless the call is a guarded forget, its result says that nothing was proved."""

    def store_in(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {name: environment[name] for name in self.store_variables if environment.get(name)}

    def files_in(self, environment: Mapping[str, str]) -> dict[str, str]:
        """From two working directories, one relative path names two files."""
        stated = {name: environment[name] for name in self.store_paths if environment.get(name)}
        return {name: os.path.abspath(os.path.expanduser(path)) for name, path in stated.items()}
