"""The SDK has no hook for a whole run that sees its tools, so the guard attaches itself to each agent.

The agents are changed in place, because a run's state and `Agent.as_tool` refer to them by identity.
Outside a guarded run they behave as before.
"""

import inspect
from typing import Any

from agents import (
    Agent,
    AgentHooks,
    ComputerTool,
    FunctionTool,
    Handoff,
    RunConfig,
    RunContextWrapper,
    handoff,
)
from agents.run_config import CallModelData, ModelInputData
from agents.sandbox import SandboxAgent

from ..async_guard import in_thread
from ..errors import GuardError, MantletError
from ..frameworks.provider_tools import unseen_in_settings
from ..frameworks.reviews import give_up
from .agent_run import current_run
from .agent_tools import option_cells
from .stream_filter import FilteredHandler
from .tools import ORIGINAL, guard_native_tool, guard_tools, request_approvals


class InputFilter:
    """A `call_model_input_filter` that runs after the application's own."""

    def __init__(self, own: Any) -> None:
        self._own = own

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        given = self._own(data) if self._own else data.model_data
        given = await given if inspect.isawaitable(given) else given
        if (run := current_run.get()) is None:
            return ModelInputData(given.input, given.instructions)
        agent = data.agent
        if run.offered_by is not agent:
            raise GuardError(
                f'The tools of "{agent.name}" ({type(agent).__name__}) cannot be guarded. Use a plain Agent.'
            )
        run.unseen += unseen_in_settings({**vars(agent.model_settings), "prompt": agent.prompt})
        instructions, input = await in_thread(run.read, given.instructions, given.input)
        run.has_read_input = True
        return ModelInputData(input, instructions)


def add_input_filter(config: RunConfig) -> None:
    if not isinstance(config.call_model_input_filter, InputFilter):
        config.call_model_input_filter = InputFilter(config.call_model_input_filter)


class _Tools:
    """Takes the place of an agent's `get_all_tools`, which also lists those of its MCP servers."""

    def __init__(self, agent: Agent[Any]) -> None:
        self.agent = agent

    async def __call__(self, run_context: RunContextWrapper[Any]) -> list[Any]:
        tools = await type(self.agent).get_all_tools(self.agent, run_context)
        if (run := current_run.get()) is None:
            return [guard_native_tool(each) for each in tools]
        if run.resume:
            await in_thread(run.resume)
        for each in tools:
            _attach_to_sub_agent(each)
        run.offered_by = self.agent
        return await in_thread(guard_tools, run, self.agent.name, tools)


class _Hooks(AgentHooks[Any]):
    """Runs before the agent's own hooks."""

    def __init__(self, own: AgentHooks[Any] | None) -> None:
        self._own = own or AgentHooks[Any]()
        for name in ("on_start", "on_end", "on_tool_end"):
            setattr(self, name, getattr(self._own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    async def on_handoff(self, context: Any, agent: Agent[Any], source: Agent[Any]) -> None:
        if run := current_run.get():
            attach(agent)
            run.is_handed_over = True
        await self._own.on_handoff(context, agent=agent, source=source)

    async def on_llm_start(
        self, context: Any, agent: Agent[Any], system_prompt: Any, input_items: Any
    ) -> None:
        if (run := current_run.get()) and not run.has_read_input:
            raise GuardError(
                f'"{agent.name}" was started by a plain Runner inside a guarded run. Use the guarded runner.'
            )
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: Any) -> None:
        if run := current_run.get():
            run.has_read_input = False
            hand_offs = {
                (each if isinstance(each, Handoff) else handoff(each)).tool_name for each in agent.handoffs
            }
            await in_thread(run.check_reply, response.output, hand_offs - {each.name for each in run.tools})
            request_approvals(run)
        await self._own.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Agent[Any], tool: Any) -> None:
        if (run := current_run.get()) and isinstance(tool, ComputerTool):
            for review in run.reviews.values():
                if review.tool == "computer" and review.state != "allowed":
                    raise MantletError((await in_thread(give_up, run.conversation, review)).notice)
        elif run and not hasattr(tool, ORIGINAL):
            raise GuardError(f'The tool "{tool.name}" was about to run without the guard.')
        await self._own.on_tool_start(context, agent, tool)


def attach(agent: Agent[Any]) -> None:
    """A clone shares the hooks of its original, but needs tools of its own."""
    if isinstance(agent, SandboxAgent):
        raise GuardError(f'"{agent.name}" is a SandboxAgent, whose tools cannot be guarded. Use an Agent.')
    if not isinstance(agent.hooks, _Hooks):
        agent.hooks = _Hooks(agent.hooks)
    if getattr(vars(agent).get("get_all_tools"), "agent", None) is not agent:
        vars(agent)["get_all_tools"] = _Tools(agent)


def _attach_to_sub_agent(tool: Any) -> None:
    if isinstance(tool, FunctionTool) and tool._is_agent_tool:
        attach(tool._agent_instance)
        options = option_cells(tool)
        # Without a config of its own, it gets its caller's.
        if config := options["run_config"].cell_contents:
            add_input_filter(config)
        on_stream = options["on_stream"]
        if on_stream.cell_contents and not isinstance(on_stream.cell_contents, FilteredHandler):
            on_stream.cell_contents = FilteredHandler(on_stream.cell_contents)
