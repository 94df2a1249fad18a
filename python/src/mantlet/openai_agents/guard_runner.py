from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunResult,
    RunResultStreaming,
    RunState,
)
from typing_extensions import Unpack

from ..async_guard import AsyncGuard, in_thread
from ..frameworks.options import Options, Settings
from ..frameworks.private_names import require_names
from ..guard import Guard
from .agent_run import AgentRun, current_run
from .attach import add_input_filter, attach
from .run_state import paused_agents, resume, save_with, saved_in
from .stream_filter import filter_stream
from .unseen import unseen_in_run

# `run_streamed` also takes these by position.
POSITIONAL = (
    "context max_turns hooks run_config previous_response_id auto_previous_response_id conversation_id "
    "session"
).split()
STATE_NAMES = (
    "_context _current_agent _original_input _generated_items _tool_input_guardrail_results "
    "_find_nested_approval_state"
).split()


@contextmanager
def _guarded(
    settings: Settings, agent: Agent[Any], input: Any, options: dict[str, Any]
) -> Iterator[AgentRun]:
    """Adds the guard to `options`, and makes a new run the current one."""
    given = options.get("run_config") or {}
    config = options["run_config"] = RunConfig(**given) if isinstance(given, dict) else copy(given)
    add_input_filter(config)
    attach(agent)
    state = input if isinstance(input, RunState) else None
    run = AgentRun(settings, saved_in(state) if state else None, config.group_id)
    run.unseen += unseen_in_run(options)
    if state:
        for each in paused_agents(state):
            attach(each)

        def resume_once() -> None:
            run.resume = None
            resume(run, state)

        run.resume = resume_once
    token = current_run.set(run)
    try:
        yield run
    finally:
        current_run.reset(token)


def _require_private_names() -> None:
    state = RunState(RunContextWrapper(None), "", Agent("empty"))
    require_names("openai-agents", state, *STATE_NAMES)
    require_names("openai-agents", FunctionTool, "_is_agent_tool", "_agent_instance")


def guard_runner(guard: Guard | AsyncGuard | None = None, **options: Unpack[Options]) -> type[Runner]:
    """Returns a `Runner` whose runs are guarded: `await guard_runner().run(agent, task)`.

    Each run has its own session, so one runner can serve every user. A held call is one of the result's
    `interruptions`.
    """
    settings = Settings(guard, **options)
    _require_private_names()

    class GuardedRunner(Runner):
        @classmethod
        async def run(cls, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
            with _guarded(settings, starting_agent, input, options) as run:
                if run.resume:
                    await in_thread(run.resume)
                result = await super().run(starting_agent, input, **options)
            save_with(result, run)
            return result

        @classmethod
        def run_sync(cls, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
            with _guarded(settings, starting_agent, input, options) as run:
                if run.resume:
                    run.resume()
                result = super().run_sync(starting_agent, input, **options)
            save_with(result, run)
            return result

        @classmethod
        def run_streamed(
            cls, starting_agent: Agent[Any], input: Any, *rest: Any, **options: Any
        ) -> RunResultStreaming:
            options.update(zip(POSITIONAL, rest, strict=False))
            # It may not block, so a state is resumed when the SDK first asks for the tools.
            with _guarded(settings, starting_agent, input, options) as run:
                result = super().run_streamed(starting_agent, input, **options)
            save_with(result, run)
            filter_stream(result, run)
            return result

    return GuardedRunner
