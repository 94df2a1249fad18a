"""Reads the tools that a model is offered."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..frameworks.record import Json

HINTS = {
    "readonlyhint": "readOnlyHint",
    "destructivehint": "destructiveHint",
    "openworldhint": "openWorldHint",
}


def _annotations(tool: object) -> Json:
    """An MCP tool's hints, which LangChain's two MCP clients keep in different places and spellings."""
    metadata = (tool.metadata if isinstance(tool, BaseTool) else None) or {}
    given = metadata.get("mcp", {}).get("tool", {}).get("annotations") or metadata
    hints = {HINTS.get(name.replace("_", "").lower()): value for name, value in given.items()}
    return {name: value for name, value in hints.items() if name and isinstance(value, bool)}


def provider_type_of(tool: object) -> str | None:
    """The type of a tool that the provider defines, such as `web_search`."""
    if not isinstance(tool, Mapping):
        return None
    if "type" in tool:
        return None if tool["type"] in ("function", "custom", "object") else str(tool["type"])
    return None if tool.keys() & {"name", "title", "toolSpec"} else str(next(iter(tool), ""))


def definition_of(tool: Any) -> Json:
    converted = convert_to_openai_tool(tool)
    function = converted.get("function", converted)
    definition = {
        "name": function["name"],
        "description": function.get("description") or None,
        "inputSchema": function.get("parameters"),
        "annotations": _annotations(tool) or None,
    }
    return {name: value for name, value in definition.items() if value is not None}


def definitions_of(tools: Sequence[Any]) -> list[Json]:
    return [definition_of(each) for each in tools if provider_type_of(each) is None]


def with_cuts(tools: Sequence[Any], cuts: Mapping[str, Json]) -> list[Any]:
    """The tools as the model may see them. They are only offered, so a plain definition will do."""

    def shown(tool: Any) -> Any:
        name = None if provider_type_of(tool) else definition_of(tool)["name"]
        if name is None or name not in cuts:
            return tool
        cut = {"description": cuts[name]["description"] or "", "parameters": cuts[name]["inputSchema"]}
        return {"type": "function", "function": {"name": name, **cut}}

    return [shown(each) if cuts else each for each in tools]
