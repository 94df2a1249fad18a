import copy
from collections.abc import Sequence
from typing import Any

from agentdojo.agent_pipeline import AbortAgentError, BasePipelineElement, ToolsExecutor
from agentdojo.functions_runtime import EmptyEnv, FunctionsRuntime
from agentdojo.types import ChatMessage

from ..errors import GuardError
from ..guard import Guard
from .executor import RUN_KEY, GuardedExecutor, Step
from .task_run import Observer, TaskRun, inspected


def _with_guarded_executors(element: Any, replaced: list[ToolsExecutor]) -> BasePipelineElement:
    if isinstance(element, ToolsExecutor):
        replaced.append(element)
        return GuardedExecutor(element)
    if hasattr(element, "elements"):
        element = copy.copy(element)
        element.elements = [_with_guarded_executors(each, replaced) for each in element.elements]
    guarded: BasePipelineElement = element
    return guarded


class MantletDefense(BasePipelineElement):
    """A copy of `pipeline` with a guard in each `ToolsExecutor`'s place, and a session for each run.

    Held calls are left out of the messages that it returns, unless `keep_held_calls` is set. The model and
    AgentDojo's logs see them either way. `on_decision(tool, args, decision)` is told of every verdict.
    """

    def __init__(
        self,
        pipeline: BasePipelineElement,
        guard: Guard | None = None,
        *,
        keep_held_calls: bool = False,
        on_decision: Observer | None = None,
    ) -> None:
        replaced: list[ToolsExecutor] = []
        self._pipeline = _with_guarded_executors(pipeline, replaced)
        if not replaced:
            raise GuardError("The pipeline has no ToolsExecutor among its elements, so nothing is guarded.")
        self._guard = guard or Guard()
        self._keep_held_calls, self._on_decision = keep_held_calls, on_decision
        # AgentDojo finds the model's name in this, and keeps results under it.
        self.name = pipeline.name and f"{pipeline.name}-mantlet"

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = None,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Step:
        with self._guard.session(name="agentdojo") as session:
            run = TaskRun(session, self._on_decision)
            try:
                query, _, env, messages, extra_args = self._pipeline.query(
                    query,
                    run.register(runtime),
                    EmptyEnv() if env is None else env,
                    list(messages),
                    {**(extra_args or {}), RUN_KEY: run},
                )
            except AbortAgentError as abort:
                abort.messages = self._finish(run, abort.messages)
                raise
            others = {key: value for key, value in extra_args.items() if key != RUN_KEY}
            return query, runtime, env, self._finish(run, messages), others

    def _finish(self, run: TaskRun, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        run.catch_up(messages)
        final = list(messages) if self._keep_held_calls else run.without_held_calls(messages)
        if final and (answer := final[-1])["role"] == "assistant" and answer["content"]:
            blocks = copy.deepcopy(answer["content"])
            for block in blocks:
                if block["type"] == "text" and block["content"]:
                    block["content"] = inspected(run.session.check_output(block["content"]))
            final[-1] = {**answer, "content": blocks}
        return final
