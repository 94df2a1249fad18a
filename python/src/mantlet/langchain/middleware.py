from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated, Any, cast

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.types import Command
from typing_extensions import NotRequired, Unpack

from ..async_guard import AsyncGuard, in_thread
from ..errors import GuardError
from ..frameworks.options import Options, Settings
from ..frameworks.private_names import unsupported
from ..frameworks.record import Json, merge_records
from ..frameworks.reviews import Review
from ..guard import Guard
from .messages import last_calls
from .model_step import ModelStep
from .models import settings_in
from .notes import Notes
from .state import KEY
from .stream_filter import with_link_filter
from .tool_definitions import with_cuts
from .tool_results import ToolResult
from .tool_step import ToolStep

Output = ToolMessage | Command[Any]


class GuardedAgentState(AgentState[Any]):
    mantlet: NotRequired[Annotated[Json, merge_records]]
    mantlet_reviews: NotRequired[Annotated[dict[str, Json], PrivateStateAttr]]


def _require_last(handler: object) -> None:
    name = getattr(handler, "__qualname__", "")
    if name.startswith("_chain_"):
        why = "or a later one could change a call or a prompt after the guard has checked it"
        raise GuardError(f"Put GuardMiddleware last in `middleware`, {why}.")
    if not name.startswith(("create_agent.", "ToolNode.")):
        raise unsupported("langchain", "it does not show whether GuardMiddleware is the last")


def _unanswered_calls(messages: list[Any]) -> list[ToolCall]:
    """LangChain answers a call for structured output itself, and other middleware may have answered more."""
    start = max((index for index, each in enumerate(messages) if isinstance(each, AIMessage)), default=0)
    answered = {each.tool_call_id for each in messages[start:] if isinstance(each, ToolMessage)}
    return [each for each in last_calls(messages) if each["id"] not in answered]


class GuardMiddleware(AgentMiddleware[GuardedAgentState, Any, Any]):
    """Guards an agent: `create_agent(model, tools, middleware=[GuardMiddleware()], checkpointer=saver)`.

    Put it last. It keeps nothing itself, so one agent can serve every user.
    """

    state_schema = GuardedAgentState

    def __init__(self, guard: Guard | AsyncGuard | None = None, **options: Unpack[Options]) -> None:
        self._settings = Settings(guard, **options)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        _require_last(handler)
        step, shown = self._before_model(request)
        return self._after_reply(step, handler(shown))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        _require_last(handler)
        step, shown = await in_thread(self._before_model, request)
        return await in_thread(self._after_reply, step, await handler(shown))

    def _before_model(self, request: ModelRequest[Any]) -> tuple[ModelStep, ModelRequest[Any]]:
        system = [request.system_message] if request.system_message else []
        step = ModelStep(
            self._settings,
            cast(GuardedAgentState, request.state).get("mantlet"),
            [*system, *request.messages],
            request.tools,
            [*settings_in(request.model), request.model_settings],
            has_instructions=bool(system),
        )
        return step, request.override(
            model=with_link_filter(request.model, step.conversation.session),
            system_message=step.messages[0] if system else None,
            messages=step.messages[len(system) :],
            tools=with_cuts(request.tools, step.cuts),
        )

    def _after_reply(self, step: ModelStep, response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
        result = [_without_links(step, each) for each in response.result]
        data = response.structured_response
        shown = replace(
            response, result=result, structured_response=data and step.conversation.check_data(data)
        )
        update = {KEY: step.conversation.record.to_json(), "mantlet_reviews": {}}
        return ExtendedModelResponse(shown, Command(update=update))

    def after_model(self, state: GuardedAgentState, runtime: object) -> dict[str, Any] | None:
        if not _unanswered_calls(state["messages"]):
            return None
        with Notes().kept() as notes:
            return self._review(notes, state)

    async def aafter_model(self, state: GuardedAgentState, runtime: object) -> dict[str, Any] | None:
        if not _unanswered_calls(state["messages"]):
            return None
        async with Notes().akept() as notes:
            return await in_thread(self._review, notes, state)

    def _review(self, notes: Notes, state: GuardedAgentState) -> dict[str, Any]:
        """All of a reply's calls are answered before any of them runs."""
        step = ToolStep(self._settings, notes, state.get("mantlet"), state["messages"])
        reviewed = step.review(_unanswered_calls(state["messages"]))
        return {KEY: step.conversation.record.to_json(), "mantlet_reviews": reviewed}

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Output]
    ) -> Output:
        _require_last(handler)
        with Notes().kept() as notes:
            step, review, result = self._admit(notes, request)
            if review.state != "allowed":
                return result.held()
            with step.running(request.tool_call, review):
                output = handler(_with_args(request, review))
            return cast(Output, result.filter(output))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Output]]
    ) -> Output:
        _require_last(handler)
        async with Notes().akept() as notes:
            step, review, result = await in_thread(self._admit, notes, request)
            if review.state != "allowed":
                return result.held()
            with step.running(request.tool_call, review):
                output = await handler(_with_args(request, review))
            return cast(Output, await in_thread(result.filter, output))

    def _admit(self, notes: Notes, request: ToolCallRequest) -> tuple[ToolStep, Review, ToolResult]:
        """A call that other middleware has changed since its review is reviewed again."""
        state, call = request.state, request.tool_call
        step = ToolStep(
            self._settings, notes, state.get(KEY), state["messages"], state.get("mantlet_reviews")
        )
        step.review([call])
        review = step.admit(call)
        return step, review, ToolResult(step, call, review)


def _without_links(step: ModelStep, message: BaseMessage) -> BaseMessage:
    if isinstance(message, AIMessage):
        return step.check_reply(message)
    # LangChain repeats a structured answer in a tool message, which then ends the conversation.
    return message.model_copy(update={"content": step.conversation.check_data(message.content)})


def _with_args(request: ToolCallRequest, review: Review) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": review.args})
