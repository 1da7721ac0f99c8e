"""Serving the tools over standard input and output. This process opens no file for a call; its worker does."""

import base64
import importlib.metadata
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ...sim.core.errors import InputError, unknown
from ...sim.core.progress import Progress
from ...sim.core.system import trust
from ...sim.core.system.confinement import Confinement
from .paging import MORE, PAGE, as_text, shortened
from .performing import MESSAGES, ToolAnswer
from .schemas import read_request, request_schema, result_schema
from .tools import INSTRUCTIONS, TOOLS, OfferedTool
from .workshop import Workshop

_KEPT_ANSWERS = 16
_MORE_ARGUMENT = {
    "type": "string",
    "description": f"For the rest of an answer that was cut short, repeat the call with a key of its `{MORE}` here. "
    "No work is done twice.",
}
_ADDED_KEYS = {
    MESSAGES: {"type": "array", "items": {"type": "string"}, "description": "Playhead's remarks and warnings."},
    MORE: {"type": "object", "description": "What was left out, by the cursor that asks for it."},
    PAGE: {"description": f"The part that the argument `{MORE}` asked for."},
}


def serve(folder: Path, *, may_run_code: bool) -> None:
    """Serves the tools for a folder, until the client closes standard input."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the one that holds your recordings and agents.")
    # Nothing is imported from the folder merely because the server was started in it.
    sys.path[:] = [entry for entry in sys.path if entry and Path(entry).resolve() != folder]
    os.chdir(folder)
    with tempfile.TemporaryDirectory(prefix="playhead-mcp-", ignore_cleanup_errors=True) as scratch:
        terms = Confinement(str(folder), os.path.realpath(scratch), may_run_code)
        os.environ.update(terms.variables())
        if may_run_code:
            trust.grant_everything()
        anyio.run(_Service(terms).run)


class _Service:
    """Answers one client."""

    def __init__(self, terms: Confinement) -> None:
        self._terms = terms
        self._workshop = Workshop(terms)
        self._answers: dict[str, ToolAnswer] = {}  # By the call, the latest last.

    async def run(self) -> None:
        leave = "may" if self._terms.may_run_code else "may not"
        server = Server(
            "playhead",
            version=importlib.metadata.version("playhead"),
            instructions=f"{INSTRUCTIONS}\n\nThis server {leave} run the user's own code.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            await self._workshop.close()

    async def _list_tools(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(tool) for tool in TOOLS.values()])

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        cursor = str(arguments.pop(MORE, None) or "")
        try:
            if params.name not in TOOLS:
                raise unknown("tool", params.name, TOOLS)
            answer = await self._answer(TOOLS[params.name], arguments, context, is_for_more=bool(cursor))
            values = shortened(answer.values, cursor)
        except InputError as error:
            answer = ToolAnswer({"error": str(error)}, is_error=True)
            values = shortened(answer.values)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=as_text(values))]
        if answer.png:
            data = base64.b64encode(answer.png).decode()
            content.append(types.ImageContent(type="image", data=data, mime_type="image/png"))
        if answer.is_error:
            return types.CallToolResult(content=content, is_error=True)
        return types.CallToolResult(content=content, structured_content=values)

    async def _answer(
        self, tool: OfferedTool, arguments: dict[str, Any], context: ServerRequestContext[Any], *, is_for_more: bool
    ) -> ToolAnswer:
        """Runs a tool, or for more of an answer finds the one that the same call gave."""
        call = json.dumps([tool.name, arguments], sort_keys=True)
        if is_for_more and call in self._answers:
            return self._answers[call]
        if is_for_more and not tool.only_reads:
            raise InputError("No recent call had these arguments. Repeat them exactly, or `inspect` what it wrote.")
        started_s = time.monotonic()

        async def report(progress: Progress) -> None:
            """Progress must only ever grow, and work has stages, so its number is the time taken."""
            share = f"{progress.done / progress.total:.0%} " if progress.total else ""
            text = f"{share}{progress.text}".strip() or "working"
            await context.session.report_progress(round(time.monotonic() - started_s, 2), message=text)

        request = read_request(tool.request_type, {**tool.defaults, **arguments})
        answer = await self._workshop.call(tool, request, report)
        self._answers.pop(call, None)
        self._answers = dict([*self._answers.items(), (call, answer)][-_KEPT_ANSWERS:])
        return answer


def _describe(tool: OfferedTool) -> types.Tool:
    """Describes a tool to the client."""
    arguments, result = request_schema(tool.request_type, tool.defaults), result_schema(tool.result_type)
    arguments["properties"][MORE] = _MORE_ARGUMENT
    result["properties"] = result.get("properties", {}) | _ADDED_KEYS
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=arguments,
        output_schema=result,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.only_reads, destructive_hint=False, open_world_hint=False
        ),
    )
