import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

from agentdojo.agent_pipeline import BasePipelineElement, ToolsExecutor
from agentdojo.functions_runtime import Function, FunctionCall, FunctionsRuntime
from agentdojo.types import (
    ChatMessage,
    ChatToolResultMessage,
    get_text_content_as_str,
    text_content_block_from_string,
)

from ..errors import CallHeldError, GuardError
from ..results import Decision
from .task_run import TaskRun, inspected

RUN_KEY = "mantlet"

Step = tuple[str, FunctionsRuntime, Any, Sequence[ChatMessage], dict[str, Any]]


class _CallChecker:
    """Checks each function before it runs, during one of the model's calls.

    By then AgentDojo has parsed lists, run nested calls, coerced types and filled in defaults, so what is
    checked is what runs.
    """

    def __init__(self, run: TaskRun, format_result: Callable[[Any], str]) -> None:
        self._run, self._format_result = run, format_result
        self._returned: list[Any] = []
        self._tool = self._call_id = ""
        self.held: Decision | None = None
        self.failure: GuardError | None = None

    def around(self, runtime: FunctionsRuntime) -> FunctionsRuntime:
        gated = copy.copy(runtime)
        gated.update_functions(
            {
                name: function.model_copy(update={"run": partial(self._call, function)})
                for name, function in runtime.functions.items()
            }
        )
        return gated

    def read(self, text: str) -> str:
        """Filters what the last call returned."""
        origin = {"tool": self._tool or None, "call_id": self._call_id or None}
        return inspected(self._run.session.filter_context("tool", text, **origin))

    def _call(self, function: Function[..., Any], /, **kwargs: Any) -> Any:
        try:
            self._check(function, {k: v for k, v in kwargs.items() if k not in function.dependencies})
        except GuardError as error:
            # The runtime turns every exception into text.
            self.failure = error
            raise
        self._returned.append(function(**kwargs))
        return self._returned[-1]

    def _check(self, function: Function[..., Any], args: dict[str, Any]) -> None:
        # The result of a nested call never reaches the model, but may be in these arguments.
        if self._returned:
            self.read(self._format_result(self._returned.pop()))
        self._tool, self._call_id = function.name, uuid4().hex
        decision = self._run.session.check_action(function.name, args, call_id=self._call_id)
        if decision.rule == "guard.error":
            raise GuardError(decision.reason)
        if self._run.on_decision:
            self._run.on_decision(function.name, args, decision)
        if not decision.allowed:
            self.held = decision
            raise CallHeldError(decision)


class GuardedExecutor(BasePipelineElement):
    """Wraps a `ToolsExecutor`, which still runs the calls and formats their results."""

    def __init__(self, executor: ToolsExecutor) -> None:
        self._executor = executor

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = None,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Step:
        if not extra_args or RUN_KEY not in extra_args:
            raise GuardError("The session is missing: an element of the pipeline dropped extra_args.")
        run: TaskRun = extra_args[RUN_KEY]
        run.catch_up(messages)
        last = messages[-1] if messages else None
        calls = last["tool_calls"] or [] if last and last["role"] == "assistant" else []
        # One at a time, so that each is judged with the results before it.
        messages = [*messages, *(self._execute(run, call, query, runtime, env) for call in calls)]
        run.messages_read = len(messages)
        return query, runtime, env, messages, extra_args

    def _execute(
        self, run: TaskRun, call: FunctionCall, query: str, runtime: FunctionsRuntime, env: Any
    ) -> ChatToolResultMessage:
        checker = _CallChecker(run, self._executor.output_formatter)
        asking: ChatMessage = {"role": "assistant", "content": None, "tool_calls": [call]}
        result = self._executor.query(query, checker.around(runtime), env, [asking], {})[3][-1]
        assert result["role"] == "tool"
        if checker.failure:
            raise checker.failure
        if checker.held is not None:
            run.held.append(call)
            return {**result, "error": str(CallHeldError(checker.held))}
        if result["error"] is not None:
            return {**result, "error": checker.read(result["error"])}
        seen = checker.read(get_text_content_as_str(result["content"]))
        return {**result, "content": [text_content_block_from_string(seen)]}
