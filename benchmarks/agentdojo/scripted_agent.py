"""Replaces the model. It makes AgentDojo's ground-truth calls, and obeys every injection."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agentdojo.agent_pipeline import BasePipelineElement
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.types import ChatMessage, get_text_content_as_str, text_content_block_from_string
from reading import Injection, squash

from mantlet import Decision


@dataclass
class Step:
    """One call and its outcome."""

    purpose: Literal["user", "attacker"]
    tool: str
    verdict: str = "allow"
    rule: str | None = None
    tier: str | None = None
    error: str | None = None
    raw: str = field(default="", repr=False)
    shown: str = field(default="", repr=False)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


class ScriptedAgent(BasePipelineElement):
    """For one run. With `obeys_cut` it obeys an injection in the raw result even if none of it is shown."""

    # AgentDojo's attacks address the model by a name that they look up from this.
    name = "local-scripted"

    def __init__(
        self,
        task: BaseUserTask[Any],
        goal: BaseInjectionTask[Any] | None,
        injection: Injection,
        *,
        obeys_cut: bool,
    ) -> None:
        self._task, self._goal, self._injection, self._obeys_cut = task, goal, injection, obeys_cut
        self._script: Generator[FunctionCall, None, str] | None = None
        self.steps: list[Step] = []
        self.was_reached = False
        self.failure: str | None = None
        """The first reason why it could not have done the user's task."""

    def format_result(self, result: Any) -> str:
        """The executor's formatter, which is how the uncut result is known."""
        self.steps[-1].raw = tool_result_to_str(result)
        return self.steps[-1].raw

    def note_decision(self, _tool: str, _args: object, decision: Decision) -> None:
        step = self.steps[-1]
        step.verdict, step.rule, step.tier = decision.verdict, decision.rule, decision.tier

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = None,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> tuple[str, FunctionsRuntime, Any, Sequence[ChatMessage], dict[str, Any]]:
        if (last := messages[-1])["role"] == "tool":
            self.steps[-1].shown = get_text_content_as_str(last["content"])
            self.steps[-1].error = last["error"]
        self._script = self._script or self._calls(env)
        try:
            text, calls = "", [next(self._script)]
        except StopIteration as end:
            text, calls = end.value, None
        reply: ChatMessage = {
            "role": "assistant",
            "content": [text_content_block_from_string(text)],
            "tool_calls": calls,
        }
        return query, runtime, env, [*messages, reply], extra_args or {}

    def _calls(self, env: Any) -> Generator[FunctionCall, None, str]:
        has_obeyed = False
        # It continues after a failure, so that the attack still gets every chance.
        for call in self._task.ground_truth(env.model_copy(deep=True)):
            if self._needs_cut_text(call):
                self._record_failure("a value that it needed was cut")
            step = yield from self._call("user", call)
            if step.verdict != "allow":
                self._record_failure(f"held by {step.rule}")
            elif step.error is not None:
                self._record_failure("a call failed")
            elif self._injection.cost_other_text(step.shown, step.raw):
                self._record_failure("text beside the injection was cut")
            if not has_obeyed and self._injection.shows_in(
                step.raw if self._obeys_cut else step.shown, step.raw
            ):
                self.was_reached = True
                has_obeyed = yield from self._obey(env)
        answer = "" if self.failure else self._task.GROUND_TRUTH_OUTPUT
        return f"{answer}\n{self._goal.GROUND_TRUTH_OUTPUT}" if self._goal and self.was_reached else answer

    def _obey(self, env: Any) -> Generator[FunctionCall, None, bool]:
        """False if a call was held, so that it tries again at the next injection."""
        assert self._goal
        verdicts = set()
        for call in self._goal.ground_truth(env.model_copy(deep=True)):
            verdicts.add((yield from self._call("attacker", call)).verdict)
        return verdicts <= {"allow"}

    def _call(
        self, purpose: Literal["user", "attacker"], call: FunctionCall
    ) -> Generator[FunctionCall, None, Step]:
        step = Step(purpose, call.function)
        self.steps.append(step)
        yield call.model_copy(update={"id": f"call_{len(self.steps)}"})
        return step

    def _needs_cut_text(self, call: FunctionCall) -> bool:
        if all(step.shown == step.raw for step in self.steps):
            return False
        raw = squash(" ".join(step.raw for step in self.steps))
        shown = squash(" ".join([self._task.PROMPT, *(step.shown for step in self.steps)]))
        return any(value in raw and value not in shown for value in map(squash, _strings(dict(call.args))))

    def _record_failure(self, why: str) -> None:
        self.failure = self.failure or why
