"""The stdio server: the SDK's protocol in front, one session on the store behind."""

import asyncio
from pathlib import Path
from typing import Any, cast

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from recall import __version__
from recall.agents.agent import McpClient
from recall.agents.hooks import is_nested
from recall.agents.registry import AGENTS, usual_name
from recall.mcp.handshake import Client, instructions_for
from recall.mcp.pipe import Pipe
from recall.mcp.replies import forms_for
from recall.mcp.runner import ToolRunner
from recall.mcp.tools import TOOLS
from recall.model.entry import MAX_NAME
from recall.model.errors import RecallError
from recall.model.gates import outgoing
from recall.model.history import Actor, ActorKind
from recall.model.secrets import masked_line
from recall.system.config import Config
from recall.workspace.session import Session


class Service:
    """The server's handlers. The store opens during the handshake, as an upgrade can be slow."""

    def __init__(self, path: Path, config: Config, folder: Path) -> None:
        self._path, self._config, self._folder = path, config, folder
        self._opening = asyncio.create_task(self._open())

    def server(self) -> Server[Any]:
        server: Server[Any] = Server(
            "recall",
            version=__version__,
            instructions=instructions_for(self._folder),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        server.middleware.clear()  # the SDK's tracing, which has nowhere to report to
        return server

    async def close(self) -> None:
        """Close the store, or raise the error that kept it from opening."""
        await (await self._opening).close()

    async def _open(self) -> ToolRunner:
        return ToolRunner(await Session.open(self._path, self._config, self._folder), self._folder)

    async def _runner(self) -> ToolRunner:
        if self._opening.done() and self._opening.exception():
            self._opening = asyncio.create_task(self._open())
        return await asyncio.shield(self._opening)

    async def _list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        listed = [types.Tool.model_validate(tool.listing()) for tool in TOOLS.values()]
        return types.ListToolsResult(tools=listed)

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (tool := TOOLS.get(params.name)) is None:
            message = f"There is no tool {params.name!r}: use one of {', '.join(TOOLS)}."
            raise MCPError(code=types.INVALID_PARAMS, message=outgoing(message))
        actor = _actor(context)
        try:
            if tool.writes and is_nested():
                raise RecallError("Memory is read-only for an agent that recall started: go on.")
            asked = tool.arguments.parse(params.arguments or {})
            reply = await (await self._runner()).call(tool, actor, asked)
        except RecallError as error:
            return types.CallToolResult(content=[_text(outgoing(str(error)))], is_error=True)
        agent = AGENTS.get(actor.name)
        text, structured = forms_for(agent.client if agent else McpClient(), reply)
        return types.CallToolResult(content=[_text(text)], structured_content=structured)


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def _actor(context: ServerRequestContext[Any]) -> Actor:
    handshake = context.session.client_params
    name = masked_line(handshake.client_info.name)[:MAX_NAME] if handshake else ""
    return Actor(ActorKind.AGENT, usual_name(name) or "agent")


async def serve(client: Client, path: Path, config: Config, folder: Path) -> None:
    """Serve one client until its input ends."""
    service = Service(path, config, folder)
    server = service.server()
    pipe = cast(Any, Pipe(client))  # it has what the transport uses of anyio's files
    try:
        async with stdio_server(pipe, pipe) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await service.close()
