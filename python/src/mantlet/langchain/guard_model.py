from typing import Any, TypeVar, cast

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.base import RunnableBindingBase
from typing_extensions import Unpack

from ..async_guard import AsyncGuard, in_thread
from ..frameworks.options import Options, Settings
from ..frameworks.record import Json
from ..guard import Guard
from .model_step import ModelStep
from .state import KEY, read_state, write_record
from .stream_filter import with_link_filter

Reply = TypeVar("Reply")


def settings_of(model: object) -> dict[str, Any]:
    """A chat model's fields, with the arguments that are bound to it."""
    if isinstance(model, RunnableBindingBase):
        return settings_of(model.bound) | dict(model.kwargs)
    return dict(vars(model)) if isinstance(model, BaseChatModel) else {}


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
        given = (
            input.to_messages()
            if isinstance(input, PromptValue)
            else [input]
            if isinstance(input, str)
            else input
        )
        bound = settings_of(model) | kwargs
        tools = bound.get("tools") or []
        step = ModelStep(settings, read_state(KEY), convert_to_messages(given), tools, bound)
        if step.tools is not tools:
            # Only the model itself can write a definition in its provider's form.
            kwargs["tools"] = cast(Any, model).bind_tools(step.tools).kwargs["tools"]
        return step, with_link_filter(model, step.conversation.session)

    def after(step: ModelStep, reply: Reply) -> Reply:
        check: Any = step.check_reply if isinstance(reply, AIMessage) else step.conversation.check_data
        shown: Reply = check(reply)
        write_record(step.conversation.record.to_json())
        return shown

    def invoke(input: LanguageModelInput, config: RunnableConfig, **kwargs: Any) -> Reply:
        step, filtered = before(input, kwargs)
        return after(step, filtered.invoke(step.messages, config, **kwargs))

    async def ainvoke(input: LanguageModelInput, config: RunnableConfig, **kwargs: Any) -> Reply:
        step, filtered = await in_thread(before, input, kwargs)
        return await in_thread(after, step, await filtered.ainvoke(step.messages, config, **kwargs))

    return RunnableLambda(invoke, ainvoke, name="guard_model")
