"""The MCP servers that one process talks to."""

import asyncio

from gateway.policy.settings import Settings
from gateway.policy.tenant import Upstream
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.mcp.local import LocalLink
from gateway.vendors.transports.mcp.remote import RemoteLink
from gateway.vendors.transports.mcp.spec import Mcp
from gateway.vendors.transports.mcp.transport import McpTransport


def command_of(upstream: Upstream, settings: Settings) -> list[str] | None:
    return upstream.command or (None if upstream.url else settings.command)


def base_url(url: str, spec: Mcp) -> str:
    """People copy the URL from an MCP client's configuration, where it includes the endpoint."""
    return url.rstrip("/").removesuffix(spec.endpoint)


class McpServers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._local: dict[str, LocalLink] = {}

    def transport(self, spec: Mcp, upstream: Upstream, http: HttpTransport) -> McpTransport:
        """A reload that leaves a command as it is leaves its server running."""
        settings = self._settings
        if (command := command_of(upstream, settings)) is None:
            return McpTransport(RemoteLink(http, spec.endpoint, settings.timeouts, settings.limits), spec)
        env = {name: value.get_secret_value() for name, value in upstream.env.items()}
        link = LocalLink(command, env, spec, settings)
        return McpTransport(self._local.setdefault(link.name, link), spec)

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._local.values()))
