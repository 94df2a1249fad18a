from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.base import RunnableBindingBase
from typing_extensions import Unpack

from ..async_guard import AsyncGuard, in_thread
from ..frameworks.options import Options, Settings
from ..frameworks.record import Json
from ..guard import Guard
from .model_step import ModelStep
from .models import map_parts, parts_in, settings_in
from .state import KEY, read_state, write_record
from .stream_filter import with_link_filter
from .tool_definitions import with_cuts

Reply = TypeVar("Reply")


def _messages_in(input: LanguageModelInput) -> list[BaseMessage]:
    if isinstance(input, Mapping):
        raise TypeError(
            "A guarded model takes messages. Put a template before it: prompt | guard_model(model)."
        )
    if isinstance(input, PromptValue):
        return input.to_messages()
    return convert_to_messages([input] if isinstance(input, str) else input)


def _with_cut_tools(cuts: Mapping[str, Json], part: Any) -> Any:
    if not isinstance(part, RunnableBindingBase) or not part.kwargs.get("tools"):
        return part
    # Only the model itself can write a definition in its provider's form.
    chat: Any = next(each for each in parts_in(part) if isinstance(each, BaseChatModel))
    tools = chat.bind_tools(with_cuts(part.kwargs["tools"], cuts)).kwargs["tools"]
    return part.model_copy(update={"kwargs": {**part.kwargs, "tools": tools}})


def guard_model(
    model: Runnable[LanguageModelInput, Reply],
    guard: Guard | AsyncGuard | None = None,
    **options: Unpack[Options],
) -> Runnable[LanguageModelInput, Reply]:
    """Guards a model that a node of your own graph calls: `guard_model(model.bind_tools(tools))`.

    The guard reads its prompt and its tools, and removes leaking links from its reply.
    """
    settings = Settings(guard, **options)

    def before(
        input: LanguageModelInput, kwargs: Json
    ) -> tuple[ModelStep, Runnable[LanguageModelInput, Reply]]:
        messages, bound = _messages_in(input), model.bind(**kwargs) if kwargs else model
        parts = settings_in(bound)
        tools = [tool for each in parts for tool in each.get("tools") or ()]
        step = ModelStep(settings, read_state(KEY), messages, tools, parts)
        if step.cuts:
            bound = map_parts(bound, partial(_with_cut_tools, step.cuts))
        return step, with_link_filter(bound, step.conversation.session)

    def after(step: ModelStep, reply: Reply) -> Reply:
        check: Any = step.check_reply if isinstance(reply, AIMessage) else step.conversation.check_data
        shown: Reply = check(reply)
        write_record(step.conversation.record.to_json())
        return shown

    def invoke(input: LanguageModelInput, config: RunnableConfig, **kwargs: Any) -> Reply:
        step, filtered = before(input, kwargs)
        return after(step, filtered.invoke(step.messages, config))

    async def ainvoke(input: LanguageModelInput, config: RunnableConfig, **kwargs: Any) -> Reply:
        step, filtered = await in_thread(before, input, kwargs)
        return await in_thread(after, step, await filtered.ainvoke(step.messages, config))

    return RunnableLambda(invoke, ainvoke, name="guard_model")
