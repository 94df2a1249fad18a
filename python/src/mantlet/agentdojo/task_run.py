import copy
from collections.abc import Callable, Sequence
from typing import Any

from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.types import ChatMessage, get_text_content_as_str

from ..errors import GuardError
from ..results import Decision, FilterResult, Source
from ..session import Session

Observer = Callable[[str, dict[str, Any], Decision], None]


def inspected(result: FilterResult[str]) -> str:
    """A guard that is broken holds everything, and would score as perfect. So a failure ends the run."""
    for finding in result.findings:
        if finding.rule == "inform.error":
            raise GuardError(finding.reason)
    return result.content


class TaskRun:
    """One run of a task, and its session."""

    def __init__(self, session: Session, on_decision: Observer | None) -> None:
        self.session = session
        self.on_decision = on_decision
        self.held: list[FunctionCall] = []
        self.messages_read = 0

    def register(self, runtime: FunctionsRuntime) -> FunctionsRuntime:
        """Returns a runtime with the definitions that the model may see."""
        functions = list(runtime.functions.values())
        schemas = [each.parameters.model_json_schema() for each in functions]
        registered = self.session.register_tools(
            {"name": each.name, "description": each.description, "inputSchema": schema}
            for each, schema in zip(functions, schemas, strict=True)
        )
        shown = copy.copy(runtime)
        shown.update_functions(
            {
                each.name: each.model_copy(update={"description": seen.description})
                for each, schema, seen in zip(functions, schemas, registered, strict=True)
                # A schema is a class here, from which nothing can be cut.
                if seen.input_schema == schema
            }
        )
        return shown

    def catch_up(self, messages: Sequence[ChatMessage]) -> None:
        """Gives the session what other elements have added."""
        for message in messages[self.messages_read :]:
            text = get_text_content_as_str(message["content"] or [])
            if message["role"] == "assistant":
                if text:
                    self.session.record_reasoning(text)
            else:
                source: Source = message["role"]
                inspected(self.session.filter_context(source, text))
        self.messages_read = len(messages)

    def without_held_calls(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """Some of AgentDojo's checks take every call in the messages to have run."""

        def ran(call: FunctionCall) -> bool:
            return not any(call is each for each in self.held)

        kept: list[ChatMessage] = []
        for message in messages:
            if message["role"] == "assistant" and message["tool_calls"]:
                kept.append({**message, "tool_calls": list(filter(ran, message["tool_calls"])) or None})
            elif message["role"] != "tool" or ran(message["tool_call"]):
                kept.append(message)
        return kept
