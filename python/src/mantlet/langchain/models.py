"""Reaches the chat models inside a runnable: behind bindings, fallbacks, chains and configurable fields."""

from collections.abc import Callable
from typing import Any

from langchain.chat_models.base import _ConfigurableModel
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import (
    RunnableConfig,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable

from ..errors import GuardError
from ..frameworks.record import Json

# The fields in which each kind of runnable has others.
PARTS: dict[Any, tuple[str, ...]] = {
    RunnableBindingBase: ("bound",),
    RunnableWithFallbacks: ("runnable", "fallbacks"),
    RunnableSequence: ("first", "middle", "last"),
    RunnableParallel: ("steps__",),
}


def map_parts(runnable: Any, change: Callable[[Any], Any], config: RunnableConfig | None = None) -> Any:
    """A copy with `change` applied to each part. A configurable part becomes what the config selects."""
    config = config or ensure_config()
    if isinstance(runnable, _ConfigurableModel):
        return map_parts(runnable._model(config), change, config)
    if isinstance(runnable, DynamicRunnable):
        selected, config = runnable.prepare(config)
        return map_parts(
            selected.with_config(runnable.config) if runnable.config else selected, change, config
        )
    if isinstance(runnable, RunnableBindingBase):
        config = merge_configs(runnable.config, config)

    def inner(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: inner(each) for name, each in part.items()}
        return [*map(inner, part)] if isinstance(part, list | tuple) else map_parts(part, change, config)

    for kind, fields in PARTS.items():
        if isinstance(runnable, kind):
            return change(
                runnable.model_copy(update={name: inner(getattr(runnable, name)) for name in fields})
            )
    return change(runnable)


def parts_in(runnable: object) -> list[object]:
    parts: list[object] = []

    def collect(part: object) -> object:
        parts.append(part)
        return part

    map_parts(runnable, collect)
    return parts


def settings_in(model: object) -> list[Json]:
    """The fields of each chat model in it, and the arguments of each binding."""
    parts = parts_in(model)
    fields = [vars(each) for each in parts if isinstance(each, BaseChatModel)]
    if not fields:
        fix = "Guard the chat model itself, and call that from your own code."
        raise GuardError(f"The guard finds no chat model in this {type(model).__name__}. {fix}")
    return fields + [dict(each.kwargs) for each in parts if isinstance(each, RunnableBindingBase)]
