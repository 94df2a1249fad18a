"""`Agent.as_tool` keeps the options of its runs only in a closure."""

from types import CellType
from typing import Any

from agents import FunctionTool

from ..errors import GuardError

OPTIONS = "previous_response_id", "conversation_id", "session", "run_config", "on_stream"


def option_cells(tool: FunctionTool) -> dict[str, CellType]:
    run_agent: Any = getattr(tool.on_invoke_tool, "_invoke_tool_impl", None)
    closure = getattr(run_agent, "__closure__", None)
    cells = dict(zip(run_agent.__code__.co_freevars, closure, strict=True)) if closure else {}
    if not cells.keys() >= set(OPTIONS):
        why = "Its on_invoke_tool was replaced, or this version of openai-agents is not supported."
        raise GuardError(f'The guard cannot read the options of the agent in the tool "{tool.name}". {why}')
    return {name: cells[name] for name in OPTIONS}


def options_of(tool: FunctionTool) -> dict[str, Any]:
    return {name: cell.cell_contents for name, cell in option_cells(tool).items()}
