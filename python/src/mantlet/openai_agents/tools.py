"""Copies of an agent's tools that ask for approval when the guard does, and that cannot run a held call."""

import inspect
import json
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

from agents import (
    ApplyPatchTool,
    ComputerTool,
    CustomTool,
    FunctionTool,
    LocalShellTool,
    ShellTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.editor import ApplyPatchResult
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, evaluate_needs_approval_setting

from ..async_guard import in_thread
from ..frameworks.provider_tools import unseen_in_tool_types
from ..frameworks.record import Json
from .agent_run import AgentRun, current_run
from .agent_tools import options_of
from .unseen import unseen_in_run

HINTS = ("readOnlyHint", "destructiveHint", "openWorldHint")
# The attributes under which a copy has its original, and the reverse.
ORIGINAL, COPY = "_mantlet_original", "_mantlet_copy"


def _is_local(tool: Any) -> bool:
    if isinstance(tool, ShellTool):
        return tool.executor is not None
    return isinstance(tool, FunctionTool | CustomTool | ApplyPatchTool | LocalShellTool | ComputerTool)


def _definition_of(tool: FunctionTool | CustomTool) -> Json:
    annotations = getattr(tool, "mcp_annotations", None)
    hints = annotations.model_dump(by_alias=True, exclude_none=True) if annotations else {}
    definition = {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": getattr(tool, "params_json_schema", None),
        "annotations": {name: hints[name] for name in HINTS if name in hints},
    }
    return {name: value for name, value in definition.items() if value}


def _gated(
    execute: Callable[..., Any], id_of: Callable[[Any], str | None], held: Callable[[str], Any] = str
) -> Any:
    async def gated(request: Any, *rest: Any) -> Any:
        if run := current_run.get():
            review = await in_thread(run.admit, id_of(request) or "")
            if review.state != "allowed":
                return held(review.notice)
        result = execute(request, *rest)
        return await result if inspect.isawaitable(result) else result

    return gated


class _GatedEditor:
    def __init__(self, editor: Any) -> None:
        failed = partial(ApplyPatchResult, "failed")
        for name in ("create_file", "update_file", "delete_file"):
            setattr(self, name, _gated(getattr(editor, name), lambda operation: operation.call_id, failed))


def _needs_approval(tool: Any) -> Any:
    async def needs_approval(context: Any, args: Any, id: str) -> bool:
        run = current_run.get()
        review = run.reviews.get(id) if run else None
        if review and review.state == "held":
            return False
        if isinstance(tool, FunctionTool):
            own = await evaluate_function_tool_approval(tool, context, json.dumps(args), id)
            is_own = own.outcome == "require_approval"
        else:
            is_own = await evaluate_needs_approval_setting(tool.needs_approval, context, args, id)
        if run and is_own:
            run.needs_own_approval.add(id)
        return is_own or (review is not None and review.state == "asking")

    return needs_approval


def _copy_of(tool: Any) -> Any:
    guarded = copy(tool)
    setattr(guarded, ORIGINAL, tool)
    if hasattr(tool, "needs_approval") and not isinstance(tool, FunctionTool):
        guarded.needs_approval = _needs_approval(tool)
    return guarded


def guard_native_tool(tool: Any) -> Any:
    """The SDK resumes a shell or a patch only with the very same tool, so every run gets one copy of it."""
    if not isinstance(tool, ShellTool | ApplyPatchTool) or not _is_local(tool):
        return tool
    fields = {name: value for name, value in vars(tool).items() if name != COPY}
    made_from, guarded = vars(tool).get(COPY, (None, None))
    if made_from != fields:
        guarded = _copy_of(tool)
        if isinstance(tool, ApplyPatchTool):
            guarded.editor = _GatedEditor(tool.editor)
        elif tool.executor:
            guarded.executor = _gated(tool.executor, lambda request: request.data.call_id)
        vars(tool)[COPY] = fields, guarded
    return guarded


def _guard_function(run: AgentRun, tool: FunctionTool) -> Any:
    async def admit(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        review = await in_thread(run.admit, data.context.tool_call_id)
        if review.state == "allowed":
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(review.notice)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        id = context.tool_call_id
        # Any other tool's code is the application's own, and so are the runs that it starts.
        sub_run = run.sub_runs.setdefault(id, AgentRun(run.settings)) if tool._is_agent_tool else None
        if sub_run:
            sub_run.unseen += unseen_in_run(options_of(tool))
        token = current_run.set(sub_run)
        try:
            with run.conversation.calling(run.reviews[id].call):
                return await tool.on_invoke_tool(context, arguments)
        finally:
            current_run.reset(token)

    guarded = _copy_of(tool)
    guarded.tool_input_guardrails = [
        *(tool.tool_input_guardrails or ()),
        ToolInputGuardrail(admit, "mantlet"),
    ]
    guarded.on_invoke_tool = invoke
    return guarded


def _guard_tool(run: AgentRun, tool: Any, cut: Json | None) -> Any:
    if isinstance(tool, FunctionTool):
        guarded = _guard_function(run, tool)
        if cut:
            guarded.description, guarded.params_json_schema = cut["description"] or "", cut["inputSchema"]
    elif isinstance(tool, CustomTool):
        guarded = _copy_of(tool)
        guarded.on_invoke_tool = _gated(tool.on_invoke_tool, lambda context: context.tool_call_id)
        if cut:
            guarded.description = cut["description"] or ""
            guarded.tool_config = {**tool.tool_config, "description": guarded.description}
    elif isinstance(tool, LocalShellTool):
        guarded = _copy_of(tool)
        guarded.executor = _gated(tool.executor, lambda request: request.data.call_id)
    else:
        # A computer tool cannot answer for a call that it did not run, so a hook stops it.
        guarded = guard_native_tool(tool)
    return guarded


def guard_tools(run: AgentRun, agent: str, tools: Sequence[Any]) -> list[Any]:
    """Makes requests."""
    definitions = [_definition_of(each) for each in tools if isinstance(each, FunctionTool | CustomTool)]
    cuts = run.offer_tools(agent, definitions)
    run.unseen += unseen_in_tool_types(each.name for each in tools if not _is_local(each))
    run.tools = [_guard_tool(run, each, cuts.get(each.name)) for each in tools]
    request_approvals(run)
    return run.tools


def request_approvals(run: AgentRun) -> None:
    """If `needs_approval` is a function, the SDK also asks whenever it converts an argument, as 1 to 1.0.

    So a function tool gets one only while the guard asks about it, or if it had one.
    """
    asking = {each.tool for each in run.reviews.values() if each.state == "asking"}
    for guarded in run.tools:
        tool = getattr(guarded, ORIGINAL, None)
        if isinstance(tool, FunctionTool) and (tool.name in asking or callable(tool.needs_approval)):
            guarded.needs_approval = _needs_approval(tool)
