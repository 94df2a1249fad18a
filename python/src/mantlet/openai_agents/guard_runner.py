from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming, RunState
from typing_extensions import Unpack

from ..async_guard import AsyncGuard, in_thread
from ..frameworks.options import Options, Settings
from ..frameworks.provider_tools import unseen_in_settings
from ..guard import Guard
from .agent_run import AgentRun, current_run
from .attach import add_input_filter, attach
from .run_state import resume, save_with, saved_in
from .stream_filter import filter_stream

# `run_streamed` also takes these by position.
POSITIONAL = (
    "context max_turns hooks run_config previous_response_id auto_previous_response_id conversation_id "
    "session"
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
    kept_by_provider = {"conversation": "Conversations" in type(options.get("session")).__name__}
    run.unseen += unseen_in_settings(
        options | kept_by_provider | (vars(config.model_settings) if config.model_settings else {})
    )
    if state:
        attach(state._current_agent or agent)

        def resume_once() -> None:
            run.resume = None
            resume(run, state)

        run.resume = resume_once
    token = current_run.set(run)
    try:
        yield run
    finally:
        current_run.reset(token)


def guard_runner(guard: Guard | AsyncGuard | None = None, **options: Unpack[Options]) -> type[Runner]:
    """Returns a `Runner` whose runs are guarded: `await guard_runner().run(agent, task)`.

    Each run has its own session, so one runner can serve every user. A held call is one of the result's
    `interruptions`.
    """
    settings = Settings(guard, **options)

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
